"""Files as people save them, and files past the limits."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qualint.model import Crash
from qualint.parsing.script import Comment, comments
from qualint.rules.code.analyzer import analyze
from qualint.rules.code.options import CodeOptions
from tests.support import places

CATCH = 'const é = "🪟"; try { a(); } catch {}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_columns_are_code_points_however_the_file_is_saved(repo, encoding, newline):
    data = f"\n{CATCH}".replace("\n", newline).encode(encoding)
    (finding,) = repo.write({"a.js": data}).check("code").findings
    assert (finding.line, finding.column) == (2, CATCH.index("catch") + 1)


def test_script_blocks(repo):
    page = """
        <!-- <script>try { a(); } catch {}</script> -->
        <p>try { a(); } catch {}</p>
        <script type="application/ld+json">{"a": 1, "b": 2}</script>
        <script setup lang="ts" generic="T extends Array<string>">
        try { a(<T>b); } catch (e: unknown) {}
        </script>
    """
    report = repo.write({"A.vue": page, "B.svelte": page}).check("code.error-handling")
    assert places(report) == ["empty-catch A.vue:6", "empty-catch B.svelte:6"]


def test_comments():
    text = '<p>// no</p><script>a("é//") // one\n/* two\n*/ b(/[/*]/)</script>'
    assert comments("a.vue", text) == [Comment("// one", 1, 30, 1), Comment("/* two\n*/", 2, 1, 3)]


def test_a_marker_in_a_string_is_no_conflict(repo):
    repo.write({"a.ts": "const a = `\n<<<<<<< HEAD\n`;\nlet = = 1;"})
    assert places(repo.check("code.syntax")) == ["partly-parsed a.ts:4"]


def test_valid_markup_that_the_grammar_trips_on_is_not_reported(repo):
    repo.write({"a.tsx": 'const a = <a href="/?b=1&c=2">Lend & return {d}</a>;'})
    assert places(repo.check("code.syntax")) == []


def test_a_function_that_was_misread_does_not_block(repo):
    repo.write({"a.ts": "function f() {\n  a(;\n  b();\n  c();\n}\n"})
    assert repo.check("code.complexity", limits={"function_lines": 3}).verdict == "PASS"


def test_files_past_the_limits_are_skipped_visibly(repo):
    repo.write(
        {
            "brackets.ts": "a = " + "(" * 20_000 + "1" + ")" * 20_000,
            "chain.ts": "a = " + "b +\n" * 20_000 + "c",
            "long.ts": "a\n" * 1_000_000,
            "video.ts": bytes(range(256)) * 50,
            "fine.ts": CATCH,
        }
    )
    report = repo.check("code")
    assert {each.path for each in report.skipped} == {
        "brackets.ts",
        "chain.ts",
        "long.ts",
        "video.ts",
    }
    assert places(report) == ["empty-catch fine.ts:1"]


FRAGMENTS = """app.post("/", (req, res) => { ( ) } } , ; = . [0] ?. await const {a, b: [c]} a try
    catch (e) req.body res.send( e.message db.query( `SELECT * FROM a WHERE b = ${ ` + if else ? :
    class A @Body() export default import require("./a") module.exports function return <T>
    .find(x => x)"""


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(FRAGMENTS.split()), max_size=40), st.sampled_from(["a.js", "a.tsx"])
)
def test_broken_code_never_crashes_a_rule(words, path):
    results = analyze(path, " ".join(words).encode(), CodeOptions()).results
    assert not [each for each in results if isinstance(each, Crash)]
