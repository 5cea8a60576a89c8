"""The rules of `code.unfinished`."""

from qualint.model import Example, Rule, Severity
from qualint.rules.code.examples import python, script, text


def _test(*body: str) -> Example:
    return Example({"test_app.py": text("def test_sum():", *(f"    {line}" for line in body))})


def _spec(name: str) -> Example:
    return Example({"app.test.js": text(f'{name}("rounds", () => expect(round(2.5)).toBe(3));')})


ELIDED_CODE = Rule(
    name="elided-code",
    check="code.unfinished",
    severity=Severity.ERROR,
    summary='A comment such as "rest of the code unchanged" in place of code.',
    reason="A shortened answer was saved over the file, and the code that it skipped is gone.",
    help="Restore the code from the file's history, and delete the comment.",
    bad=(script("export function total(cart) {", "  // ... existing code ...", "}"),),
    good=(script("export function total(cart) {", "  return cart.net + cart.tax;", "}"),),
    cwe=(1071,),
    exemptions=("Comments in examples and docs folders, and in a longer block of comments.",),
)

CONSTANT_ASSERTION = Rule(
    name="constant-assertion",
    check="code.unfinished",
    severity=Severity.ERROR,
    summary="A test whose only assertion is of a constant.",
    reason="It passes whatever the code returns, yet it looks like a check.",
    help="Assert something about the result. If not raising is the point, delete the assertion.",
    bad=(_test("sum([2, 3])", "assert True"),),
    good=(_test("assert sum([2, 3]) == 5"),),
    cwe=(571,),
    exemptions=("`assert False` and other assertions that mark a path as a failure.",),
)

FOCUSED_TEST = Rule(
    name="focused-test",
    check="code.unfinished",
    severity=Severity.ERROR,
    summary="A committed `.only`, `fit` or `fdescribe`.",
    reason="The test runner skips the other tests, and the run still passes.",
    help="Remove the focus, so that all tests run.",
    bad=(_spec("it.only"),),
    good=(_spec("it"),),
    cwe=(489,),
)

NO_ASSERTION = Rule(
    name="test-without-assertion",
    check="code.unfinished",
    severity=Severity.WARNING,
    summary="A test that asserts nothing, itself or through its helpers.",
    reason="It passes on any wrong result that does not raise.",
    help="Assert something about the result. If not raising is the point, say so in the name.",
    bad=(_test("print(sum([2, 3]))"),),
    good=(_test("assert sum([2, 3]) == 5"),),
    exemptions=(
        'Skipped tests, and tests whose name or comment says "does not raise" or "smoke".',
        "Tests that use a helper that we cannot read, such as an inherited method or a fixture.",
    ),
)

TODO_FUNCTION = Rule(
    name="todo-function",
    check="code.unfinished",
    severity=Severity.WARNING,
    summary="A concrete function that holds only a TODO.",
    reason="Its callers get nothing, a made-up value or an exception.",
    help="Implement the function, or remove it.",
    bad=(python("def export(report):", "    # TODO: write the PDF", "    return None"),),
    good=(python("def export(report):", "    # TODO: add a title", "    return report.pdf()"),),
    cwe=(546,),
    exemptions=("Abstract methods, protocol members and overloads.",),
)

RULES = (ELIDED_CODE, CONSTANT_ASSERTION, FOCUSED_TEST, NO_ASSERTION, TODO_FUNCTION)
