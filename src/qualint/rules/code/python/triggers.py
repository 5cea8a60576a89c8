"""Each libcst rule, with what a part of a file must show before the rule can match in it.

Building libcst trees costs several times all the other work, so it is done only for the parts that
meet a trigger. A test holds the findings equal with and without this step.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from qualint.rules.code.declared import edge_cases, error_handling, input_validation
from qualint.rules.code.python import shapes, vocabulary
from qualint.rules.code.python.shapes import Part
from qualint.rules.code.python.vocabulary import words


class Trigger(NamedTuple):
    """All that is given must hold."""

    words: frozenset[str] = frozenset()  # the part has one of these names or attributes
    packages: frozenset[str] = frozenset()  # the file imports one of these
    shapes: tuple[Callable[[Part], bool], ...] = ()

    def is_met(self, part: Part) -> bool:
        if self.packages and self.packages.isdisjoint(part.file.names.packages):
            return False
        if self.words and self.words.isdisjoint(part.words):
            return False
        return all(shape(part) for shape in self.shapes)


class Check(NamedTuple):
    function: str  # `module.function` in `checks/`
    check: str
    triggers: tuple[Trigger, ...]  # any one is enough


def _check(function: str, check: str, *triggers: Trigger) -> Check:
    return Check(function, check, triggers)


_INPUT, _EDGES, _ERRORS = input_validation.CHECK, edge_cases.CHECK, error_handling.CHECK
_ENDPOINTS = (
    Trigger(vocabulary.REQUEST_PARTS, shapes=(shapes.reads_request,)),
    Trigger(shapes=(shapes.may_be_handler,)),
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
        Trigger(shapes=(shapes.builds_text, shapes.has_sql)),
        Trigger(vocabulary.SQL_FRAGMENT_SINKS, shapes=(shapes.calls_fragment_sink,)),
    ),
    _check(
        "missing_values.unguarded_results",
        _EDGES,
        Trigger(vocabulary.OPTIONAL_RESULTS, shapes=(shapes.uses_optional_result,)),
        Trigger(shapes=(shapes.takes_end_of_result,)),
    ),
    _check(
        "missing_values.first_of_parameter", _EDGES, Trigger(shapes=(shapes.indexes_parameter,))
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
    _check("catches.dropped_errors", _ERRORS, Trigger(shapes=(shapes.may_drop_error,))),
    _check("catches.broad_suppression", _ERRORS, Trigger(words("suppress"))),
    _check(
        "leaks.errors_in_responses",
        _ERRORS,
        Trigger(shapes=(shapes.holds_unexpected_error,)),
        Trigger(vocabulary.TRACEBACK_TEXTS | vocabulary.ERROR_HANDLERS),
        Trigger(shapes=(shapes.is_error_handler,)),
    ),
)


def triggered(checks: Iterable[Check], parts: list[Part]) -> dict[Check, list[Part]]:
    """The checks that can match in this file, each with the parts in which it can."""
    met = {
        check: [part for part in parts if any(each.is_met(part) for each in check.triggers)]
        for check in checks
    }
    return {check: found for check, found in met.items() if found}
