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
    name = nodes.called_name(call)
    settles = _rereads_a_row if name in FINDS_ONE else _SETTLES.get(name)
    is_checked = values.was_tested(call, call) or _was_probed(values, call, use)
    is_loop_step = call.parent.field == "increment" and values.was_tested(call.parent["left"], call)
    return is_checked or is_loop_step or bool(settles and settles(unit, call))


def _rereads_a_row(unit: Unit, call: Node) -> bool:
    """By the `id` of a row that this function has just loaded or made."""
    key = nodes.argument(call, 0)
    while len(fields := nodes.fields(key)) == 1 or "where" in fields:
        key = fields.get("where") or next(iter(fields.values()))
    row = unit.names.get(key["object"]) if nodes.last_name(key) in ("id", "_id") else None
    return row is not None and not row.path and any(map(_is_loaded, row.values))


def _is_loaded(node: Node) -> bool:
    return node.type == "await_expression" and nodes.called_name(node.child(0)) not in _READS_INPUT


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
    bounds = _size_bounds(unit, call)
    searches = (nodes.callee(test).text.replace("?.", ".") for test in _conditions_met(call))
    return "length" in map(nodes.last_name, bounds) or nodes.callee(call).text in searches


def _conditions_met(node: Node) -> Iterator[Node]:
    branches = (outer for outer in node.outward() if outer.field in ("consequence", "body"))
    return filter(None, (branch.parent["condition"] for branch in branches))


def _classifies(test: Node, text: Node) -> bool:
    """`isLongOption(text)`, or a search of the same text."""
    if nodes.is_logical(test):
        return nodes.operator(test) == "&&" and any(_classifies(c, text) for c in test.children)
    is_plain = nodes.callee(test).type == "identifier"
    return (nodes.argument(test, 0) if is_plain else nodes.searched_text(test)).text == text.text


def _has_known_form(unit: Unit, call: Node) -> bool:
    text = nodes.searched_text(call)
    is_known = _is_matched_text(unit, text) or _is_imported_text(unit, text)
    return is_known or any(_classifies(test, text) for test in _conditions_met(call))


def _is_matched_text(unit: Unit, node: Node) -> bool:
    """What another pattern found: a part of its result, or a `replace` callback's parameter."""
    binding = unit.names.get(node)
    if binding and nodes.called_name(nodes.call_given(binding.scope)) in ("replace", "replaceAll"):
        return binding.kind is Kind.PARAMETER
    whole = binding.listing if binding else node["object"]
    return nodes.called_name(unit.names.value(whole)) in ("match", "exec")


def _keeps_some(unit: Unit, call: Node) -> bool:
    """`list.filter((each) => each.id !== id)`, on a list that is known to have several."""
    test = nodes.argument(call, 0)["body"]
    drops_one = nodes.operator(test) in _UNEQUAL and bool(nodes.last_name(test["right"]))
    return drops_one and any(_size_bounds(unit, call))


def _size_bounds(unit: Unit, call: Node) -> Iterator[Node]:
    """What the length of the list is compared with before the call, other than 0."""
    binding = unit.names.get(nodes.receiver(call))
    for read in binding.reads[:_MAX_READS] if binding else ():
        size = read.parent
        if read.start < call.start and nodes.last_name(size) == "length" and flow.is_compared(size):
            yield from (c for c in size.parent.children if c is not size and c.text != "0")


_SETTLES = {
    "match": _has_known_form,
    "exec": _has_known_form,
    "filter": _keeps_some,
    "find": _is_listed,
}
