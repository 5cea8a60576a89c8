"""Finds the functions that a framework calls, from their decorators, classes, files and names."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from qualint.analysis.calls import Call, own_names
from qualint.analysis.ir import Op
from qualint.analysis.library import expanded_all, matches
from qualint.analysis.resolver import Resolver
from qualint.analysis.summary import MODULE, FunctionSummary
from qualint.analysis.values import Closure, External, File, Frame, Ref, Value
from qualint.settings.models import EntryPoint

_MAX_WRAPPERS = 6


class Entry(Struct, frozen=True):
    """A handler, with all that runs before it."""

    model: EntryPoint
    handler: Closure | None  # None while only a router's middleware is looked at
    middleware: Sequence[Ref] = ()  # also decorators, wrappers and route options
    registration: Ref | None = None  # the call or decorator that routes to it


def declared_entry(resolver: Resolver, frame: Frame) -> Entry | None:
    """The entry point that a function is by its own declaration."""
    function = frame.function
    if frame.parent is None:
        return None
    handler, decorators = Closure(function, frame.parent), _decorators(frame)
    models = resolver.library.entry_points
    for decorator in decorators:
        for name in names_of(resolver, decorator):
            for index in resolver.library.decorators.all(name):
                if fits(resolver, models[index], handler, registration=decorator):
                    others = [each for each in decorators if each.key != decorator.key]
                    return Entry(models[index], handler, others, decorator)
    plain = (each for each in models if not (each.decorators or each.calls or each.files))
    model = next((each for each in plain if fits(resolver, each, handler)), None)
    return Entry(model, handler, decorators) if model else None


def _decorators(frame: Frame) -> list[Ref]:
    """Its own, then those of its class."""
    owner = frame.ref(frame.function.owner)
    inherited = owner.arg(1).args if owner.term.op == Op.CLASS else []
    return [*map(frame.ref, frame.function.decorators), *inherited]


def names_of(resolver: Resolver, ref: Ref) -> tuple[str, ...]:
    """The names of a decorator or middleware, whether it is called with options or not."""
    if ref.unguarded.term.op == Op.CALL:
        return Call(resolver, ref.unguarded).names
    value = resolver.callable(ref)
    name = value.name.removesuffix("()") if isinstance(value, External) else ""
    return (name, *own_names(resolver, value, ref.unguarded.term.text))


def exported_entries(resolver: Resolver, file: File) -> Iterator[Entry]:
    """The entry points of frameworks that route by file name."""
    models = [m for m in resolver.library.entry_points if m.files and _is_named(file.path, m.files)]
    for name, ref in _exports(resolver, file) if models else ():
        for handler, wrappers in unwrapped(resolver, ref):
            suitable = (model for model in models if fits(resolver, model, handler, name, file))
            if model := next(suitable, None):
                yield Entry(model, handler, wrappers)


def _is_named(path: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(f"/{path}", glob) for glob in expanded_all(globs))


def _exports(resolver: Resolver, file: File) -> Iterator[tuple[str, Ref]]:
    """With the fields of exported objects, as `actions.save`."""
    frame = resolver.module_frame(file)
    for symbol, index in file.summary.symbols.items():
        if symbol.startswith("export ") or symbol == "exports":
            name, ref = symbol.partition(" ")[2] or "default", frame.ref(index)
            yield name, ref
            yield from ((f"{name}.{key}", part) for key, part in _fields(resolver.resolve(ref)))


def _fields(record: Value) -> Iterator[tuple[str, Ref]]:
    while isinstance(record, Ref) and record.term.op == Op.UPDATED:
        yield record.term.text, record.arg(1)
        record = record.arg()
    if isinstance(record, Ref) and record.term.op == Op.RECORD:
        yield from ((each.term.text, each.arg()) for each in record.args)


def unwrapped(
    resolver: Resolver, ref: Ref, wrappers: tuple[Ref, ...] = ()
) -> Iterator[tuple[Closure, tuple[Ref, ...]]]:
    """The function inside wrappers such as `withAuth(asyncHandler(handler))`, and those calls."""
    call = _wrapping_call(resolver, ref)
    if call and len(wrappers) < _MAX_WRAPPERS:
        for argument in reversed(call.args[1:]):
            if inner := list(unwrapped(resolver, argument, (*wrappers, call))):
                yield from inner
                return
    if isinstance(value := resolver.callable(ref), Closure):
        yield value, wrappers


def _wrapping_call(resolver: Resolver, ref: Ref) -> Ref | None:
    ref = ref.unguarded
    if ref.term.op == Op.KEYWORD:
        return _wrapping_call(resolver, ref.arg())
    if ref.term.op == Op.CALL:
        return ref
    value = resolver.resolve(ref)
    if isinstance(value, Closure):  # made by a project's wrapper, elsewhere
        return value.parent.caller
    return value.call if isinstance(value, External) else None


def fits(
    resolver: Resolver,
    model: EntryPoint,
    handler: Closure,
    name: str = "",
    file: File | None = None,
    registration: Ref | None = None,
) -> bool:
    """Whether the handler meets the model's conditions, other than how it was found."""
    function, summary = handler.function, (file or handler.parent.file).summary
    if model.role == "error-handler" and registration and not _catches_all(registration):
        return False
    if model.signature and not _has_signature(handler, model.signature):
        return False
    if model.functions and not _is_called(
        name or function.name.rpartition(".")[2], model.functions
    ):
        return False
    if model.imports and not any(each.startswith(model.imports) for each in summary.imports):
        return False
    directives = function.traits | summary.functions[MODULE].traits if name else function.traits
    if model.directive and model.directive not in directives:
        return False
    return not model.bases or _derives_from(resolver, handler, model.bases)


def _catches_all(registration: Ref) -> bool:
    """As `errorhandler(Exception)` does, and `errorhandler(404)` does not."""
    first = [each.term for each in registration.args[1:2] if each.term.op != Op.FUNCTION]
    return all(each.text in ("Exception", "BaseException") for each in first)


def _is_called(name: str, patterns: Sequence[str]) -> bool:
    return any(
        name == pattern or ("*" in pattern and matches(pattern, name)) for pattern in patterns
    )


def own_parameters(function: FunctionSummary) -> list[int]:
    return function.parameters[bool(function.receiver) :]


def _has_signature(handler: Closure, signature: Sequence[str]) -> bool:
    parameters, terms = own_parameters(handler.function), handler.parent.terms
    if len(parameters) < len(signature):
        return False
    for parameter, names in zip(parameters, signature, strict=False):
        if names != "*" and terms[parameter].text.lstrip("_") not in names.split("|"):
            return False
    return True


def _derives_from(resolver: Resolver, method: Closure, bases: Sequence[str]) -> bool:
    owner = method.parent.ref(method.function.owner)
    if owner.term.op != Op.CLASS:
        return False
    names = [each.name for each in resolver.ancestors(owner) if isinstance(each, External)]
    return any(matches(pattern, name) for name in names for pattern in expanded_all(bases))
