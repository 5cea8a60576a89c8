"""Whether a filter in a comprehension looks for something that is known to be there."""

import libcst as cst

from qualint.rules.code.python.reading.bindings import How
from qualint.rules.code.python.reading.guards import is_listed
from qualint.rules.code.python.reading.module import Module, parameters_behind, steps_to, values_of
from qualint.rules.code.python.reading.nodes import Expression, last_name
from qualint.rules.code.python.vocabulary import LISTINGS, words

_OUTSIDE_DATA = LISTINGS | words("request json")


def is_sure_to_find(module: Module, found: cst.ListComp) -> bool:
    if found not in module.tree.start:
        return False
    return _seeks_known_key(module, found) or _seeks_landmark(module, found)


def _seeks_known_key(module: Module, found: cst.ListComp) -> bool:
    """Whether an earlier test has held its key to a list, or the key came from the same items."""
    items = _variables(module, found.for_in.iter)
    names = (name for test in found.for_in.ifs for name in module.tree.inside(test, cst.Name))
    return any(_is_known(module, name, found, items) for name in names)


def _seeks_landmark(module: Module, found: cst.ListComp) -> bool:
    """A fixed word, as `"MemTotal"` in a system file, among items that no caller or query gives."""
    if not any(module.tree.inside(test, cst.SimpleString) for test in found.for_in.ifs):
        return False
    return not any(
        any(parameters_behind(module, node)) or last_name(node) in _OUTSIDE_DATA
        for node in _with_sources(module, found)
    )


def _is_known(module: Module, key: cst.Name, found: cst.ListComp, items: set[str]) -> bool:
    bindings = module.bindings.reaching(key)
    if any(module.tree.holds(found, each.node) for each in bindings):
        return False
    return is_listed(module, key) or _is_drawn_from(module, key, items)


def _is_drawn_from(module: Module, key: cst.Name, items: set[str]) -> bool:
    """Whether it is an item of a loop over those variables, or a field of such an item."""
    names = (each for each in steps_to(module, key) if isinstance(each, cst.Name))
    bindings = (each for name in names for each in module.bindings.reaching(name))
    loops = (each.value for each in bindings if each.how is How.ITEM and each.value)
    return any(items & _variables(module, each) for each in loops)


def _variables(module: Module, node: Expression) -> set[str]:
    names = (each for each in _with_sources(module, node) if isinstance(each, cst.Name))
    return {name.value for name in names if module.bindings.reaching(name)} - {"self"}


def _with_sources(module: Module, node: Expression) -> list[Expression]:
    """The parts of an expression, and of what was assigned to its names."""
    tree = module.tree
    values = (each for name in tree.inside(node, cst.Name) for each in values_of(module, name))
    parts = (part for each in (node, *values) if each in tree.start for part in tree.within(each))
    return [part for part in parts if isinstance(part, Expression)]
