"""Where each function first reads the body or the query of its first parameter."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from qualint.parsing.script import NOTHING, Node
from qualint.rules.code.script import flow, nodes
from qualint.rules.code.script.endpoints import shapes
from qualint.rules.code.script.endpoints.model import Part, Read
from qualint.rules.code.script.endpoints.requests import Origin, Requests
from qualint.rules.code.script.unit import Unit

_PARSERS = ("json", "formData", "parseBody", "text")
_QUERIES = ("query", "params", "param", "searchParams")
_KEYS = frozenset({"body", *_PARSERS, *_QUERIES})
_TAKES_BYTES = re.compile(
    r"constructEvent\w*|verify\w*|\w*Signature\w*|writeFile\w*|pipeline|byteLength|isBuffer"
)
_RESPELLS = ("Buffer.from", "JSON.stringify")
_HASH = re.compile(r"hmac|hash|sha\d|verif|^h$|^mac$", re.IGNORECASE)
_USES_BYTES = ("pipe", "pipeTo", "getReader", "length", "byteLength")
_UPLOAD = re.compile(r"file|image|upload|avatar|photo|picture|attachment|video|audio|pdf", re.I)
_CONVERTS = re.compile(r"Number|BigInt|Boolean|Date|ObjectId|(?:parse[A-Z]|toInt|toNum)\w*")


def first_reads(unit: Unit, requests: Requests) -> dict[Node, list[Read]]:
    reads: dict[Node, dict[Part, Read]] = defaultdict(dict)
    values = flow.Flow(unit)
    for key, node, target in sorted(_candidates(unit), key=lambda each: each[1].start):
        bound = filter(unit.names.get, target.walk() if node is not target else ())
        origin = requests.locate(next(bound, node))
        if not origin or origin.parameter or not _is_input(origin, key, node):
            continue
        value = _value(target)
        if origin.part not in reads[origin.function] and _counts(values, key, value):
            text = nodes.shown(nodes.awaited(value)) if node is target else key
            read = Read(
                origin.part, text, *unit.place(node), key in _PARSERS, _is_parsed(values, value)
            )
            reads[origin.function][origin.part] = read
    return {function: list(found.values()) for function, found in reads.items()}


def _candidates(unit: Unit) -> Iterator[tuple[str, Node, Node]]:
    """The key, the node that reads it, and where its value goes."""
    for node in unit.script.of(*nodes.ACCESSES):
        if (key := nodes.key_of(node)) in _KEYS:
            yield key, node, node
    for pattern in unit.script.of("object_pattern"):
        for key, target, _ in nodes.elements(pattern):
            if key in ("body", *_QUERIES):
                yield key, pattern, target


def _is_input(origin: Origin, key: str, node: Node) -> bool:
    if origin.inside[:1] != (key,) or (node.type in nodes.ACCESSES and len(origin.inside) > 1):
        return False
    if key in _PARSERS:
        call = nodes.call_of(node)
        return bool(call) and (key == "parseBody" or not nodes.arguments(call))
    name = nodes.parameter_names(origin.function)[0]
    is_response = origin.path[0] == "body" and shapes.CONTEXT.fullmatch(name)  # Koa's and Hono's
    return not (is_response or _is_written(node))


def _is_written(node: Node) -> bool:
    while node.field == "object":
        node = node.parent
    return node.field == "left" and node.parent.type == "assignment_expression"


def _value(node: Node) -> Node:
    """`await request.json()` for `request.json`."""
    node = nodes.call_of(node) or node
    return node.parent if node.parent.type == "await_expression" else node


def _counts(values: flow.Flow, key: str, value: Node) -> bool:
    if key in _QUERIES:
        return _is_used_as_it_comes(values, value)
    uses = _uses(values, value)
    if key == "text":
        return {nodes.callee(nodes.call_given(use)).text for use in uses} == {"JSON.parse"}
    if not uses:
        return not values.is_overwritten(value)
    is_exempt = _is_upload if key in ("formData", "parseBody") else partial(_is_bytes, values)
    return not all(map(is_exempt, uses))


def _is_parsed(values: flow.Flow, value: Node) -> bool:
    return any(
        _is_parsed(values, nodes.call_of(use.parent))
        if nodes.last_name(use.parent) == "toString"
        else nodes.callee(nodes.call_given(use)).text == "JSON.parse"
        for use in _uses(values, value)
    )


def _uses(values: flow.Flow, value: Node) -> list[Node]:
    """The carriers that do more than hand the value to a name."""
    return [carrier for carrier in values.carriers(value) if not flow.stored_in(carrier)]


def _is_bytes(values: flow.Flow, use: Node) -> bool:
    """Raw bytes that are hashed, checked against a signature or streamed away."""
    key = nodes.key_of(use.parent) if use.field == "object" else ""
    call = nodes.call_of(use.parent) if key == "toString" else nodes.call_given(use)
    if key == "toString" or nodes.callee(call).text in _RESPELLS:
        onward = _uses(values, call)
        return bool(onward) and all(_is_bytes(values, each) for each in onward)
    return key in _USES_BYTES or _takes_bytes(call or _given_as_option(use))


def _takes_bytes(call: Node) -> bool:
    name = nodes.called_name(call)
    is_hashed = name == "update" and bool(_HASH.search(nodes.receiver(call).text))
    return is_hashed or bool(_TAKES_BYTES.fullmatch(name))


def _given_as_option(use: Node) -> Node:
    """The call in `call({ body: use })`, and in `call({ body })`."""
    field = use.parent if use.parent.type == "pair" else use
    is_body = field.parent.type == "object" and nodes.key_of(field) in ("body", "rawBody")
    return nodes.call_given(field.parent) if is_body else NOTHING


def _is_upload(use: Node) -> bool:
    """Only files are taken from the form, or it is sent on unopened as a request's `body`."""
    if call := _given_as_option(use):
        return nodes.called_name(call) == "fetch"
    keys = [
        nodes.argument(nodes.call_of(access.node), 0).text or access.key
        for access in flow.accesses(use)
    ]
    return bool(keys) and all(map(_UPLOAD.search, keys))


def _is_used_as_it_comes(values: flow.Flow, value: Node) -> bool:
    """Whether any value of the query goes without conversion."""
    if value.type == "call_expression" and nodes.arguments(value):
        return not _is_converted(values, value)
    for use in _uses(values, value):
        taken = [nodes.call_of(access.target) or access.target for access in flow.accesses(use)]
        if not all(_is_converted(values, each) for each in taken or [use]):
            return True
    return False


def _is_converted(values: flow.Flow, value: Node) -> bool:
    """It is converted somewhere, or never more than compared."""
    uses = [_with_default(use) for use in _uses(values, value)]
    return any(map(_converts, uses)) or all(map(flow.is_tested, uses))


def _with_default(node: Node) -> Node:
    is_default = nodes.is_logical(node.parent) and nodes.operator(node.parent) != "&&"
    return node.parent if is_default else node


def _converts(use: Node) -> bool:
    is_arithmetic = nodes.operator(use.parent) in ("*", "-", "/") or (
        use.parent.type == "unary_expression" and nodes.operator(use.parent) == "+"
    )
    return is_arithmetic or bool(_CONVERTS.fullmatch(nodes.called_name(nodes.call_given(use))))
