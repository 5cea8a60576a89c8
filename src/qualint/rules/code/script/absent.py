"""code.edge-cases: look-ups that can find nothing, used as if they had found something."""

import re
import warnings
from collections.abc import Iterator

from qualint.model import Finding, Severity
from qualint.parsing.script import FUNCTIONS, NOTHING, Node
from qualint.rules.code import sql
from qualint.rules.code.declared.edge_cases import FIRST_OF_MAYBE_EMPTY, MAYBE_NULL_USED
from qualint.rules.code.script import flow, nodes
from qualint.rules.code.script.foresight import FINDS_ONE, is_foreseen
from qualint.rules.code.script.sql_text import TextReader
from qualint.rules.code.script.unit import Unit

# On real code, a foreign key, a middleware or a fixed list too often rules out the miss.
_SEVERITY = Severity.WARNING

_FINDS_MANY = ("findMany", "findAll")
_REFINES_A_QUERY = ("lean", "exec", "select", "populate", "sort", "session")
_HAS_GET = re.compile(r"(?:searchParams|headers)$", re.IGNORECASE)
_NAMED_AS_REGEX = re.compile(r"(?i:regexp?|pattern)$|(?:^|_)(?:re|RE)(?:$|_)|[a-z]R[eE]$|^rx$")
_NAMED_AS_ONE_ROW = re.compile(r"(?<!ac)count|total|sum\b|stats|exists|insert|create", re.I)
_THROWS = re.compile(r"\bthrow\b|[oO]r(?:Throw|Fail)")
_NAMED_AS_PREDICATE = re.compile(r"(?:is|has|matches)[A-Z]|predicate$|Boolean$")


def check(unit: Unit) -> Iterator[Finding]:
    values = flow.Flow(unit)
    yield from _maybe_null(unit, values)
    yield from _maybe_empty(unit, values)


def _maybe_null(unit: Unit, values: flow.Flow) -> Iterator[Finding]:
    for call in unit.calls(("find", "findLast", "match", "exec", "get", *FINDS_ONE)):
        result = _nullable_result(unit, call)
        use = result and _first_unguarded(values.carriers(result), [])
        if use and not is_foreseen(unit, values, call, use):
            message = f"`{nodes.shown(call)}` can find nothing, and its result is used unchecked."
            yield unit.finding(MAYBE_NULL_USED, _key_node(use), message, severity=_SEVERITY)


def _maybe_empty(unit: Unit, values: flow.Flow) -> Iterator[Finding]:
    reader = TextReader(unit)
    for call in unit.calls(("filter", "query", *_FINDS_MANY)):
        holders, lists = _lists(unit, values, call)
        use = _first_unguarded(values.read(lists, "0"), [*holders, *lists])
        if use and not (is_foreseen(unit, values, call, use) or _always_gives_row(reader, call)):
            message = f"`{nodes.shown(call)}` can be empty, and its first item is used unchecked."
            yield unit.finding(FIRST_OF_MAYBE_EMPTY, _key_node(use), message, severity=_SEVERITY)


def _key_node(use: Node) -> Node:
    return use["property"] or use


def _first_unguarded(carriers: list[Node], containers: list[Node]) -> Node:
    """The first access to the value, unless a test of it or of its list comes before."""
    uses = [access.node for carrier in carriers for access in flow.accesses(carrier)]
    if not uses:
        return NOTHING
    use = min(uses, key=lambda node: node.start)
    guards = [*filter(_is_guard, carriers), *filter(_guards_its_items, containers)]
    # A pattern stands before the value that it takes apart.
    reach = use.parent.end if use.type in nodes.PATTERNS else use.end
    is_guarded = any(guard.start < reach for guard in guards) or flow.is_caught(use)
    return NOTHING if is_guarded else use


def _is_guard(carrier: Node) -> bool:
    return flow.is_tested(carrier) or any(access.is_optional for access in flow.accesses(carrier))


def _guards_its_items(carrier: Node) -> bool:
    return flow.is_tested(carrier) or flow.is_probed(carrier)


def _nullable_result(unit: Unit, call: Node) -> Node:
    name, subject = nodes.called_name(call), nodes.receiver(call)
    if not subject:
        return NOTHING
    if name in FINDS_ONE:
        return _awaited_query(unit, call)
    given = nodes.arguments(call)
    return call if len(given) == 1 and _can_miss(unit, name, subject, given[0]) else NOTHING


