"""code.input-validation: run-time values in SQL text."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import NamedTuple

from qualint.model import Finding
from qualint.parsing.script import Node
from qualint.rules.code import sql
from qualint.rules.code.declared.input_validation import SQL_BUILT_FROM_NAMES, SQL_BUILT_FROM_VALUES
from qualint.rules.code.script import flow, nodes
from qualint.rules.code.script.endpoints.requests import Requests
from qualint.rules.code.script.inert import Evidence, Inertness
from qualint.rules.code.script.names import Kind
from qualint.rules.code.script.sql_text import Text, TextReader
from qualint.rules.code.script.unit import Unit

_SINKS = (
    *("query", "execute", "prepare", "exec", "run", "all", "get", "unsafe"),
    *("$queryRawUnsafe", "$executeRawUnsafe"),
)
_FRAGMENT_SINKS = (
    *("raw", "literal", "where", "andWhere", "orWhere", "having", "andHaving", "orHaving"),
    *("whereRaw", "andWhereRaw", "orWhereRaw", "havingRaw", "orderByRaw", "joinRaw"),
)
# These names have other uses too, so their text must show that it is SQL.
_AMBIGUOUS = ("raw", "literal", "where", "andWhere", "orWhere")
_CONDITION = re.compile(r"\s[<>]=?\s|=|\b(?:i?like|in|between|is|select)\b", re.IGNORECASE)
_HOLDS_SQL = re.compile(r"sql|clause|subquery|fragment|expr(?:ession)?$", re.IGNORECASE)
_GIVES_SQL = re.compile(r"(?:get|to)(?:Query|Sql|SQL)(?:AndParameters)?$")
_MAY_ESCAPE = re.compile(r"^esc(?![a-z])|[lL]iteral$|[sS]aniti[sz]e")
_RECEIVING = frozenset({"fetch", "json", "text", "formData"})
_MOST_HOPS = 4
_CAST = '::"'  # a type's name follows
_SPREAD_PLACEHOLDER = ":..."  # TypeORM's, for a list
# In these, `=` compares nothing and no parameter can be bound: `OWNER = name`.
_SETS_OPTIONS = re.compile(r"\s*(?:create|alter)\s+(?:database|schema|role|user)\b", re.IGNORECASE)
_MARKUP = re.compile(r"</?[A-Za-z]")
_NOT_QUERIES = re.compile(r"log|debug|info|warn|error|trace|\w*(?:Error|Exception)")


class _Use(NamedTuple):
    hole: Node
    position: sql.Position
    is_run: bool
    is_quoted: bool


def check(unit: Unit) -> Iterator[Finding]:
    """One finding for each statement that puts values in; an error if any of them is one."""
    reader, requests = TextReader(unit), Requests(unit, through_helpers=False)
    inertness = {evidence: Inertness(unit, evidence) for evidence in Evidence}
    errors: dict[Node, Finding] = {}
    warnings: dict[Node, Finding] = {}
    for use in dict.fromkeys(chain(_run(unit, reader), _built(unit, reader))):
        statement, name = nodes.statement_of(use.hole), nodes.shown(use.hole)
        if statement in errors or inertness[Evidence.PROOF].holds(use.hole):
            continue
        promised = inertness[Evidence.TYPES if use.is_quoted else Evidence.UNSEEN_TYPES]
        if fault := _fault(unit, requests, promised, use):
            message = f"`{name}` is {fault} pasted into a query that is then run."
            errors[statement] = unit.finding(SQL_BUILT_FROM_VALUES, statement, message)
        else:
            message = f"`{name}` is pasted into SQL text."
            warnings.setdefault(statement, unit.finding(SQL_BUILT_FROM_NAMES, statement, message))
    yield from (warnings | errors).values()


def _fault(unit: Unit, requests: Requests, promised: Inertness, use: _Use) -> str:
    if not use.is_run or _is_on_allow_list(unit, use.hole):
        return ""
    if requests.is_request_data(use.hole):
        return "request data,"
    is_value = use.position is sql.Position.VALUE and not _may_be_prepared(unit, use)
    return "a value," if is_value and not promised.holds(use.hole) else ""


def _may_be_prepared(unit: Unit, use: _Use) -> bool:
    """Outside quotes, what the program has made itself is mostly SQL, placeholders or numbers."""
    if use.is_quoted:
        return bool(_MAY_ESCAPE.search(nodes.called_name(use.hole)))
    return _holds_sql(unit, use.hole) or not _is_given(unit, use.hole)


def _is_given(unit: Unit, node: Node, hops: int = _MOST_HOPS) -> bool:
    """Whether it is a parameter or a global, a part of one, or what a method of one returns."""
    root = nodes.root_of(node)
    binding = unit.names.get(root)
    if binding is None:
        return root.type != "this"
    if binding.kind is Kind.PARAMETER and not binding.listing:
        return True
    sources = [binding.listing] if binding.listing else binding.values
    is_followed = hops and binding.kind not in (Kind.DEFINITION, Kind.IMPORT)
    return bool(is_followed) and any(
        _is_given(unit, each, hops - 1) for each in sources if each and not _is_loaded(each)
    )


def _is_loaded(node: Node) -> bool:
    """Whether it comes from an awaited call, other than one that receives a message."""
    root = nodes.root_of(node)
    names = map(nodes.called_name, root.walk())
    return root.type == "await_expression" and _RECEIVING.isdisjoint(names)


def _holds_sql(unit: Unit, hole: Node) -> bool:
    """By its name, or by that of the query builder's method that made it."""
    binding = unit.names.get(hole)
    maker = nodes.called_name(binding.value if binding else hole)
    return bool(_HOLDS_SQL.search(nodes.last_name(hole) or maker) or _GIVES_SQL.match(maker))


