"""code.complexity: the length, paths and ternaries of each function."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from qualint.model import Finding, Severity
from qualint.parsing.script import Node
from qualint.rules.code.measures import (
    FunctionMeasures,
    TernaryMeasures,
    judge_function,
    judge_ternary,
)
from qualint.rules.code.script import nodes
from qualint.rules.code.script.unit import Unit

_BRANCHES = (
    *("if_statement", "ternary_expression", "catch_clause", "switch_case"),
    *("for_statement", "for_in_statement", "while_statement", "do_statement"),
)
_SUITES = ("describe", "suite", "context", "xdescribe", "fdescribe")
_NOT_NEWLINE = re.compile(rb"[^\n]+")


def check(unit: Unit) -> Iterator[Finding]:
    yield from _functions(unit)
    for node in unit.script.of("ternary_expression"):
        if node.parent.type != node.type and (depth := _depth(node)) > unit.limits.ternary_depth:
            measures = TernaryMeasures(nodes.qualified_name(node), *unit.place(node), depth)
            yield from judge_ternary(unit.path, measures, unit.limits)


def _depth(ternary: Node) -> int:
    inner = (_depth(child) for child in ternary.children if child.type == ternary.type)
    return 1 + max(inner, default=0)


def _functions(unit: Unit) -> Iterator[Finding]:
    script, limits, lines = unit.script, unit.limits, _CodeLines(unit)
    logical = filter(nodes.is_logical, script.of("binary_expression"))
    branches = Counter(node.function for node in (*script.of(*_BRANCHES), *logical))
    for function in unit.functions:
        length, paths = lines.count(function), 1 + branches[function]
        if (length < limits.function_lines and paths <= limits.complexity) or _is_suite(function):
            continue
        name = nodes.qualified_name(function)
        measures = FunctionMeasures(name, *unit.place(_head(function)), length, paths)
        for finding in judge_function(unit.path, measures, limits):
            is_unsure = _is_misread(unit, function)
            yield replace(finding, severity=Severity.WARNING) if is_unsure else finding


def _head(function: Node) -> Node:
    """Where a function starts, past any decorators."""
    return function["name"] if function.child(0).type == "decorator" else function


def _is_suite(function: Node) -> bool:
    """`describe(..)`, also as `describe.each(..)(..)` and `test.describe(..)`."""
    chain = list(nodes.links(nodes.callee(nodes.call_given(function))))
    names = [nodes.last_name(link) for link in chain]
    if not names or "describe" in names:
        return bool(names)
    return names[-1] in _SUITES and set(names[:-1]) <= {"", "only", "skip", "each"}


def _is_misread(unit: Unit, function: Node) -> bool:
    """Whether a parse error may have moved the function's end. One in markup does not."""
    root = unit.script.source.tree.root_node
    raw = root.descendant_for_byte_range(function.start, function.end)
    pending = [raw] if raw is not None and raw.has_error else []
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            return True
        pending += [c for c in node.children if c.has_error and c.type not in nodes.MARKUP]
    return False


class _CodeLines:
    def __init__(self, unit: Unit) -> None:
        script, source = unit.script, unit.script.source
        self._line = source.line
        code = bytearray(source.data)
        for start, end in [*source.comment_spans, *map(_span, script.of("decorator"))]:
            code[start:end] = _NOT_NEWLINE.sub(lambda run: b" " * len(run[0]), code[start:end])
        self._has_code = [False, *(bool(line.strip()) for line in code.split(b"\n"))]
        # What lies in a function, but whose lines after the first do not count for it.
        self._apart: dict[Node, list[Node]] = defaultdict(list)
        for node in (*unit.functions, *script.of(*nodes.MARKUP)):
            if node.parent.type not in nodes.MARKUP:
                self._apart[node.function].append(node)
        for template in script.of("template_string"):
            first, last = self._line(template.start), self._line(template.end)
            self._has_code[first:last] = [True] * (last - first)

    def count(self, function: Node) -> int:
        total, line = 0, self._line(_head(function).start)
        for node in sorted(self._apart.get(function, ()), key=_span):
            total += sum(self._has_code[line : self._line(node.start) + 1])
            line = max(line, self._line(node.end - 1) + 1)
        return total + sum(self._has_code[line : self._line(function.end - 1) + 1])


def _span(node: Node) -> tuple[int, int]:
    return node.start, node.end
