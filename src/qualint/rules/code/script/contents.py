"""What a name, a list or a table can hold, as far as its own file shows."""

import re
from collections.abc import Iterator

from qualint.parsing.script import FUNCTIONS, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Binding, Kind, Names

_CONSTANT_NAME = re.compile(r"[A-Z][A-Z0-9_]+")
_MAX_FILTERS = 8
_MAX_READS = 200


def items_of(names: Names, node: Node) -> list[Node] | None:
    """What a list holds, if that is in sight."""
    node = unfiltered(names, node)
    value, binding = names.value(node), names.get(node)
    if value.type == "array":
        return [*value.children, *(_pushed(binding, node) if binding else ())]
    name, _, given = nodes.as_method(value)
    makers = given[name == "from" :] if name in ("map", "from", "fill") else []
    return results(makers[0]) if makers else None


def unfiltered(names: Names, node: Node) -> Node:
    """`list` for `list.filter(..)`, also through a name."""
    for _ in range(_MAX_FILTERS):
        if nodes.called_name(value := names.value(node)) != "filter":
            break
        node = nodes.receiver(value)
    return node


def all_arguments(names: Names, parameter: Binding) -> list[Node]:
    """What each call gives a parameter; nothing if the function has callers out of sight."""
    function = parameter.scope
    own = names.get(function["name"] or function.parent["name"])
    is_exported = any(outer.type == "export_statement" for outer in function.outward())
    if own is None or is_exported or parameter.node.parent.type == "rest_pattern":
        return []
    calls = [nodes.call_of(read) for read in own.reads]
    return [nodes.argument(call, parameter.position) for call in calls] if all(calls) else []


def is_fixed_member(names: Names, node: Node) -> bool:
    if nodes.key_of(node) in ("length", "size"):
        return True
    root = nodes.root_of(node)
    is_constant = names.package(root) and _CONSTANT_NAME.fullmatch(nodes.key_of(node))
    return bool(is_constant) or is_fixed(names, root) or is_table(names, names.value(root))


def is_table(names: Names, node: Node) -> bool:
    """An object or array of literals: whatever the key, the value is one of them."""
    if nodes.called_name(node) == "freeze":
        node = nodes.argument(node, 0)
    values = [child["value"] or child for child in node.children]
    return (
        node.type in ("object", "array")
        and bool(values)
        and all(v.type in ("string", "number") or is_table(names, v) for v in values)
    )


def is_fixed(names: Names, node: Node) -> bool:
    """An enum or class, an imported one, or a constant by its name."""
    binding = names.get(node)
    if binding is None or binding.kind is Kind.PARAMETER:
        return False
    is_imported = bool(names.package(node)) and node.text[:1].isupper()
    is_constant = binding.scope.type == "program" and _CONSTANT_NAME.fullmatch(node.text)
    return is_imported or bool(is_constant) or binding.kind is Kind.DEFINITION


def _pushed(binding: Binding, use: Node) -> Iterator[Node]:
    for read in binding.reads[:_MAX_READS]:
        if read.start < use.start and read.field == "object":
            call = nodes.call_of(read.parent)
            yield from nodes.arguments(call) if nodes.called_name(call) == "push" else ()


def results(given: Node) -> list[Node] | None:
    """What a function returns, or what the argument of `map` or `fill` puts in the list."""
    if given.type not in FUNCTIONS:
        return [given] if given.type == "string" else ([] if given.text == "Number" else None)
    body = given["body"]
    if body.type != "statement_block":
        return [body]
    returns = (node for node in body.walk() if node.type == "return_statement")
    return [node.child(0) for node in returns if node.function is given]
