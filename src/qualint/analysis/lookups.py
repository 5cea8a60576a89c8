"""Whether a search that a model describes can really find nothing, given its arguments."""

from collections.abc import Callable, Container, Iterator
from itertools import islice

from qualint.analysis.calls import Call
from qualint.analysis.ir import Op
from qualint.analysis.patterns import always_matches
from qualint.analysis.sql import always_gives_row, begins_like_sql
from qualint.analysis.strings import HOLE, constant, pattern_of, text_of
from qualint.analysis.summary import Guard
from qualint.analysis.values import UNRESOLVED, Closure, Ref, first, is_term
from qualint.parsing.patterns import regex
from qualint.settings.models import Lookup

ROW_KEYS = ("value", "query")  # the `Lookup.key` of those that search stored rows
_MAX_INPUTS = 40
_TESTS = frozenset({Guard.PASSED, Guard.FAILED, Guard.TESTED, Guard.MEMBER, Guard.EQUAL})
_SAME_VALUE = frozenset({"strip", "lower", "upper", "str", "int", "split", "select", "where"})
_HOLDERS = frozenset({Op.KEYWORD, Op.RECORD, Op.LIST, Op.COMPARE, Op.CONCAT, Op.ITEM, Op.JOIN})
_RUNS_SQL = frozenset({"execute", "exec_driver_sql", "query", "exec", "prepare"})
_ANY_GET = ("?.db.get", "?.session.get", "?.db_session.get")  # a query if it is given a class
_AGGREGATES = frozenset({"count", "sum", "max", "min", "avg", "exists"})
_NOT_MAPPINGS = ("session", "client", "http", "objects", "query", "queue", "app", "cache")
_DATA = regex(r"json|load|parse|dict|Map|[Rr]equest\.")  # in the name of a library's plain data
_OWN_KEYS = ("config", "settings", "context", "_dict")  # the program fills these itself


def can_miss(call: Call, lookup: Lookup, is_awaited: bool) -> bool | None:
    """None if it cannot miss. False if it may, but other code may also have ruled that out."""
    defaults = call.select(lookup.default)
    if call.has_spread or any(each.op != Op.NULL for each in defaults):
        return None
    inputs = (*call.select(["receiver"]), *call.arguments)
    was_listed = any(map(_was_listed, inputs))
    is_coroutine = all((lookup.key == "guess", is_awaited, call.is_python))  # so of no dict
    if was_listed or is_coroutine:
        return None
    # A test of `req.user` says nothing of the row that `req.params.id` picks.
    related = keys_of(call.ref) if lookup.key in ROW_KEYS else inputs_of(call.ref)
    return _BY_KEY[lookup.key](call) and not may_be_settled(call.ref, related)


def _was_listed(key: Ref) -> bool:
    """Here, or by the caller of a method that only wraps the look-up."""
    given = key.frame.bound.get(key.index)
    is_own = was_tested(key, (Guard.PASSED, Guard.MEMBER))
    return is_own or (isinstance(given, Ref) and was_tested(given, (Guard.MEMBER,)))


def may_be_settled(search: Ref, inputs: list[Ref]) -> bool:
    """Whether earlier code suggests that the search succeeds: it tested or listed the inputs."""
    is_in_handler = any(index < search.index for index in search.frame.function.caught)
    # The items that a comprehension tests are the search itself.
    return is_in_handler or any(was_tested(e) for e in inputs if e.unguarded.op != Op.ITEM)


def inputs_of(ref: Ref) -> list[Ref]:
    """The nearest terms that a value is made from, in its own function."""
    found, seen = [ref], {ref.index}
    for each in islice(found, _MAX_INPUTS):
        parts = each.term.args[:1] if each.op in (Op.GUARD, Op.UPDATED) else each.term.args
        if each.op != Op.PARAMETER or each is ref:
            found += each.frame.refs(part for part in parts if part not in seen)
            seen.update(parts)
    return found[1:]


def keys_of(search: Ref) -> list[Ref]:
    """What it looks in and for, as `User` and `name` in `User.where(User.name == name).first()`."""
    calls, found = [link for link in search.chain() if link.op == Op.CALL], [search]
    for ref in (each.unguarded for each in islice(found, _MAX_INPUTS)):
        if ref in calls or ref.method in ("", *_SAME_VALUE):
            found += _searched_by(ref)
    return [each for each in found if each.unguarded not in calls]


def _searched_by(ref: Ref) -> list[Ref]:
    if ref.op == Op.FUNCTION:  # a predicate
        inner = ref.frame.child(ref.text)
        return inner.refs(inner.function.returns)
    if ref.op == Op.INDEX and not ref.text:
        return ref.args[1:]
    if ref.op == Op.CALL:
        return ref.args[1:] + (ref.arg().args if ref.arg().op == Op.ATTRIBUTE else [])
    return ref.args if ref.op in _HOLDERS else []


