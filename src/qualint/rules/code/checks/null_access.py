"""Uses of a value that may be None, null or undefined, or an empty list or string."""

from collections.abc import Iterator

from qualint.analysis.calls import Call
from qualint.analysis.ir import Op, TypeKind
from qualint.analysis.lookups import was_tested
from qualint.analysis.nullness import Cause, Missing, Nullness
from qualint.analysis.requests import Trace
from qualint.analysis.summary import Guard, Use
from qualint.analysis.taint import REQUEST_DATA
from qualint.analysis.unit import Conclusion, Pending, Unit, finding_at, unless_routed
from qualint.analysis.values import Frame, Ref
from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script

_CRASHES = ("AttributeError", "TypeError", "IndexError", "LookupError")
_STRING_PARTS = frozenset(dir(str)) | {"length", "trim", "toString", "toLowerCase", "startsWith"}
_HANDLED = "A use after a test, a default, `?.`, or inside a `try` that catches the failure."
_FROM_CODE = (Cause.TESTED, Cause.ASSIGNED, Cause.OPTIONAL)
_REASONS = {
    Cause.TESTED: "is tested for {null} above, and the code goes on",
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
        python(
            "import re", "", "def year(title):", '    return re.search(r"\\d{4}", title).group()'
        ),
        script("const title = (books, id) => books.find((book) => book.id === id).title;"),
    ),
    good=(
        python(
            "import re",
            "",
            "def year(title):",
            '    found = re.search(r"\\d{4}", title)',
            "    return found.group() if found else None",
        ),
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
        python(
            "def due(loans):",
            "    late = [loan for loan in loans if loan.late]",
            "    return late[0] if late else None",
        ),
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
    for frame in unit.frames:
        for use in frame.function.uses:
            if finding := _Access(unit, frame, use, None).finding():
                yield finding
    for trace in unit.traces:
        for frame in trace.frames:
            for use in frame.function.uses:
                if finding := _Access(unit, frame, use, trace).finding():
                    yield Pending(finding, unless_routed(trace))
    for call in unit.calls_named("reduce"):
        yield from _reduce_without_start(unit, call)


class _Access:
    """One use. With a trace, only what the request adds to the evidence is reported."""

    def __init__(self, unit: Unit, frame: Frame, use: Use, trace: Trace | None) -> None:
        self._unit, self._use, self._trace = unit, use, trace
        self._value, self._access = frame.ref(use.value), frame.ref(use.access)
        self._null = "None" if unit.is_python else "null or undefined"

    def finding(self) -> Finding | None:
        access = self._access.term
        if self._is_known_null():
            message = f"`{self._name}` is used here, where the test before it has shown it to be {self._null}."
            return None if self._trace else self._report(MAYBE_NULL_USED, message)
        found = None
        if missing := Nullness(self._unit.resolver).of(self._value):
            found = self._graded(
                MAYBE_NULL_USED, missing, _REASONS[missing.cause].format(null=self._null)
            )
        if (
            not found
            and access.op == Op.INDEX
            and access.text in ("0", "-1")
            and self._unit.is_python
        ):
            found = self._first_item()
        found = found or (None if self._trace else self._assumed_size())
        return found if found and not self._access.catches(_CRASHES) else None

    @property
    def _name(self) -> str:
        return self._use.variable or str(self._value)

    def _report(self, rule: Rule, message: str, **details: object) -> Finding:
        return finding_at(rule, self._access, message, self._use.position, **details)

    def _is_known_null(self) -> bool:
        value, part = self._value.term, self._access.term.text
        if value.op != Op.GUARD or self._access.term.op == Op.ARITHMETIC:
            return False
        is_falsy_object = value.text == Guard.FALSY and not self._unit.is_python
        if is_falsy_object and self._access.term.op == Op.ATTRIBUTE:
            return part not in _STRING_PARTS and not _may_be_text(self._value)
        return value.text == Guard.NULL and not part.startswith("__")

    def _first_item(self) -> Finding | None:
        if missing := Nullness(self._unit.resolver, "empty").of(self._value):
            return self._graded(FIRST_OF_MAYBE_EMPTY, missing, "is empty when nothing is found")
        blank = Nullness(self._unit.resolver, "blank").of(self._value)
        if blank and blank.is_certain and not self._trace and _parameters_in(blank.origin):
            return self._report(
                MAYBE_EMPTY_STRING, f"`{self._name}` is empty if the text is blank."
            )
        return None

    def _graded(self, rule: Rule, missing: Missing, reason: str) -> Finding | None:
        severity = self._severity(missing)
        if severity is None:
            return None
        rule = FIRST_OF_MAYBE_EMPTY if missing.cause == Cause.NO_ITEM else rule
        origin = missing.origin
        flow = (*missing.steps, origin.location(f"`{origin}` {reason}"))
        flow = (flow[-1], *flow[:-1]) if missing.cause == Cause.REQUEST else flow
        used = self._access.location("used with no test", self._use.position)
        is_lowered = severity is Severity.WARNING and self._unit.is_python
        return self._report(
            UNCHECKED_INDEX if is_lowered else rule,
            f"`{self._name}` {reason}, and it is used here with no test.",
            severity=severity,
            help=rule.help,
            flow=(*flow, used) if origin.term.position else (),
        )

    def _severity(self, missing: Missing) -> Severity | None:
        is_direct = self._use.is_direct
        if missing.cause == Cause.REQUEST:
            return Severity.WARNING if self._may_be_left_out(missing) else None
        if missing.cause in _FROM_CODE or (missing.is_tested and not is_direct):
            is_plain = is_direct and missing.is_certain and self._trace is None
            return Severity.WARNING if is_plain else None
        if missing.is_certain and is_direct and self._can_be_made_to_miss(missing):
            return Severity.ERROR
        return None if self._trace else Severity.WARNING

    def _may_be_left_out(self, missing: Missing) -> bool:
        if self._trace is None or (missing.is_tested and not self._use.is_direct):
            return False
        validation = self._unit.validation(self._trace)
        taints = self._unit.tracer.trace(missing.origin)
        return not validation.unknown and not any(validation.covers(each.kind) for each in taints)

    def _can_be_made_to_miss(self, missing: Missing) -> bool:
        """Whether a client, or for all that we know any caller, picks what is looked for."""
        if missing.is_tested or (missing.lookup and missing.lookup.key == "environment"):
            return self._trace is None
        origin = missing.origin
        if self._trace:
            taints = (
                self._unit.tracer.trace_all(origin.args[1:]) if origin.term.op == Op.CALL else ()
            )
            from_route = self._trace.entry and any(
                _is_route_value(self._trace, p) for p in _parameters_in(origin)
            )
            return bool(from_route) or any(each.kind in REQUEST_DATA for each in taints)
        is_library_search = missing.cause in (Cause.LOOKUP, Cause.NO_ITEM) and not missing.steps
        if is_library_search and not self._unit.is_python:
            return False
        is_private = origin.frame.function.name.rpartition(".")[2].startswith("_")
        return not is_private and bool(_parameters_in(origin))

    def _assumed_size(self) -> Finding | None:
        value, access = self._value, self._access.term
        if access.op == Op.ARITHMETIC:
            items = _counted(value)
            if items and items.term.op == Op.PARAMETER and not was_tested(items):
                return self._report(
                    UNCHECKED_INDEX, f"This divides by zero when `{items}` is empty."
                )
        first = value if not self._unit.is_python else self._access
        if (
            first.term.op != Op.INDEX
            or first.term.text != "0"
            or first.arg().term.op != Op.PARAMETER
        ):
            return None
        holder = first.arg()
        if access.text in ("toUpperCase", "toLowerCase"):
            return self._report(
                MAYBE_EMPTY_STRING, f"`{first}` is undefined if `{holder}` is empty."
            )
        if holder.arg().term.text == TypeKind.LIST and self._use.is_direct:
            return self._report(UNCHECKED_INDEX, f"`{first}` fails if `{holder}` is empty.")
        return None


def _may_be_text(guard: Ref) -> bool:
    value = guard.unguarded
    return value.term.op == Op.PARAMETER and value.arg().term.text == TypeKind.TEXT


def _counted(size: Ref) -> Ref | None:
    """The `x` of `len(x)` or `x.length`."""
    if size.term.op == Op.ATTRIBUTE and size.term.text == "length":
        return size.arg()
    is_len = size.term.op == Op.CALL and size.arg().term.text == "len" and len(size.term.args) == 2
    return size.arg(1) if is_len else None


def _parameters_in(ref: Ref, depth: int = 8) -> list[Ref]:
    """The parameters, other than `self`, that a value is made from."""
    function = ref.frame.function
    if ref.term.op == Op.PARAMETER:
        return [] if function.receiver and ref.index == function.parameters[0] else [ref]
    if ref.term.op == Op.FUNCTION:
        return []
    parts = ref.args[:1] if ref.term.op == Op.GUARD else ref.args
    return [each for part in parts for each in _parameters_in(part, depth - 1)] if depth else []


def _is_route_value(trace: Trace, parameter: Ref) -> bool:
    """A typed path or query value is safe for any sink, but a client still picks it."""
    return parameter.frame is trace.root and parameter.arg().term.text == TypeKind.SCALAR


def _reduce_without_start(unit: Unit, call: Call) -> Iterator[Finding]:
    items = call.argument(1) if unit.is_python else call.receiver
    has_start = len(call.arguments) > 1 + unit.is_python
    if items and items.term.op == Op.PARAMETER and not has_start and not call.frame:
        yield finding_at(
            UNCHECKED_INDEX,
            call.ref,
            f"`reduce` has no start value, so it fails if `{items}` is empty.",
        )


CHECKER: Checker[None] = Checker(
    rules=(FIRST_OF_MAYBE_EMPTY, MAYBE_NULL_USED, UNCHECKED_INDEX, MAYBE_EMPTY_STRING),
    check_flow=_check,
)
