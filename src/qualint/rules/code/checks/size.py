"""Functions that are too long or too complex, and ternaries that are nested too deeply."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script
from qualint.rules.code.size.measures import FunctionSize, TernaryDepth

if TYPE_CHECKING:
    from qualint.rules.code.file import CodeFile

CHECK = "code.complexity"

# Low limits keep the examples short.
_FIVE_LINES = "[limits]\nfunction_lines = 5\n"
_TWO_PATHS = "[limits]\ncomplexity = 2\n"
_STEPS = ("check(book)", "reserve(book)", "charge(book)", "notify(book)")

FUNCTION_TOO_LONG = Rule(
    name="function-too-long",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A function with 30 or more lines of code (`limits.function_lines`).",
    reason="A long function usually does several jobs, which cannot be named or tested separately.",
    help="Move part of it into a function of its own.",
    exemptions=(
        "Comments, blank lines, docstrings and decorators are not counted.",
        "A wrapped signature or call, a data literal, a multi-line string and JSX are one line.",
        "Nested functions are measured separately, and `describe` callbacks not at all.",
    ),
    bad=(
        python("def lend(book):", *(f"    {step}" for step in _STEPS), config=_FIVE_LINES),
        script("function lend(book) {", *(f"  {s};" for s in _STEPS), "}", config=_FIVE_LINES),
    ),
    good=(
        python("def lend(book):", "    hold(book)", "    bill(book)", config=_FIVE_LINES),
        script("function lend(book) {", "  hold(book);", "  bill(book);", "}", config=_FIVE_LINES),
    ),
)

TERNARY_TOO_DEEP = Rule(
    name="ternary-too-deep",
    check=CHECK,
    severity=Severity.ERROR,
    summary="Ternaries nested more than two deep (`limits.ternary_depth`).",
    reason="It is hard to see which condition leads to which value.",
    help="Use `if` statements or a look-up table.",
    bad=(
        python('size = "S" if n < 10 else "M" if n < 20 else "L" if n < 30 else "XL"'),
        script('const size = n < 10 ? "S" : n < 20 ? "M" : n < 30 ? "L" : "XL";'),
    ),
    good=(
        python('size = ("S", "M", "L", "XL")[min(n // 10, 3)]'),
        script('const size = ["S", "M", "L", "XL"][Math.min(Math.floor(n / 10), 3)];'),
    ),
)

TOO_MANY_PATHS = Rule(
    name="too-many-paths",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A function whose cyclomatic complexity is over 20 (`limits.complexity`).",
    reason="Each branch is one more path to understand and to test.",
    help="Move a group of branches into its own function, or replace them with a table.",
    bad=(python("def is_open(d):", "    return d == 1 or d == 2 or d == 4", config=_TWO_PATHS),),
    good=(python("def is_open(d):", "    return d in (1, 2, 4)", config=_TWO_PATHS),),
    exemptions=("Branches in a nested function count for that function.",),
)


def _check(file: "CodeFile") -> Iterator[Finding]:
    functions, ternaries = _measure(file)
    limit = file.options.limits.ternary_depth
    for name, line, column, depth in ternaries:
        message = f"Ternaries are nested {depth:,} deep; the limit is {limit}."
        details = {"column": column, "subject": name, "measure": depth}
        yield file.finding(TERNARY_TOO_DEEP, line, message, **details)
    for function in functions:
        yield from _check_function(file, function)


def _measure(file: "CodeFile") -> tuple[Iterator[FunctionSize], Iterator[TernaryDepth]]:
    limits = file.options.limits
    if file.python:
        from qualint.rules.code.size import python

        parsed = (file.python, file.outline)
        return python.functions(*parsed, limits), python.ternaries(*parsed, limits)
    from qualint.rules.code.size import javascript

    assert file.script
    return javascript.functions(file.script, limits), javascript.ternaries(file.script, limits)


def _check_function(file: "CodeFile", function: FunctionSize) -> Iterator[Finding]:
    name, line, column, end_line, lines, paths, is_uncertain = function
    limits, severity = file.options.limits, Severity.WARNING if is_uncertain else Severity.ERROR
    end_line = file.python.place(end_line)[1] if file.python else end_line
    report = partial(
        file.finding, column=column, end_line=end_line, subject=name, severity=severity
    )
    if lines >= limits.function_lines:
        message = f"`{name}` has {lines:,} lines of code; keep it under {limits.function_lines}."
        yield report(FUNCTION_TOO_LONG, line, message, measure=lines)
    if paths > limits.complexity:
        message = f"`{name}` has a complexity of {paths:,}; the limit is {limits.complexity}."
        yield report(TOO_MANY_PATHS, line, message, measure=paths)


CHECKER: Checker[None] = Checker(
    rules=(FUNCTION_TOO_LONG, TERNARY_TOO_DEEP, TOO_MANY_PATHS), check_file=_check
)