def _is_on_allow_list(unit: Unit, hole: Node) -> bool:
    """Whether `allowed.includes(value)` or the like is asked first."""
    binding = unit.names.get(hole)
    origin = binding.value["consequence"] if binding else hole
    calls = flow.Flow(unit).calls_before(("includes", "has", "test", "isInteger"), hole)
    spellings = {hole.text, origin.text} - {""}
    return any(nodes.argument(call, 0).text in spellings for call in calls)


def _uses(text: Text, is_run: bool) -> Iterator[_Use]:
    quotes = accumulate(piece.count("'") for piece in text.pieces)
    doubles = accumulate(piece.count('"') for piece in text.pieces)
    sets_options = _SETS_OPTIONS.match(text.pieces[0])
    places = zip(text.holes, sql.positions(text.pieces), text.pieces, quotes, doubles, strict=False)
    for hole, position, piece, *before in places:
        is_quoted = any(count % 2 for count in before)
        if position is not sql.Position.PLACEHOLDER and not piece.endswith(_SPREAD_PLACEHOLDER):
            is_name = (sets_options and not is_quoted) or piece.endswith(_CAST)
            yield _Use(hole, sql.Position.NAME if is_name else position, is_run, is_quoted)


def _run(unit: Unit, reader: TextReader) -> Iterator[_Use]:
    calls = unit.calls((*_SINKS, *_FRAGMENT_SINKS))
    runs = {(nodes.outermost_function(c), nodes.called_name(c), reader.query(c)): c for c in calls}
    for (function, _, text), call in runs.items():
        if text.holes and (sql.is_sql(text.pieces, at_sink=True) or _is_fragment(call, text)):
            yield from (use for use in _uses(text, True) if function.contains(use.hole))


def _is_fragment(call: Node, text: Text) -> bool:
    name, literal = nodes.called_name(call), " ".join(text.pieces)
    if name not in _FRAGMENT_SINKS or nodes.receiver(call).text in ("z", "String"):
        return False
    if name in _AMBIGUOUS:
        return bool(_CONDITION.search(literal)) and not _MARKUP.search(literal)
    return bool(literal.strip())


def _built(unit: Unit, reader: TextReader) -> Iterator[_Use]:
    """SQL text that may reach no sink here."""
    literals = unit.script.of("template_string", "string")
    starts = (each for each in literals if sql.begins_like_sql(nodes.unescaped(each.text[1:400])))
    for text in dict.fromkeys(_whole_text(unit, reader, start) for start in starts):
        if text.holes and sql.is_sql(text.pieces):
            yield from _uses(text, False)


def _is_tagged(unit: Unit, node: Node) -> bool:
    """The grammar does not see the tag in sql<Row>`..`."""
    before = unit.script.source.data[max(node.start - 2, 0) : node.start]
    return node.field == "arguments" or (before.endswith(b">") and before != b"=>")


def _whole_text(unit: Unit, reader: TextReader, node: Node) -> Text:
    """The text that opens with this literal."""
    while node.field == "left" and nodes.operator(node.parent) == "+":
        node = node.parent
    if _is_tagged(unit, node) or _NOT_QUERIES.fullmatch(nodes.called_name(nodes.call_given(node))):
        return Text(("",), ())
    binding = unit.names.get(flow.stored_in(node))
    return reader.grown(binding) if binding and binding.value is node else reader.text(node)
