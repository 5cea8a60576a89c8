"""SQL text that takes in run-time values."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

import libcst as cst

from qualint.rules.code.declared.input_validation import (
    SQL_BUILT_FROM_NAMES,
    SQL_BUILT_FROM_VALUES,
)
from qualint.rules.code.python.facts import BODY, OTHER_INPUT, QUERY
from qualint.rules.code.python.reading.errors import is_log_call
from qualint.rules.code.python.reading.guards import is_listed
from qualint.rules.code.python.reading.handlers import is_converted_parameter
from qualint.rules.code.python.reading.literals import is_fixed
from qualint.rules.code.python.reading.module import (
    Hit,
    Module,
    parameters_behind,
    remembered,
    values_of,
)
from qualint.rules.code.python.reading.nodes import (
    Expression,
    argument,
    called,
    key_of,
    last_name,
    members,
    positional,
    shown,
    string_value,
)
from qualint.rules.code.python.reading.origins import origins, sources_of
from qualint.rules.code.python.reading.texts import Text, Texts, split, texts_after, texts_of
from qualint.rules.code.python.vocabulary import SQL_FRAGMENT_SINKS, SQL_SINKS, TEXT_METHODS, words
from qualint.rules.code.sql import Position, is_sql, positions

_SQL_KEYWORDS = ("", "sql", "query", "statement", "operation", "raw_query", "text")
_DATABASE_MODULES = words("sqlalchemy sqlmodel db sa")
# Outside quotes, a value of such a name is SQL itself or has been made safe, as far as we can tell.
_PREPARED = re.compile(
    r"""placeholder | (?:^|_)(?:sql|quoted|escaped)(?:_|$) | ^(?:ph|marks)$
    | (?:q|question|param)_?marks?$ | param_?style$ | params?_(?:str|list)$
    | (?:clause|subquery|col|column|expr|literal)s?$""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTING = re.compile(r"quote|escape|sanit|mogrify|literal|^qn$")
_PLACEHOLDERS = ("?", "%s")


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
    built = {id(text): text for text in _built_texts(module)}.values()
    yield from ((text, False) for text in built if is_sql(split(text)[0]))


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
    for hole, is_value, in_quotes in _holes(text):
        if not _is_run_time(module, hole):
            continue
        statement = module.tree.statement_of(hole)
        is_raw_value = is_value and (in_quotes or not _is_prepared(module, hole))
        if at_sink and (danger := _danger(module, hole, is_raw_value)):
            message = f"{shown(hole)} {danger} pasted into SQL that is then run."
            yield Hit(SQL_BUILT_FROM_VALUES, statement, message)
        elif is_value or not _is_quoted(module, hole):
            message = f"{shown(hole)} becomes part of this SQL text."
            yield Hit(SQL_BUILT_FROM_NAMES, statement, message)


def _holes(text: Text) -> Iterator[tuple[Expression, bool, bool]]:
    """Each with whether a bound parameter could stand there, and whether it is inside quotes."""
    pieces, holes = split(text)
    quotes = accumulate(piece.count("'") for piece in pieces)
    places = zip(holes, positions(pieces), quotes, pairwise(pieces), strict=False)
    for hole, position, count, (before, after) in places:
        in_quotes = count % 2 == 1
        names_function = after.startswith("(") and not in_quotes
        if position is not Position.PLACEHOLDER and not before.endswith("%("):
            yield hole, position is Position.VALUE and not names_function, in_quotes


def _danger(module: Module, hole: Expression, is_raw_value: bool) -> str:
    if _is_from_client(module, hole):
        return "comes from the request, and is"
    return "is a value" if is_raw_value else ""


def _is_run_time(module: Module, hole: Expression) -> bool:
    if hole not in module.tree.start:
        return False
    return not any(is_converted_parameter(module, p) for p in parameters_behind(module, hole))


@remembered(False)
def _is_from_client(module: Module, node: Expression) -> bool:
    """Whether it is request data that no test on the way has held to a list."""
    if not _is_input(module, node) or is_listed(module, node):
        return False
    inputs = [each for each in sources_of(module, node) if _is_input(module, each)]
    return not inputs or any(_is_from_client(module, each) for each in inputs)


def _is_input(module: Module, node: Expression) -> bool:
    return not origins(module, node).isdisjoint((BODY, QUERY, OTHER_INPUT))


@remembered(False)
def _is_quoted(module: Module, node: Expression) -> bool:
    """Whether all its run-time parts have been through a function such as `quote_name`."""
    return all(
        _QUOTING.search(called(value))
        or is_fixed(module, value)
        or ((parts := _parts(value)) and all(_is_quoted(module, part) for part in parts))
        for value in values_of(module, node)
    )


def _parts(value: Expression) -> list[Expression]:
    return (
        positional(value)
        if isinstance(value, cst.Call) and called(value) == "join"
        else members(value)
    )


def _is_prepared(module: Module, hole: Expression) -> bool:
    """`casts.get(column, "?")` stands in for a placeholder, so it is SQL too."""
    default = argument(hole, "default", 1) if isinstance(hole, cst.Call) else None
    is_named = _PREPARED.search(called(hole) or last_name(hole))
    return bool(is_named) or string_value(default) in _PLACEHOLDERS or _is_quoted(module, hole)
