import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from qualint.model import Finding, Outcome, Report, Row, Score, Severity, Skipped
from qualint.report.markdown import render
from tests.rules.team.recipe_team import BOSS, drop, team_files

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def report_saying(text):
    finding = Finding("a-rule", "code.complexity", Severity.ERROR, text, 3, 1, text, text)
    row = Row("code.complexity", Outcome.FAIL, text)
    return Report(
        name=text,
        verdict=Outcome.FAIL,
        rows=(row,),
        findings=(finding,),
        skipped=(Skipped(text, text),),
        hidden={"suppressed": 2},
        score=Score(0.9, 0.8, "production-ready", ()),
    )


def test_each_team_gets_the_checklists_own_report(repo):
    repo.write(team_files(under="teams/lunch/") | team_files(drop(BOSS), under="teams/supper/"))
    lines = repo.run("check", "--select", "team", "--format", "markdown").stdout.splitlines()
    assert [line for line in lines if line.startswith(("# ", "Overall"))] == [
        "# Quality Validation Report: lunch",
        "Overall: PASS (0 failures listed above)",
        "# Quality Validation Report: supper",
        "Overall: FAIL (1 failure listed above)",
    ]
    assert lines.count("| Item | Verdict | Evidence |") == 2
    assert "| 1.1 | PASS | found teams/lunch/CLAUDE.md |" in lines
    assert sum(line[2:3].isdigit() for line in lines if line.startswith("| ")) == 82


@pytest.mark.parametrize(
    ("other", "title"),
    [(Outcome.PASS, "# Quality Validation Report"), (Outcome.FAIL, "# qualint report")],
)
def test_the_checklist_comes_first_unless_another_check_fails(other, title):
    rows = (Row("agents.content", other, "1 file"), Row("team.1.1", Outcome.PASS, "found"))
    text = render(Report(name="lunch", verdict=other, rows=rows, findings=()))
    assert text.startswith(title)
    assert "| agents.content |" in text
    assert "| 1.1 | PASS |" in text


def test_the_general_report_has_verdict_table_findings_and_counts():
    text = render(report_saying("my_app.py"))
    for part in (
        "**NOT READY: 1 error",
        "| code.complexity | FAIL | my_app.py |",
        "| error | my_app.py:3 | a-rule |",
        "Skipped 1 file",
        "2 suppressed",
        "R-factor 0.90",
    ):
        assert part in text


MARKS = [
    "|",
    "`",
    "``",
    "\\",
    "<b>",
    "[a](b)",
    "![",
    "*",
    "_",
    "~~",
    "&lt;",
    "a",
    " ",
    "#",
    "\n",
    "\x1b",
]


@given(st.lists(st.sampled_from(MARKS), max_size=12).map(lambda marks: f"x{''.join(marks)}x"))
def test_users_text_stays_text(text):
    tokens, usual = (PARSER.parse(render(report_saying(said))) for said in (text, "x"))
    assert [token.type for token in tokens] == [token.type for token in usual]
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for parts in inline[2:] for part in parts} <= {"text", "code_inline"}
    evidence = "".join(
        f"{part.markup}{part.content}{part.markup}" if part.tag else part.content
        for part in inline[8]
    )
    assert evidence == text.replace("\n", "\\n").replace("\x1b", "\\x1b")
