from urllib.parse import unquote

from hypothesis import given
from hypothesis import strategies as st

from qualint.model import Crash, Outcome, Row
from qualint.report import github, markdown
from tests.report import sample

MEBIBYTE = 1024 * 1024


def commands(report):
    """(level, properties, message) of each command, split as the runner splits them."""
    *lines, verdict = github.render(report).splitlines()
    assert "READY" in verdict
    parsed = []
    for line in lines:
        assert line.startswith("::") and line.isprintable()
        head, _, message = line[2:].partition("::")
        level, _, settings = head.partition(" ")
        pairs = (setting.split("=", 1) for setting in settings.split(","))
        parsed.append((level, {key: unquote(value) for key, value in pairs}, unquote(message)))
    return parsed


def test_an_annotation_has_the_place_the_rule_and_the_advice():
    properties = {"file": "app/a.py", "line": "2", "col": "5", "title": "qualint empty-handler"}
    assert commands(sample.report_of(sample.finding())) == [
        ("error", properties, "app/a.py:2: Wrong.\nFix it.")
    ]


def test_errors_come_first():
    levels = [command[0] for command in commands(sample.report_of(*sample.many_findings(4)))]
    assert levels == ["error", "error", "warning", "warning"]


def test_awkward_text_makes_one_command():
    ((_level, properties, message),) = commands(sample.awkward_report())
    assert properties["file"] == sample.AWKWARD_PATH
    assert message.endswith("\\r\n::error::second line")


@given(st.text("a%0AD25:,=\r\né", min_size=1))
def test_any_path_comes_back_as_it_was(path):
    ((_level, properties, _message),) = commands(sample.report_of(sample.finding(path=path)))
    assert properties["file"] == path


def test_a_notebook_finding_names_its_cell_and_has_no_column():
    report = sample.report_of(sample.finding(path="a.ipynb", cell=3))
    ((_level, properties, message),) = commands(report)
    assert "col" not in properties and message.startswith("a.ipynb:cell 3:2: ")


def test_a_failure_with_no_finding_is_annotated():
    rows = (Row("team.5.1", Outcome.FAIL, "needs a person"),)
    report = sample.report_of(rows=rows, crashes=(Crash("code", "a.py", "boom"),))
    assert [command[2] for command in commands(report)] == ["a.py: boom", ".: needs a person"]


def test_a_short_summary_is_the_markdown_report():
    report = sample.awkward_report()
    assert github.step_summary(report) == markdown.render(report)


def test_a_long_summary_keeps_the_errors_and_the_true_counts():
    summary = github.step_summary(sample.report_of(*sample.many_findings(2000, message="é" * 400)))
    assert MEBIBYTE / 2 < len(summary.encode()) < MEBIBYTE
    assert "1,000 errors, 1,000 warnings" in summary.splitlines()[0]
    assert summary.count("\n| error |") == 1000


def test_tables_too_long_for_a_summary_are_cut():
    rows = tuple(Row(f"plugin.{n}", Outcome.PASS, "é" * 2000) for n in range(300))
    summary = github.step_summary(sample.report_of(rows=rows))
    assert len(summary.encode()) < MEBIBYTE and "The rest is cut." in summary
