"""Which functions answer HTTP requests, and which expressions are the request."""

import re
from collections.abc import Iterator

import libcst as cst

from qualint.rules.code.python.reading.module import Module, parameters_behind, remembered
from qualint.rules.code.python.reading.nodes import (
    Expression,
    annotation_of,
    argument,
    callee,
    chain,
    dotted,
    last_name,
    parameters,
    positional,
    string_value,
)
from qualint.rules.code.python.vocabulary import (
    HTTP_VERBS,
    REQUEST_NAMES,
    ROUTE_DECORATORS,
    VIEW_METHODS,
    WEB_PACKAGES,
    words,
)

_VIEW_BASE = re.compile(r"View|Resource$|Endpoint$")
_REQUEST_TYPE = re.compile(r"(?:\w+\.)*(?:\w*Http|\w*HTTP|WSGI|ASGI|Base|DRF)?Request\b")
_CLIENTS = words("urllib urllib3 six requests httpx httpcore scrapy botocore playwright google")
_CONVERTED_TYPE = re.compile(r"(?:Annotated\[)?(?:Optional\[)?(?:int|float|bool|UUID|Literal)\b")
_INJECTED = re.compile(r"\b(?:Depends|Security)\(")


def route_decorators(module: Module, function: cst.FunctionDef) -> Iterator[Expression]:
    return (each.decorator for each in function.decorators if _is_route(module, each.decorator))


def route_paths(module: Module, function: cst.FunctionDef) -> str:
    """The URL patterns of its decorators, joined."""
    calls = (each for each in route_decorators(module, function) if isinstance(each, cst.Call))
    return " ".join(string_value(each.value) or "" for call in calls for each in call.args)


@remembered(False)
def is_routed(module: Module, function: cst.FunctionDef) -> bool:
    """Whether a decorator or its class shows that the function is a handler."""
    return any(route_decorators(module, function)) or _is_view_method(module, function)


def is_django_style(module: Module, function: cst.FunctionDef) -> bool:
    """A plain function that takes `request` first, unless it is a decorator's inner wrapper."""
    scope, named = module.bindings.scope_of(function), parameters(function)
    is_wrapper = isinstance(scope, cst.FunctionDef) and isinstance(
        function.params.star_arg, cst.Param
    )
    if isinstance(scope, cst.ClassDef) or is_wrapper or not named:
        return False
    return named[0].name.value == "request" and _is_request_parameter(module, named[0])


def is_web(module: Module) -> bool:
    """Whether the file's imports or its name show that it serves HTTP."""
    return bool(module.names.packages & WEB_PACKAGES) or "views" in module.names.name.split(".")


def is_fastapi(module: Module) -> bool:
    """Whether a handler's parameters are filled from the request according to their types."""
    packages = module.names.packages
    return "fastapi" in packages or "ninja" in packages or not packages & WEB_PACKAGES


def is_injected(parameter: cst.Param) -> bool:
    default = callee(parameter.default) if parameter.default else None
    return bool(_INJECTED.search(f"{annotation_of(parameter)} {last_name(default)}("))


def is_converted_parameter(module: Module, parameter: cst.Param) -> bool:
    """Whether the framework has made it a number, or one of a few literals."""
    function = module.function_of(parameter)
    if function is None or not is_routed(module, function):
        return False
    in_path = re.search(
        rf"<(?:int|float|uuid):{parameter.name.value}>", route_paths(module, function)
    )
    return bool(in_path or (is_fastapi(module) and _CONVERTED_TYPE.match(annotation_of(parameter))))


def is_global_request(module: Module, node: Expression) -> bool:
    """Flask's `request`, from whichever module it was imported."""
    name = module.qualified(node) if module.own_name(node) == "request" else ""
    is_flasks = isinstance(node, cst.Name) or name.partition(".")[0] in WEB_PACKAGES
    return bool(name) and is_flasks and name.partition(".")[0] not in _CLIENTS


def is_request(module: Module, node: Expression) -> bool:
    if not isinstance(node, cst.Name | cst.Attribute):
        return False
    if dotted(node) == "self.request" or is_global_request(module, node):
        return True
    bindings = module.bindings.reaching(node) if isinstance(node, cst.Name) else []
    if any(dotted(each.value) == "self.request" for each in bindings):
        return True
    return any(_is_request_parameter(module, each) for each in parameters_behind(module, node))


@remembered(False)
def _is_request_parameter(module: Module, parameter: cst.Param) -> bool:
    annotation = annotation_of(parameter)
    if annotation and annotation != "Any":
        origin = module.names.qualify(annotation).partition(".")[0]
        return bool(_REQUEST_TYPE.match(annotation)) and origin not in _CLIENTS
    if parameter.name.value in REQUEST_NAMES:
        return True
    function = module.function_of(parameter)
    is_first = function is not None and parameters(function)[:1] == [parameter]
    is_given_request = bool(module.names.packages & {"aiohttp", "django", "rest_framework"})
    return bool(function and is_first and is_given_request and is_routed(module, function))


def _is_route(module: Module, decorator: Expression) -> bool:
    name = module.own_name(callee(decorator))
    if name not in ROUTE_DECORATORS:
        return False
    origin = module.imported(callee(decorator)).partition(".")[0]
    if name == "action":  # Django's admin and many task runners have one too
        has_detail = isinstance(decorator, cst.Call) and argument(decorator, "detail")
        return origin == "rest_framework" or bool(has_detail)
    if name not in HTTP_VERBS:
        return True
    if not isinstance(decorator, cst.Call) or origin in ("mock", "unittest"):
        return False
    path = next(map(string_value, positional(decorator)), None)
    return not path or path.startswith(("/", "{")) or bool(module.names.packages & WEB_PACKAGES)


def _is_view_method(module: Module, function: cst.FunctionDef) -> bool:
    owner, name = module.bindings.scope_of(function), function.name.value
    if not isinstance(owner, cst.ClassDef) or not owner.bases or name not in VIEW_METHODS:
        return False
    is_verb, is_view = name in HTTP_VERBS, _is_view(module, owner)
    takes_request = any(each.name.value in REQUEST_NAMES for each in parameters(function)[:1])
    # Two of these signs also fit an API client or a storage class.
    return is_verb + is_view + takes_request + is_web(module) >= 3


def _is_view(module: Module, definition: cst.ClassDef) -> bool:
    names = (last_name(step) for base in definition.bases for step in chain(base.value))
    is_named = any(map(_VIEW_BASE.search, (*names, definition.name.value)))
    return is_named or any(_is_route(module, each.decorator) for each in definition.decorators)
