import json
import sys
import textwrap

import pytest

from tests.support import places

EMPTY_CATCH = "try:\n    sync('é')\nexcept Exception:\n    pass\n"

NEWEST = '''\
type Shelf[
    T = int,
] = list[T]

def first[
    T,
](db, rows: list[T], title) -> T:
    note = f"{rows["a"] if title else "b" if db else "c" if rows else "d"}"
    try:
        db.execute(f"SELECT * FROM books WHERE title = '{rows["title"]}'")
        db.execute(t"""SELECT * FROM books
            WHERE title = {title}""")
    except KeyError, TypeError:  # both are optional
        pass
    text = f"{
        note  # a comment
    }"
    return db.fetchone()[0] or text

class Box[T](Base): ...
'''


def test_syntax_newer_than_the_interpreter_gets_its_findings(repo):
    report = repo.write({"app.py": NEWEST}).check(
        "code", limits={"function_lines": 14, "count_every_line": True}
    )
    assert [(f.rule, f.line, f.measure) for f in report.findings] == [
        ("function-too-long", 5, 14),
        ("ternary-too-deep", 8, 3),
        ("sql-built-from-values", 10, None),
        ("unchecked-index", 18, None),
    ]


@pytest.mark.parametrize(
    "data",
    [
        EMPTY_CATCH.encode("utf-8-sig"),
        EMPTY_CATCH.replace("\n", "\r\n").encode(),
        EMPTY_CATCH.replace("\n", "\r").encode(),
        EMPTY_CATCH.replace("    ", "\t").rstrip().encode(),
        EMPTY_CATCH.replace("try:", "try:  # \x0c\u2028").encode(),
    ],
)
def test_a_file_saved_another_way_gives_the_same_finding(repo, data):
    assert places(repo.write({"app.py": data}).check("code")) == ["empty-catch app.py:3"]


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (b"x = 1\n\ny = '\xe9'\n", 3, "0xe9"),
        (b"x = 1\n\x00\xff", 2, "binary"),
        (EMPTY_CATCH.encode("utf-16"), 1, "UTF-16"),
        (b"# coding: hex\nx = 1\n", 1, "coding line"),
        (b"x = f'{1}'\nif a <> b: pass\n", 2, "invalid syntax"),
        (b"x = 1\n<<<<<<< HEAD\n", 2, "invalid syntax"),
        (b"x = f'{1}'\ny = 0777\n", 2, "leading zeros"),
        (b"type A = int\nx = 1\n\n\ndef f(:\n    pass\n", 5, "not valid Python"),
        (b"try:\n    pass\nexcept A, B as error:\n    pass\n", 3, "parenthesized"),
        (b"x = " + b"[" * 20_000 + b"]" * 20_000, 1, "too many nested"),
    ],
    ids=range(10),
)
def test_an_invalid_file_is_a_finding_that_names_the_cause(repo, data, line, cause):
    report = repo.write({"bad.py": data, "good.py": EMPTY_CATCH}).check("code")
    assert places(report) == [f"unparsable bad.py:{line}", "empty-catch good.py:3"]
    assert cause in report.findings[0].message


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x = " + "a + " * 20_000 + "a", "deep"),
        ("x = " + "a or " * 20_000 + "a", "deep"),
        ("x = " + "-" * 20_000 + "a", "deep"),
        ("x = a" + ".b()" * 20_000, "deep"),
        ("if a: pass\n" + "elif a: pass\n" * 20_000, "deep"),
        ("type A = int\nx = " + "a + " * 20_000 + "a", "deep"),
        ("x\n" * 1_000_000, "lines"),
        ("x = [" + "1," * 1_500_000 + "]", "MiB"),
        ("x = [" + "1," * 500_000 + "]", "commas"),
    ],
    ids=range(9),
)
def test_a_file_past_the_limits_is_skipped_visibly(repo, text, reason):
    report = repo.write({"big.py": text, "good.py": EMPTY_CATCH}).check("code")
    assert [(each.path, reason in each.reason) for each in report.skipped] == [("big.py", True)]
    assert (places(report), report.crashes) == (["empty-catch good.py:3"], ())


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="`ast` reads all of it")
@pytest.mark.parametrize(
    ("code", "reason"),
    [("(count): int = 1", "cannot read yet"), ("x = [" + "1," * 150_000 + "]", "commas")],
    ids=range(2),
)
def test_valid_code_that_no_parser_here_reads_is_a_visible_skip(repo, code, reason):
    report = repo.write({"a.py": f"lazy import os\n\n\n{code}\n"}).check("code")
    assert places(report) == []
    assert reason in report.skipped[0].reason


def test_a_long_chain_under_the_limit_is_checked_in_full(repo):
    branches = "".join(f"    elif code == {n}: found = {n}\n" for n in range(500))
    source = f"def name(code, db):\n    if not code: pass\n{branches}"
    source += textwrap.indent(EMPTY_CATCH, "    ")
    assert places(repo.write({"app.py": source}).check("code")) == [
        "function-too-long app.py:1",
        "too-many-paths app.py:1",
        "empty-catch app.py:505",
    ]


def _notebook(*cells, language="python"):
    listed = [{"cell_type": kind, "source": text.splitlines(keepends=True)} for kind, text in cells]
    return json.dumps({"cells": listed, "metadata": {"kernelspec": {"language": language}}})


def test_notebook_findings_are_placed_by_cell(repo):
    notebook = _notebook(
        ("markdown", "# Title"),
        ("code", "%matplotlib inline\nimport requests as rq\n!pip install \\\n  rq\nrq.get?"),
        ("code", "%%bash\nfor x in *; do echo $x; done"),
        ("code", "%%time\nfiles = !ls\nif files:\n    %time run(1,\n      2)\nrq.get(url)"),
        ("code", "x = 1\nthis is ( not Python"),
        ("code", "rest = (10\n    %size)\nawait rq.post(url)"),
    )
    report = repo.write({"study.ipynb": notebook}).check("code")
    assert [(f.rule, f.severity, f.cell, f.line) for f in report.findings] == [
        ("no-timeout", "error", 4, 6),
        ("partly-parsed", "warning", 5, 2),
        ("no-timeout", "error", 6, 3),
    ]


def test_other_notebooks_are_skipped_and_broken_ones_reported(repo):
    files = {"a.ipynb": '{"cells": [\n<<<<', "b.ipynb": "[]", "r.ipynb": _notebook(language="R")}
    report = repo.write(files).check("code")
    assert places(report) == ["unparsable a.ipynb:2", "unparsable b.ipynb:1"]
    assert [each.path for each in report.skipped] == ["r.ipynb"]


@pytest.mark.parametrize(
    ("path", "text", "loaded"),
    [
        ("notes.md", "# Notes\n", False),
        ("plain.py", "def double(number):\n    return number * 2\n", False),
        ("newer.py", "lazy import os\n", sys.version_info < (3, 15)),
    ],
)
def test_libcst_is_not_loaded_for_plain_files(repo, path, text, loaded):
    done = repo.write({path: text}).run("check", path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert ("libcst" in done.stderr) is loaded
