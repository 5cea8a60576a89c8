"""Uses of a value that may be None, null or undefined, or an empty list or string."""

from collections.abc import Iterator

from qualint.analysis.calls import Call
from qualint.analysis.ir import Op, TypeKind
from qualint.analysis.lookups import inputs_of
from qualint.analysis.nullness import Cause, Missing, Nullness
from qualint.analysis.requests import Trace
from qualint.analysis.summary import Guard, Use
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, finding_at, unless_routed
from qualint.analysis.values import Frame, Ref, generic_frame, is_open_parameter, uses_in
from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script
from qualint.rules.code.null_severity import (
    is_private,
    severity_for_any_caller,
    severity_in_request,
)

_STRING_PARTS = frozenset(dir(str)) | {"length", "trim", "toString", "toLowerCase", "startsWith"}
_HANDLED = "A use after a test, a default, `?.`, or inside a `try` that catches the failure."
_MATCHES = {"match", "search", "fullmatch"}
_NEVER_EMPTY = ("choices", "content")  # in the replies of language models
_YEAR = ("import re", "", "def year(title):")
_REASONS = {
    Cause.TESTED: "can still be {null} after the test above",
    Cause.ASSIGNED: "is still {null} on some paths",
    Cause.LOOKUP: "is {null} when nothing is found",
    Cause.RETURNED: "is {null} when nothing is found",
    Cause.DECLARED: "is declared to be possibly {null}",
    Cause.OPTIONAL: "is optional",
    Cause.REQUEST: "is {null} when the client leaves it out",
    Cause.NO_ITEM: "is {null} when nothing is found",
    Cause.NO_RESPONSE: "is {null} when the server never answered",
}

MAYBE_NULL_USED = Rule(
    name="maybe-null-used",
    check="code.edge-cases",
    severity=Severity.ERROR,
    summary="A value that can be None, null or undefined, used with no test.",
    reason="The crash says nothing of the cause. It is an error where a test has shown the value to"
    " be null, or a caller or client picks what is looked up. Otherwise it is a warning, which in"
    " Python is reported as `unchecked-index`.",
    help="Test the value before you use it, or give a default.",
    cwe=(476,),
    exemptions=(_HANDLED, "Queries that always give a row, and patterns that always match."),
    bad=(
        python(*_YEAR, '    return re.search(r"\\d{4}", title).group()'),
        script("const title = (books, id) => books.find((book) => book.id === id).title;"),
    ),
    good=(
        python(*_YEAR, '    found = re.search(r"\\d{4}", title)', "    return found and found[0]"),
        script("const title = (books, id) => books.find((book) => book.id === id)?.title;"),
    ),
)

FIRST_OF_MAYBE_EMPTY = Rule(
    name="first-of-maybe-empty",
    check="code.edge-cases",
    severity=Severity.ERROR,
    summary="The first or last item of a search result, taken with no test that there is one.",
    reason="A query or filter that matches nothing gives an empty list, and the code then crashes."
    " It is an error or a warning on the same terms as `maybe-null-used`.",
    help="Test the result before you index it, and decide what an empty one means.",
    cwe=(129,),
    exemptions=(_HANDLED, "Queries that always give a row."),
    bad=(
        python("def due(loans):", "    return [loan for loan in loans if loan.late][0]"),
        script("const due = (loans) => loans.filter((loan) => loan.late)[0].title;"),
    ),
    good=(
        python("def due(loans):", "    return next((loan for loan in loans if loan.late), None)"),
        script("const due = (loans) => loans.filter((loan) => loan.late)[0]?.title;"),
    ),
)

UNCHECKED_INDEX = Rule(
    name="unchecked-index",
    check="code.edge-cases",
    severity=Severity.WARNING,
    summary="Code that assumes that a collection has an item or a key, or that a value is there.",
    reason="It crashes on the day that the collection is empty, or the value is missing.",
    help="Handle the empty or missing case first, or give a default.",
    exemptions=(_HANDLED,),
    bad=(
        python("def average(prices):", "    return sum(prices) / len(prices)"),
        script("const total = (prices) => prices.reduce((sum, price) => sum + price);"),
    ),
    good=(
        python("def average(prices):", "    return sum(prices) / len(prices) if prices else 0"),
        script("const total = (prices) => prices.reduce((sum, price) => sum + price, 0);"),
    ),
)

