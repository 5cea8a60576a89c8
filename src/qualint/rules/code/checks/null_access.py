"""Uses of a value that may be None, null or undefined, or an empty list or string."""

from collections.abc import Iterator
from itertools import starmap

from msgspec.structs import replace

from qualint.analysis.calls import Call, call_at
from qualint.analysis.ir import Op, TypeKind
from qualint.analysis.missing import Cause, Missing
from qualint.analysis.nullness import Nullness, optional_link, unless_it_failed
from qualint.analysis.requests import Trace
from qualint.analysis.summary import FLAGGED, Guard, Use
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, facts_against, finding_at
from qualint.analysis.values import (
    Frame,
    Ref,
    first,
    generic_frame,
    is_open_parameter,
    reads_in,
    uses_in,
)
from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script
from qualint.rules.code.null_severity import is_end, severity_of

_REPLY_PARTS = ("status_code", "text", "content", "json", "reason", "modified")
_STRING_PARTS = ("length", "trim", "toString", "toLowerCase", "startsWith")
_PARTS_OF_FALSY = {*_REPLY_PARTS, *_STRING_PARTS, *dir(str), *dir(list), *dir(dict), *dir(set)}
_MATCHES = {"match", "search", "fullmatch"}
_HANDLED = "A use after a test, a default or `?.`, or in a `try` for that type of error."
_YEAR = ("import re", "", "def year(title):")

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


Failure = tuple[Missing, Use, Ref]  # with the term that fails

_RULES = dict.fromkeys((Cause.NO_ITEM, Cause.EMPTY), FIRST_OF_MAYBE_EMPTY)
_RULES[Cause.BLANK] = MAYBE_EMPTY_STRING


def _check(unit: Unit) -> Iterator[Conclusion]:
    yield from _for_any_call(unit)
    yield from _at_calls_of_matchers(unit)
    sized = uses_in(unit.frames, Op.ARITHMETIC if unit.is_python else None)
    yield from filter(None, starmap(_assumed_size, sized))
    for trace in unit.traces:
        found = _findings(unit, trace.frames, trace)
        yield from (Pending(each, facts_against(trace)) for each in found)
    for call in unit.calls_named("reduce", *(("min", "max") if unit.is_python else ())):
        yield from _needs_an_item(unit, call)


def _for_any_call(unit: Unit) -> Iterator[Conclusion]:
    root = unit.frames[0]
    for finding in _findings(unit, unit.frames, None):
        is_open = finding.severity is Severity.ERROR and _is_matcher(root)
        yield Pending(finding, (_given_literals(root),)) if is_open else finding


def _at_calls_of_matchers(unit: Unit) -> Iterator[Conclusion]:
    """Text that the program itself spells out is known to match. Any other text may not."""
    for call in unit.calls_of_functions if unit.is_python else ():
        frame = generic_frame(call.callee)
        if frame and _is_matcher(frame):
            if all(each.op == Op.STRING for each in call.arguments):
                yield Fact(_given_literals(frame))
            else:
                yield from _findings(unit, [frame], None)


def _is_matcher(frame: Frame) -> bool:
    """Whether all that a function may misuse is the match of a pattern on its arguments."""
    values = (frame.ref(use.value) for _frame, use in reads_in([frame]))
    searches = {each.method for each in values if each.op == Op.CALL}
    return bool(frame.function.parameters and searches) and searches <= _MATCHES


def _given_literals(frame: Frame) -> str:
    return f"literals {frame.file.path} {frame.function.name}"


def _findings(unit: Unit, frames: list[Frame], trace: Trace | None) -> Iterator[Finding]:
    """With a trace, only what the request adds to the evidence is reported."""
    reported = set()
    for frame, use in uses_in(frames):
        value, access = frame.ref(use.value), frame.ref(use.access)
        missing = None if value in reported else _why_missing(unit, use, access)
        failure = missing and _failure(unit, missing, use, access)
        if failure and (severity := severity_of(unit, trace, failure[0], use, failure[2])):
            reported.add(value)
            yield _finding(severity, *failure)


def _failure(unit: Unit, missing: Missing, use: Use, access: Ref) -> Failure | None:
    """An argument fails in a library's call that needs a value, or at a use inside the callee."""
    if access.op != Op.CALL or access.term.args[0] == use.value:
        return missing, use, access
    if missing.key == "guess":  # too weak to blame another function
        return None
    call, value = call_at(unit.resolver, access), access.frame.ref(use.value)
    if call.model(unit.library.rejects_null) and value in access.args:
        return missing, use, access
    for frame, inner in reads_in(call.frames[:1]):
        if inner.value == call.parameter_for(value) and _is_exposed(frame, inner):
            step = access.location(f"passed to `{frame.function.name}`")
            return replace(missing, steps=(*missing.steps, step)), inner, frame.ref(inner.access)
    return None


def _is_exposed(callee: Frame, use: Use) -> bool:
    """In JavaScript, a parameter's default replaces undefined."""
    return use.is_direct and (callee.is_python or not callee.ref(use.value).arg(1).index)


