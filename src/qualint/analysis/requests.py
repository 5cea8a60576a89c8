"""Follows a request from an entry point into every function that is given any of its data."""

from collections.abc import Callable, Iterator

from msgspec import Struct, field

from qualint.analysis.calls import Call
from qualint.analysis.entry_points import Entry, own_parameters
from qualint.analysis.ir import Op, TypeKind
from qualint.analysis.resolver import Resolver
from qualint.analysis.tracer import Tracer
from qualint.analysis.values import Closure, External, Frame, Ref

_BODY, _QUERY, _FORM = "request.body", "request.query", "request.form"


class Trace(Struct, eq=False):
    """All that runs with one request, or with one caught error."""

    root: Frame
    entry: Entry | None = None
    frames: list[Frame] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @property
    def is_guess(self) -> bool:
        """Only its parameters suggest a handler. It may as well be a helper of one."""
        return self.entry is None or bool(
            self.entry.model.signature and not self.entry.registration
        )


class Explorer:
    """Enters the project's functions, once for each set of tainted arguments."""

    def __init__(
        self, tracer: Tracer, trace: Trace, matters: Callable[[Ref], bool] | None = None
    ) -> None:
        self._tracer, self._trace, self._matters = tracer, trace, matters
        self._entered: set[object] = set()

    def explore(self, frame: Frame, after: int = 0) -> Trace:
        """`after` is the first term of the frame that can hold a taint."""
        self._trace.frames.append(frame)
        for index in frame.function.calls:
            if index > after:
                call = Call(self._tracer.resolver, frame.ref(index))
                self._trace.calls.append(call)
                if call.frame and self._is_new(call, call.frame):
                    self.explore(call.frame)
        for key in frame.function.children:
            if frame.parent and frame.file.summary.functions[key].span[0] > after:
                self.explore(frame.child(key))
        return self._trace

    def _is_new(self, call: Call, frame: Frame) -> bool:
        given = [each for each in frame.bound.values() if isinstance(each, Ref)]
        refs = list({each.key: each for each in (*given, *call.arguments)}.values())
        if self._matters and not any(map(self._matters, refs)):
            return False
        taints = tuple(frozenset(t.identity for t in self._tracer.trace(each)) for each in refs)
        signature = (frame.file.path, frame.function.key, taints)
        is_new = signature not in self._entered and (any(taints) or self._reads_request(frame))
        self._entered.add(signature)
        return is_new

    def _reads_request(self, frame: Frame) -> bool:
        is_in_request = self._trace.entry is not None and not frame.function.parameters[1:]
        return is_in_request and imports_request(self._tracer.resolver, frame)


def imports_request(resolver: Resolver, frame: Frame) -> bool:
    """Whether the function names a framework's global request object."""
    modules = resolver.library.source_modules
    if not any(name.partition(".")[0] in modules for name in frame.file.summary.imports):
        return False
    first, end = frame.function.span
    names = (each.text for each in frame.terms[first:end] if each.op in (Op.VARIABLE, Op.ATTRIBUTE))
    return any(
        "request" in name or name in ("headers", "cookies", "args", "form") for name in names
    )


def handler_frame(resolver: Resolver, entry: Entry, handler: Closure) -> Frame:
    """A frame whose parameters hold what the framework passes."""
    frame = resolver.frame_for(handler, None)
    frame.bound = {p: v for p, v in frame.bound.items() if p not in own_parameters(frame.function)}
    model = entry.model
    for place, index in enumerate(own_parameters(frame.function)):
        parameter = frame.ref(index)
        if place < len(model.parameters):
            name = model.parameters[place]
        else:
            name = (
                _by_annotation(resolver, entry, parameter)
                if model.typed
                else _other(entry, parameter)
            )
        if name:
            frame.bound[index] = External(name, parameter)
    return frame


def _other(entry: Entry, parameter: Ref) -> str:
    """A route's pattern says which parameters come from the path, and may convert them."""
    name, route = parameter.term.text, entry.registration
    if parameter.arg().term.text.startswith(TypeKind.SCALAR):
        return ""
    if entry.model.other_parameters == _FORM:
        return _BODY if _is_form(parameter) else "request.input"
    pattern = route.arg(1).term.text if route and len(route.term.args) > 1 else ""
    if entry.model.other_parameters != "request.path":
        return entry.model.other_parameters
    if f"<{name}>" in pattern or f"<string:{name}>" in pattern or f"<str:{name}>" in pattern:
        return "request.segment"
    if f"<path:{name}>" in pattern or f"{{{name}:path}}" in pattern:
        return "request.path"
    return "request.segment" if f"{{{name}}}" in pattern else ""


def _is_form(parameter: Ref) -> bool:
    declared = parameter.arg().args[:1]
    return "form" in parameter.term.text.lower() or any(
        each.term.text == "FormData" for each in declared
    )


def _by_annotation(resolver: Resolver, entry: Entry, parameter: Ref) -> str:
    declared = declared_type(resolver, parameter)
    kind = declared.term.text.rstrip("?")
    if kind == TypeKind.LIST and len(declared.term.args) > 1:
        kind = declared.arg(1).term.text
    for marker in markers(parameter, declared):
        name = Call(resolver, marker).name
        source = resolver.library.sources.get(name)
        return name if source and kind != TypeKind.SCALAR else ""
    if not entry.model.other_parameters or kind == TypeKind.SCALAR:
        return ""
    if kind in (TypeKind.TEXT, ""):
        return _other(entry, parameter) or _QUERY
    return _BODY if kind == TypeKind.ANY or is_project_class(resolver, declared) else ""


def is_project_class(resolver: Resolver, declared: Ref) -> bool:
    cls = resolver.resolve(declared.arg()) if declared.term.args else None
    return isinstance(cls, Ref) and cls.term.op == Op.CLASS


def declared_type(resolver: Resolver, parameter: Ref) -> Ref:
    """With a type alias looked up."""
    declared = parameter.arg()
    alias = resolver.resolve(declared.arg()) if declared.term.args else None
    return alias if isinstance(alias, Ref) and alias.term.op == Op.TYPE else declared


def markers(parameter: Ref, declared: Ref) -> Iterator[Ref]:
    """Calls such as `Body()` and `Depends()`: as a default, a decorator, or in `Annotated`."""
    return (each for each in (*parameter.args[1:], *declared.args[1:]) if each.term.op == Op.CALL)
