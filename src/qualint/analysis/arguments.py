"""Binds the arguments of a call to the parameters of the function that it calls."""

from collections.abc import Callable, Iterator

from qualint.analysis.ir import Op
from qualint.analysis.values import Frame, Pack, Ref, Value

Resolve = Callable[[Value], Value]
_SPREAD = "*"


def bind_arguments(
    frame: Frame, receiver: Value | None, call: Ref | None, resolve: Resolve
) -> None:
    parameters = list(frame.function.parameters)
    # In JavaScript, `this` is never among the arguments.
    if frame.function.receiver and (receiver or not frame.file.summary.is_python):
        first = parameters.pop(0)
        frame.bound |= {first: receiver} if receiver else {}
    given = dict(_arguments(call, resolve)) if call else {}
    for place, parameter in enumerate(parameters):
        name = frame.terms[parameter].text
        if name.startswith("*"):
            frame.bound[parameter] = _collected(given, name, place)
        elif found := given.pop(str(place), None) or given.pop(name, None) or given.get(_SPREAD):
            frame.bound[parameter] = found


def _arguments(call: Ref, resolve: Resolve) -> Iterator[tuple[str, Ref]]:
    """By position or keyword. A spread of unknown contents may fill any parameter."""
    place = 0
    for argument in call.args[1:]:
        if argument.term.op == Op.KEYWORD:
            yield argument.term.text, argument.arg()
        elif argument.term.op != Op.SPREAD:
            yield str(place), argument
            place += 1
        elif isinstance(pack := resolve(argument.arg()), Pack):
            yield from ((_shifted(key, place), part) for key, part in pack.parts.items())
            place += sum(map(str.isdecimal, pack.parts))
        else:
            yield _SPREAD, argument.arg()


def _collected(given: dict[str, Ref], name: str, place: int) -> Pack:
    takes_keywords = name.startswith("**")
    keys = [key for key in given if key.isdecimal() != takes_keywords]
    parts = {_shifted(key, -place): given[key] for key in keys}
    for key in keys:
        del given[key]
    return Pack(parts)


def _shifted(key: str, by: int) -> str:
    return str(int(key) + by) if key.isdecimal() else key
