"""The size of JavaScript and TypeScript functions, class fields and static blocks."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from qualint.parsing.javascript import FUNCTIONS, Node, Script, markup_scripts, qualified_name
from qualint.parsing.javascript.errors import has_error_outside_jsx
from qualint.parsing.javascript.nodes import JSX, call_taking, callee, chain, last_name
from qualint.rules.code.size.measures import Measure
from qualint.settings.limits import Limits

_TERNARY = "ternary_expression"
_BRANCHES = (
    *("if_statement", _TERNARY, "catch_clause", "switch_case"),
    *("for_statement", "for_in_statement", "while_statement", "do_statement"),
)
_SHORT_CIRCUITS = frozenset({"&&", "||", "??", "&&=", "||=", "??="})
_STATIC_BLOCK = "class_static_block"
_INITIALIZERS = ("field_definition", "public_field_definition", _STATIC_BLOCK)
_UNITS = FUNCTIONS.union(_INITIALIZERS)
_LOGIC = FUNCTIONS | {_TERNARY}
_NOT_ENTERED = FUNCTIONS | {*JSX, "decorator"}
_BLOCKS = ("statement_block", "switch_body", "class_body")
_SUITES = ("describe", "suite", "context", "xdescribe", "fdescribe")
_NOT_NEWLINE = re.compile(rb"[^\n]+")


def measures(script: Script, limits: Limits) -> Iterator[Measure]:
    yield from _functions(script, limits)
    for part in (script, *markup_scripts(script, "?", limits.ternary_depth + 1)):
        for node in part.of(_TERNARY):
            if node.parent.type != _TERNARY and (depth := _depth(node)) > limits.ternary_depth:
                place = part.source.place(node.start)
                yield Measure("ternary_depth", depth, qualified_name(node), *place)


def _depth(node: Node) -> int:
    return 1 + max((_depth(child) for child in node.children if child.type == _TERNARY), default=0)


def _functions(script: Script, limits: Limits) -> Iterator[Measure]:
    source, lines, branches = script.source, _LineCounter(script, limits), _branches(script)
    for unit in script.of(*_UNITS):
        start = (unit["name"] or unit).start if unit.child(0).type == "decorator" else unit.start
        first, last = source.line(start), source.line(unit.end - 1)
        length, paths = lines.count(unit, first, last), 1 + branches[unit]
        if (length >= limits.function_lines or paths > limits.complexity) and not _is_suite(unit):
            is_uncertain = has_error_outside_jsx(source, unit.start, unit.end)
            place = (_name(unit), first, source.column(start), last, is_uncertain)
            if length >= limits.function_lines:
                yield Measure("function_lines", length, *place)
            if paths > limits.complexity:
                yield Measure("complexity", paths, *place)


def _branches(script: Script) -> Counter[Node]:
    """By the function, class field or static block that they run in."""
    operations = script.of("binary_expression", "augmented_assignment_expression")
    short_circuits = [node for node in operations if not _SHORT_CIRCUITS.isdisjoint(node.marks)]
    unit_of = {node: unit for unit in script.of(*_INITIALIZERS) for node in _own_nodes(unit)}
    branches = (*script.of(*_BRANCHES), *short_circuits)
    return Counter(unit_of.get(node, node.function) for node in branches)


def _own_nodes(unit: Node) -> list[Node]:
    nodes = list(unit.children)
    for node in nodes:
        if node.type not in _UNITS:
            nodes += node.children
    return nodes


def _name(unit: Node) -> str:
    if unit.type in FUNCTIONS:
        return qualified_name(unit)
    return f"{qualified_name(unit)}.{(unit['name'] or unit['property']).text or 'static'}"


def _is_suite(function: Node) -> bool:
    """`describe(..)`, also as `describe.each(..)(..)` and `test.describe(..)`."""
    names = [last_name(link) for link in chain(callee(call_taking(function)))]
    if not names or "describe" in names:
        return bool(names)
    return names[-1] in _SUITES and set(names[:-1]) <= {"", "only", "skip", "each"}


class _LineCounter:
    def __init__(self, script: Script, limits: Limits) -> None:
        self._script, self._limits, self._line = script, limits, script.source.line

    def count(self, unit: Node, first: int, last: int) -> int:
        is_field = unit.type.endswith("field_definition")
        if is_field or last - first + 1 < self._limits.function_lines:
            return 0
        written = self._written(unit, first, last)
        if self._limits.count_every_line or written < self._limits.function_lines:
            return written
        return min(written, _unwrapped_lines(unit))

    def _written(self, unit: Node, line: int, last: int) -> int:
        total = 0
        for start, end in sorted(self._counted_as_one.get(unit, ())):
            total += sum(self._has_code[line : self._line(start) + 1])
            line = max(line, self._line(end - 1) + 1)
        return total + sum(self._has_code[line : last + 1])

    @cached_property
    def _counted_as_one(self) -> dict[Node, list[tuple[int, int]]]:
        """Nested functions and JSX elements, by the function that they are in."""
        spans = defaultdict(list)
        for node in self._script.of(*FUNCTIONS, *JSX):
            if node.parent.type not in JSX:
                spans[node.function].append((node.start, node.end))
        return spans

    @cached_property
    def _has_code(self) -> list[bool]:
        script, code = self._script, bytearray(self._script.source.data)
        decorators = [(node.start, node.end) for node in script.of("decorator")]
        for start, end in script.source.comment_spans + decorators:
            code[start:end] = _NOT_NEWLINE.sub(lambda run: b" " * len(run[0]), code[start:end])
        has_code = [False, *(bool(line.strip()) for line in code.split(b"\n"))]
        for template in script.of("template_string"):
            first, last = self._line(template.start), self._line(template.end)
            has_code[first:last] = [True] * (last - first)
        return has_code


def _unwrapped_lines(statement: Node) -> int:
    """With a line for each statement and closing brace, and for each callback or ternary."""
    nested = logic = 0
    nodes = list(statement.children)
    for node in nodes:
        logic += node.type in _LOGIC
        if node.type in _BLOCKS:
            nested += sum(map(_member_lines, node.children)) + bool(node.children)
        elif node.field == "body" and statement.type.startswith("switch_"):
            nested += _member_lines(node)
        elif node.type not in _NOT_ENTERED:
            # `} else {` is counted with the block before it, but a bare `else` starts a line.
            nested += node.type == "else_clause" and node.parent["consequence"].type not in _BLOCKS
            nodes += node.children
    return nested + max(logic, 1)


def _member_lines(member: Node) -> int:
    return 1 if member.type in _UNITS else _unwrapped_lines(member)
