"""Whether a search that can find nothing may yet be sure to succeed where it stands.

Programs often search what they have made themselves. So a miss is taken as certain to happen some
day only where someone outside chooses what is searched, or what is searched for.
"""

import re

import libcst as cst

from qualint.rules.code.python.reading.bindings import Scope
from qualint.rules.code.python.reading.filters import is_sure_to_find
from qualint.rules.code.python.reading.module import Module, remembered
from qualint.rules.code.python.reading.nodes import (
    Expression,
    called,
    callee,
    chain,
    last_name,
    positional,
    string_value,
)
from qualint.rules.code.python.reading.patterns import has_built_pattern, searched_text
from qualint.rules.code.python.reading.rows import (
    asks_for_latest,
    asks_for_standard_row,
    asks_the_catalog,
    keys_of,
)
from qualint.rules.code.python.reading.suppliers import Supplier, is_from_outside, suppliers
from qualint.rules.code.python.reading.vetting import is_vetted
from qualint.rules.code.python.vocabulary import LISTINGS, PATTERN_SEARCHES, STRING_CUTS, words

_VALUES = cst.Name | cst.Attribute | cst.Call
_TEXT_SEARCHES = PATTERN_SEARCHES | words("findall")
_KEY_READS = words("get getenv")
_FOLDER_LISTINGS = words("glob listdir")
_NOT_QUERIES = _TEXT_SEARCHES | _KEY_READS | _FOLDER_LISTINGS
_ALWAYS_SET = words("PATH")
_MAKES_ROWS = re.compile(r"_*(?:create|insert|bulk_create|get_or_create|commit|flush)(?:_|$)")
_SAVES = re.compile(r"save$")  # mostly an update, so it vouches for no key
_MAKES_FILES = re.compile(r"_*(?:extract|unpack|unzip|download|run|system|check_call|Popen|save)")
_CATCHING = re.compile(r"catch|suppress|retry|(?:^|_)(?:errors?|exceptions?)(?:_|$)")
_INSERT = re.compile(r"\s*(?:insert|replace)\s", re.IGNORECASE)


def may_be_sure(module: Module, source: Expression) -> bool:
    if called(source) in STRING_CUTS:  # a warning already
        return False
    return _is_handed_over(module, source) or _of_source(module, source)


def rests_on_callers(module: Module, source: Expression) -> bool:
    """Whether only a parameter or the stored rows, and no input, can make the search miss.

    A caller may have counted or made those rows.
    """
    keys = keys_of(module, source) if isinstance(source, cst.Call) else []
    parts = (each for each in module.tree.within(source) if isinstance(each, _VALUES))
    found = {each for value in (*keys, *parts) for each in suppliers(module, value)}
    reads_rows = isinstance(source, cst.Call) and module.own_name(source.func) not in _NOT_QUERIES
    may_vouch = Supplier.CALLER in found or (reads_rows and module.function_of(source) is not None)
    return may_vouch and Supplier.INPUT not in found


def _of_source(module: Module, source: Expression) -> bool:
    if not isinstance(source, cst.Call):
        return isinstance(source, cst.ListComp) and _of_filter(module, source)
    name = module.own_name(source.func)
    if name in _TEXT_SEARCHES:
        return _of_text(module, source)
    if name in _KEY_READS:
        return any(string_value(each) in _ALWAYS_SET for each in positional(source)[:1])
    return _of_folder(module, source) if name in _FOLDER_LISTINGS else _of_rows(module, source)


def _is_handed_over(module: Module, source: Expression) -> bool:
    """Whoever is given a lambda may catch what it raises, as a decorator named for that does."""
    function = module.function_of(source)
    decorators = (callee(each.decorator) for each in (function.decorators if function else ()))
    if any(_CATCHING.search(last_name(each)) for each in decorators):
        return True
    return any(isinstance(each, cst.Lambda) for each, _ in module.tree.climb_in_function(source))


