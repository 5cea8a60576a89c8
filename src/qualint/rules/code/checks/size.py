"""Functions that are too long or too complex, and ternaries that are nested too deeply."""

from collections.abc import Iterator
from itertools import product

from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script
from qualint.rules.code.file import CodeFile
from qualint.rules.code.size import Size
from qualint.settings.limits import Limits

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
        "Comments, blank lines, docstrings, decorators, imports and bare declarations.",
        "A wrapped signature or call, a data literal, a multi-line string and JSX are one line.",
        "In JS/TS: inner closing braces, `case` labels, and `const x = useX()` with no arguments.",
        "Nested functions are measured separately, and `describe` callbacks not at all.",
        "A top-level IIFE or page-load callback that defines functions is module-level code.",
    ),
    bad=(python("def lend(book):", *(f"    {step}" for step in _STEPS), config=_FIVE_LINES),),
    good=(python("def lend(book):", "    hold(book)", "    bill(book)", config=_FIVE_LINES),),
)

TERNARY_TOO_DEEP = Rule(
    name="ternary-too-deep",
    check=CHECK,
    severity=Severity.ERROR,
    summary="Ternaries nested more than two deep (`limits.ternary_depth`).",
    reason="It is hard to see which condition leads to which value.",
    help="Use `if` statements or a look-up table.",
    bad=(script('const size = n < 10 ? "S" : n < 20 ? "M" : n < 30 ? "L" : "XL";'),),
    good=(script('const size = ["S", "M", "L", "XL"][Math.min(Math.floor(n / 10), 3)];'),),
    exemptions=(
        "A ternary inside a call, a literal or JSX braces starts again at depth 1.",
        "A flat chain that chooses among JSX elements is only a warning.",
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


# By the limit's name.
_REPORTS = {
    "function_lines": (FUNCTION_TOO_LONG, "`{}` has {:,} lines of code; keep it under {}."),
    "ternary_depth": (TERNARY_TOO_DEEP, "Ternaries are nested {1:,} deep; the limit is {2}."),
    "complexity": (TOO_MANY_PATHS, "`{}` has a complexity of {:,}; the limit is {}."),
}


def _sizes(file: CodeFile) -> Iterator[Size]:
    if file.python:
        from qualint.rules.code.size.python import python_sizes

        return python_sizes(file.python, file.outline, file.options.limits)
    from qualint.rules.code.size.javascript import script_sizes

    assert file.script
    return script_sizes(file.script, file.options.limits)


def _check(file: CodeFile) -> Iterator[Finding]:
    for size, (name, (rule, template)) in product(_sizes(file), _REPORTS.items()):
        value, limit = getattr(size, name), getattr(file.options.limits, name)
        if value > limit or (value == limit and rule is FUNCTION_TOO_LONG):
            message = template.format(size.function, value, limit)
            severity = Severity.WARNING if size.is_uncertain else Severity.ERROR
            details = {"column": size.column, "end_line": size.end_line, "severity": severity}
            details["other_measure"] = _other_measure(size, rule, file.options.limits)
            yield file.finding(
                rule, size.line, message, subject=size.function, measure=value, **details
            )


def _other_measure(size: Size, rule: Rule, limits: Limits) -> int | None:
    if rule is FUNCTION_TOO_LONG:
        return size.complexity if size.complexity <= limits.complexity else None
    return size.function_lines if 0 < size.function_lines < limits.function_lines else None


CHECKER = Checker[None](rules=tuple(rule for rule, _ in _REPORTS.values()), check_file=_check)
