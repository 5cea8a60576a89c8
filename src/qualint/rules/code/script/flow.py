"""Following a value forwards through the local names of one function, and what guards it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from qualint.parsing.script import NOTHING, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Binding
from qualint.rules.code.script.unit import Unit

_COMPARISONS = frozenset({"==", "===", "!=", "!==", "<", ">", "<=", ">=", "instanceof", "in"})
_ASSERTS = re.compile(
    r"assert|invariant|ensure|expect|check|verify|require|guard|must|throw|authori[sz]e|validate"
    r"|Boolean$|ok$|(?:is|has|not)[A-Z]"
)
# Asking one of these tests the receiver; filling it with one of these makes a test needless.
_PROBES = frozenset(
    {"length", "size", "rowCount", "has", "some", "includes", "test", "startsWith", "endsWith"}
    | {"set", "push", "unshift", "append"}
)
_MAX_TESTED_BYTES = 300
_MAX_HOPS = 8
_MAX_LOOK_BACK = 25


class Access(NamedTuple):
    """A key that is read from a value, by `.`, `[]` or destructuring."""

    key: str
    node: Node  # the access, or the pattern
    target: Node  # where the result goes on: the access again, or the part of the pattern
    is_optional: bool  # by `?.`
    has_default: bool = False


class Flow:
    """A *carrier* is an expression that holds the value, or a pattern that takes it apart."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def carriers(self, node: Node, hops: int = _MAX_HOPS) -> list[Node]:
        """The node, and the reads of each name that it is stored in, up to the next write."""
        if node.type in nodes.PATTERNS:
            return [node]
        binding = self._unit.names.get(node)
        if binding and _is_target(node, binding):
            reads = _live_reads(binding, node)
            return [found for read in reads for found in self.carriers(read, hops)]
        target = stored_in(node)
        is_local = target.type in nodes.PATTERNS or self._unit.names.get(target)
        if not (hops and is_local):
            return [node]
        onward = [node.parent] if node.parent.type == "assignment_expression" else []
        return [node, *onward, *self.carriers(target, hops - 1)]

    def is_overwritten(self, node: Node) -> bool:
        """Whether the name that is given this value is given another later."""
        binding = self._unit.names.get(stored_in(node))
        return bool(binding and binding.writes and binding.writes[-1].start > node.end)

    def read(self, carriers: Iterable[Node], key: str) -> list[Node]:
        """The carriers of `value[key]`."""
        found = (access for carrier in carriers for access in accesses(carrier))
        wanted = (access for access in found if access.key == key and not access.has_default)
        return [carrier for access in wanted for carrier in self.carriers(access.target)]

    def was_tested(self, node: Node, use: Node) -> bool:
        """Whether an expression spelled like `node` is tested before `use`, in its function."""
        outermost = nodes.outermost_function(use)
        offsets = self._tests.get(node.text, [])
        return bisect_left(offsets, outermost.start) < bisect_left(offsets, use.start)

    def calls_before(self, names: Iterable[str], use: Node) -> Iterator[Node]:
        """The calls by these names, from the start of the outermost function up to `use`."""
        outermost = nodes.outermost_function(use)
        for name in names:
            calls = self._unit.calls_by_name.get(name, [])
            first = bisect_left(calls, outermost.start, key=_start)
            last = bisect_left(calls, use.start, key=_start)
            yield from calls[max(first, last - _MAX_LOOK_BACK) : last]

    @cached_property
    def _tests(self) -> dict[str, list[int]]:
        tests = defaultdict(list)
        for node in self._unit.script.of("identifier", "call_expression", *nodes.ACCESSES):
            if node.end - node.start < _MAX_TESTED_BYTES and (is_tested(node) or is_probed(node)):
                tests[node.text].append(node.start)
        return tests


def stored_in(node: Node) -> Node:
    """The name, pattern or property that is given this value."""
    parent = node.parent
    if node.field == "value" and parent.type == "variable_declarator":
        return parent["name"]
    if node.field == "right" and parent.type == "assignment_expression":
        return parent["left"]
    return NOTHING


def accesses(carrier: Node) -> Iterator[Access]:
    if carrier.type in nodes.PATTERNS:
        for key, target, default in nodes.elements(carrier):
            yield Access(key, carrier, target, is_optional=False, has_default=bool(default))
    elif carrier.field == "object":
        access = carrier.parent
        yield Access(nodes.key_of(access), access, access, "?." in access.marks)


def is_tested(node: Node) -> bool:
    """Whether this very value decides something: in a condition, a comparison or an assertion."""
    parent = node.parent
    if node.field == "condition" or node.is_asserted or parent.type == "switch_statement":
        return True
    if parent.type == "binary_expression":
        if nodes.is_logical(parent):
            return node.field == "left" or is_tested(parent)
        return is_compared(node)
    if parent.type == "unary_expression":
        return nodes.operator(parent) in ("!", "typeof")
    return _is_asserted(node)


def is_compared(node: Node) -> bool:
    return node.parent.type == "binary_expression" and nodes.operator(node.parent) in _COMPARISONS


def is_probed(node: Node) -> bool:
    """Whether its size or content is asked for, or it is read with `?.`."""
    return any(access.key in _PROBES or access.is_optional for access in accesses(node))


def is_caught(node: Node) -> bool:
    """Whether a `try` around the node, in its function, has a `catch`."""
    return any(outer.field == "body" and outer.parent["handler"] for outer in node.outward())


def _is_asserted(node: Node) -> bool:
    call = nodes.call_given(node)
    names = (nodes.called_name(call), nodes.last_name(nodes.receiver(call)))
    if any(map(_ASSERTS.match, names)):
        return True
    return bool(call) and (call.field == "condition" or nodes.operator(call.parent) == "!")


def _is_target(node: Node, binding: Binding) -> bool:
    index = bisect_left(binding.writes, node.start, key=_start)
    return node is binding.node or node in binding.writes[index : index + 1]


def _live_reads(binding: Binding, target: Node) -> list[Node]:
    """From the end of the assignment to the end of the next one."""
    later = bisect_right(binding.writes, target.start, key=_start)
    stop = binding.writes[later].parent.end if later < len(binding.writes) else target.function.end
    first = bisect_left(binding.reads, target.parent.end, key=_start)
    reads = binding.reads[first : bisect_left(binding.reads, stop, key=_start)]
    return [read for read in reads if read.function is target.function]


def _start(node: Node) -> int:
    return node.start