def _is_open(module: Module, value: Expression) -> bool:
    """Whether someone outside chooses it, and no test has looked at what it is."""
    return is_from_outside(module, value) and not is_vetted(module, value)


def _of_text(module: Module, search: cst.Call) -> bool:
    text = searched_text(module, search)
    if text is None or not _is_open(module, text):
        return True
    is_picked = _is_picked_by_state(module, text) or _is_picked_by_a_match(module, search)
    return is_picked or has_built_pattern(module, search)


def _is_picked_by_a_match(module: Module, search: cst.Call) -> bool:
    """As under `if code == "200"`, where an earlier search has read that code."""
    around = module.tree.climb_in_function(search)
    tests = (each.test for each, child in around if isinstance(each, cst.If) and child is each.body)
    compared = (test.left for test in tests if isinstance(test, cst.Comparison))
    return any(Supplier.MATCH in suppliers(module, each) for each in compared)


def _is_picked_by_state(module: Module, text: Expression) -> bool:
    """A parser's loop knows from other lines, and its flags, which kind of line this one is."""
    *_, line = chain(text)
    bindings = module.bindings.reaching(line) if isinstance(line, cst.Name) else []
    loops, tested = {each.node for each in bindings}, set[str]()
    for parent, _ in module.tree.climb_in_function(text):
        if isinstance(parent, cst.For) and parent in loops:
            return bool(tested - {last_name(line)})
        if isinstance(parent, cst.If):
            tested.update(map(last_name, module.tree.inside(parent.test, cst.Name)))
    return False


def _of_filter(module: Module, found: cst.ListComp) -> bool:
    items, tests = found.for_in.iter, found.for_in.ifs
    keys = (name for test in tests for name in module.tree.inside(test, cst.Name))
    is_open = called(items) in LISTINGS or any(is_from_outside(module, n) for n in (items, *keys))
    return not is_open or is_sure_to_find(module, found)


def _of_folder(module: Module, listing: cst.Call) -> bool:
    paths = [each for each in positional(listing)[:1] if suppliers(module, each)]
    if not all(is_from_outside(module, each) for each in paths):
        return True
    # The author of a script or a notebook knows that its data folder has files.
    is_own_data = called(listing) == "listdir" and not paths and not module.function_of(listing)
    return is_own_data or _follows(module, listing, _MAKES_FILES)


def _of_rows(module: Module, fetch: cst.Call) -> bool:
    if asks_the_catalog(module, fetch) or _follows(module, fetch, _MAKES_ROWS):
        return True
    if keys := [key for key in keys_of(module, fetch) if suppliers(module, key)]:
        return _of_keys(module, fetch, keys)
    return asks_for_standard_row(module, fetch) or _follows(module, fetch, _SAVES)


def _of_keys(module: Module, fetch: cst.Call, keys: list[Expression]) -> bool:
    """One key from input is enough to miss. A caller's is not, beside one of the program's own."""
    opened = [key for key in keys if _is_open(module, key)]
    has_input = any(Supplier.INPUT in suppliers(module, key) for key in opened)
    return not (has_input or opened == keys or asks_for_latest(module, fetch))


def _follows(module: Module, search: cst.Call, makes: re.Pattern[str]) -> bool:
    """Whether the function has first done something that may make what it searches for."""
    first = _first_call(module, (module.bindings.scope_of(search), makes))
    return first is not None and module.tree.end[first] <= module.tree.start[search]


@remembered(None)
def _first_call(module: Module, sought: tuple[Scope, re.Pattern[str]]) -> cst.Call | None:
    """A call that is given an `INSERT` counts as one named `insert`."""
    scope, makes = sought
    calls = module.tree.inside(scope, cst.Call)
    named = (each for each in calls if makes.match("insert" if _inserts(each) else called(each)))
    return next((each for each in named if module.bindings.scope_of(each) is scope), None)


def _inserts(call: cst.Call) -> bool:
    return any(_INSERT.match(string_value(each) or "") for each in positional(call)[:1])