def _can_miss(unit: Unit, name: str, subject: Node, given: Node) -> bool:
    if name == "get":
        origin = nodes.awaited(unit.names.value(nodes.awaited(subject)))
        names = (nodes.last_name(subject), nodes.last_name(origin), nodes.called_name(origin))
        return any(map(_HAS_GET.search, names))
    if name == "match":
        is_unseen = unit.names.value(given).type != "regex" and _is_read_as_match(unit, given)
        return is_unseen or _is_regex_that_can_fail(unit, given)
    if name == "exec":
        return _is_regex_that_can_fail(unit, subject)
    return _is_predicate(unit, given)


def _is_read_as_match(unit: Unit, pattern: Node) -> bool:
    """Routers and caches have a `match` too, but their results have no numbered groups."""
    carriers = flow.Flow(unit).carriers(nodes.call_given(pattern))
    keys = (access.key for carrier in carriers for access in flow.accesses(carrier))
    return any(key.isdigit() or key == "groups" for key in keys)


def _is_predicate(unit: Unit, node: Node) -> bool:
    """A function, and not a React component given to a test wrapper's `find`."""
    return bool(_NAMED_AS_PREDICATE.match(nodes.last_name(node))) or (
        unit.names.value(node).type in FUNCTIONS and not node.text[:1].isupper()
    )


def _is_regex_that_can_fail(unit: Unit, node: Node) -> bool:
    value, binding = unit.names.value(node), unit.names.get(node)
    choices = binding.values if binding and binding.writes else []
    if literals := [each for each in choices or [value] if each.type == "regex"]:
        return not all(_matches_anything(each.text[1:].rpartition("/")[0]) for each in literals)
    return nodes.called_name(value) == "RegExp" or bool(
        _NAMED_AS_REGEX.search(nodes.last_name(node))
    )


def _matches_anything(pattern: str) -> bool:
    """Whether it matches the empty string, as `^\\s*` does."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return bool(re.match(re.sub(r"\(\?<(?=\w)", "(?P<", pattern[:500]), ""))
        except (re.error, OverflowError):
            return False


def _may_throw_instead(unit: Unit, call: Node) -> bool:
    """A TypeScript class's own `findOne`, or that of its service, often throws on a miss."""
    subject, name = nodes.receiver(call), nodes.called_name(call)
    if not unit.path.endswith(("ts", "tsx")) or nodes.root_of(subject).type != "this":
        return False
    if subject.type != "this":
        return nodes.last_name(subject).lower().endswith("service")
    methods = nodes.this_of(subject)["body"].children
    own = next((each for each in methods if nodes.key_of(each) == name), NOTHING)
    return bool(_THROWS.search(own.text))


def _awaited_query(unit: Unit, call: Node) -> Node:
    """The `await` of a query, past the calls that only refine it."""
    if _may_throw_instead(unit, call):
        return NOTHING
    if any("rejectOnEmpty" in nodes.fields(given) for given in nodes.arguments(call)):
        return NOTHING
    while call.field == "object" and nodes.key_of(call.parent) in _REFINES_A_QUERY:
        call = nodes.call_of(call.parent)
    return call.parent if call.parent.type == "await_expression" else NOTHING


def _lists(unit: Unit, values: flow.Flow, call: Node) -> tuple[list[Node], list[Node]]:
    """The carriers of a query's result, if it is not the list itself, and those of the list."""
    name = nodes.called_name(call)
    if name == "filter":
        is_filter = nodes.receiver(call) and _is_predicate(unit, nodes.argument(call, 0))
        return [], values.carriers(call) if is_filter else []
    result = _awaited_query(unit, call)
    carriers = values.carriers(result) if result else []
    if name != "query":
        return [], carriers
    unpacked = [carrier for carrier in carriers if carrier.type == "array_pattern"]  # mysql2
    return carriers, [*values.read(carriers, "rows"), *values.read(unpacked, "0")]


def _always_gives_row(reader: TextReader, call: Node) -> bool:
    """Text that is out of sight is taken for an ordinary query, unless its name says otherwise."""
    if nodes.called_name(call) != "query":
        return False
    pieces = reader.query(call).pieces
    if sql.begins_like_sql(pieces[0]):
        return sql.always_gives_row(pieces)
    names = (nodes.argument(call, 0).text[:200], nodes.qualified_name(call))
    return any(map(_NAMED_AS_ONE_ROW.search, names))
