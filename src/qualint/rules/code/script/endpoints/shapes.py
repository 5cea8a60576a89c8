"""How routes and handlers are written, in Express, Fastify, Koa, Hono, Next.js and NestJS."""

import re
from collections.abc import Iterator

from qualint.parsing.script import FUNCTIONS, NOTHING, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.unit import Unit

REQUEST = re.compile(r"_?(?:req|request)")
RESPONSE = re.compile(r"_?(?:res|resp|response|reply|rep)")
CONTEXT = re.compile(r"c|ctx|context")
VERBS = ("get", "post", "put", "patch", "delete", "del", "all", "options", "head")
NEXT_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE")
NEXT_ROUTE = re.compile(r"(?:^|/)route\.[cm]?[jt]sx?$")
NEXT_API_PAGE = re.compile(r"(?:^|/)pages/api/")

_CLIENTS = re.compile(r"axios|https?|request|superagent|got|ky|needle|rest|cy|\$|jQuery|_|Reflect")
_CALLBACK_ARGUMENT = re.compile(r"res|resp|response|result|err|error|data")
_PATHS = ("string", "template_string", "regex", "binary_expression")
_NOT_HANDLERS = (*_PATHS, "number", "object", "true", "false", "null")
_ROUTERS = re.compile(r"(?i:router|routes?|app|server|fastify|api|hono|express)$")
_NEST_VERBS = ("Get", "Post", "Put", "Patch", "Delete", "All")


def route_path(unit: Unit, call: Node) -> Node:
    """The path of a call that adds a route, as its own argument or that of `.route(path)`."""
    given, subject = nodes.arguments(call), nodes.receiver(call)
    if not (given and subject) or nodes.called_name(call) not in VERBS or _is_client(unit, call):
        return NOTHING
    if len(given) > 1 and _is_path(unit, given[0], subject):
        return given[0]
    starts = (link for link in nodes.links(subject) if nodes.called_name(link) == "route")
    return nodes.argument(next(starts, NOTHING), 0) if given[0].type not in _PATHS else NOTHING


def _is_path(unit: Unit, node: Node, router: Node) -> bool:
    """What opens with `/` is one on any receiver; other text and names, only on a router."""
    value = unit.names.value(node)
    if value.type == "array":
        value = value.child(0)
    if value.type in _PATHS and (value.text[1:2] in ("/", "*", ":") or len(value.text) == 2):
        return True
    is_chained = "route" in map(nodes.called_name, nodes.links(router))
    is_named = value.type in ("identifier", "member_expression") and not is_chained
    root = nodes.root_of(router)
    names = (
        nodes.last_name(router),
        nodes.last_name(root),
        nodes.called_name(unit.names.value(root)),
    )
    return any(map(_ROUTERS.search, names)) and (value.type in _PATHS or is_named)


def _is_client(unit: Unit, call: Node) -> bool:
    """An outgoing request looks much like a route, until its callback is read."""
    last = nodes.arguments(call)[-1]
    first_name = next(iter(nodes.parameter_names(last)), "")
    return bool(
        _CLIENTS.fullmatch(nodes.last_name(nodes.root_of(call)))
        or _CALLBACK_ARGUMENT.fullmatch(first_name)
        or (last.type in _NOT_HANDLERS and "handler" not in nodes.fields(last))
        or unit.imports("msw", "miragejs")
    )


def is_route_by_on(call: Node) -> bool:
    """Hono's `app.on("POST", path, handler)`, also with a list of methods."""
    method = nodes.argument(call, 0)
    verb = nodes.string_of(method.child(0) if method.type == "array" else method) or ""
    return verb.isupper() and verb.lower() in VERBS and len(nodes.arguments(call)) > 2


def route_objects(unit: Unit) -> Iterator[Node]:
    """`{ method, url, handler }`."""
    for node in unit.script.of("object"):
        if len(node.children) > 2:
            keys = nodes.fields(node).keys()
            if {"method", "handler"} <= keys and not keys.isdisjoint(("url", "path")):
                yield node


def has_handler_shape(function: Node) -> bool:
    """`(req, res)`, or the context of Koa and Hono."""
    first, second, *_ = *nodes.parameter_names(function), "", ""
    is_request = REQUEST.fullmatch(first) or not first
    return bool(CONTEXT.fullmatch(first) or (is_request and RESPONSE.fullmatch(second)))


def is_nest(unit: Unit) -> bool:
    """By its imports, or by its decorators if no other package gives them."""
    controllers = map(nodes.callee, unit.calls(["Controller"]))
    return unit.imports("@nestjs/") or any(not unit.names.package(each) for each in controllers)


def is_nest_handler(function: Node) -> bool:
    return function.type == "method_definition" and any(
        nodes.called_name(decorator) in _NEST_VERBS for decorator in nodes.decorators(function)
    )


def routed_functions(unit: Unit) -> set[Node]:
    """The functions that this very file shows to be handlers."""
    values = map(unit.names.value, _handler_expressions(unit))
    wrapped = (each for value in values for each in (value, *nodes.arguments(value)))
    return {node for node in wrapped if node.type in FUNCTIONS}


def _handler_expressions(unit: Unit) -> Iterator[Node]:
    yield from (nodes.arguments(call)[-1] for call in unit.calls(VERBS) if route_path(unit, call))
    yield from (nodes.fields(node)["handler"] for node in route_objects(unit))
    if NEXT_ROUTE.search(unit.path):
        exported = (unit.names.find(verb, unit.script.root) for verb in NEXT_VERBS)
        yield from (binding.value for binding in filter(None, exported))
    if is_nest(unit):
        yield from filter(is_nest_handler, unit.functions)
