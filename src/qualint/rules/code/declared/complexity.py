"""code.complexity: functions that a reader can hold in mind."""

from qualint.model import Rule, Severity
from qualint.rules.code.examples import python, script

CHECK = "code.complexity"

# Low limits keep the examples short.
_FIVE_LINES = "[limits]\nfunction_lines = 5\n"
_THREE_PATHS = "[limits]\ncomplexity = 3\n"
_STEPS = ("check(book)", "reserve(book)", "charge(book)", "notify(book)")

FUNCTION_TOO_LONG = Rule(
    name="function-too-long",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A function with 30 or more lines of code (`limits.function_lines`).",
    reason="A long function does several jobs, and none of them can be named or tested alone.",
    help="Move a step that has a name of its own into its own function.",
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
    summary="A function whose cyclomatic complexity is over 10 (`limits.complexity`).",
    reason="Each branch is one more path to understand and to test.",
    help="Move a group of branches into its own function, or replace them with a table.",
    bad=(
        python(
            "def is_open(day):",
            '    return day == "Mon" or day == "Tue" or day == "Thu" or day == "Sat"',
            config=_THREE_PATHS,
        ),
        script(
            "const isOpen = (day) => day === 1 || day === 2 || day === 4 || day === 6;",
            config=_THREE_PATHS,
        ),
    ),
    good=(
        python(
            "def is_open(day):",
            '    return day in ("Mon", "Tue", "Thu", "Sat")',
            config=_THREE_PATHS,
        ),
        script(
            "const isOpen = (day) => [1, 2, 4, 6].includes(day);",
            config=_THREE_PATHS,
        ),
    ),
)
