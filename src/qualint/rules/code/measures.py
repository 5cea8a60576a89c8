"""Judging what a language has measured against the limits."""

from collections.abc import Iterator
from typing import NamedTuple

from qualint.model import Finding
from qualint.rules.code.declared.complexity import (
    FUNCTION_TOO_LONG,
    TERNARY_TOO_DEEP,
    TOO_MANY_PATHS,
)
from qualint.settings.code import Limits


class FunctionMeasures(NamedTuple):
    name: str  # qualified: `Shelf.add`
    line: int
    column: int
    code_lines: int
    complexity: int


class TernaryMeasures(NamedTuple):
    """An outermost ternary. `function` is the qualified name of the one around it, if any."""

    function: str
    line: int
    column: int
    depth: int


def judge_function(path: str, function: FunctionMeasures, limits: Limits) -> Iterator[Finding]:
    name, line, column, lines, paths = function
    if lines >= limits.function_lines:
        message = f"`{name}` has {lines:,} lines of code; keep it under {limits.function_lines}."
        yield FUNCTION_TOO_LONG.finding(
            path, line, message, column=column, subject=name, measure=lines
        )
    if paths > limits.complexity:
        message = f"`{name}` has a complexity of {paths:,}; the limit is {limits.complexity}."
        yield TOO_MANY_PATHS.finding(
            path, line, message, column=column, subject=name, measure=paths
        )


def judge_ternary(path: str, ternary: TernaryMeasures, limits: Limits) -> Iterator[Finding]:
    name, line, column, depth = ternary
    if depth > limits.ternary_depth:
        message = f"Ternaries are nested {depth:,} deep; the limit is {limits.ternary_depth}."
        yield TERNARY_TOO_DEEP.finding(
            path, line, message, column=column, subject=name, measure=depth
        )
