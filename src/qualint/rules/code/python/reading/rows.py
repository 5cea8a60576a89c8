"""What the query behind a fetch says about the rows that it gives."""

import re

import libcst as cst

from qualint.parsing.python.lowering import code_of
from qualint.rules.code.python.reading.module import (
    Module,
    remembered,
    steps_to,
    values_of,
)
from qualint.rules.code.python.reading.nodes import (
    Collection,
    Expression,
    called,
    chain,
    key_of,
    last_name,
    members,
    receiver,
    string_value,
    unwrapped,
)
from qualint.rules.code.python.reading.texts import Text, split, texts_of
from qualint.rules.code.python.vocabulary import QUERY_STEPS, words
from qualint.rules.code.sql import always_gives_row, begins_like_sql

_AGGREGATES = words("count sum min max avg exists")
_RUNNERS = words("execute exec exec_driver_sql sql scalars")
_FILTERS = words("filter filter_by where exclude")
_CONDITIONS = words("and_ or_ Q in_ like ilike contains")
_ENTRY_POINTS = _RUNNERS | words("objects query")
_STANDARD_ROW = re.compile(
    r"config|setting|preference|(?:\b|_)version\b"
    r"|(?:\b|_)(?:id|pk|name|key|code|slug|username)\s*==?\s*(?:[\"'\d]|(?-i:[\w.]*[A-Z]{3}))",
    re.IGNORECASE,
)
_CHOICE = re.compile(
    r"filter|where|exclude|\bdesc\b|order.by(?![( \"']+(?:[\w.]*[._])?(?:id|pk|random)\b)",
    re.IGNORECASE,
)
_DESCENDING = re.compile(r"\bdesc\b|order_by\(\s*[\"']-", re.IGNORECASE)
_CATALOG = re.compile(r"\bfrom\s++(?:sqlite_|pg_|information_schema\.)", re.IGNORECASE)
_ALWAYS_A_ROW = re.compile(r"\s*(?:show|pragma|explain)\b", re.IGNORECASE)


def always_finds(module: Module, fetch: cst.Call) -> bool:
    """Whether the query is one like `SELECT COUNT(*)`, as text or in an ORM's terms."""
    queries, steps = _queries(module, fetch), _steps(module, fetch)
    names = set(map(called, steps))
    if "group_by" not in names and any(map(_selects_aggregate, steps)):
        return True
    if {"insert", "returning"} <= names and "on_conflict_do_nothing" not in names:
        return True
    return any(_is_certain(module, query) for query in queries)


def hides_its_sql(module: Module, fetch: cst.Call) -> bool:
    """Whether the function picks a query whose text cannot be read, and so may be a `COUNT`."""
    return any(
        not any(called(step) == "select" for step in steps_to(module, query))
        and not any(begins_like_sql(split(text)[0][0]) for text in texts_of(module, query))
        for query in _queries(module, fetch)
    )


def asks_the_catalog(module: Module, fetch: cst.Call) -> bool:
    """A program that looks up a table or an index mostly asks about one that it has made."""
    return any(_CATALOG.search(" ".join(split(text)[0])) for text in _sql_of(module, fetch))


def keys_of(module: Module, fetch: cst.Call) -> list[Expression]:
    """What picks the rows: the filters, the values in the SQL, or the owner of a relation."""
    calls = (step for step in _steps(module, fetch) if isinstance(step, cst.Call))
    filters = (each.value for call in calls if called(call) in _FILTERS for each in call.args)
    given = (*filters, *_sql_values(module, fetch), *_owner(module, fetch))
    return [value for each in given for value in _values_in(each)]


def _values_in(node: Expression) -> list[Expression]:
    """Those of a condition such as `and_(Book.isbn == isbn, ...)`, or of bound parameters."""
    if isinstance(node, cst.Comparison):
        parts = [node.left, *(each.comparator for each in node.comparisons)]
    elif isinstance(node, cst.Call) and called(node) in _CONDITIONS:
        parts = [each.value for each in node.args]
    elif isinstance(node, Collection | cst.Dict):
        parts = members(node)
    else:
        return [node]
    return [value for part in parts for value in _values_in(part)]


def _sql_values(module: Module, fetch: cst.Call) -> list[Expression]:
    bound = (each.value for run in _runs_behind(module, fetch) for each in run.args[1:])
    return [*bound, *(hole for text in _sql_of(module, fetch) for hole in split(text)[1])]


