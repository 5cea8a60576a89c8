"""What the query behind a fetch says about the rows that it gives."""

import re

import libcst as cst

from qualint.rules.code.python.reading.module import (
    Module,
    parameters_behind,
    remembered,
    steps_to,
)
from qualint.rules.code.python.reading.nodes import (
    Expression,
    called,
    chain,
    key_of,
    receiver,
    unwrapped,
)
from qualint.rules.code.python.reading.texts import split, texts_of
from qualint.rules.code.python.vocabulary import words
from qualint.rules.code.sql import always_gives_row, begins_like_sql

_AGGREGATES = words("count sum min max avg exists")
_RUNNERS = words("execute exec exec_driver_sql sql scalars")
_CATALOG = re.compile(r"\bfrom\s++(?:sqlite_|pg_|information_schema\.)", re.IGNORECASE)
_ALWAYS_A_ROW = re.compile(r"\s*(?:show|pragma|explain)\b", re.IGNORECASE)


def always_finds(module: Module, fetch: cst.Call) -> bool:
    """Whether the query is one like `SELECT COUNT(*)`, as text or in an ORM's terms."""
    queries = _queries(module, fetch)
    steps = [step for each in (fetch, *queries) for step in steps_to(module, each)]
    names = set(map(called, steps))
    if "group_by" not in names and any(map(_selects_aggregate, steps)):
        return True
    if {"insert", "returning"} <= names and "on_conflict_do_nothing" not in names:
        return True
    return any(_is_certain(module, query) for query in queries)


def hides_its_sql(module: Module, fetch: cst.Call) -> bool:
    """Whether the function picks a query whose text cannot be read, and so may be a `COUNT`."""
    return any(
        not any(parameters_behind(module, query))
        and not any(called(step) == "select" for step in steps_to(module, query))
        and not any(begins_like_sql(split(text)[0][0]) for text in texts_of(module, query))
        for query in _queries(module, fetch)
    )


def asks_the_catalog(module: Module, fetch: cst.Call) -> bool:
    """A program that looks up a table or an index mostly asks about one that it has made."""
    texts = (text for query in _queries(module, fetch) for text in texts_of(module, query))
    return any(_CATALOG.search(" ".join(split(text)[0])) for text in texts)


def _queries(module: Module, fetch: cst.Call) -> list[Expression]:
    """What was run: earlier in the same chain, or else last on the same cursor."""
    steps = (step for step in steps_to(module, fetch) if isinstance(step, cst.Call))
    runs = [step for step in steps if called(step) in _RUNNERS] or _last_run(module, fetch)
    return [each.value for run in runs for each in run.args[:1]]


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
