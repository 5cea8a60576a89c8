"""The text of an unexpected error in an HTTP response."""

from collections.abc import Iterable, Iterator
from functools import partial

from qualint.analysis.calls import call_at
from qualint.analysis.heuristics import sounds_like_diagnostic
from qualint.analysis.ir import Op
from qualint.analysis.library_calls import validator_of
from qualint.analysis.requests import Trace
from qualint.analysis.summary import Region
from qualint.analysis.taint import ERROR_TEXT, Taint
from qualint.analysis.unit import Conclusion, Pending, Unit, facts_against, finding_at
from qualint.analysis.values import Frame, Ref, first, stores_in
from qualint.model import Example, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import express, flask, script
from qualint.rules.code.injection import is_for_admins, sinks_among


def _view(caught: str, *handling: str) -> Example:
    attempt = ("try:", "    return load()", f"except {caught} as error:")
    return flask(*attempt, *(f"    {line}" for line in handling))


def _route(*handling: str) -> Example:
    attempt = ("try {", "  res.json(await load());", "} catch (error) {")
    return express(*attempt, *(f"  {line}" for line in handling), "}")


def _middleware(message: str) -> Example:
    return script(f"app.use((error, req, res, next) => res.status(500).send({message}));")


ERROR_SENT_TO_CLIENT = Rule(
    name="error-sent-to-client",
    check="code.error-handling",
    severity=Severity.ERROR,
    summary="The text of an unexpected error in an HTTP response.",
    reason="It can hold queries, paths and secrets, which help an attacker and not the user.",
    help="Log the error, and respond with a fixed message.",
    cwe=(209,),
    exemptions=(
        "Errors of a narrow type, or after a test of their type or code.",
        "Code behind a debug or environment setting.",
        "Errors that an inner handler has replaced, or that only a validator can throw.",
        "A warning if the route is named as a test of a connection, whose result is the error.",
        "A warning if the route's middleware or decorators admit only administrators.",
    ),
    bad=(
        _view("Exception", 'return {"error": str(error)}, 500'),
        _route("res.status(500).json({ error: error.message });"),
    ),
    good=(
        _view("Exception", 'log.exception("no books")', 'return {"error": "Try again."}, 500'),
        _route('console.error("no books", error);', 'res.status(500).send("Try again.");'),
    ),
)

ERROR_MAYBE_SENT = Rule(
    name="error-maybe-sent",
    check="code.error-handling",
    severity=Severity.WARNING,
    summary="The text of a database, system, middleware or helper's error in an HTTP response.",
    reason="Such errors are written for developers, and often name tables, hosts and files.",
    help="Log the error, and respond with a message that is written for the user.",
    cwe=(209,),
    bad=(_view("OSError", 'return {"error": str(error)}, 500'), _middleware("error.message")),
    good=(_view("OSError", 'return {"error": "Try again."}, 500'), _middleware('"Try again."')),
)


def _check(unit: Unit) -> Iterator[Conclusion]:
    for trace in unit.traces:
        for at, sent in _responses(trace):
            for taint in unit.tracer.trace(sent):
                is_text = taint.kind in ERROR_TEXT and "response" not in taint.safe_for
                if is_text and _can_be_unexpected(unit, taint.source):
                    yield _report(trace, at, taint)


def _responses(trace: Trace) -> Iterator[tuple[Ref, Ref]]:
    """Each place that responds, with what it sends."""
    yield from ((call.ref, sent) for call, _sink, sent in sinks_among(trace.calls, "response"))
    if trace.entry and trace.entry.model.returns_response:
        yield from ((end, end) for end in trace.root.refs(trace.root.function.returns))
    for store in stores_in(trace.frames):
        if store.text == "body" and str(store.arg()) in ("ctx", "ctx.response"):
            yield store, store.arg(1)


def _report(trace: Trace, at: Ref, taint: Taint) -> Pending:
    is_trace = "stack" in taint.field or taint.source.op == Op.CALL
    is_certain = taint.is_certain and (is_trace or _is_unintended(trace, at, taint))
    rule = ERROR_SENT_TO_CLIENT if is_certain else ERROR_MAYBE_SENT
    message = f"The {'stack' if is_trace else 'text'} of an unexpected error is sent to the client."
    flow = taint.flow(at, "the error is caught", "sent in the response")
    # A helper that responds with what it is given is not the place to fix.
    site = first(ref for ref in at.callers() if ref.frame is taint.source.frame) or at
    finding = finding_at(rule, site, message, site.statement, flow=flow)
    return Pending(finding, facts_against(trace) if trace.entry else ())


def _is_unintended(trace: Trace, response: Ref, taint: Taint) -> bool:
    """A helper's result, a connection test and an administrator's page may be meant to show it."""
    names = (*trace.route_texts, taint.source.frame.function.name)
    is_meant = any(map(sounds_like_diagnostic, names)) or is_for_admins(trace)
    return taint.kind == "error" and response.frame.is_inside(taint.source) and not is_meant


def _can_be_unexpected(unit: Unit, error: Ref) -> bool:
    """False if all that its `try` lets out is the program's own messages and a validator's."""
    frame, function = error.frame, error.frame.function
    attempt = function.caught.get(error.index)
    if attempt is None or not attempt.end:
        return True
    thrown = [end.arg() for end in _exposed(frame, function.throws, attempt) if end.op == Op.THROW]
    made = (call_at(unit.resolver, e) for e in _exposed(frame, function.calls, attempt))
    may_fail = (c.ref not in thrown and not (c.is_logging or validator_of(c)) for c in made)
    return any(map(partial(_holds_error, unit), thrown)) or any(may_fail)


def _holds_error(unit: Unit, thrown: Ref) -> bool:
    parts = thrown.args[1:] if thrown.op == Op.CALL else [thrown]
    return not thrown.index or any(each.kind in ERROR_TEXT for each in unit.tracer.trace_all(parts))


def _exposed(frame: Frame, indexes: Iterable[int], attempt: Region) -> list[Ref]:
    """Those of the terms that are in the `try`, and in no inner one that catches everything."""
    inside = (r for r in frame.function.regions if attempt.first <= r.first <= r.end < attempt.end)
    inner = [each for each in inside if "" in (each.catches or ())]
    return frame.refs(i for i in indexes if i in attempt and not any(i in each for each in inner))


CHECKER: Checker[None] = Checker(rules=(ERROR_SENT_TO_CLIENT, ERROR_MAYBE_SENT), check_flow=_check)
