"""SQL text that takes in run-time values."""

import re
from collections.abc import Iterator
from itertools import accumulate

import libcst as cst

from qualint.rules.code.declared.input_validation import (
    SQL_BUILT_FROM_NAMES,
    SQL_BUILT_FROM_VALUES,
)
from qualint.rules.code.python.facts import BODY, OTHER_INPUT, QUERY
from qualint.rules.code.python.reading.errors import is_log_call
from qualint.rules.code.python.reading.guards import is_listed
from qualint.rules.code.python.reading.handlers import is_converted_parameter
from qualint.rules.code.python.reading.module import Hit, Module, parameters_behind, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    called,
    key_of,
    last_name,
    shown,
)
from qualint.rules.code.python.reading.origins import origins
from qualint.rules.code.python.reading.texts import Text, Texts, split, texts_after, texts_of
from qualint.rules.code.python.vocabulary import SQL_FRAGMENT_SINKS, SQL_SINKS, TEXT_METHODS, words
from qualint.rules.code.sql import Position, is_sql, positions

_SQL_KEYWORDS = ("", "sql", "query", "statement", "operation", "raw_query", "text")
_DATABASE_MODULES = words("sqlalchemy sqlmodel db sa")
# Outside quotes, a value of such a name is SQL itself or has been made safe, as far as we can tell.
_PREPARED = re.compile(
    r"placeholder|marks|^ph$|param(?:_?style|_?mark|s?_(?:str|list))|sql|clause|subquery|column"
    r"|^col$|expr|quote|escape|literal|mogrify|^qn$",
    re.IGNORECASE,
)
_ESCAPING = re.compile(r"quote|escape|sanit|isoformat|strftime|^qn$")


def values_in_sql(module: Module) -> Iterator[Hit]:
    """One finding for each statement that puts a value in: an error if any of them is one."""
    found: dict[cst.CSTNode, Hit] = {}
    for text, at_sink in _sql_texts(module):
        for hit in _judge(module, text, at_sink):
            earlier = found.setdefault(hit.node, hit)
            if hit.rule is SQL_BUILT_FROM_VALUES and earlier.rule is not hit.rule:
                found[hit.node] = hit
    yield from found.values()


def _sql_texts(module: Module) -> Iterator[tuple[Text, bool]]:
    """Each with whether it reaches a sink."""
    for call in module.tree.all_of(cst.Call):
        if _takes_fragments(module, call):
            yield from ((text, True) for text in _texts_given(module, call))
        elif module.own_name(call.func) in SQL_SINKS:
            texts = _texts_given(module, call)
            yield from ((text, True) for text in texts if is_sql(split(text)[0], at_sink=True))
    yield from ((text, False) for text in _built_texts(module) if is_sql(split(text)[0]))


def _texts_given(module: Module, sink: cst.Call) -> Texts:
    given = [each.value for each in sink.args if last_name(each.keyword) in _SQL_KEYWORDS]
    texts = texts_of(module, given[0]) if given else ()
    # A query that arrives whole is not built here, unless the client wrote it.
    return tuple(t for t in texts if len(t) > 1 or _is_whole_from_client(module, t))


def _is_whole_from_client(module: Module, text: Text) -> bool:
    holes = split(text)[1]
    return any(hole in module.tree.start and _is_from_client(module, hole) for hole in holes)


def _takes_fragments(module: Module, call: cst.Call) -> bool:
    name = module.own_name(call.func)
    if name not in SQL_FRAGMENT_SINKS:
        return False
    origin = module.names.qualify(key_of(call.func)).split(".")
    return name == "RawSQL" or not _DATABASE_MODULES.isdisjoint(origin)


def _built_texts(module: Module) -> Iterator[Text]:
    tree = module.tree
    built: list[Expression] = [*tree.all_of(cst.FormattedString), *tree.all_of(cst.BinaryOperation)]
    built += tree.all_of(cst.ConcatenatedString)
    built += [call for call in tree.all_of(cst.Call) if called(call) in TEXT_METHODS]
    for node in built:
        is_part = isinstance(tree.parent[node], cst.BinaryOperation | cst.ConcatenatedString)
        if not is_part and not _is_message(module, node):
            yield from texts_of(module, node)
    yield from _grown_texts(module)


def _grown_texts(module: Module) -> Iterator[Text]:
    """What each name holds after its last `+=`."""
    grown = (each for each in module.bindings.all if isinstance(each.node, cst.AugAssign))
    last = {(module.bindings.scope_of(each.node), each.target.value): each for each in grown}
    for binding in last.values():
        yield from texts_after(module, binding)


def _is_message(module: Module, node: Expression) -> bool:
    return any(
        isinstance(parent, cst.Raise)
        or (isinstance(parent, cst.Call) and is_log_call(module, parent))
        for parent, _ in module.tree.climb_in_function(node)
    )


def _judge(module: Module, text: Text, at_sink: bool) -> Iterator[Hit]:
    pieces, holes = split(text)
    quotes = accumulate(piece.count("'") for piece in pieces)
    for piece, hole, position, before in zip(
        pieces, holes, positions(pieces), quotes, strict=False
    ):
        is_placeholder = position is Position.PLACEHOLDER or piece.endswith("%(")
        if is_placeholder or not _is_run_time(module, hole):
            continue
        statement, is_value = module.tree.statement_of(hole), position is Position.VALUE
        if at_sink and (danger := _danger(module, hole, is_value, before)):
            message = f"{shown(hole)} {danger} pasted into SQL that is then run."
            yield Hit(SQL_BUILT_FROM_VALUES, statement, message)
        elif is_value or not _is_escaped(module, hole):
            message = f"{shown(hole)} becomes part of this SQL text."
            yield Hit(SQL_BUILT_FROM_NAMES, statement, message)


def _danger(module: Module, hole: Expression, is_value: bool, quotes_before: int) -> str:
    if _is_from_client(module, hole):
        return "comes from the request, and is"
    return "is a value" if is_value and not _is_prepared(module, hole, quotes_before) else ""


def _is_run_time(module: Module, hole: Expression) -> bool:
    if hole not in module.tree.start:
        return False
    return not any(is_converted_parameter(module, p) for p in parameters_behind(module, hole))


def _is_from_client(module: Module, hole: Expression) -> bool:
    is_input = not origins(module, hole).isdisjoint((BODY, QUERY, OTHER_INPUT))
    return is_input and not is_listed(module, hole)


def _is_escaped(module: Module, hole: Expression) -> bool:
    return all(_ESCAPING.search(called(value)) for value in values_of(module, hole))


def _is_prepared(module: Module, hole: Expression, quotes_before: int) -> bool:
    is_sql_itself = quotes_before % 2 == 0 and _PREPARED.search(called(hole) or last_name(hole))
    return bool(is_sql_itself) or _is_escaped(module, hole)