MAYBE_EMPTY_STRING = Rule(
    name="maybe-empty-string",
    check="code.edge-cases",
    severity=Severity.WARNING,
    summary="The first character, word or line of a string that may be blank.",
    reason="A blank string has none, and blank input is common.",
    help="Test the string first, or use a form that allows for it, such as a slice or `charAt(0)`.",
    exemptions=(_HANDLED,),
    bad=(
        python("def initial(name):", "    return name.strip()[0]"),
        script("const initial = (name) => name[0].toUpperCase();"),
    ),
    good=(
        python("def initial(name):", "    return name.strip()[:1]"),
        script("const initial = (name) => name.charAt(0).toUpperCase();"),
    ),
)


def _check(unit: Unit) -> Iterator[Conclusion]:
    yield from _for_any_caller(unit)
    yield from _at_calls_of_matchers(unit)
    for frame, use in uses_in(unit.frames):
        yield from filter(None, [_assumed_size(frame, use) or _first_result(unit, frame, use)])
    for trace in unit.traces:
        yield from (Pending(f, unless_routed(trace)) for f in _findings(unit, trace.frames, trace))
    for call in unit.calls_named("reduce", *(("min", "max") if unit.is_python else ())):
        yield from _needs_an_item(unit, call)


def _for_any_caller(unit: Unit) -> Iterator[Conclusion]:
    root = unit.frames[0]
    for finding in _findings(unit, unit.frames, None):
        if finding.severity is Severity.ERROR and _is_matcher(root):
            yield Pending(finding, (_given_literals(root),))
        else:
            yield finding


def _at_calls_of_matchers(unit: Unit) -> Iterator[Conclusion]:
    """Text that the program itself spells out is known to match. Any other text may not."""
    for call in unit.calls_of_functions() if unit.is_python else ():
        frame = generic_frame(call.callee)
        if frame and _is_matcher(frame):
            if all(each.op == Op.STRING for each in call.arguments):
                yield Fact(_given_literals(frame))
            else:
                yield from _findings(unit, [frame], None)


def _is_matcher(frame: Frame) -> bool:
    """Whether all that a function may misuse is the match of a pattern on its arguments."""
    values = (frame.ref(use.value) for use in frame.function.uses)
    searches = {each.method for each in values if each.op == Op.CALL}
    return bool(frame.function.parameters and searches) and searches <= _MATCHES


def _given_literals(frame: Frame) -> str:
    return f"literals {frame.file.path} {frame.function.name}"


def _errors_of(access: Ref) -> tuple[str, ...]:
    if access.op == Op.ATTRIBUTE:
        return ("AttributeError",)
    is_end = access.op == Op.INDEX and access.text in ("0", "-1")
    return ("TypeError", "IndexError", "LookupError") if is_end else ("TypeError",)


def _findings(unit: Unit, frames: list[Frame], trace: Trace | None) -> Iterator[Finding]:
    reported = set()
    for frame, use in uses_in(frames):
        is_new = (frame, use.value) not in reported
        finding = _Access(unit, frame, use, trace).finding() if is_new else None
        if finding and not frame.ref(use.access).catches(_errors_of(frame.ref(use.access))):
            reported.add((frame, use.value))
            yield finding


