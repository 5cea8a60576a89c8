"""The size of Python functions."""

import ast
from collections.abc import Iterator

from qualint.parsing.python.limits import COMMENT_OR_STRING
from qualint.parsing.python.outline import Function, Region, Step, first_line
from qualint.parsing.python.source import PythonSource
from qualint.rules.code.size.measures import Measure
from qualint.settings.limits import Limits

_LOGIC = frozenset({ast.IfExp, ast.comprehension, ast.Lambda})
# The most that one such node can add to radon's count.
_MOST_PATHS = {
    **dict.fromkeys((ast.If, ast.IfExp, ast.Assert, ast.ExceptHandler, ast.match_case, ast.Try), 1),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), 2),
}


def measures(source: PythonSource, module: Region, limits: Limits) -> Iterator[Measure]:
    for region in module.walk():
        yield from _ternaries(source, region, limits)
        if isinstance(node := region.node, Function):
            span, column = _span(node), node.col_offset + 1
            place = (region.name, node.lineno, column, source.place(span[-1])[1])
            if (lines := _code_lines(node, region, source, limits)) >= limits.function_lines:
                yield Measure("function_lines", lines, *place)
            paths = complexity(node) if most_paths(region) > limits.complexity else 0
            if paths > limits.complexity:
                yield Measure("complexity", paths, *place)


def complexity(function: Function) -> int:
    from radon.visitors import ComplexityVisitor

    return int(ComplexityVisitor.from_ast(function).functions[0].complexity)


def most_paths(region: Region) -> int:
    """A number that the function's complexity cannot exceed."""
    nodes = region.nodes
    most = 1 + sum([len(nodes[kind]) * _MOST_PATHS[kind] for kind in nodes.keys() & _MOST_PATHS])
    most += sum([len(node.values) - 1 for node in nodes.get(ast.BoolOp, ())])
    return most + sum([len(node.ifs) + 1 for node in nodes.get(ast.comprehension, ())])


def _code_lines(function: Function, region: Region, source: PythonSource, limits: Limits) -> int:
    if len(_span(function)) < limits.function_lines:
        return 0
    if limits.count_every_line:
        return _written_lines(function, region, source.lines)
    has_docstring = ast.get_docstring(function, clean=False) is not None
    unwrapped = 1 + sum(map(_unwrapped_lines, region.steps[has_docstring:]))
    if unwrapped < limits.function_lines:
        return unwrapped
    return min(unwrapped, _written_lines(function, region, source.lines))


def _unwrapped_lines(step: Step) -> int:
    """With a line for each statement and clause, and for each ternary, comprehension or lambda."""
    statement = step.nodes[0]
    if isinstance(statement, Function):
        return 1
    logic = len([node for node in step.nodes if node.__class__ in _LOGIC])
    if not step.blocks:
        return logic or 1
    blocks = list(filter(None, step.blocks))
    # The statement's own line opens its first block, and an `elif` is counted as a statement.
    clauses = len(blocks) if isinstance(statement, ast.Match) else len(blocks[1:])
    clauses -= isinstance(statement, ast.If) and _has_elif(statement)
    nested = sum(_unwrapped_lines(inner) for block in blocks for inner in block)
    return max(logic, 1) + clauses + nested


def _has_elif(statement: ast.If) -> bool:
    return any(inner.col_offset == statement.col_offset for inner in statement.orelse[:1])


def _written_lines(function: Function, region: Region, lines: list[str]) -> int:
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


def _ternaries(source: PythonSource, region: Region, limits: Limits) -> Iterator[Measure]:
    found = region.all_of(ast.IfExp)
    inner = {part for node in found for part in (node.test, node.body, node.orelse)}
    for node in found:
        if node not in inner and (depth := _depth(node)) > limits.ternary_depth:
            column = source.column(node.lineno, node.col_offset)
            yield Measure("ternary_depth", depth, region.name, node.lineno, column)


def _depth(node: ast.expr) -> int:
    if not isinstance(node, ast.IfExp):
        return 0
    return 1 + max(_depth(node.test), _depth(node.body), _depth(node.orelse))
