"""`code.unfinished`, through the real engine."""

import textwrap

import pytest

from tests.support import places


def rules(repo, files):
    report = repo.write(files).check("code.unfinished")
    assert not report.crashes
    return " ".join(place.split()[0] for place in places(report))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("# ... rest of the code unchanged ...\npass", "elided-code"),
        ('"""Pay."""\n# existing implementation', "elided-code"),
        ("...  # (same as before)", "elided-code"),
        ("a = 1\n# ... existing validation logic ...\nreturn a", "elided-code"),
        ("a = 1\n# Rest of the function remains the same\nreturn a", "elided-code"),
        ('"""... rest of the code unchanged ..."""', "elided-code"),
        ("# ... other methods unchanged ...\npass", "elided-code"),
        ("# (unchanged)\npass", "elided-code"),
        ('"""Previous implementation."""', ""),
        ("# Existing code\nreturn compute()", ""),
        ("# The rest of the code relies on this\npass", ""),
        ('return f("""\n# ... existing code ...\n""")', ""),
        ("# Usage:\n# ... existing code ...\nreturn f()", ""),
        ("# TODO: pay\nreturn []", "todo-function"),
        ('raise NotImplementedError("TODO")', "todo-function"),
        ("raise NotImplementedError", ""),
        ("# TODO: subclasses should log this\npass", ""),
        ("# TODO: round\nreturn gross * 0.8", ""),
    ],
)
def test_python_function(repo, body, expected):
    code = f"def pay(gross):\n{textwrap.indent(body, '    ')}\n# TODO: another thing\n"
    assert rules(repo, {"app.py": code}) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("class A {\n  /* existing methods */\n}", "elided-code"),
        ("const A = () => (\n<p>\n{/* ... rest of the JSX ... */}\n</p>);", "elided-code"),
        ("// ... keep existing code (imports)\nf();", "elided-code"),
        ("const prompt = `\n// ... existing code ...\n`;", ""),
        ("const f = async () => {\n// TODO\nreturn [];\n};", "todo-function"),
        ('class A { f() { // TODO\nthrow new Error("Not implemented"); } }', "todo-function"),
        ("function f(\na, // TODO: rename\n) {\n// Nothing to do.\n}", ""),
        ('describe("a", () => { it.only("b", run); });', "focused-test"),
        ("f(() => {\n// TODO: log\n});", ""),
        ('describe.only("a", () => {});', "focused-test"),
        ('test.describe.only("a", () => {});', "focused-test"),
        ('it.only.each([1])("a", (n) => expect(n).toBe(1));', "focused-test"),
        ('fdescribe("a", () => {});', "focused-test"),
        ("class Sample { focus(f) { it.only(`${this.name} runs`, () => f()); } }", ""),
        ("function suite(name) { it.only(`${name} runs`, () => run()); }", "focused-test"),
        ("function focus(name, f) { it.only(name, () => f()); }", ""),
        ('model.fit("a", () => {}); fit(points, () => {}); range.only("a", () => {});', ""),
    ],
)
def test_javascript_file(repo, code, expected):
    assert rules(repo, {"app.jsx": code}) == expected


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        ("class A {\n  // ... existing methods ...\n  add() { f(); }\n}", "error"),
        ("function f() {\n  g();\n  // ... rest of the code unchanged\n}", "error"),
        ("f();\n\n// ... rest of the code remains the same ...\n", "warning"),
        ("if (a) {\n  // ... existing code ...\n}", "error"),
        ("function f() {\n  // ... existing code ...\n  return total;\n}", "error"),
        ("function f() {\n  // ... existing code ...\n  g();\n}", "warning"),
        ("function f() {\n  g();\n  // ... existing code ...\n}", "warning"),
        ("f(\n  <p>\n    <b />\n    {/* ... rest of your code */}\n  </p>\n);", "warning"),
        ("f();\n\n// ... rest of the code ...\n", "warning"),
        ("// ...existing code...\nf();", "warning"),
        ("function f() {\n   // ... existing code ...\n  g();\n}", "warning"),
        ("f();\n// ...existing code...", "warning"),
        ("function f() {\n  g();\n  // ...existing code...\n\n  h();\n}", "warning"),
    ],
)
def test_a_placeholder_beside_other_code_is_only_a_warning(repo, code, severity):
    (finding,) = repo.write({"app.js": code}).check("code.unfinished").findings
    assert (finding.rule, finding.severity) == ("elided-code", severity)


