"""Checks of a request field that are off its way to the sink, as in middleware or a helper."""

import re
from collections.abc import Iterator
from itertools import takewhile

from qualint.analysis.calls import Call
from qualint.analysis.heuristics import sounds_like_exit
from qualint.analysis.ir import Op, Trait
from qualint.analysis.lookups import inputs_of
from qualint.analysis.requests import Trace
from qualint.analysis.summary import Guard
from qualint.analysis.taint import Role, Taint
from qualint.analysis.unit import Unit
from qualint.analysis.values import Frame, Ref, generic_frame, is_term, stores_in

_TESTS = (Op.AND, Op.OR, Op.NOT)


def may_be_checked(unit: Unit, trace: Trace, taint: Taint, sink_kind: str) -> bool:
    if taint.name in _replaced_or_matched(unit, trace):
        return True
    is_own = (taint.source.op, taint.source.frame) == (Op.PARAMETER, trace.root)
    if is_own and taint.source.text in _intercepted(unit, trace):
        return True
    helpers = (*_helpers(trace, taint), *_predicates_in(trace.root))
    frames = (*unit.validation(trace).middleware, *helpers)
    guards = [guard for frame in frames for guard in frame.own_terms(Op.GUARD)]
    guards += _guards_of_fields(taint)
    tested = {field for guard in guards for field in _limited(unit, guard, taint.kind, sink_kind)}
    return taint.name in tested or ("" in tested and taint.name in _named_by_route(trace))


def may_be_refused(unit: Unit, trace: Trace, taint: Taint, sink: Call) -> bool:
    """Whether a `try` has parsed the value, or a search has looked for it, before the sink."""
    keys = (key for step in sink.ref.callers() for key in _searched_before(unit, step))
    tried = (*_parsed_before(trace, sink), *keys)
    return any(each.shown == taint.shown for each in unit.tracer.trace_all(tried))


def _parsed_before(trace: Trace, sink: Call) -> Iterator[Ref]:
    for call in takewhile(lambda each: each is not sink, trace.calls):
        if call.ref.is_in_try and _refuses_text(call):
            yield from call.select(["receiver", 0])


def _refuses_text(call: Call) -> bool:
    """As `int(text)`, an enum's class and `path.relative_to(folder)` do."""
    library = call.resolver.library
    converts = call.model(library.sanitizers) or is_term(call.callee, Op.CLASS)
    return call.method == "relative_to" or bool(converts and call.model(library.raises))


def _searched_before(unit: Unit, step: Ref) -> Iterator[Ref]:
    """The keys of a Python dict literal, and what is compared with each item of a list."""
    for ref in step.frame.refs(range(step.frame.function.span[0], step.index)):
        if (ref.op, ref.is_python) == (Op.INDEX, True) and ref.is_in_try:
            yield from ref.args[1:] if is_term(unit.resolver.resolve(ref.arg()), Op.RECORD) else ()
        elif (ref.op, ref.text) == (Op.GUARD, Guard.EQUAL):
            yield from (ref.arg() for each in ref.arg(1).args[:1] if each.op == Op.ITEM)


def _replaced_or_matched(unit: Unit, trace: Trace) -> Iterator[str]:
    """The fields that middleware sets, or that have a pattern (`/:id(...)`) or an `app.param`."""
    yield from (store.text for store in stores_in(unit.validation(trace).middleware))
    yield from re.findall(r":(\w+)\(", " ".join(trace.route_texts))
    if route := trace.entry and trace.entry.registration:
        calls = route.frame.refs(route.frame.function.calls)
        yield from (each.arg(1).text for each in calls if each.method == "param" and each.args[2:])


def _named_by_route(trace: Trace) -> Iterator[str]:
    """Middleware that computes its key checks the field that it is made for: `plain("name")`."""
    return (ref.text for each in trace.middleware for ref in inputs_of(each))


def _intercepted(unit: Unit, trace: Trace) -> Iterator[str]:
    """The parameters that a Python decorator or a FastAPI dependency gets before the handler."""
    root, route = trace.root, trace.entry.registration if trace.entry else None
    declared = filter(None, (route, *root.refs(root.function.parameters)))
    marks = (ref for each in declared for ref in inputs_of(each) if ref.method == "Depends")
    dependencies = (generic_frame(unit.resolver.callable(mark.arg(-1))) for mark in marks)
    for frame in filter(None, (*unit.validation(trace).middleware, *dependencies)):
        yield from (each.text for each in frame.refs(frame.function.parameters) if root.is_python)


def _helpers(trace: Trace, taint: Taint) -> Iterator[Frame]:
    """Those that the handler calls. On the value's own way, the tracer has seen each check."""
    own = [ref.frame.function for ref in (taint.source, *(step.ref for step in taint.steps))]
    called = (each for each in trace.frames if each.caller and each.caller.frame is trace.root)
    return (each for each in called if each.function not in own and _can_refuse(each))


def _predicates_in(handler: Frame) -> Iterator[Frame]:
    """They are not given the value, but can see it."""
    for frame in map(handler.child, handler.function.children):
        is_test = all(end.arg().op in _TESTS for end in frame.refs(frame.function.returns))
        if is_test and Trait.INLINE not in frame.function.traits:
            yield frame


def _guards_of_fields(taint: Taint) -> Iterator[Ref]:
    """Those of `self.kind` in a method that then calls another, which does not see them."""
    for frame in (each.frame for each in taint.at(Role.PASSED) if each.frame.function.receiver):
        for guard in frame.own_terms(Op.GUARD):
            field, receiver = guard.unguarded, frame.function.parameters[0]
            if field.op == Op.ATTRIBUTE and field.arg().unguarded.index == receiver:
                yield guard


def _can_refuse(frame: Frame) -> bool:
    function, calls = frame.function, frame.refs(frame.function.calls)
    can_raise = function.throws or any(sounds_like_exit(call.method) for call in calls)
    return bool(can_raise or function.returns[1:] or function.if_true)


def _is_safe_after(unit: Unit, guard: Ref, sink_kind: str) -> bool:
    if guard.text == Guard.MEMBER:  # of an allow-list, and not of the names that are taken
        return is_term(unit.resolver.resolve(guard.arg(1)), Op.LIST)
    test = guard.arg(1) if guard.text == Guard.TESTED else guard  # of something made from it
    is_test = test.text in (Guard.PASSED, Guard.FAILED)
    return is_test and all(sink_kind in each.safe_for for each in unit.tracer.trace(guard))


def _limited(unit: Unit, guard: Ref, part: str, sink_kind: str) -> list[str]:
    """The fields of this part of the request that the guard makes safe."""
    tested = unit.tracer.trace(guard.arg()) if _is_safe_after(unit, guard, sink_kind) else ()
    # The tracer itself applies a predicate to the value that it is given.
    is_predicate = bool(guard.frame.function.if_true)
    return [e.name for e in tested if e.kind == part and not (e.steps and is_predicate)]
