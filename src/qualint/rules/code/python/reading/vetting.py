"""Whether an earlier test has passed a value on its content, and not merely found it there."""

from collections import defaultdict, deque
from collections.abc import Iterator

import libcst as cst

from qualint.rules.code.python.reading.bindings import Scope
from qualint.rules.code.python.reading.module import Module, remembered, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    called,
    chain,
    is_none,
    key_of,
    members,
    positional,
    receiver,
)
from qualint.rules.code.python.vocabulary import PATTERN_SEARCHES, STRING_CUTS, words

_SAY_NOTHING_OF_CONTENT = STRING_CUTS | words("len bool str isinstance isdir exists is_dir")
_MOST_STEPS = 8  # of a chain of calls
_NEGATIVE = cst.NotIn | cst.NotEqual | cst.Is


def is_vetted(module: Module, value: Expression) -> bool:
    """As `line` is under `if line.startswith("ISBN")`, but not in the `else` of that."""
    spans = _spans(module, module.bindings.scope_of(value))
    here = module.tree.start[value]
    return any(here in span for key in _keys_along(value) for span in spans.get(key, ()))


def _keys_along(value: Expression) -> list[str]:
    """Those of `line.strip()` and of `line`."""
    return [key_of(step) for step in deque(chain(value), maxlen=_MOST_STEPS)]


@remembered({})
def _spans(module: Module, scope: Scope) -> dict[str, list[range]]:
    """For each value that is tested, the nodes that run once it has passed."""
    tree, spans = module.tree, defaultdict(list)
    for branch in _branches(module, scope):
        body = range(tree.start[branch.body], tree.end[branch.body])
        ends_wait = isinstance(tree.within(branch.body)[-1], cst.Break)  # the loop polls for it
        for test, is_positive in _simple_tests(branch.test, is_positive=True):
            first = body.start if is_positive else body.stop
            last = body.stop if is_positive and not ends_wait else tree.end[scope]
            for key in _examined(module, test):
                spans[key].append(range(first, last))
    return spans


def _branches(module: Module, scope: Scope) -> list[cst.If | cst.IfExp]:
    found: list[cst.If | cst.IfExp] = [*module.tree.inside(scope, cst.If)]
    found += module.tree.inside(scope, cst.IfExp)
    return [each for each in found if module.bindings.scope_of(each) is scope]


def _simple_tests(test: Expression, is_positive: bool) -> Iterator[tuple[Expression, bool]]:
    if isinstance(test, cst.UnaryOperation):
        yield from _simple_tests(test.expression, not is_positive)
    elif isinstance(test, cst.BooleanOperation | cst.NamedExpr):
        for each in members(test):
            yield from _simple_tests(each, is_positive)
    elif isinstance(test, cst.Comparison):
        first = test.comparisons[0]
        is_positive ^= isinstance(first.operator, _NEGATIVE)
        yield (test.left if is_none(first.comparator) else test), is_positive
    else:
        yield test, is_positive


def _examined(module: Module, test: Expression) -> Iterator[str]:
    """The keys of the values whose content a simple test looks at."""
    searches = (each for each in values_of(module, test) if called(each) in PATTERN_SEARCHES)
    for subject in (subject for each in (test, *searches) for subject in _subjects(each)):
        yield from (key for key in _shown_by(subject) if key != "self")


def _shown_by(subject: Expression) -> list[str]:
    """A test of `line[0]` or `line.lower()` tells of `line` too."""
    is_view = isinstance(subject, cst.Subscript) or receiver(subject)
    return _keys_along(subject) if is_view else [key_of(subject)]


def _subjects(test: Expression) -> list[Expression]:
    if isinstance(test, cst.Call) and called(test) not in _SAY_NOTHING_OF_CONTENT:
        return [*positional(test), *filter(None, [receiver(test)])]
    if not isinstance(test, cst.Comparison):
        return []
    first = test.comparisons[0]
    if isinstance(first.operator, cst.In | cst.NotIn):
        return [test.left, first.comparator]
    return [test.left] if isinstance(test.left, cst.Subscript) else []