def asks_for_standard_row(module: Module, fetch: cst.Call) -> bool:
    """The only row of its table, or one with a fixed name: an installer makes those."""
    wording = _wording(module, fetch)
    takes_any = called(fetch) == "first" and not _CHOICE.search(wording)
    return takes_any or bool(_STANDARD_ROW.search(wording))


def asks_for_latest(module: Module, fetch: cst.Call) -> bool:
    """Then it picks one of any number of rows, and that number can be zero."""
    return bool(_DESCENDING.search(_wording(module, fetch)))


def _wording(module: Module, fetch: cst.Call) -> str:
    """The query's SQL and its code, as one text."""
    sql = (piece for text in _sql_of(module, fetch) for piece in split(text)[0])
    code = (code_of(each) for each in (fetch, *_named_queries(module, fetch)))
    return " ".join([*sql, *code])


def _owner(module: Module, fetch: cst.Call) -> list[Expression]:
    """`author.books` in `author.books.first()`, or a cursor whose query is out of sight."""
    steps = list(chain(fetch))
    owners = [receiver(step) for step in steps if isinstance(step, cst.Call)]
    is_in_sight = _queries(module, fetch) or not _ENTRY_POINTS.isdisjoint(map(last_name, steps))
    return [each for each in owners[-1:] if not is_in_sight and isinstance(each, cst.Attribute)]


def _named_queries(module: Module, fetch: cst.Call) -> list[Expression]:
    names = (step for step in chain(fetch) if isinstance(step, cst.Name))
    values = [value for name in names for value in values_of(module, name)]
    return [each for each in values if QUERY_STEPS & set(map(last_name, chain(each)))]


def _steps(module: Module, fetch: cst.Call) -> list[Expression]:
    return [step for each in (fetch, *_queries(module, fetch)) for step in steps_to(module, each)]


def _sql_of(module: Module, fetch: cst.Call) -> list[Text]:
    texts = (text for query in _queries(module, fetch) for text in texts_of(module, query))
    return [text for text in texts if begins_like_sql(split(text)[0][0])]


def _queries(module: Module, fetch: cst.Call) -> list[Expression]:
    return [each.value for run in _runs_behind(module, fetch) for each in run.args[:1]]


def _runs_behind(module: Module, fetch: cst.Call) -> list[cst.Call]:
    """What was run: earlier in the same chain, or else last on the same cursor."""
    steps = (step for step in steps_to(module, fetch) if isinstance(step, cst.Call))
    return [step for step in steps if _runs_sql(step)] or _last_run(module, fetch)


def _runs_sql(call: cst.Call) -> bool:
    """A project's own wrapper is known by the SQL that it is given."""
    first = string_value(call.args[0].value) if call.args else None
    return called(call) in _RUNNERS or begins_like_sql(first or "")


def _selects_aggregate(step: Expression) -> bool:
    if not isinstance(step, cst.Call) or called(step) not in ("query", "select", "with_entities"):
        return False
    inner = (link for each in step.args for link in chain(each.value))
    return any(called(link) in _AGGREGATES for link in inner)


def _is_certain(module: Module, query: Expression) -> bool:
    texts = [split(text)[0] for text in texts_of(module, query)]
    return all(
        _ALWAYS_A_ROW.match(pieces[0]) or (begins_like_sql(pieces[0]) and always_gives_row(pieces))
        for pieces in texts
    )


def _last_run(module: Module, fetch: cst.Call) -> list[cst.Call]:
    """The latest `execute` on the same cursor."""
    cursor = receiver(fetch)
    if cursor is None:
        return []
    runs = _runs(module, module.bindings.scope_of(fetch)).get(key_of(unwrapped(cursor)), [])
    return [run for run in runs if module.tree.start[run] < module.tree.start[fetch]][-1:]


@remembered({})
def _runs(module: Module, scope: cst.CSTNode) -> dict[str, list[cst.Call]]:
    runs: dict[str, list[cst.Call]] = {}
    for call in module.tree.inside(scope, cst.Call):
        cursor = receiver(call)
        if cursor and called(call) == "execute" and module.bindings.scope_of(call) is scope:
            runs.setdefault(key_of(cursor), []).append(call)
    return runs
