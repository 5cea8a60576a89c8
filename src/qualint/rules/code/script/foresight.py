"""Whether earlier code shows that a look-up will find something, without testing its result."""

from qualint.parsing.script import Node
from qualint.rules.code.script import flow, nodes
from qualint.rules.code.script.names import Kind
from qualint.rules.code.script.unit import Unit

_PROBES = {"get": ("has",), "match": ("test", "includes", "startsWith"), "exec": ("test",)}
_LIST_PROBES = ("some", "includes")
_UNEQUAL = ("!==", "!=")
_MAX_READS = 100


def is_foreseen(unit: Unit, values: flow.Flow, call: Node, use: Node) -> bool:
    if values.was_tested(call, call) or _was_probed(values, call, use):
        return True
    name, subject = nodes.called_name(call), nodes.receiver(call)
    if name == "match":
        return _is_matched_text(unit, subject)
    if name == "filter":
        return _drops_one(call) and bool(_size_bounds(unit, subject, call))
    bounds = _size_bounds(unit, subject, call) if name == "find" else []
    # One item was loaded for each key, or this is the branch in which a like search succeeded.
    return "length" in map(nodes.last_name, bounds) or _is_under_search(values, call)


def _was_probed(values: flow.Flow, call: Node, use: Node) -> bool:
    """By `has`, `some` or `test`, on the same value."""
    name, subject, given = nodes.called_name(call), nodes.receiver(call), nodes.argument(call, 0)
    pair = {subject.text, given.text}
    return any(
        {nodes.receiver(other).text, nodes.argument(other, 0).text} == pair
        or (name not in ("get", "exec") and nodes.receiver(other).text == subject.text)
        for other in values.calls_before(_PROBES.get(name, _LIST_PROBES), use)
    )


def _is_under_search(values: flow.Flow, call: Node) -> bool:
    return any(
        other.field == "condition"
        and other.parent["consequence"].contains(call)
        and nodes.receiver(other).text == nodes.receiver(call).text
        for other in values.calls_before(["find"], call)
    )


def _is_matched_text(unit: Unit, node: Node) -> bool:
    """The parameters of a `replace` callback have the form of the outer pattern."""
    binding = unit.names.get(node)
    if binding is None or binding.kind is not Kind.PARAMETER:
        return False
    return nodes.called_name(nodes.call_given(binding.scope)) in ("replace", "replaceAll")


def _drops_one(call: Node) -> bool:
    """`list.filter((each) => each.id !== id)`."""
    test = nodes.argument(call, 0)["body"]
    return nodes.operator(test) in _UNEQUAL and test["right"].type in (
        "identifier",
        *nodes.ACCESSES,
    )


def _size_bounds(unit: Unit, subject: Node, call: Node) -> list[Node]:
    """What the list's length is compared with before the call, other than 0."""
    binding = unit.names.get(subject)
    earlier = [
        read for read in (binding.reads[:_MAX_READS] if binding else ()) if read.start < call.start
    ]
    sizes = (read.parent for read in earlier if nodes.last_name(read.parent) == "length")
    compared = (size for size in sizes if size.parent.type == "binary_expression")
    others = (each for size in compared for each in size.parent.children if each is not size)
    return [other for other in others if other.text != "0" and flow.is_tested(other)]
