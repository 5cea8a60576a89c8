"""What the parameters of a request handler hold: what the framework and middleware put there."""

from collections.abc import Iterator

from msgspec.structs import replace

from qualint.analysis.calls import call_at
from qualint.analysis.entry_points import Entry
from qualint.analysis.heuristics import sounds_like_form
from qualint.analysis.ir import Op, Trait, TypeKind
from qualint.analysis.resolver import Resolver
from qualint.analysis.taint import REQUEST_DATA
from qualint.analysis.tracer import Tracer
from qualint.analysis.values import (
    Closure,
    External,
    Frame,
    Ref,
    element_type,
    first,
    is_term,
    stores_in,
)

_BODY, _QUERY, _FORM = "request.body", "request.query", "request.form"
_OF_PATH = ("request.path", "request.segment")


def with_request(tracer: Tracer, entry: Entry, depth: int = 3) -> Frame:
    """A frame of the handler whose parameters hold what the framework passes."""
    resolver, model = tracer.resolver, entry.model
    frame = resolver.frames.of_call(entry.handler, None)
    for place, parameter in enumerate(frame.refs(frame.function.own_parameters)):
        frame.bound.pop(parameter.index, None)
        is_listed = place < len(model.parameters)
        if name := model.parameters[place] if is_listed else _passed(resolver, entry, parameter):
            frame.bound[parameter.index] = External(name, parameter)
        elif result := model.typed and depth and _injected(tracer, entry, parameter, depth - 1):
            frame.bound[parameter.index] = result
    for place, left in _left_by_middleware(tracer, entry):
        frame.bound.update(dict.fromkeys(frame.function.own_parameters[place : place + 1], left))
    return frame


def _left_by_middleware(tracer: Tracer, entry: Entry) -> Iterator[tuple[int, Ref]]:
    """By position, the parameters in which it stores request data, as in `req.file = join(...)`."""
    functions = () if entry.handler.parent.is_python else entry.middleware
    for each in map(tracer.resolver.callable, functions):
        if isinstance(each, Closure) and each.function.stores:
            frame = with_request(tracer, Entry(entry.model, each))
            stored = tracer.trace_all(store.arg(1) for store in stores_in([frame]))
            parameters, left = each.function.own_parameters, each.function.on_exit
            if any(taint.kind in REQUEST_DATA for taint in stored):
                yield from ((n, frame.ref(left[e])) for n, e in enumerate(parameters) if e in left)


def _injected(tracer: Tracer, entry: Entry, parameter: Ref, depth: int) -> Ref | None:
    """The request data that a FastAPI dependency returns. Its parameters are like a handler's."""
    marks = markers(parameter, declared_type(tracer.resolver, parameter))
    function = first(tracer.resolver.callable(e.arg(-1)) for e in marks if e.method == "Depends")
    if not isinstance(function, Closure) or Trait.GENERATOR in function.function.traits:
        return None
    frame = with_request(tracer, replace(entry, handler=function), depth)
    return first(end for end in frame.refs(frame.function.returns) if tracer.trace(end))


def _other(entry: Entry, parameter: Ref) -> str:
    given = entry.model.other_parameters
    declared = parameter.arg().text
    if declared.startswith(TypeKind.SCALAR) or (given in _OF_PATH and declared == TypeKind.OBJECT):
        return ""
    if given == _FORM:
        is_form = sounds_like_form(parameter.text) or type_name(parameter) == "FormData"
        return _BODY if is_form else "request.input"
    if given == "request.segment" and parameter.text.endswith("path"):  # as for `<path:path>`
        return "request.path"
    return _from_route(entry.registration, parameter.text) if given == "request.path" else given


def _from_route(route: Ref | None, name: str) -> str:
    """A route's pattern says which parameters come from the path, and may convert them."""
    pattern = " ".join(each.text for each in route.args[1:3]) if route else ""
    if f"<path:{name}>" in pattern or f"{{{name}:path}}" in pattern:
        return "request.path"
    segments = (f"<{name}>", f"<string:{name}>", f"<str:{name}>", f"{{{name}}}", f"{{{name}:str}}")
    return "request.segment" if any(each in pattern for each in segments) else ""


def _passed(resolver: Resolver, entry: Entry, parameter: Ref) -> str:
    """The name of the source that the framework passes for a parameter."""
    if not entry.model.typed:
        return _other(entry, parameter)
    declared = declared_type(resolver, parameter)
    kind = element_type(declared).text.rstrip("?")
    if kind == TypeKind.SCALAR:
        return ""
    if marker := first(markers(parameter, declared)):
        name = call_at(resolver, marker).name
        return name if resolver.library.sources.get(name) else ""
    if not entry.model.other_parameters:
        return ""
    if kind in (TypeKind.TEXT, ""):
        return _other(entry, parameter) or _QUERY
    return _BODY if _holds_data(resolver, declared) else ""


def _holds_data(resolver: Resolver, declared: Ref) -> bool:
    """A dict or a project's data class, unlike a service, or a library's `Request`."""
    written = element_type(declared).arg()
    if not is_term(cls := resolver.resolve(written), Op.CLASS):
        return not written.index
    return bool(cls.arg(1).args) or resolver.classes.has_library_base(cls)


def declared_type(resolver: Resolver, parameter: Ref) -> Ref:
    """With a type alias looked up."""
    declared = parameter.arg()
    alias = resolver.resolve(declared.arg()) if declared.term.args else None
    return alias if is_term(alias, Op.TYPE) else declared


def markers(parameter: Ref, declared: Ref) -> Iterator[Ref]:
    """Calls such as `Body()` and `Depends()`: as a default, a decorator, or in `Annotated`."""
    return (each for each in (*parameter.args[1:], *declared.args[1:]) if each.op == Op.CALL)


def type_name(parameter: Ref) -> str:
    return "".join(each.text for each in parameter.arg().args[:1])