def guards_of(value: Ref) -> Iterator[Ref]:
    while value.op == Op.GUARD:
        yield value
        value = value.arg()


def was_tested(value: Ref, kinds: Container[str] = _TESTS) -> bool:
    """Whether a test may have settled what it holds. `!=` and `key in` only show it is there."""
    return any(guard.text in kinds and guard.term.args[1] for guard in guards_of(value))


def _pattern(call: Call) -> bool | None:
    if (pattern := pattern_of(call)) is not None:
        # A class that names a pattern has usually been picked by it.
        is_own = call.name == f"re.{call.method}" and str(call.argument(0)).startswith("self.")
        return None if always_matches(pattern) and call.method != "fullmatch" else not is_own
    has_text = any(is_term(each, Op.STRING) for each in call.arguments)
    may_be_pattern = call.method == "match" and call.name.startswith("?") and not has_text
    return False if may_be_pattern or call.name.startswith("re.") else None


def _row(call: Call) -> bool | None:
    """A count always gives a row, and a service's own `findOne` usually throws on a miss."""
    is_count = any(map(_selects_aggregate, call.select(["receiver", 0])))
    is_other = call.is_python and call.name in _ANY_GET and not str(call.argument(0))[0].isupper()
    return None if is_count or is_other or str(call.receiver).lower().endswith("service") else True


def _query(call: Call) -> bool | None:
    if _row(call) is None:
        return None
    statement = _statement(call)
    text = text_of(call.resolver, statement) if statement else HOLE
    if begins_like_sql(text):
        return None if always_gives_row(text.split(HOLE)) else True
    if call.method in ("query", "get", "all") and not call.is_python:
        return None
    is_built = any(link.method == "select" for each in call.arguments for link in each.chain())
    return is_built or call.method not in ("fetchone", "fetchrow", "scalar")


def _statement(call: Call) -> Ref | None:
    """The SQL of the call, or of the last `execute` on its cursor."""
    is_given = call.receiver and call.receiver.op != Op.CALL and call.arguments
    if call.method in _RUNS_SQL or is_given:
        return call.argument(0)
    cursor = call.receiver
    while cursor and cursor.op in (Op.GUARD, Op.AWAIT, Op.CALL, Op.ATTRIBUTE):
        ran = cursor.arg(1) if cursor.op == Op.GUARD else cursor
        if ran.method in _RUNS_SQL and len(ran.term.args) > 1:
            return ran.arg(1)
        cursor = cursor.arg()
    return None


def _selects_aggregate(ref: Ref, depth: int = 10) -> bool:
    if ref.op in (Op.ATTRIBUTE, Op.VARIABLE, Op.KEYWORD) and ref.text in _AGGREGATES:
        return True
    return depth > 0 and any(_selects_aggregate(each, depth - 1) for each in ref.args[:2])


def _mapping_key(call: Call) -> bool | None:
    """`.get(key)` on a Map, or on what may be a dict."""
    if len(call.arguments) != 1 or _is_no_mapping(call):
        return None
    key, table = call.ref.arg(1), call.written.arg()
    if key.op == Op.STRING:
        may_miss = call.is_python and "/" not in key.text and is_first_mention(call.ref)
    else:
        may_miss = (call.is_python and key.op == Op.PARAMETER) or _is_untested_table(call, table)
    return False if may_miss else None


def _is_no_mapping(call: Call) -> bool:
    """A library's object has its own `get`, and Django has set the field for `clean_x`."""
    is_clean = call.ref.frame.function.short_name.startswith("clean_")
    is_other = is_clean or str(call.receiver).lower().endswith(_NOT_MAPPINGS + _OWN_KEYS)
    is_library_object = not call.name.startswith(UNRESOLVED) and not _DATA.search(call.name)
    return is_other or is_library_object


def _is_untested_table(call: Call, table: Ref) -> bool:
    is_table = not call.is_python or is_term(call.resolver.resolve(table), Op.RECORD)
    return is_table and table.op not in (Op.JOIN, Op.GUARD, Op.LIST) and is_first_mention(call.ref)


def is_first_mention(read: Ref) -> bool:
    """Of the key of a call or a subscript. One that was named before has been tested or set."""
    key, start = set(read.term.args[1:2]), read.frame.function.span[0]
    return all(key.isdisjoint(term.args) for term in read.frame.terms[start : read.index])


def _environment(call: Call) -> bool:
    name = constant(call.resolver, call.argument(0))
    return is_first_mention(call.ref) and name not in ("PATH", None)


_BY_KEY: dict[str, Callable[[Call], bool | None]] = {
    "value": _row,
    "pattern": _pattern,
    "query": _query,
    "predicate": lambda call: isinstance(call.resolver.resolve(call.ref.arg(-1)), Closure) or None,
    "environment": _environment,
    "default": lambda call: is_term(first(call.select([1, "default"])), Op.NULL) or None,
    "uncertain": lambda _call: False,
    "guess": _mapping_key,
}
