"""Whether earlier code shows that a look-up will find something, without testing its result."""

from collections.abc import Iterator

from qualint.parsing.script import Node
from qualint.rules.code.script import flow, nodes
from qualint.rules.code.script.names import Kind
from qualint.rules.code.script.unit import Unit

FINDS_ONE = ("findOne", "findOneBy", "findUnique", "findFirst", "findById", "findByPk")

_READS_INPUT = ("json", "formData", "parseBody", "parseAsync", "")
_PROBES = {"get": ("has",), "match": ("test", "includes", "startsWith"), "exec": ("test",)}
_LIST_PROBES = ("some", "includes")
_UNEQUAL = ("!==", "!=")
_MAX_READS = 100


def is_foreseen(unit: Unit, values: flow.Flow, call: Node, use: Node) -> bool:
    if values.was_tested(call, call) or _was_probed(values, call, use):
        return True
    name, subject = nodes.called_name(call), nodes.receiver(call)
    if name == "match":
        is_known = _is_matched_text(unit, subject) or _is_imported_text(unit, subject)
        return is_known or any(_classifies(test, subject) for test in _conditions_met(call))
    if name in FINDS_ONE:
        return _rereads_a_row(unit, call)
    if name == "filter":
        return _drops_one(call) and bool(_size_bounds(unit, subject, call))
    return name == "find" and _is_listed(unit, call)


def is_join(unit: Unit, call: Node) -> bool:
    """A `find` for each item of another list. The two lists are mostly built to fit."""
    if nodes.called_name(call) != "find":
        return False
    bindings = filter(None, map(unit.names.get, call.walk()))
    return any(each.listing and not call.contains(each.node) for each in bindings)


def _rereads_a_row(unit: Unit, call: Node) -> bool:
    """By the `id` of a row that this function has just loaded or made."""
    key = nodes.argument(call, 0)
    while len(fields := nodes.fields(key)) == 1 or "where" in fields:
        key = fields.get("where") or next(iter(fields.values()))
    row = unit.names.get(key["object"]) if nodes.last_name(key) in ("id", "_id") else None
    if row is None or row.path or row.value.type != "await_expression":
        return False
    return nodes.called_name(row.value.child(0)) not in _READS_INPUT


def _is_imported_text(unit: Unit, node: Node) -> bool:
    """A constant, which either always matches or fails on the first run."""
    is_plain = not any(link.type in nodes.CALLS for link in nodes.links(node))
    return is_plain and bool(unit.names.package(nodes.root_of(node))) and "env" not in node.text


def _was_probed(values: flow.Flow, call: Node, use: Node) -> bool:
    """By `has`, `some` or `test`, on the same value."""
    name, subject, given = nodes.called_name(call), nodes.receiver(call), nodes.argument(call, 0)
    pair = {subject.text, given.text}
    return any(
        {nodes.receiver(other).text, nodes.argument(other, 0).text} == pair
        or (name not in ("get", "exec") and nodes.receiver(other).text == subject.text)
        for other in values.calls_before(_PROBES.get(name, _LIST_PROBES), use)
    )


def _is_listed(unit: Unit, call: Node) -> bool:
    """One item was loaded for each key, or this is the branch in which a like search succeeded."""
    bounds = _size_bounds(unit, nodes.receiver(call), call)
    searches = (nodes.callee(test).text.replace("?.", ".") for test in _conditions_met(call))
    return "length" in map(nodes.last_name, bounds) or nodes.callee(call).text in searches


def _conditions_met(node: Node) -> Iterator[Node]:
    return (outer.parent["condition"] for outer in node.outward() if outer.field == "consequence")


def _classifies(test: Node, text: Node) -> bool:
    """`isLongOption(text)`."""
    return nodes.callee(test).type == "identifier" and nodes.argument(test, 0).text == text.text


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
