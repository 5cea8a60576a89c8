"""Outside data that makes a call raise, with nothing to catch the error."""

from collections.abc import Iterator
from itertools import chain, filterfalse

from qualint.analysis.calls import Call, call_at
from qualint.analysis.heuristics import is_script, runs_in_browser
from qualint.analysis.ir import Op
from qualint.analysis.lookups import inputs_of, is_first_mention, keys_of, was_tested
from qualint.analysis.nullness import Nullness
from qualint.analysis.requests import Trace
from qualint.analysis.strings import HOLE, text_of
from qualint.analysis.summary import ERROR_FIRST, Use
from qualint.analysis.taint import REQUEST_DATA, Role, Taint, is_named
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, facts_against, finding_at
from qualint.analysis.values import Frame, Ref, first, is_term, uses_in
from qualint.model import Rule, Severity
from qualint.parsing.patterns import regex
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import express, flask, python
from qualint.rules.code.injection import harm_named
from qualint.settings.models import Raises

_CALLBACK = regex(r"\b(?:on|once|addEventListener|setTimeout|setInterval)\([^(]*$|onmessage$")
_ANY_BYTES = ("latin-1", "latin1", "iso-8859-1", "unicode_escape")  # encodings
_HEADER = regex(r"(?i)(?:headers |META HTTP_)(?!.*host)\w")  # one that a client may leave out
_SPLIT_ERRORS = ("IndexError", "ValueError")
_KEY_ERRORS = ("KeyError", "LookupError")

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
    summary="A Python division by a count or a request value, with no test for zero.",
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


def _raising_input(unit: Unit, trace: Trace | None, call: Call) -> Taint | None:
    """The outside data that can make the call raise, if nothing catches that."""
    model = call.model(unit.library.raises)
    if model is None or call.ref.catches(model.errors) or _is_lenient(call, model):
        return None
    given = _inputs(call, model)
    taint = _unchecked(unit, trace, given, call.ref) or _message(call, given)
    may_be_number = taint and trace and trace.hides_route_of(taint)
    return None if may_be_number and "ValueError" in model.errors else taint


def _inputs(call: Call, model: Raises) -> list[Ref]:
    """In `query.filter(key).one()`, an earlier call is given the key."""
    return call.select(model.arguments) or (keys_of(call.ref) if call.finds_row else [])


def _is_lenient(call: Call, model: Raises) -> bool:
    takes_any = call.select(model.unless) or any(e.text in _ANY_BYTES for e in call.arguments)
    undoes = call.method.replace("decode", "encode", 1)
    is_round_trip = undoes != call.method and undoes in (
        each.method for each in call.select(model.arguments)
    )
    return bool(takes_any or is_round_trip or (model.needs and not call.select(model.needs)))


def _is_in_callback(call: Call) -> bool:
    """An error in a listener or a timer reaches no framework, and ends a Node process."""
    frame = call.ref.frame
    takes_error = [frame.terms[each].text in ERROR_FIRST for each in frame.function.parameters]
    is_callback = takes_error in ([True, False], [True, False, False])
    return not call.is_python and (is_callback or bool(_CALLBACK.search(frame.function.name)))


def _message(call: Call, given: list[Ref]) -> Taint | None:
    """What a socket, a file or a process hands to the callback."""
    if call.name != "JSON.parse" or not _is_in_callback(call) or runs_in_browser(call.ref.frame):
        return None
    own = call.ref.frame.function.parameters
    inputs = (ref for each in given for ref in (each, *inputs_of(each)))
    return first(Taint("outside", e) for e in inputs if e.index in own or e.text == "callback")


def _unchecked(unit: Unit, trace: Trace | None, refs: list[Ref], at: Ref) -> Taint | None:
    taints = unit.tracer.trace_all(filterfalse(was_tested, refs))
    for taint in (each for each in taints if _is_as_it_came(unit, each)):
        if trace is None and _may_be_malformed(taint, at):
            return taint
        # A page fills in the ids that its forms post.
        is_open = taint.kind in REQUEST_DATA and (taint.kind, at.method) != ("body", "get")
        if trace and is_open and unit.lets_through(trace, taint):
            return taint
    return None


def _is_as_it_came(unit: Unit, taint: Taint) -> bool:
    is_in_text = any(text_of(unit.resolver, ref).strip(HOLE) for ref in taint.at(Role.BUILT))
    is_free = "code" not in taint.safe_for and taint.kind != "url"  # the server has parsed its URL
    return taint.is_certain and is_free and not is_in_text


def _may_be_malformed(taint: Taint, at: Ref) -> bool:
    """A service's fields are trusted. So are the program's files, unless a `try` doubts them."""
    is_whole = not any(map(is_named, taint.field)) or taint.source.method in ("open", "read")
    is_doubted = taint.kind == "file" and (at.is_in_try or at.method == "decode")
    return is_whole and (taint.kind == "outside" or is_doubted) and not is_script(at.frame)


