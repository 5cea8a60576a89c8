"""The length and complexity of each function, and the depth of ternaries."""

import ast
from collections.abc import Iterator

from qualint.model import Finding
from qualint.parsing.python.limits import COMMENT_OR_STRING
from qualint.parsing.python.outline import Function, Region, first_line
from qualint.parsing.python.source import Source
from qualint.rules.code.measures import (
    FunctionMeasures,
    TernaryMeasures,
    judge_function,
    judge_ternary,
)
from qualint.settings.code import Limits

# The most that one such node can add to radon's count.
_MOST_PATHS = {
    **dict.fromkeys((ast.If, ast.IfExp, ast.Assert, ast.ExceptHandler, ast.match_case, ast.Try), 1),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), 2),
}


def measure(path: str, source: Source, module: Region, limits: Limits) -> Iterator[Finding]:
    """Exact figures are worked out only for functions that could be over a limit."""
    for region in module.walk():
        for ternary in _ternaries(region, source):
            yield from judge_ternary(path, ternary, limits)
        node = region.node
        if isinstance(node, Function):
            is_long = len(_span(node)) >= limits.function_lines
            lines = code_lines(node, region, source.lines) if is_long else 0
            paths = complexity(node) if most_paths(region) > limits.complexity else 0
            function = FunctionMeasures(region.name, node.lineno, node.col_offset + 1, lines, paths)
            yield from judge_function(path, function, limits)


def complexity(function: Function) -> int:
    from radon.visitors import ComplexityVisitor

    return int(ComplexityVisitor.from_ast(function).functions[0].complexity)


def most_paths(region: Region) -> int:
    """A number that the function's complexity cannot exceed."""
    return (
        1
        + sum(len(region.all_of(kind)) * paths for kind, paths in _MOST_PATHS.items())
        + sum(len(node.values) - 1 for node in region.all_of(ast.BoolOp))
        + sum(len(node.ifs) + 1 for node in region.all_of(ast.comprehension))
    )


def code_lines(function: Function, region: Region, lines: list[str]) -> int:
    span = _span(function)
    text = "\n".join(lines[span.start - 1 : span.stop - 1])
    # Comments go, and every line of a string is filled, so that what is left blank is not code.
    masked = COMMENT_OR_STRING.sub(lambda found: _masked(found.group()), text).split("\n")
    counted = {number for number, line in zip(span, masked, strict=True) if line.strip()}
    counted.difference_update(_docstring_lines(function))
    for inner in _inner_functions(region):
        counted.difference_update(range(first_line(inner, lines), inner.lineno), _span(inner)[1:])
    return len(counted)


def _span(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _masked(token: str) -> str:
    return "" if token.startswith("#") else "_" + "\n_" * token.count("\n")


def _docstring_lines(function: Function) -> set[int]:
    if ast.get_docstring(function, clean=False) is None:
        return set()
    shared = {function.lineno, *(statement.lineno for statement in function.body[1:2])}
    return set(_span(function.body[0])) - shared


def _inner_functions(region: Region) -> Iterator[Function]:
    for child in region.children:
        if isinstance(child.node, Function):
            yield child.node
        else:
            yield from _inner_functions(child)


def _ternaries(region: Region, source: Source) -> Iterator[TernaryMeasures]:
    ternaries = region.all_of(ast.IfExp)
    inner = {part for node in ternaries for part in (node.test, node.body, node.orelse)}
    for node in ternaries:
        if node not in inner and (depth := _depth(node)) > 1:
            column = source.column(node.lineno, node.col_offset)
            yield TernaryMeasures(region.name, node.lineno, column, depth)


def _depth(node: ast.expr) -> int:
    if not isinstance(node, ast.IfExp):
        return 0
    return 1 + max(_depth(node.test), _depth(node.body), _depth(node.orelse))
