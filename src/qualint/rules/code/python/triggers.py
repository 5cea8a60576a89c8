"""Each libcst rule, with what a part of a file must show before the rule can match in it.

Building libcst trees costs several times all the other work, so it is done only for the parts that
meet a trigger. A test holds the findings equal with and without this step.
"""

import ast
from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

from qualint.rules.code.declared import edge_cases, error_handling, input_validation
from qualint.rules.code.python import shapes, vocabulary
from qualint.rules.code.python.parts import File, Part
from qualint.rules.code.python.vocabulary import words


class Trigger(NamedTuple):
    """All that is given must hold. The cheapest tests come first."""

    words: frozenset[str] = frozenset()  # the part has one of these names or attributes
    packages: frozenset[str] = frozenset()  # the file imports one of these
    node: type[ast.AST] | None = None  # the part has a node of this type
    shapes: tuple[Callable[[Part], bool], ...] = ()

    def met_in(self, file: File) -> Iterable[Part]:
        needs = ((self.packages, file.names.packages), (self.words, file.words))
        if any(wanted and wanted.isdisjoint(found) for wanted, found in needs):
            return ()
        parts = [part for part in file.parts if self.node is None or self.node in part.nodes]
        if self.words:
            parts = [part for part in parts if not self.words.isdisjoint(part.words)]
        return reduce(lambda left, shape: list(filter(shape, left)), self.shapes, parts)


class Check(NamedTuple):
    function: str  # `module.function` in `checks/`
    check: str
    triggers: tuple[Trigger, ...]  # any one is enough


def _check(function: str, check: str, *triggers: Trigger) -> Check:
    return Check(function, check, triggers)


_INPUT, _EDGES, _ERRORS = input_validation.CHECK, edge_cases.CHECK, error_handling.CHECK
_ENDPOINTS = (
    Trigger(vocabulary.REQUEST_PARTS, shapes=(shapes.reads_request,)),
    Trigger(vocabulary.ROUTE_DECORATORS, shapes=(shapes.has_route_decorator,)),
)

CHECKS = (
    _check(
        "endpoints.bodies_without_schema",
        _INPUT,
        *_ENDPOINTS,
        Trigger(shapes=(shapes.calls_request_reader,)),
        Trigger(packages=words("fastapi"), shapes=(shapes.takes_mapping,)),
    ),
    _check("endpoints.queries_without_schema", _INPUT, *_ENDPOINTS),
    _check(
        "queries.values_in_sql",
        _INPUT,
        Trigger(shapes=(shapes.has_sql, shapes.builds_text)),
        Trigger(vocabulary.SQL_FRAGMENT_SINKS, shapes=(shapes.calls_fragment_sink,)),
    ),
    _check(
        "missing_values.unguarded_results",
        _EDGES,
        Trigger(vocabulary.OPTIONAL_RESULTS, shapes=(shapes.uses_optional_result,)),
        Trigger(node=ast.Subscript, shapes=(shapes.takes_end_of_result,)),
    ),
    _check(
        "missing_values.first_of_parameter",
        _EDGES,
        Trigger(node=ast.Subscript, shapes=(shapes.indexes_parameter,)),
    ),
    _check(
        "missing_values.division_by_length", _EDGES, Trigger(words("len"), shapes=(shapes.divides,))
    ),
    _check("missing_values.reduce_without_start", _EDGES, Trigger(words("reduce"))),
    _check(
        "timeouts.missing_timeouts",
        _EDGES,
        Trigger(words("urlopen")),
        Trigger(
            vocabulary.HTTP_CALLS | words("stream Client AsyncClient"), words("requests httpx")
        ),
    ),
    _check("timeouts.session_timeouts", _EDGES, Trigger(vocabulary.HTTP_CALLS, words("requests"))),
    _check(
        "encodings.locale_encodings",
        _EDGES,
        Trigger(words("open read_text write_text"), shapes=(shapes.opens_without_encoding,)),
    ),
    _check("encodings.ascii_only", _EDGES, Trigger(words("encode"), shapes=(shapes.names_ascii,))),
    _check(
        "catches.dropped_errors",
        _ERRORS,
        Trigger(node=ast.ExceptHandler, shapes=(shapes.may_drop_error,)),
    ),
    _check("catches.broad_suppression", _ERRORS, Trigger(words("suppress"))),
    _check(
        "leaks.errors_in_responses",
        _ERRORS,
        Trigger(node=ast.ExceptHandler, shapes=(shapes.holds_unexpected_error, shapes.may_respond)),
        Trigger(vocabulary.TRACEBACK_TEXTS | vocabulary.ERROR_HANDLERS),
        Trigger(shapes=(shapes.is_error_handler,)),
    ),
)


def triggered(checks: Iterable[Check], file: File) -> dict[Check, list[Part]]:
    """The checks that can match in this file, each with the parts in which it can."""
    met = {check: [p for each in check.triggers for p in each.met_in(file)] for check in checks}
    return {check: found for check, found in met.items() if found}
