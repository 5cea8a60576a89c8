"""Follows a request from an entry point into every function that is given any of its data."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct, field

from qualint.analysis.calls import Call, call_at
from qualint.analysis.entry_points import Entry
from qualint.analysis.handlers import type_name, with_request
from qualint.analysis.ir import Op
from qualint.analysis.namesakes import namesakes
from qualint.analysis.resolver import Resolver
from qualint.analysis.taint import REQUEST_DATA, Taint, identities
from qualint.analysis.tracer import Tracer
from qualint.analysis.values import Frame, Ref

_REQUEST_WORDS = {"request", "flask_request", "req", "headers", "cookies", "args", "form"}
_DJANGO = ("GET", "POST")  # its views need not import it
_REQUEST_TYPES = ("Request", "Context", "Event", "IncomingMessage")


class Trace(Struct, eq=False):
    """All that runs with one request, or with one caught error."""

    root: Frame
    entry: Entry | None = None
    frames: list[Frame] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    @property
    def is_guess(self) -> bool:
        return not self.entry or self.entry.is_guess

    @property
    def middleware(self) -> Sequence[Ref]:
        return self.entry.middleware if self.entry else ()

    @property
    def route_texts(self) -> list[str]:
        """The strings in the call or decorator that routes to the handler."""
        route = self.entry and self.entry.registration
        return [each.text for each in route.args if each.op == Op.STRING] if route else []

    def hides_route_of(self, taint: Taint) -> bool:
        """Whether the taint is a parameter that a route which we do not see has matched."""
        is_routed = self.entry and self.entry.registration
        is_named = taint.source.op == Op.PARAMETER and not taint.field
        return (is_named or taint.source.text.endswith("kwargs")) and not is_routed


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
                call = call_at(self._tracer.resolver, frame.ref(index))
                self._trace.calls.append(call)
                self._enter(call)
        for key in frame.function.children:
            if frame.parent and frame.file.summary.functions[key].span[0] > after:
                self.explore(frame.child(key))
        return self._trace

    def _enter(self, call: Call) -> None:
        for frame in () if call.is_to_logger else (*call.frames, *self._namesakes(call)):
            if self._is_new(call, frame):
                self.explore(frame)

    def _namesakes(self, call: Call) -> Iterable[Frame]:
        """Only a call that is given request data is worth the search."""
        given = () if self._matters else self._tracer.trace_all(call.arguments)
        return namesakes(call) if any(each.kind in REQUEST_DATA for each in given) else ()

    def _is_new(self, call: Call, frame: Frame) -> bool:
        given = [each for each in frame.bound.values() if isinstance(each, Ref)]
        refs = dict.fromkeys((*given, *call.arguments))
        if self._matters and not any(map(self._matters, refs)):
            return False
        taints = tuple(identities(self._tracer.trace(each)) for each in refs)
        signature = (frame.file.path, frame.function.key, taints)
        is_new = signature not in self._entered and (any(taints) or self._reads_request(frame))
        self._entered.add(signature)
        return is_new

    def _reads_request(self, frame: Frame) -> bool:
        is_in_request = self._trace.entry is not None and not frame.function.parameters[1:]
        return is_in_request and _names_a_source(self._tracer.resolver, frame)


def reads_request(resolver: Resolver, frame: Frame) -> bool:
    """Whether code that is no entry point has a request all the same."""
    if frame.parent is None:
        return frame.file.path.endswith(".astro")
    parameters = frame.function.parameters
    if parameters and frame.terms[parameters[0]].text == "request" and frame.names_any(_DJANGO):
        return True
    typed = [each for each in parameters if frame.terms[each].args[0]]
    types = map(type_name, frame.refs(typed))
    return any(name.endswith(_REQUEST_TYPES) for name in types) or _names_a_source(resolver, frame)


def _names_a_source(resolver: Resolver, frame: Frame) -> bool:
    """Whether the function names a framework's request, or a source from the config."""
    library = resolver.library
    if not library.source_modules.isdisjoint(frame.file.summary.packages):
        return frame.names_any(library.user_sources | _REQUEST_WORDS)
    return bool(library.user_sources) and frame.names_any(library.user_sources)


def trace_request(tracer: Tracer, entry: Entry) -> Trace:
    frame = with_request(tracer, entry)
    return Explorer(tracer, Trace(frame, entry)).explore(frame)