class _Access:
    """One use. With a trace, only what the request adds to the evidence is reported."""

    def __init__(self, unit: Unit, frame: Frame, use: Use, trace: Trace | None) -> None:
        self._unit, self._use, self._trace = unit, use, trace
        self._value, self._access = frame.ref(use.value), frame.ref(use.access)
        self._null = "None" if unit.is_python else "null or undefined"

    def finding(self) -> Finding | None:
        if self._is_known_null():
            problem = f"is used where the test before it has shown it to be {self._null}"
            return None if self._trace else self._report(MAYBE_NULL_USED, problem)
        if missing := Nullness(self._unit.resolver).of(self._value):
            reason = _REASONS[missing.cause].format(null=self._null)
            rule = FIRST_OF_MAYBE_EMPTY if missing.cause == Cause.NO_ITEM else MAYBE_NULL_USED
            return self._graded(rule, missing, reason)
        is_end = self._access.op == Op.INDEX and self._access.text in ("0", "-1")
        return self._first_item() if is_end else None

    def _report(self, rule: Rule, problem: str, **details: object) -> Finding:
        message = f"`{self._use.variable or self._value}` {problem}."
        return finding_at(rule, self._access, message, self._use.position, **details)

    def _is_known_null(self) -> bool:
        value, access = self._value.term, self._access.term
        if value.op != Op.GUARD or access.op == Op.ARITHMETIC:
            return False
        if value.text == Guard.FALSY and not self._unit.is_python and access.op == Op.ATTRIBUTE:
            return access.text not in _STRING_PARTS and not _may_be_text(self._value)
        return value.text == Guard.NULL and not access.text.startswith("__")

    def _first_item(self) -> Finding | None:
        resolver = self._unit.resolver
        if self._unit.is_python and (missing := Nullness(resolver, "empty").of(self._value)):
            return self._graded(FIRST_OF_MAYBE_EMPTY, missing, "is empty when nothing is found")
        blank = None if self._trace else Nullness(resolver, "blank").of(self._value)
        if blank and blank.is_certain and any(map(is_open_parameter, inputs_of(blank.origin))):
            return self._report(MAYBE_EMPTY_STRING, "is empty if the text is blank")
        return None

    def _graded(self, rule: Rule, missing: Missing, reason: str) -> Finding | None:
        if self._trace:
            severity = severity_in_request(self._unit, self._trace, missing, self._use.is_direct)
        else:
            severity = severity_for_any_caller(missing, self._use.is_direct)
        if severity is None:
            return None
        origin = missing.origin.location(f"`{missing.origin}` {reason}")
        is_passed_on = missing.cause == Cause.REQUEST
        flow = (origin, *missing.steps) if is_passed_on else (*missing.steps, origin)
        used = self._access.location("used without a check", self._use.position)
        return self._report(
            UNCHECKED_INDEX if severity is Severity.WARNING and self._unit.is_python else rule,
            f"{reason}, but is used without a check",
            severity=severity,
            help=rule.help,
            flow=(*flow, used) if missing.origin.position else (),
        )


def _assumed_size(frame: Frame, use: Use) -> Finding | None:
    value, access = frame.ref(use.value), frame.ref(use.access)
    is_division = access.op == Op.ARITHMETIC
    first = access if frame.is_python else value
    items = _counted(value) if is_division else _first_of(first)
    if not (items and is_open_parameter(items)) or access.catches(("ZeroDivisionError",)):
        return None
    if access.text in ("toUpperCase", "toLowerCase"):
        message = f"`{first}` is undefined if `{items}` is empty."
        return finding_at(MAYBE_EMPTY_STRING, access, message, use.position)
    if is_division and not is_private(frame):
        return finding_at(UNCHECKED_INDEX, access, f"This divides by zero if `{items}` is empty.")
    return None


def _first_result(unit: Unit, frame: Frame, use: Use) -> Finding | None:
    """The first item of a list in a service's reply."""
    first = frame.ref(use.access if unit.is_python else use.value)
    items = _first_of(first)
    if items is None or items.op not in (Op.ATTRIBUTE, Op.INDEX) or items.text in _NEVER_EMPTY:
        return None
    is_reply = any(taint.kind == "outside" for taint in unit.tracer.trace(items))
    if not is_reply or not use.is_direct or first.catches(_errors_of(first)):
        return None
    return finding_at(UNCHECKED_INDEX, first, f"This fails if the service sends no `{items}`.")


def _first_of(item: Ref) -> Ref | None:
    return item.arg() if (item.op, item.text) == (Op.INDEX, "0") else None


def _may_be_text(guard: Ref) -> bool:
    value = guard.unguarded
    return value.op == Op.PARAMETER and value.arg().text == TypeKind.TEXT


def _counted(size: Ref) -> Ref | None:
    """The `x` of `len(x)` or `x.length`."""
    if size.op == Op.ATTRIBUTE and size.text == "length":
        return size.arg()
    is_len = size.method == "len" and len(size.term.args) == 2
    return size.arg(1) if is_len else None


def _needs_an_item(unit: Unit, call: Call) -> Iterator[Finding]:
    """`reduce` with no start value, and Python's `min` and `max` with no default."""
    is_reduce = call.method == "reduce"
    given = call.select(["all"] if unit.is_python else ["receiver", "all"])
    if len(given) != 1 + is_reduce or call.frame:
        return
    items = given[-1] if unit.is_python else given[0]
    is_open = is_reduce and items.op == Op.PARAMETER
    may_be_empty = is_open or Nullness(unit.resolver, "empty").of(items)
    if may_be_empty and not call.ref.catches(("ValueError", "TypeError")):
        message = f"`{call.method}` has no default, so it fails if there are no items."
        yield finding_at(UNCHECKED_INDEX, call.ref, message)


CHECKER: Checker[None] = Checker(
    rules=(FIRST_OF_MAYBE_EMPTY, MAYBE_NULL_USED, UNCHECKED_INDEX, MAYBE_EMPTY_STRING),
    check_flow=_check,
)
