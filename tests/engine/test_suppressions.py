import json

import pytest

from tests.samples import SKILL, long_function, tally
from tests.support import places

MARK = "qualint: ignore"
CALL = 'requests.get("https://example.org")'


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", f"import requests\n{CALL}  # {MARK}[no-timeout] streams\n"),
        ("a.py", f"import requests\n# {MARK}[code.edge-cases] streams\n# for hours\n{CALL}\n"),
        ("a.py", f"# {MARK}-file[no-timeout] a script\nimport requests\n\n\n{CALL}\n"),
        ("a.py", f"# {MARK}[function-too-long] a table\n@cached\n{long_function(30)}"),
        (
            "a.ts",
            f"try {{\n  go();\n}} catch {{}} // {MARK}[empty-catch, quiet-catch] best effort\n",
        ),
        ("a.js", f"/* {MARK}[code] best effort */\ngo().catch(() => {{}});\n"),
        (
            ".claude/skills/notes/SKILL.md",
            SKILL.replace("See", f"<!-- {MARK}[agents] soon -->\nSee"),
        ),
    ],
)
def test_a_comment_suppresses(repo, path, text):
    report = repo.write({path: text}).check(ignore=["unused-suppression"])
    assert (places(report), report.hidden) == ([], {"suppressed": 1})


def test_a_comment_in_a_notebook_covers_only_its_cell(repo):
    sources = [f"import requests\n{CALL}  # {MARK}[no-timeout] streams", f"%time\n{CALL}"]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    report = repo.write({"a.ipynb": json.dumps({"cells": cells})}).check()
    assert [(f.cell, f.line, f.excerpt) for f in report.findings] == [(2, 2, CALL)]


def test_text_in_a_string_is_no_comment(repo):
    repo.write({"a.py": f'import requests\nrequests.get("# {MARK}[no-timeout]")\n'})
    assert places(repo.check()) == ["no-timeout a.py:2"]


def test_a_comment_at_any_copy_covers_a_duplicate(repo):
    excused = tally().replace("total = 0", f"total = 0  # {MARK}[repeated-logic] kept apart")
    repo.write({"a.py": tally(), "b.py": tally(), "c.py": excused})
    assert places(repo.check()) == []
    assert places(repo.json("check", "a.py")) == []


@pytest.mark.parametrize(
    ("names", "words"),
    [("[no-timeout]", "reports nothing"), ("[no-timout]", "`no-timeout`?"), ("", "names no rule")],
)
def test_an_unused_suppression_is_a_warning(repo, names, words):
    report = repo.write({"a.py": f"x = 1  # {MARK}{names} why\n"}).check()
    [finding] = report.findings
    assert (finding.rule, finding.severity, finding.column) == ("unused-suppression", "warning", 8)
    assert words in finding.message
    assert report.verdict == "PASS"


def test_it_is_not_unused_when_its_rule_did_not_run(repo):
    comment = f"x = 1  # {MARK}[no-timeout] why\n"
    assert places(repo.write({"a.py": comment}).check("code.complexity")) == []
    assert places(repo.write({"a.py": comment + "def (\n"}).check()) == ["unparsable a.py:2"]


def test_a_comment_that_a_formatter_moved_to_the_closing_bracket_still_covers_the_call(repo):
    call = 'requests.get(\n    "https://example.org"\n)  # qualint: ignore[no-timeout] it streams\n'
    repo.write({"a.py": f'import requests\nrequests.get("https://example.org")\n{call}'})
    assert places(repo.check()) == ["no-timeout a.py:2"]


@pytest.mark.parametrize(("branches", "is_reported"), [(12, False), (3, True)])
def test_a_comment_that_the_first_release_needed_is_not_unused(repo, branches, is_reported):
    body = "".join(f"    if x == {n}: return {n}\n" for n in range(branches))
    repo.write({"a.py": f"def pick(x):  # qualint: ignore[too-many-paths] a table\n{body}"})
    assert places(repo.check()) == ["unused-suppression a.py:1"] * is_reported
