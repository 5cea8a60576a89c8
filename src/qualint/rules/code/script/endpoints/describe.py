"""One file's exports, routes, mounts and NestJS inputs."""

from collections.abc import Iterator

from qualint.parsing.script import Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.endpoints import shapes
from qualint.rules.code.script.endpoints.exports import exports
from qualint.rules.code.script.endpoints.model import Input, Module, Mount, Part, Read, Route
from qualint.rules.code.script.endpoints.terms import Terms
from qualint.rules.code.script.unit import Unit

_HOOKS = ("preHandler", "preValidation", "onRequest", "preParsing")
_PATH_TYPES = ("string", "template_string", "regex")
_NEST_INPUTS = {"Body": Part.BODY, "Query": Part.QUERY, "Param": Part.QUERY}


def describe(unit: Unit) -> Module:
    terms = Terms(unit)
    exported = exports(unit, terms)
    terms.all(terms.reads)  # a handler that nothing here refers to is still a handler
    created = [
        call for call in unit.calls(["create"]) if nodes.receiver(call).text == "NestFactory"
    ]
    return Module(
        terms.table,
        exported,
        routes=[
            *_routes(unit, terms),
            *_route_objects(unit, terms),
            *_next_routes(unit, terms, exported),
        ],
        mounts=list(_mounts(unit, terms)),
        inputs=list(_nest_inputs(unit, terms)),
        global_pipes=list(terms.all(_global_pipes(unit))),
        applications=list(terms.all(nodes.argument(call, 0) for call in created)),
    )


def _path(unit: Unit, node: Node) -> str:
    return nodes.string_of(unit.names.value(node)) or ""


def _routes(unit: Unit, terms: Terms) -> Iterator[Route]:
    for call in unit.calls(shapes.VERBS):
        if path := shapes.route_path(unit, call):
            chain = terms.all(given for given in nodes.arguments(call) if given is not path)
            method = nodes.called_name(call).upper()
            yield Route(terms.of(nodes.receiver(call)), method, _path(unit, path), chain, call.end)
    for call in filter(shapes.is_route_by_on, unit.calls(["on"])):
        verbs, path, *given = nodes.arguments(call)
        router, verb = terms.of(nodes.receiver(call)), _path(unit, verbs)
        yield Route(router, verb, _path(unit, path), terms.all(given), call.end)


def _route_objects(unit: Unit, terms: Terms) -> Iterator[Route]:
    for node in shapes.route_objects(unit):
        fields = nodes.fields(node)
        router = terms.of(nodes.receiver(nodes.call_given(node)))
        url = _path(unit, fields.get("url") or fields["path"])
        yield Route(router, _path(unit, fields["method"]).upper(), url, terms.all([node]), node.end)


def _next_routes(unit: Unit, terms: Terms, exported: int) -> Iterator[Route]:
    folder = f"/{unit.path}".rpartition("/")[0]
    if shapes.NEXT_API_PAGE.search(unit.path):
        path = unit.path.rpartition("pages/api/")[2].rpartition(".")[0]
        yield Route(0, "", f"/api/{path}", (terms.member(exported, "default"),))
    elif shapes.NEXT_ROUTE.search(unit.path):
        words = f"{folder}/".rpartition("/app/")[2].split("/")
        path = "/".join(word for word in words if word and not word.startswith("("))
        for verb in shapes.NEXT_VERBS:
            if handler := terms.table[exported].fields.get(verb):
                yield Route(0, verb, f"/{path}", (handler,), is_fetch=True)


def _mounts(unit: Unit, terms: Terms) -> Iterator[Mount]:
    used = set()
    for call in unit.calls(("use", "all", "route", "register", "addHook")):
        if mount := _mount(unit, terms, call):
            used.add(mount.router)
            yield mount
    if used:
        # `addRoutes(app)` mounts the routes that the function adds to its parameter.
        for call in unit.script.of("call_expression"):
            given = nodes.argument(call, 0)
            if given.type == "identifier" and terms.of(given) in used:
                yield Mount(terms.of(given), "", terms.all([nodes.callee(call)]), call.end)


def _mount(unit: Unit, terms: Terms, call: Node) -> Mount | None:
    name, given, router = nodes.called_name(call), nodes.arguments(call), nodes.receiver(call)
    if not (given and router) or router.text == "Promise":
        return None
    path = _path(unit, shapes.route_path(unit, call) or given[0])
    if name == "addHook":  # a Fastify hook holds for routes above it too
        return Mount(terms.of(router), "", terms.all(given[1:]), 0) if path in _HOOKS else None
    items = [each for each in given if each.type not in (*_PATH_TYPES, "object")]
    return Mount(terms.of(router), path, terms.all(items), call.end) if items else None


def _nest_inputs(unit: Unit, terms: Terms) -> Iterator[Input]:
    for decorator in unit.script.of("decorator"):
        call, parameter = decorator.child(0), decorator.parent
        part, written = _NEST_INPUTS.get(nodes.called_name(call)), nodes.type_text(parameter)
        if part is None or not _is_nest_parameter(unit, parameter):
            continue
        if part is Part.BODY or written in ("", "any"):
            method = parameter.function
            text = f"@{nodes.called_name(call)}() {nodes.shown(nodes.pattern_of(parameter))}"
            read = Read(part, text, *unit.place(parameter))
            pipes = [each for each in nodes.arguments(call) if each.type != "string"]
            position = nodes.parameters(method).index(parameter)
            terms.table[terms.of(method)].name = nodes.qualified_name(method)
            all_pipes = terms.all([*pipes, *_used_pipes(method)])
            yield Input(read, terms.of(method), position, terms.type_of(parameter), all_pipes)


def _is_nest_parameter(unit: Unit, node: Node) -> bool:
    """Other frameworks have a `@Body()` too, and validate it by other means."""
    return node.parent.type == "formal_parameters" and shapes.is_nest(unit)


def _used_pipes(method: Node) -> Iterator[Node]:
    for decorator in (*nodes.decorators(method), *nodes.decorators(method.parent.parent)):
        if nodes.called_name(decorator) == "UsePipes":
            yield from nodes.arguments(decorator)


def _global_pipes(unit: Unit) -> Iterator[Node]:
    for call in unit.calls(["useGlobalPipes"]):
        yield from nodes.arguments(call)
    for node in unit.script.of("object") if b"APP_PIPE" in unit.script.source.data else ():
        fields = nodes.fields(node)
        if "provide" in fields and fields["provide"].text == "APP_PIPE":
            yield from (value for key, value in fields.items() if key.startswith("use"))
