"""What every format shares: the coverage of the run, flows, and advice of several lines."""

import json
from importlib import import_module

import jsonschema
import pytest

from qualint.model import Coverage, Outcome, Row, Suppressed
from qualint.report.coverage import describe
from tests.report import sample
from tests.support import PROJECT_ROOT

COMMIT = "1a2b3c4" + "0" * 33
PASSED = {"verdict": Outcome.PASS, "rows": (Row("code.syntax", Outcome.PASS, "no findings"),)}


def render(name, report):
    return import_module(f"qualint.report.{name}").render(report)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({}, "Covers the whole repository; all configured checks."),
        (
            {"ignore": ("team",), "commit": COMMIT, "branch": "main"},
            "Partial run: the whole repository; all configured checks except team;"
            " commit 1a2b3c4 on main.",
        ),
        (
            {"whole_repository": False, "paths": ("app",), "select": ("code",)},
            "Partial run: only app; only code.",
        ),
        (
            {"whole_repository": False, "base": COMMIT, "paths": ("app",)},
            "Partial run: only the changes since 1a2b3c4 in app; all configured checks.",
        ),
    ],
)
def test_the_description(fields, text):
    assert describe(Coverage(**fields)) == text


@pytest.mark.parametrize("name", ["markdown", "sarif", "github", "junit"])
def test_a_partial_run_says_so(name):
    whole = Coverage(commit=COMMIT, branch="feature-x")
    part = Coverage(whole_repository=False, paths=("one-folder",))
    text = render(name, sample.report_of(coverage=whole, **PASSED))
    assert "1a2b3c4" in text and "feature-x" in text and "Partial run" not in text
    assert "Partial run: only one-folder" in render(name, sample.report_of(coverage=part, **PASSED))


def test_json_has_coverage_flows_and_suppressed_findings():
    found = sample.finding(flow=sample.FLOW)
    coverage = Coverage(select=("code",), date="2026-01-02T03:04:05Z")
    report = sample.report_of(
        found, coverage=coverage, suppressed=(Suppressed(found, "test data"),)
    )
    data = json.loads(render("json", report))
    schema = json.loads((PROJECT_ROOT / "schemas/report.schema.json").read_bytes())
    jsonschema.validate(
        data | {"score": {"r_factor": 1, "coverage": 1, "band": None, "inputs": {}}}, schema
    )
    assert data["coverage"]["partial"] and "2026" not in str(data)
    assert [step["note"] for step in data["findings"][0]["flow"]] == [s.note for s in sample.FLOW]
    assert data["suppressed"][0]["reason"] == "test data"


def test_markdown_lists_the_steps_of_a_flow():
    text = render("markdown", sample.report_of(sample.finding(flow=sample.FLOW)))
    assert "1. app/views.py:3: `q` comes from the request\n2. app/views.py:4: passed" in text


@pytest.mark.parametrize("name", ["markdown", "github", "junit"])
def test_advice_of_several_lines_has_no_literal_line_break(name):
    text = render(name, sample.report_of(sample.finding(help="Write:\n  a = 1")))
    assert "a = 1" in text and "\\n" not in text