def _finding(severity: Severity, missing: Missing, use: Use, access: Ref) -> Finding:
    rule, is_python = _RULES.get(missing.cause, MAYBE_NULL_USED), access.is_python
    severity = Severity.WARNING if access.frame.is_guessed else severity
    is_index = severity is Severity.WARNING and is_python and rule is not MAYBE_EMPTY_STRING
    reason = missing.cause.format("None" if is_python else "null or undefined")
    origin = missing.origin.location(f"`{missing.origin}` {reason}")
    steps = (origin, *missing.steps) if missing.cause == Cause.REQUEST else (*missing.steps, origin)
    flow = (*steps, access.location("used here", use.position)) if missing.origin.position else ()
    message = f"`{use.variable or access.frame.ref(use.value)}` {reason}, but is used here."
    details = {"severity": severity, "help": rule.help, "flow": flow}
    rule = UNCHECKED_INDEX if is_index else rule
    return finding_at(rule, access, message, use.position, **details)


def _why_missing(unit: Unit, use: Use, access: Ref) -> Missing | None:
    value = access.frame.ref(use.value)
    if value.op == Op.GUARD and _is_shown_null(value, access):
        return Missing(Cause.SHOWN, value, is_tested=True)
    missing = _why_null(unit, value, use, access) or unless_it_failed(unit.resolver, value, access)
    if missing and _can_fail(missing.key, value, access):
        return missing
    if not is_end(access):
        return None
    kinds = ("empty", "blank") if unit.is_python else ("blank",)
    return first(Nullness(unit.resolver, kind).of(value) for kind in kinds)


def _why_null(unit: Unit, value: Ref, use: Use, access: Ref) -> Missing | None:
    """`a?.b.c` is safe, but not `[...a?.b]`, nor a later use of `const b = a?.b`."""
    if value.text == FLAGGED and use.is_direct:  # the flag is tested only later
        return Nullness(unit.resolver).of_any(value.args)
    link = optional_link(value)
    if link and use.variable:
        return Nullness(unit.resolver).of(link)
    if link and access.op in (Op.ITEM, Op.SPREAD):
        return Missing(Cause.OPTIONAL, link)
    return Nullness(unit.resolver).of(value)


def _is_shown_null(guard: Ref, access: Ref) -> bool:
    if guard.text == Guard.FALSY:  # a Python object may be false
        return not guard.is_python and _can_fail(Guard.FALSY, guard, access)
    return guard.text == Guard.NULL and access.op != Op.ARITHMETIC and access.text[:2] != "__"


def _can_fail(key: str, value: Ref, access: Ref) -> bool:
    """An empty string, list or dict has fields too, and an HTTP reply comes from no dict."""
    if key != Guard.FALSY:
        return access.text not in (_REPLY_PARTS if key == "guess" else ("then", "catch"))
    is_text = value.unguarded.op == Op.PARAMETER and value.unguarded.arg().text == TypeKind.TEXT
    is_field = access.op == Op.ATTRIBUTE and not access.term.args[1:]  # unlike `row[key] = 1`
    takes_item = value.is_python and is_end(access)
    return takes_item or (is_field and access.text not in _PARTS_OF_FALSY and not is_text)


def _assumed_size(frame: Frame, use: Use) -> Finding | None:
    """`name[0].toUpperCase()` or `total / len(items)`, of a parameter."""
    value, access = frame.ref(use.value), frame.ref(use.access)
    is_size = value.method == "len" or (value.op, value.text) == (Op.ATTRIBUTE, "length")
    if access.text in ("toUpperCase", "toLowerCase") and (value.op, value.text) == (Op.INDEX, "0"):
        rule, items, problem = MAYBE_EMPTY_STRING, value.arg(), f"`{value}` is undefined"
    elif access.op == Op.ARITHMETIC and is_size:
        rule, items, problem = UNCHECKED_INDEX, value.arg(-1), "This divides by zero"
    else:
        return None
    is_public = is_open_parameter(items) and not frame.function.short_name.startswith("_")
    if not is_public or access.catches(("ZeroDivisionError",)):
        return None
    return finding_at(rule, access, f"{problem} if `{items}` is empty.", use.position)


def _needs_an_item(unit: Unit, call: Call) -> Iterator[Finding]:
    """`reduce` with no start value, and Python's `min` and `max` with no default."""
    is_reduce = call.method == "reduce"
    given = call.select(["all"] if unit.is_python else ["receiver", "all"])
    if len(given) != 1 + is_reduce or call.frame:
        return
    items = given[-1] if unit.is_python else given[0]
    empty = Nullness(unit.resolver, "empty").of(items)
    may_be_empty = (is_reduce and items.op == Op.PARAMETER) or (empty and empty.key != "filled")
    if may_be_empty and not call.ref.catches(("ValueError", "TypeError")):
        message = f"`{call.method}` has no default, so it fails if there are no items."
        yield finding_at(UNCHECKED_INDEX, call.ref, message)


CHECKER: Checker[None] = Checker(
    rules=(FIRST_OF_MAYBE_EMPTY, MAYBE_NULL_USED, UNCHECKED_INDEX, MAYBE_EMPTY_STRING),
    check_flow=_check,
)
