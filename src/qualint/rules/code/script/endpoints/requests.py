"""Following a value backwards, to the parameters that it comes from."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from qualint.parsing.script import Node
from qualint.rules.code.script import contents, nodes
from qualint.rules.code.script.endpoints import shapes
from qualint.rules.code.script.endpoints.model import Part
from qualint.rules.code.script.names import Binding, Kind, assigned
from qualint.rules.code.script.unit import Unit

PARTS = {
    **dict.fromkeys(("body", "json", "formData", "parseBody", "text", "payload"), Part.BODY),
    **dict.fromkeys(("query", "queries", "params", "param", "searchParams", "url"), Part.QUERY),
    **dict.fromkeys(("headers", "header", "get", "cookies", "signedCookies"), Part.HEADERS),
    nodes.ANY_KEY: Part.WHOLE,
}
_WRAPPERS = ("req", "request", "raw", "nextUrl", "clone")
_NEST_DATA = ("Body", "Query", "Param", "Headers")
# Given a request, these give back its input; `getSession(req)` does not.
_EXTRACTS = re.compile(
    r"body|json|pars|read|pick|omit|input|data|payload|form|assign|merge|^all$", re.I
)
_BUILT_IN = re.compile(r"String|decodeURI\w*|URL\w*|(?:JSON|Object|Array)\.\w+|.*\.concat")
_COMBINES = (
    *("object", "array", "spread_element", "template_string", "template_substitution"),
    *("binary_expression", "ternary_expression", "await_expression", "pair"),
)
_MAX_PATH = 5
_MAX_ORIGINS = 24


class Origin(NamedTuple):
    function: Node
    parameter: int
    path: tuple[str, ...] = ()

    def at(self, *keys: str) -> "Origin":
        return Origin(self.function, self.parameter, (*self.path, *keys)[:_MAX_PATH])

    @property
    def inside(self) -> tuple[str, ...]:
        """The path from the request itself, which Koa and Hono keep inside a context."""
        path = self.path
        while path and path[0] in _WRAPPERS:
            path = path[1:]
        return path

    @property
    def part(self) -> Part:
        return PARTS.get(self.inside[0], Part.OTHER) if self.inside else Part.WHOLE


class Requests:
    def __init__(self, unit: Unit, through_helpers: bool = True) -> None:
        """Without `through_helpers`, only built-in functions hand on what they are given."""
        self._unit = unit
        self._through_helpers = through_helpers
        self._located: dict[Binding, Origin | None] = {}
        self._origins: dict[Node | Binding, tuple[Origin, ...]] = {}

    def locate(self, node: Node) -> Origin | None:
        """The very part of a parameter that this is, through aliases and destructuring."""
        if binding := self._unit.names.get(node):
            return self._locate_binding(binding)
        if node.type in nodes.ACCESSES:
            origin = self.locate(node["object"])
            return origin and origin.at(nodes.key_of(node))
        if node.type == "await_expression" or nodes.is_logical(node):
            return self.locate(node.child(0))
        if node.type in nodes.CALLS:
            is_url = nodes.called_name(node) == "URL"
            return self._url(node) if is_url else self.locate(nodes.callee(node))
        return None

    def origins(self, node: Node) -> tuple[Origin, ...]:
        """The parts of parameters that a value is made from."""
        binding = self._unit.names.get(node)
        key = binding or node
        if key not in self._origins:
            self._origins[key] = _as_parameter(binding)  # what a cycle ends on
            found = self._of_binding(binding) if binding else self._of_expression(node)
            self._origins[key] = tuple(sorted(found, key=_rank)[:_MAX_ORIGINS])
        return self._origins[key]

    def is_request_data(self, node: Node) -> bool:
        return any(map(self._is_from_client, self.origins(node)))

    def _url(self, call: Node) -> Origin | None:
        origin = self.locate(nodes.argument(call, 0))
        return origin and origin._replace(path=(*origin.path[:-1], "nextUrl"))

    def _locate_binding(self, binding: Binding) -> Origin | None:
        if binding not in self._located:
            self._located[binding] = None
            if binding.kind is Kind.PARAMETER:
                self._located[binding] = Origin(binding.scope, binding.position, binding.path)
            elif binding.kind is Kind.VARIABLE and (origin := self.locate(binding.value)):
                self._located[binding] = origin.at(*binding.path)
        return self._located[binding]

    def _of_binding(self, binding: Binding) -> set[Origin]:
        found = {origin for value in _added_to(binding) for origin in self.origins(value)}
        if binding.kind is Kind.PARAMETER:
            call = nodes.call_given(binding.scope)
            source = nodes.receiver(call) if nodes.called_name(call) == "then" else binding.listing
            found.update(self.origins(source))
            return {*found, *_as_parameter(binding)}
        return found | {origin.at(*binding.path) for origin in self.origins(binding.value)}

    def _of_expression(self, node: Node) -> set[Origin]:
        if node.type in nodes.ACCESSES:
            return {origin.at(nodes.key_of(node)) for origin in self.origins(node["object"])}
        if node.type in nodes.CALLS:
            return self._of_call(node)
        parts = node.children if node.type in _COMBINES else ()
        return {o for part in parts if part.field != "condition" for o in self.origins(part)}

    def _of_call(self, call: Node) -> set[Origin]:
        if not self._through_helpers and (items := _mapped_items(call)):
            return {origin for item in items for origin in self.origins(item)}
        return self._of_receiver_and_arguments(call)

    def _of_receiver_and_arguments(self, call: Node) -> set[Origin]:
        """What an awaited call gives is new data, such as a stored row, unless it extracts."""
        found = set(self.origins(nodes.callee(call)))
        if not (self._through_helpers or _BUILT_IN.fullmatch(nodes.callee(call).text[-40:])):
            return found
        extracts = _EXTRACTS.search(nodes.called_name(call))
        is_awaited = call.parent.type == "await_expression"
        for origin in (each for given in nodes.arguments(call) for each in self.origins(given)):
            if extracts or not (is_awaited or origin.part is Part.WHOLE):
                found.add(origin)
        return found

    @cached_property
    def _handlers(self) -> set[Node]:
        return shapes.routed_functions(self._unit)

    def _is_from_client(self, origin: Origin) -> bool:
        parameter = nodes.parameters(origin.function)[origin.parameter]
        if is_filled_by_client(parameter):
            return nodes.type_text(parameter) in ("", "any", "string")
        name = nodes.pattern_of(parameter).text
        is_first = origin.parameter == 0 and (
            origin.function in self._handlers or shapes.has_handler_shape(origin.function)
        )
        is_request = is_first or bool(shapes.REQUEST.fullmatch(name))
        return is_request and origin.part in (Part.BODY, Part.QUERY, Part.HEADERS)


def is_filled_by_client(parameter: Node) -> bool:
    return any(nodes.called_name(each) in _NEST_DATA for each in nodes.decorators(parameter))


def _mapped_items(call: Node) -> list[Node] | None:
    return contents.results(nodes.argument(call, 0)) if nodes.called_name(call) == "map" else None


def _as_parameter(binding: Binding | None) -> tuple[Origin, ...]:
    if binding is None or binding.kind is not Kind.PARAMETER:
        return ()
    return (Origin(binding.scope, binding.position, binding.path),)


def _added_to(binding: Binding) -> Iterator[Node]:
    """By `data = ..`, `data.a = ..` and `Object.assign(data, ..)`."""
    yield from map(assigned, binding.writes)
    for read in binding.reads:
        call = nodes.call_given(read)
        if read.field == "object" and read.parent.field == "left":
            yield assigned(read.parent)
        elif call and nodes.argument(call, 0) is read and nodes.called_name(call) == "assign":
            yield from nodes.arguments(call)[1:]


def _rank(origin: Origin) -> tuple[int, int, int, tuple[str, ...]]:
    return origin.part, origin.function.start, origin.parameter, origin.path
