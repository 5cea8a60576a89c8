"""The functions that a call may run when its callee is unknown or abstract, found by their name.

That is the case behind an interface, an injected service with no type, or an automatic import.
"""

from collections.abc import Iterator
from pathlib import PurePosixPath

from qualint.analysis.calls import Call
from qualint.analysis.heuristics import runs_in_browser, sounds_specific
from qualint.analysis.ir import Op
from qualint.analysis.resolver import Resolver
from qualint.analysis.summary import MODULE, FunctionSummary
from qualint.analysis.values import UNRESOLVED, Closure, File, Frame, Instance, is_term

_MAX_NAMESAKES = 3
_MAX_OVERRIDES = 30


def namesakes(call: Call) -> Iterator[Frame]:
    """The frames of the overrides of an abstract method, or else of guesses."""
    callee = call.callee
    for function in _overrides(call, callee) if isinstance(callee, Closure) else guesses(call):
        frame = call.resolver.frames.of_call(function, call.ref)
        frame.is_namesake |= frame.caller is call.ref and not isinstance(callee, Closure)
        yield frame


def _overrides(call: Call, method: Closure) -> Iterator[Closure]:
    function, resolver = method.function, call.resolver
    base = method.parent.ref(function.owner)
    max_statements = 0 if function.returns else 1  # such as `raise NotImplementedError`
    is_abstract = len(function.statements) <= max_statements and base.op == Op.CLASS
    places = resolver.program.functions_named(call.method) if is_abstract else []
    for each in _closures(resolver, places if len(places) <= _MAX_OVERRIDES else []):
        cls = each.receiver.cls if isinstance(each.receiver, Instance) else base
        if cls is not base and base in resolver.classes.ancestors(cls):
            yield each


def guesses(call: Call) -> list[Closure]:
    """Those in a class or a file that is named like the receiver, or all if the name is rare."""
    places = call.resolver.program.functions_named(call.method) if _is_unknown(call) else []
    receiver = _letters(call.receiver.unguarded.text) if call.receiver else ""
    related = [(path, name) for path, name in places if _is_named_after(receiver, path, name)]
    places = related or (places if sounds_specific(call.method) else [])
    found = _closures(call.resolver, places if len(places) <= _MAX_NAMESAKES else [])
    return [each for each in found if _could_be_called(call, each)]


def _is_unknown(call: Call) -> bool:
    """One guess is never built on another."""
    is_global = call.name == call.method and not call.is_python
    is_unresolved = is_global or (call.name.startswith(UNRESOLVED) and call.receiver is not None)
    return is_unresolved and not (call.is_modelled or call.ref.frame.is_guessed)


def _could_be_called(call: Call, callee: Closure) -> bool:
    parameters = callee.parent.refs(callee.function.own_parameters)
    has_room = len(call.arguments) <= len(parameters) or any(e.text[0] == "*" for e in parameters)
    is_reached = call.receiver is not None or not callee.function.owner
    return has_room and is_reached and not runs_in_browser(call.ref.frame)


def definitions_in(file: File) -> list[str]:
    """The keys of the functions that a server's other files can call, methods included."""
    functions = file.summary.functions
    if runs_in_browser(Frame(file, functions[MODULE], None)):
        return []
    reachable = (each for each in functions.values() if each.parent == MODULE or each.owner)
    return [each.key for each in reachable if each.key.split() == [each.name]]


def _is_named_after(receiver: str, path: str, function: str) -> bool:
    """`store` fits `DiskStore.read`, and `userService` fits `find` in user.service.js."""
    holder = _letters(function.rpartition(".")[0] or PurePosixPath(path).stem)
    return len(receiver) > 1 and holder.endswith(receiver)


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name)).lower()


def _closures(resolver: Resolver, places: list[tuple[str, str]]) -> Iterator[Closure]:
    for path, key in places:
        if file := resolver.program.file(path):
            function = file.summary.functions[key]
            parent = _frame_around(resolver, file, function)
            owner = parent.ref(function.owner)
            receiver = Instance(owner) if is_term(owner, Op.CLASS) else owner
            yield Closure(function, parent, receiver if function.receiver else None)


def _frame_around(resolver: Resolver, file: File, function: FunctionSummary) -> Frame:
    if not function.parent:
        resolver.program.dependencies.add((file.path, f"{function.key}()"))
        return resolver.frames.of_module(file)
    outer = file.summary.functions[function.parent]
    return _frame_around(resolver, file, outer).child(outer.key)
