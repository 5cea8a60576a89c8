"""Outside data that makes a call raise, with nothing to catch the error."""

from collections.abc import Iterator

from qualint.analysis.calls import Call
from qualint.analysis.ir import Op
from qualint.analysis.lookups import was_tested
from qualint.analysis.requests import Trace
from qualint.analysis.summary import Use
from qualint.analysis.taint import ALL_SINKS, REQUEST_DATA, Taint
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, finding_at, unless_routed
from qualint.analysis.values import Frame, Ref
from qualint.model import Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import express, flask, python
from qualint.rules.code.injection import harm_named

_COUNTS = frozenset({"count", "sum"})

UNHANDLED_BAD_INPUT = Rule(
    name="unhandled-bad-input",
    check="code.edge-cases",
    severity=Severity.WARNING,
    summary="Outside data that makes a parse, a `split` or a look-up raise, with no handler.",
    reason="A malformed or unknown value then gives a server error instead of a clear answer.",
    help="Catch the error and answer with a 400 or 404, or use a form that does not raise.",
    cwe=(248,),
    exemptions=("A value that a schema or a test has checked.", "A `try` for that type of error."),
    bad=(
        flask('return page(int(request.args["n"]))'),
        express("res.json(JSON.parse(req.query.f));"),
    ),
    good=(flask('return page(request.args.get("n", 1, type=int))'),),
)

DIVISION_BY_ZERO = Rule(
    name="division-by-zero",
    check="code.edge-cases",
    severity=Severity.WARNING,
    summary="A Python division by a count, a sum or a request value, with no test for zero.",
    reason="With no data yet, or a zero from the client, it raises ZeroDivisionError.",
    help="Test the divisor first, and decide what the result is when it is zero.",
    cwe=(369,),
    bad=(python("def late(loans):", "    return loans.late().count() / loans.count()"),),
    good=(python("def late(loans):", "    return loans.late().count() / (loans.count() or 1)"),),
)


THROW_IN_CALLBACK = Rule(
    name="throw-in-callback",
    check="code.error-handling",
    severity=Severity.WARNING,
    summary="Outside data that makes a call throw inside a listener or a timer.",
    reason="No framework catches an error there, so one bad message ends the Node process.",
    help="Put a `try` around the call, inside the callback.",
    cwe=(248,),
    bad=(express('req.on("data", (text) => save(JSON.parse(text)));'),),
    good=(
        express(
            'req.on("data", (text) => {',
            '  try { save(JSON.parse(text)); } catch (error) { log.warn("bad vote", error); }',
            "});",
        ),
    ),
)


def _uncaught_calls(unit: Unit) -> Iterator[tuple[Trace | None, Call, Taint]]:
    """The calls that outside data can make raise."""
    calls = [(trace, call) for trace in unit.traces for call in trace.calls]
    for trace, call in [*calls, *((None, each) for each in unit.calls_in(unit.library.raises))]:
        model = next(filter(None, map(unit.library.raises.get, call.names)), None)
        if model and not call.select(model.unless) and not call.ref.catches(model.errors):
            given = [each for each in call.select(model.arguments) if not was_tested(each)]
            if taint := _unchecked(unit, trace, given):
                yield trace, call, taint


def _is_in_callback(call: Call) -> bool:
    """An error in a listener or a timer reaches no framework, and ends a Node process."""
    frame = call.ref.frame
    is_listener = frame.function.name.rpartition(".")[2].startswith(("on(", "once(", "setTimeout"))
    return is_listener and not frame.file.summary.is_python


def _unchecked(unit: Unit, trace: Trace | None, refs: list[Ref]) -> Taint | None:
    kinds = REQUEST_DATA if trace else {"outside"}
    for taint in unit.tracer.trace_all(refs):
        is_free = taint.kind in kinds and taint.is_certain and taint.safe_for != ALL_SINKS
        if is_free and not (trace and unit.validation(trace).covers(taint.kind)):
            return taint
    return None


def _report(
    rule: Rule, trace: Trace | None, at: Ref, taint: Taint, harm: str
) -> Iterator[Conclusion]:
    flow = taint.flow(at, "outside data", harm)
    finding = finding_at(
        rule, at, f"{harm} for some values of `{taint.shown}`, and nothing catches it.", flow=flow
    )
    yield Pending(finding, unless_routed(trace) if trace else ())
    yield Fact(harm_named(taint.source))


def _check(unit: Unit) -> Iterator[Conclusion]:
    for trace, call, taint in _uncaught_calls(unit):
        rule = THROW_IN_CALLBACK if _is_in_callback(call) else UNHANDLED_BAD_INPUT
        yield from _report(rule, trace, call.ref, taint, f"`{call.written}` raises an error")
    for trace in unit.traces:
        for frame in trace.frames:
            for use in frame.function.uses:
                yield from _later_part(unit, trace, frame, use)
    for frame in unit.frames if unit.is_python else ():
        for use in frame.function.uses:
            yield from _division(unit, frame, use)


def _later_part(unit: Unit, trace: Trace, frame: Frame, use: Use) -> Iterator[Conclusion]:
    """Python raises at the index, and JavaScript at the use of the undefined that it gives."""
    part = frame.ref(use.access if unit.is_python else use.value)
    if part.term.op != Op.INDEX or not part.term.text.isdecimal() or part.term.text == "0":
        return
    parts = part.arg()
    if parts.term.op != Op.CALL or parts.arg().term.text not in ("split", "rsplit"):
        return
    text = parts.arg().args[:1]
    if not any(map(was_tested, text)) and not part.catches(("IndexError", "ValueError")):
        if taint := _unchecked(unit, trace, text):
            yield from _report(UNHANDLED_BAD_INPUT, trace, part, taint, f"`{part}` fails")


def _division(unit: Unit, frame: Frame, use: Use) -> Iterator[Conclusion]:
    division, divisor = frame.ref(use.access), frame.ref(use.value)
    if division.term.op != Op.ARITHMETIC or divisor.term.op != Op.CALL or not use.is_direct:
        return
    call = Call(unit.resolver, divisor)
    inputs = [*call.select(["receiver"]), *call.arguments]
    if any(each.term.op == Op.GUARD for each in inputs) or division.catches(("ZeroDivisionError",)):
        return
    is_number = any(t.safe_for == ALL_SINKS for t in unit.tracer.trace(divisor))
    is_filtered = call.method == "len" and any(each.term.text == "filtered" for each in inputs)
    if is_number or is_filtered or (call.method in _COUNTS and not call.frame):
        yield finding_at(
            DIVISION_BY_ZERO, division, f"This divides by `{divisor}`, which can be zero."
        )


CHECKER: Checker[None] = Checker(
    rules=(UNHANDLED_BAD_INPUT, DIVISION_BY_ZERO, THROW_IN_CALLBACK), check_flow=_check
)