def test_a_placeholder_ends_a_file_that_lost_code(repo):
    repo.write({"app.js": "f();\ng();\nh();\n"}).commit()
    report = repo.write({"app.js": "f();\n// ... rest of the file unchanged\n"}).check(
        "code.unfinished"
    )
    assert [finding.severity for finding in report.findings] == ["error"]


def test_a_property_is_no_test(repo):
    code = "class A(B):\n    @property\n    def test_name(self):\n        return 'a'\n"
    assert rules(repo, {"test_a.py": code}) == ""


NOTHING, CONSTANT = "test-without-assertion", "constant-assertion"
PYTHON_TEST = """import pytest
from shop import total
from tests.helpers import build, is_sorted, outer
def local(x):
    is_sorted(x)
@pytest.fixture
def test_data():
    return 1
class TestTotal(Base):
    def test_total(self, run, cart):
{}
"""
PYTHON_HELPERS = {
    "shop.py": "def total():\n    assert 1 < 2\n",
    "tests/helpers.py": "from .deep import is_sorted\ndef build(): return [1]\n"
    "def outer(x): is_sorted(x)\n",
    "tests/deep.py": "def is_sorted(x):\n    assert x == sorted(x)\n",
}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("total(build()); cart.add(1)", NOTHING),
        ("pass", NOTHING),
        ("total(build()); assert True, 'done'", CONSTANT),
        ("self.assertTrue(True); self.assertEqual(1, 1)", CONSTANT),
        ("assert (\n    True\n); self.assertIs(True, True, msg='a')", CONSTANT),
        ("assert 1 == 1 + total()", ""),
        ("assert 1 + 1 == 2", CONSTANT),
        ("assert (total() == 3, 'wrong')", CONSTANT),
        ("assert True; assert total()", ""),
        ("outer([1]); assert True", ""),
        ("local([1])", ""),
        ("self.round_trip(1)", ""),
        ("run(1)", ""),
        ("if total(): raise ValueError", ""),
        ("if total(): assert 1 == 2", ""),
        ("if total(): pytest.fail('a')", ""),
        ("total()  # should not raise", ""),
        ("total()  # no-throw", ""),
        ("assert 1 == total()", ""),
        ("assert 'a' in total()", ""),
        ("assert True is total()", ""),
    ],
)
def test_python_test(repo, body, expected):
    test = PYTHON_TEST.format(textwrap.indent(body, " " * 8))
    assert rules(repo, {**PYTHON_HELPERS, "tests/test_shop.py": test}) == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ('it("a", () => { total(build()); });', NOTHING),
        ('test("a", async ({ page }) => { await page.goto("/"); });', NOTHING),
        ('it("a", () => { total(); assert.ok(true, "done"); });', CONSTANT),
        ('it("a", () => { expect(1).toEqual(1); });', CONSTANT),
        ('it("a", (t) => { expect(true)\n.not.toBe(false); });', CONSTANT),
        ('it("a", () => { if (total()) expect(true).toBe(false); });', ""),
        ('it("a", () => { expect(true).toBe(true); expect(total()).toBe(1); });', ""),
        ('it("a", () => { [1].forEach(isSorted); });', ""),
        ('const local = () => isSorted([]); it("a", () => { local(); });', ""),
        ('it("a", (done) => { total(done); });', ""),
        ('it("a", () => { cy.get("p"); }); it("b", () => { screen.getByText("a"); });', ""),
        ('it.todo("a"); describe.skip("b", () => { it("c", () => {}); });', ""),
        ('it("does not throw", () => { total(); });', ""),
        ('assertTrue<A>();\nit("a", () => { total(); expect(true).toBe(true); });', CONSTANT),
        ('it("a", () => { if (total()) console.warn("old"); expect(true).toBe(true); });', ""),
        ('it("prints a report", () => { console.log(total()); expect(1).toBe(1); });', ""),
        ('it("a", () => {\n// @ts-expect-error\ntotal(1); expect(true).toBe(true); });', ""),
        ('it("a", () => { console.log(total()); expect(true).toBe(true); });', CONSTANT),
        ('if (live) run(); else it("stub", () => { expect(true).toBe(true); });', ""),
        ('if (live) it("a", () => { total(); expect(true).toBe(true); });', CONSTANT),
        ('it("a", () => { total(); type T = Expect<Equal<A, B>>; expect(1).toBe(1); });', ""),
        ('function sample() { describe("a", () => { it("b", () => assert(1)); }); }', ""),
        ('describe("a", () => { it("b", () => assert(1)); });', CONSTANT),
        ('it("equal", () => { assert.equal("a", "a"); });', ""),
    ],
)
def test_javascript_test(repo, test, expected):
    files = {
        "shop.js": "export const total = () => 1;",
        "test/helpers.js": "export const build = () => [];\n"
        "export function isSorted(x) { expect(x).toEqual(x.sort()); }",
        "test/a.ts": 'import { total } from "../shop";\n'
        f'import {{ build, isSorted }} from "./helpers";\n{test}',
    }
    assert rules(repo, files) == expected


