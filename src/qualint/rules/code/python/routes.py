"""The functions that a file gives to a router in a call, as opposed to a decorator."""

import ast
from collections.abc import Iterator

from qualint.parsing.python.outline import dotted, last_name
from qualint.rules.code.python.facts import Route
from qualint.rules.code.python.names import ModuleNames
from qualint.rules.code.python.vocabulary import HTTP_VERBS, ROUTE_DECORATORS, words

_REGISTRARS = words("add_url_rule add_api_route add_route add_view") | {
    f"add_{verb}" for verb in HTTP_VERBS
}
_ROUTE_OBJECTS = HTTP_VERBS | words("route view path re_path url Route APIRoute")
_ROUTE_MODULES = ("aiohttp.web", "django.urls", "django.conf.urls", "starlette.", "fastapi.")
_HANDLER_KEYWORDS = ("view_func", "view", "handler", "endpoint")


def routes_in(names: ModuleNames) -> Iterator[Route]:
    for region in names.module.walk():
        for call in region.all_of(ast.Call):
            for handler in _handlers(names, call):
                yield from _unwrap(names, handler, ())


def _handlers(names: ModuleNames, call: ast.Call) -> list[ast.expr]:
    function = call.func
    if isinstance(function, ast.Call):  # `app.post("/x")(handler)`
        return call.args if last_name(function.func) in ROUTE_DECORATORS else []
    name = last_name(function)
    is_object = name in _ROUTE_OBJECTS and names.qualify(dotted(function)).startswith(
        _ROUTE_MODULES
    )
    if name not in _REGISTRARS and not is_object:
        return []
    return [*call.args[1:], *(k.value for k in call.keywords if k.arg in _HANDLER_KEYWORDS)]


def _unwrap(names: ModuleNames, node: ast.expr, wrappers: tuple[str, ...]) -> Iterator[Route]:
    if name := dotted(node):
        yield Route(names.reference(name), wrappers)
    elif isinstance(node, ast.Call):
        wrapper = dotted(getattr(node.func, "func", node.func))
        inner = (*wrappers, names.reference(wrapper)) if wrapper else wrappers
        for given in node.args:
            yield from _unwrap(names, given, inner)