def _report(rule: Rule, trace: Trace | None, at: Ref, taint: Taint, harm: str) -> list[Conclusion]:
    message = f"{harm} if `{taint.shown}` is missing or malformed, and nothing catches it."
    finding = finding_at(rule, at, message, flow=taint.flow(at, "outside data", harm))
    return [Pending(finding, facts_against(trace) if trace else ()), Fact(harm_named(taint.source))]


def _check(unit: Unit) -> Iterator[Conclusion]:
    for trace in (None, *unit.traces):
        yield from _raising_calls(unit, trace)
        for frame, use in uses_in((trace or unit).frames, Op.INDEX if unit.is_python else None):
            yield from _missing_part(unit, trace, frame, use)
    if unit.is_python:
        for frame, use in uses_in(unit.frames, Op.ARITHMETIC):
            yield from _division(unit, frame, use)
        for trace in unit.traces:
            yield from _missing_keys(unit, trace)


def _missing_keys(unit: Unit, trace: Trace) -> Iterator[Conclusion]:
    for part in chain.from_iterable(frame.own_terms(Op.INDEX) for frame in trace.frames):
        yield from () if part.catches(_KEY_ERRORS) else _missing_key(unit, trace, part)


def _raising_calls(unit: Unit, trace: Trace | None) -> Iterator[Conclusion]:
    bodies = set()  # one schema fixes all the fields that a function converts
    for call in trace.calls if trace else unit.calls_in(unit.library.raises):
        taint = _raising_input(unit, trace, call)
        if taint and not (taint.kind == "body" and (call.ref.frame, call.method) in bodies):
            bodies.add((call.ref.frame, call.method))
            rule = THROW_IN_CALLBACK if _is_in_callback(call) else UNHANDLED_BAD_INPUT
            yield from _report(rule, trace, call.ref, taint, f"`{call.written}` raises an error")


def _missing_part(unit: Unit, trace: Trace | None, frame: Frame, use: Use) -> list[Conclusion]:
    """Python raises at the index, and JavaScript at the use of the undefined that it gives."""
    part = frame.ref(use.access if unit.is_python else use.value)
    is_later = part.op == Op.INDEX and part.text.isdecimal() and part.text != "0"
    if not is_later or part.arg().method not in ("split", "rsplit") or part.catches(_SPLIT_ERRORS):
        return []
    taint = _unchecked(unit, trace, part.arg().arg().args[:1], part)
    return _report(UNHANDLED_BAD_INPUT, trace, part, taint, f"`{part}` fails") if taint else []


def _missing_key(unit: Unit, trace: Trace, part: Ref) -> list[Conclusion]:
    """A header that is read by its name, or a key of a dict literal that the client picks."""
    table = None if part.text else unit.resolver.resolve(part.arg())
    keys = part.args[1:2] if is_term(table, Op.RECORD) and table.args else []
    is_header = part.arg(1).op == Op.STRING and _HEADER.match(f"{part.arg().text} {part.text}")
    taint = _unchecked(unit, trace, [part] if is_header and is_first_mention(part) else keys, part)
    if taint and (keys or taint.kind == "header"):
        return _report(UNHANDLED_BAD_INPUT, trace, part, taint, "This raises KeyError")
    return []


def _division(unit: Unit, frame: Frame, use: Use) -> Iterator[Conclusion]:
    division, divisor = frame.ref(use.access), frame.ref(use.value)
    if (
        use.is_direct
        and _can_be_zero(unit, divisor)
        and not division.catches(("ZeroDivisionError",))
    ):
        message = f"This divides by `{use.variable or divisor}`, which can be zero."
        yield finding_at(DIVISION_BY_ZERO, division, message)


def _can_be_zero(unit: Unit, number: Ref) -> bool:
    """A total that starts at 0, a default of 0, a count, or a client's number."""
    if number.op != Op.CALL:
        start = number.args[:1] if number.text == "loop" else number.args[-1:]
        return (number.op == Op.OR or number.text == "loop") and str(start[0]) == "0"
    call = call_at(unit.resolver, number)
    inputs = call.select(["receiver", "all"])
    if call.method in ("min", "max") or any(each.op == Op.GUARD for each in inputs):
        return False
    return _counts(unit, call) or _is_a_clients_number(unit, call)


def _is_a_clients_number(unit: Unit, call: Call) -> bool:
    """Unlike the text in `folder / secure_filename(name)`."""
    is_number = call.method in ("int", "float") or call.argument("type") is not None
    return is_number and bool(unit.tracer.trace(call.ref))


def _counts(unit: Unit, call: Call) -> bool:
    if call.method == "len":  # of a parameter, that is `unchecked-index`
        return getattr(Nullness(unit.resolver, "empty").of(call.ref.arg(-1)), "is_certain", False)
    if call.method in ("int", "float"):
        return any(_can_be_zero(unit, each) for each in call.arguments)
    is_count = call.method == "count" and not call.frame
    return is_count or (call.method, str(call.argument(1))) == ("get", "0")


CHECKER: Checker[None] = Checker(
    rules=(UNHANDLED_BAD_INPUT, DIVISION_BY_ZERO, THROW_IN_CALLBACK), check_flow=_check
)