@pytest.mark.parametrize(
    ("title", "call", "severity"),
    [
        ("vitest is set up", "", "warning"),
        ("assertion", "", "warning"),
        ("an example that always holds", "", "warning"),
        ("installer: skipped on Windows without a shell", "", "warning"),
        ("works", "console.log(1);", "warning"),
        ("works", "/* TODO */", "error"),
        ("sanity", "pay();", "error"),
        ("pays a simple invoice", "", "error"),
    ],
)
def test_an_error_needs_a_call_or_a_claim_about_behavior(repo, title, call, severity):
    code = f'it("{title}", () => {{ {call} expect(true).toBe(true); }});'
    (finding,) = repo.write({"cart.test.js": code}).check("code.unfinished").findings
    assert (finding.rule, finding.severity) == (CONSTANT, severity)


@pytest.mark.parametrize(
    "files",
    [
        {"tests.py": "def test_sum_of_two_ones():\n    assert 1 + 1 == 2"},
        {"test_a.py": "@pytest.mark.slow\n@pytest.mark.timeout(5)\ndef test_slow(): assert True"},
        {"a.test.ts": 'assertTrue<A>();\nit("has the shape of B", () => expect(1).toBe(1));'},
    ],
)
def test_an_empty_test_with_another_purpose_is_only_a_warning(repo, files):
    (finding,) = repo.write(files).check("code.unfinished").findings
    assert (finding.rule, finding.severity) == (CONSTANT, "warning")


@pytest.mark.parametrize(
    ("path", "imported", "severity"),
    [
        ("test/e2e/slow/specs.js", "node:assert", "warning"),
        ("test/support/slow.test.js", "vitest", "warning"),
        ("test/projects/a/slow.test.js", "chai", "warning"),
        ("test/e2e/slow/specs.js", "../../../shop", "error"),
        ("test/support/slow.test.js", "shop", "error"),
        ("test/slow.test.js", "vitest", "error"),
    ],
)
def test_a_file_that_uses_none_of_the_project_may_be_input(repo, path, imported, severity):
    code = f'import a from "{imported}";\nit("waits", () => {{ wait(); expect(1).toBe(1); }});'
    (finding,) = repo.write({path: code}).check("code.unfinished").findings
    assert (finding.rule, finding.severity) == (CONSTANT, severity)


def test_a_file_of_type_tests_is_checked_by_the_compiler(repo):
    code = 'it("accepts a cart", () => { pay(cart); expect(true).toBe(true); });'
    assert rules(repo, {"test/types.test.ts": code}) == ""


def test_tests_that_are_input_or_examples_may_be_focused(repo):
    folders = ("test/fixtures", "test/runner", "examples/test", "test/only", "test/unit")
    files = {f"{folder}/a.js": 'it.only("a", () => expect(f()).toBe(1));' for folder in folders}
    report = repo.write({**files, "test/runner/package.json": "{}"}).check("code.unfinished")
    assert places(report) == ["focused-test test/unit/a.js:1"]


def test_a_helper_that_loses_its_assertion_is_seen_by_the_hook(repo):
    repo.write({**PYTHON_HELPERS, "tests/test_shop.py": PYTHON_TEST.format(" " * 8 + "outer([1])")})
    repo.commit()
    repo.write({"tests/deep.py": "def is_sorted(x):\n    return x == sorted(x)\n"}).git("add", "-A")
    report = repo.json("check", "--staged", "--select", "code.unfinished")
    assert places(report) == [f"{NOTHING} tests/test_shop.py:10"]


def test_the_mark_of_the_pytest_only_plugin(repo):
    test = "import pytest\n\n@pytest.mark.only\ndef test_sum():\n    assert sum([1]) == 1\n"
    report = repo.write({"test_sum.py": test}).check("code.unfinished")
    assert places(report) == ["focused-test test_sum.py:3"]
