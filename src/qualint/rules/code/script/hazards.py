"""code.edge-cases: what only may go wrong, with empty input or foreign text."""

from collections.abc import Iterator

from qualint.model import Finding
from qualint.parsing.script import Node
from qualint.rules.code.declared.edge_cases import (
    LOCALE_ENCODING,
    MAYBE_EMPTY_STRING,
    UNCHECKED_INDEX,
)
from qualint.rules.code.script import flow, nodes
from qualint.rules.code.script.names import Kind
from qualint.rules.code.script.unit import Unit

_CASE_METHODS = ("toUpperCase", "toLowerCase", "toLocaleUpperCase", "toLocaleLowerCase")
_TRIMS = ("trim", "trimStart", "trimEnd")


def check(unit: Unit) -> Iterator[Finding]:
    values = flow.Flow(unit)
    reported = set()
    for rule_finds in (_first_items, _empty_sums, _divisions, _map_entries):
        for subject, use, finding in rule_finds(unit):
            key = (use.function, subject.text)
            is_tested = values.was_tested(subject, use) or values.was_tested(use, use)
            if not (key in reported or is_tested or flow.is_caught(use)):
                reported.add(key)
                yield finding
    yield from _text(unit)


# The value that would need a test, its use, and what to say if it has none.
Hazard = tuple[Node, Node, Finding]


def _first_items(unit: Unit) -> Iterator[Hazard]:
    for item in unit.script.of("subscript_expression"):
        subject, access = item["object"], next(flow.accesses(item), None)
        if item["index"].text != "0" or _is_waived(item, access):
            continue
        name = nodes.shown(subject)
        if _is_text(unit, subject, access.key if access else ""):
            message = f"`{name}[0]` is undefined if the text is empty."
            yield subject, item, unit.finding(MAYBE_EMPTY_STRING, item, message)
        elif access and _is_list_parameter(unit, subject):
            message = f"`{name}[0]` is undefined if the caller gives an empty list."
            yield subject, item, unit.finding(UNCHECKED_INDEX, item, message)


def _is_waived(node: Node, access: flow.Access | None) -> bool:
    return bool(access and access.is_optional) or flow.is_tested(node) or "?." in node.marks


def _is_text(unit: Unit, subject: Node, key: str) -> bool:
    value = unit.names.value(subject)
    if value.type in nodes.CALLS:
        return nodes.called_name(value) in _TRIMS
    return key in _CASE_METHODS and value.type in ("identifier", "member_expression")


def _is_list_parameter(unit: Unit, node: Node) -> bool:
    binding = unit.names.get(node)
    if not binding or binding.kind is not Kind.PARAMETER or binding.writes or node.text == "args":
        return False
    is_tuple = nodes.type_text(binding.value).startswith(("[", "readonly [", "RegExp"))
    is_rest = binding.node.parent.type == "rest_pattern"
    return not (is_tuple or is_rest) and _has_unseen_callers(unit, binding.scope)


def _has_unseen_callers(unit: Unit, function: Node) -> bool:
    """Not a callback, nor a helper that only this file calls: their callers fix the shape."""
    own = unit.names.get(function["name"] or function.parent["name"])
    if own is None:
        return not nodes.call_given(function)
    is_exported = any(outer.type == "export_statement" for outer in function.outward())
    return is_exported or not own.reads or not all(map(nodes.call_of, own.reads))


def _empty_sums(unit: Unit) -> Iterator[Hazard]:
    for call in unit.calls(("reduce", "reduceRight")):
        subject = _mapped(nodes.receiver(call))
        if subject and len(nodes.arguments(call)) == 1 and not _is_filled(unit, subject):
            message = (
                f"`reduce` has no start value, so it throws if `{nodes.shown(subject)}` is empty."
            )
            yield subject, call, unit.finding(UNCHECKED_INDEX, call, message)


def _divisions(unit: Unit) -> Iterator[Hazard]:
    for division in unit.script.of("binary_expression"):
        size = division["right"]
        if nodes.operator(division) == "/" and nodes.last_name(size) == "length":
            subject = size["object"]
            if subject and not (_is_filled(unit, subject) or _is_looping(division, subject)):
                message = f"This divides by zero if `{nodes.shown(subject)}` is empty."
                yield subject, division, unit.finding(UNCHECKED_INDEX, division, message)


def _is_looping(node: Node, subject: Node) -> bool:
    """Whether the node runs only for an item of the list."""
    while node := node.parent:
        is_loop = node.type in ("for_in_statement", "for_statement")
        header = (node["right"] or node["condition"]) if is_loop else nodes.receiver(node)
        if subject.text in header.text and not header.contains(subject):
            return True
    return False


def _mapped(node: Node) -> Node:
    """The list that decides the length of `list.map(..).sort()`."""
    while nodes.called_name(node) in ("map", "sort", "reverse"):
        node = nodes.receiver(node)
    return node


def _is_filled(unit: Unit, node: Node) -> bool:
    value = unit.names.value(node)
    is_literal = value.type == "array" and any(c.type != "spread_element" for c in value.children)
    return is_literal or nodes.called_name(value) == "split"


def _map_entries(unit: Unit) -> Iterator[Hazard]:
    for call in unit.calls(["get"]):
        subject, access = nodes.receiver(call), next(flow.accesses(call), None)
        is_map = nodes.called_name(unit.names.value(subject)) in ("Map", "WeakMap")
        if is_map and access and not _is_waived(call, access):
            message = f"`{nodes.shown(call)}` is undefined if the key is missing."
            yield subject, call, unit.finding(UNCHECKED_INDEX, call, message)


def _text(unit: Unit) -> Iterator[Finding]:
    for call in unit.calls(["btoa"]):
        given = unit.names.value(nodes.argument(call, 0))
        is_bytes = any(
            word in given.text for word in ("encodeURI", "fromCharCode", "fromCodePoint")
        )
        if given and nodes.string_of(given) is None and not is_bytes:
            yield unit.finding(LOCALE_ENCODING, call, "`btoa` throws on text outside Latin-1.")
    for call in unit.calls(["reverse"]):
        split = nodes.receiver(call)
        if nodes.called_name(split) == "split" and nodes.string_of(nodes.argument(split, 0)) == "":
            message = '`split("").reverse()` breaks characters that take two code units.'
            yield unit.finding(LOCALE_ENCODING, call, message)
