"""Whether one of the project's own functions may return null for a miss or a failure."""

from collections.abc import Callable

from msgspec.structs import replace

from qualint.analysis.branches import deciding_test, subjects_of
from qualint.analysis.calls import Call, call_at
from qualint.analysis.heuristics import sounds_like_test
from qualint.analysis.ir import Op, Trait
from qualint.analysis.missing import Cause, Missing, is_optional
from qualint.analysis.resolver import Resolver
from qualint.analysis.summary import Guard, Miss
from qualint.analysis.values import Frame, Ref, first
from qualint.parsing.patterns import regex

_OUTCOMES = frozenset({"ok", "status_code", "in"})
_TRIMS = ("strip", "trim")
_TRANSPARENT = regex("staticmethod|classmethod|cache|property|Injectable")  # decorators
_PASSED_ON = (Cause.LOOKUP, Cause.RETURNED, Cause.DECLARED, Cause.REQUEST, Cause.EMPTY)


# Takes a value, whether it is awaited, and "null" or "empty".
Search = Callable[[Ref, bool, str], Missing | None]


class NullResults:
    def __init__(self, resolver: Resolver, search: Search) -> None:
        self._resolver, self._search = resolver, search

    def of(self, call: Call, frame: Frame) -> Missing | None:
        function = frame.function
        declared = frame.ref(function.declared_result)
        is_required = declared.index and not declared.text.endswith("?")
        if is_required or function.traits & {Trait.OVERLOADED, Trait.GENERATOR}:
            return None
        inner = self._returned(frame)
        is_plain = inner is not None and inner.is_certain
        if not is_plain and len(declared.text) > 1 and _may_be_as_declared(frame):
            note = f"`{function.name}` is declared to return it"
            step = declared.location(note, function.position)
            inner = Missing(Cause.DECLARED, declared, steps=(step,))
        if inner is None:
            return None
        is_certain = inner.is_certain and not _is_wrapped(frame)
        inner = replace(inner, is_certain=is_certain, is_declared=len(declared.text) > 1)
        return replace(inner, origin=call.ref, is_tested=False)

    def _returned(self, frame: Frame) -> Missing | None:
        ends, found = frame.refs(frame.function.returns), []
        is_stub = all(end.arg().op == Op.NULL for end in ends)  # for a subclass to replace
        for end in () if is_stub else ends:
            if missing := self._at_end(end):
                place = end.location(f"`{frame.function.name}` returns it")
                found.append(replace(missing, steps=(*missing.steps, place)))
        return min(found, key=lambda each: not each.is_certain, default=None)

    def _at_end(self, end: Ref) -> Missing | None:
        value = end.arg()
        if value.op == Op.OR and value.arg(-1).op == Op.NULL:  # `row || null`
            return self._miss_of(value.arg(), end)
        if _given(value).op == Op.NULL:
            return self._returned_null(end)
        is_awaited = not end.is_python  # the caller awaits a returned promise
        missing = self._search(end, is_awaited, "null")
        is_by_key = missing and missing.key == "guess" and missing.origin.arg(-1).op == Op.PARAMETER
        if missing and value.op == Op.JOIN:  # the arguments often pick one row, a list or a count
            missing = replace(missing, is_certain=False)
        return _failure(end) if is_by_key else _passed_on(missing)

    def _returned_null(self, end: Ref) -> Missing | None:
        """After a search loop, a handler, a log line, or a test of a result or an HTTP status."""
        last = call_at(self._resolver, end.arg(1)) if end.term.args[1:] else None
        if last and last.never_returns():
            return None
        if end.text == Miss.NOT_FOUND:
            return _after_loop(end)
        missing = first(self._miss_of(each, end) for each in subjects_of(deciding_test(end)))
        return missing or (_failure(end) if end.text or (last and last.is_logging) else None)

    def _miss_of(self, tested: Ref, end: Ref) -> Missing | None:
        """It returns null for some value of `tested`. A setting or an argument is no miss."""
        found = (self._search(tested, True, result) for result in ("null", "empty"))
        if missing := first(map(_passed_on, found)):
            return replace(missing, cause=Cause.RETURNED)
        is_outcome = tested.op in (Op.CALL, Op.INDEX) or tested.text in _OUTCOMES
        is_check = tested.method in _TRIMS or sounds_like_test(tested.method)
        return _failure(end) if is_outcome and not is_check else None


def _is_wrapped(frame: Frame) -> bool:
    """Whether a decorator may change the function's result."""
    return any(not _TRANSPARENT.search(str(e)) for e in frame.refs(frame.function.decorators))


def _given(value: Ref) -> Ref:
    """For a parameter such as `fallback`, what this call passes, or else its default."""
    if value.op != Op.PARAMETER:
        return value
    given = value.frame.bound.get(value.index) or value.arg(1)
    return given if isinstance(given, Ref) else value


def _passed_on(missing: Missing | None) -> Missing | None:
    """The evidence that also holds for a function's callers."""
    is_firm = missing and missing.key not in ("guess", "uncertain") and missing.cause in _PASSED_ON
    return missing if is_firm else None


def _after_loop(end: Ref) -> Missing | None:
    is_implicit = end.arg().text == "implicit"
    is_retry = is_implicit and end.frame.function.caught  # its last try raises
    return None if is_retry else Missing(Cause.RETURNED, end, is_certain=not is_implicit)


def _failure(end: Ref) -> Missing:
    return Missing(Cause.RETURNED, end, "failure", is_certain=False)


def _may_be_as_declared(frame: Frame) -> bool:
    """Not if it returns only what a test has shown to be there, or hands back a null argument."""
    values = {(end.arg().op, end.arg().text) for end in frame.refs(frame.function.returns)}
    passes_null = any(map(is_optional, frame.refs(frame.function.own_parameters[:1])))
    return values != {(Op.GUARD, Guard.PRESENT)} and not passes_null
