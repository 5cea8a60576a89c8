"""The size of JavaScript and TypeScript functions, class fields and static blocks."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from qualint.parsing.javascript import FUNCTIONS, Node, Script, markup_scripts, qualified_name
from qualint.parsing.javascript.errors import has_error_outside_jsx
from qualint.parsing.javascript.nodes import JSX, call_taking, called_name, callee, chain, last_name
from qualint.rules.code.clones.javascript import is_logic
from qualint.rules.code.size import Size
from qualint.settings.limits import Limits

_TERNARY = "ternary_expression"
_BRANCHES = (
    *("if_statement", _TERNARY, "catch_clause", "switch_case"),
    *("for_statement", "for_in_statement", "while_statement", "do_statement"),
)
_SHORT_CIRCUITS = frozenset({"&&", "||", "??", "&&=", "||=", "??="})
_INITIALIZERS = ("field_definition", "public_field_definition", "class_static_block")
_UNITS = FUNCTIONS.union(_INITIALIZERS)
_LOGIC = FUNCTIONS | {_TERNARY}
_NOT_ENTERED = FUNCTIONS | {*JSX, "decorator"}
_BLOCKS = ("statement_block", "class_body", "switch_body", "switch_case", "switch_default")
_CLAUSES = ("else_clause", "catch_clause", "finally_clause")
_HOOK = re.compile(r"use(?!State|Ref$)[A-Z]")
_ON_LOAD = re.compile(r"(\$|jQuery|ready)\(\)|addEventListener\((DOMContentLoaded|load)\)|onload")
_SUITES = {"suite", "context", "xdescribe", "fdescribe"}
_MODIFIERS = {"", "only", "skip", "each"}
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def script_sizes(script: Script, limits: Limits) -> Iterator[Size]:
    source, branches = script.source, _branches(script)
    for unit in script.of(*_UNITS):
        paths = 1 + branches[unit]
        least = 1 if paths > limits.complexity else limits.function_lines
        length = _length(script, unit, limits, least)
        if (length or paths > limits.complexity) and not _is_suite(unit):
            head = (unit["name"] or unit) if unit.child(0).type == "decorator" else unit
            place = (_name(unit), *source.place(head.start), source.line(unit.end - 1))
            is_uncertain = has_error_outside_jsx(source, unit.start, unit.end)
            yield Size(*place, length, paths, is_uncertain=is_uncertain)
    yield from _ternaries(script, limits.ternary_depth)


def _ternaries(script: Script, limit: int) -> Iterator[Size]:
    for part in (script, *markup_scripts(script, "?", limit + 1)):
        for node in part.of(_TERNARY):
            if node.parent.type != _TERNARY and (depth := _depth(node)) > limit:
                place = part.source.place(node.start)
                name, is_flat = qualified_name(node), _picks_markup(node)
                yield Size(name, *place, ternary_depth=depth, is_uncertain=is_flat)


def _picks_markup(node: Node) -> bool:
    """A flat chain among JSX elements. JSX has no `else if`, so this is how it is written."""
    is_flat = _TERNARY not in (node["condition"].type, node["consequence"].type)
    rest = node["alternative"]
    has_markup = node["consequence"].type in JSX or rest.type in JSX
    return is_flat and (_picks_markup(rest) if rest.type == _TERNARY else has_markup)


def _depth(node: Node) -> int:
    return 1 + max((_depth(child) for child in node.children if child.type == _TERNARY), default=0)


def _branches(script: Script) -> Counter[Node]:
    operations = script.of("binary_expression", "augmented_assignment_expression")
    branches = [node for node in operations if not _SHORT_CIRCUITS.isdisjoint(node.marks)]
    return Counter(map(_unit_around, branches + script.of(*_BRANCHES)))


def _unit_around(node: Node) -> Node:
    return next((each for each in node.outward() if each.type in _INITIALIZERS), node.function)


def _name(unit: Node) -> str:
    if unit.type in FUNCTIONS:
        return qualified_name(unit)
    return f"{qualified_name(unit)}.{(unit['name'] or unit['property']).text or 'static'}"


def _is_suite(function: Node) -> bool:
    """`describe(..)`, also as `describe.each(..)(..)` and `test.describe(..)`."""
    names = {last_name(link) for link in chain(callee(call_taking(function)))} - _MODIFIERS
    return "describe" in names or (len(names) == 1 and names <= _SUITES)


def _wraps_script(function: Node) -> bool:
    """A top-level IIFE or page-load callback that defines functions: a module in all but name."""
    is_called = function.field == "function" or last_name(function.parent) == "call"
    runs_once = is_called or (not function["name"] and _ON_LOAD.fullmatch(_name(function)))
    members = function["body"].children if runs_once and not function.function.parent else ()
    return any((each.child(0)["value"] or each).type in FUNCTIONS for each in members)


def _length(script: Script, unit: Node, limits: Limits, least: int) -> int:
    """The lowest of three counts, the cheapest first. 0 if one is under `least`."""
    length = script.source.data.count(b"\n", unit.start, unit.end) + 1
    if length < least or unit.type.endswith("field_definition"):
        return 0
    if not limits.count_every_line:
        length = (
            1 if _wraps_script(unit) else _unwrapped_lines(unit) + (unit["body"].type in _BLOCKS)
        )
    return min(length, _written_lines(script, unit)) if length >= least else 0


def _written_lines(script: Script, unit: Node) -> int:
    """Those with code on them. A nested function or a JSX element has only its first."""
    counted, nested, line = _code_lines(script, unit), set[int](), script.source.line
    for node in islice(unit.walk(), 1, None):
        if node.type == "template_string":
            counted.update(range(line(node.start), line(node.end)))
        elif node.type in FUNCTIONS or node.type in JSX:
            nested.update(range(line(node.start) + 1, line(node.end - 1) + 1))
    return len(counted - nested)


def _code_lines(script: Script, unit: Node) -> set[int]:
    code = bytearray(script.source.data[unit.start : unit.end])
    decorators = [(node.start, node.end) for node in script.of("decorator")]
    for start, end in script.source.comment_spans + decorators:
        if unit.start <= start < unit.end:
            span = slice(start - unit.start, end - unit.start)
            code[span] = code[span].translate(_BLANKS)
    lines = enumerate(code.split(b"\n"), script.source.line(unit.start))
    return {number for number, text in lines if text.strip()}


def _unwrapped_lines(statement: Node) -> int:
    """With a line for each statement and clause, and for each callback or ternary."""
    nested = logic = 0
    nodes = list(statement.children)
    for node in nodes:
        logic += node.type in _LOGIC
        if node.type in _BLOCKS:
            nested += _member_lines(node)
        elif node.type not in _NOT_ENTERED:
            nested += node.type in _CLAUSES
            nodes += node.children
    return nested + max(logic, 1)


def _member_lines(member: Node) -> int:
    """Braces, `case` labels and the `break` of a case only mark where statements belong."""
    if member.type in _BLOCKS:
        return sum(_member_lines(each) for each in member.children if each.field != "value")
    ends_case = member.type == "break_statement" and member.parent.parent.type.startswith("switch_")
    if ends_case or not is_logic(member) or _only_declares(member):
        return 0
    return 1 if member.type in _UNITS else _unwrapped_lines(member)


def _only_declares(statement: Node) -> bool:
    """`let a`; or `const router = useRouter()`, a component's parameter that no caller passes."""
    call = statement.child(0)["value"]
    is_single = len(statement.children) == 1 and statement.child(0).type == "variable_declarator"
    reads_context = _HOOK.match(called_name(call)) and not call["arguments"].children
    return is_single and bool(not call or reads_context)
