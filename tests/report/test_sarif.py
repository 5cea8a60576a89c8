import json
import os
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest

from qualint.model import Crash, Location, Outcome, Rule, Severity, Skipped
from qualint.report import sarif
from tests.report import sample


def run_of(report):
    """The one run, checked against what GitHub requires, and the schema if one is named."""
    log = json.loads(sarif.render(report))
    if schema := os.environ.get("QUALINT_SARIF_SCHEMA"):
        checker = jsonschema.FormatChecker()
        jsonschema.validate(log, json.loads(Path(schema).read_bytes()), format_checker=checker)
    assert log["version"] == "2.1.0" and log["$schema"]
    (run,) = log["runs"]
    assert run["columnKind"] == "unicodeCodePoints"
    rules = run["tool"]["driver"]["rules"]
    for rule in rules:
        assert rule["help"]["text"]
        assert all(0 < len(rule[f"{k}Description"]["text"]) <= 1024 for k in ("short", "full"))
    for result in run["results"]:
        assert_complete(result, rules)
    return run


def assert_complete(result, rules):
    assert rules[result["ruleIndex"]]["id"] == result["ruleId"]
    assert result["message"]["text"] and result["level"] in ("error", "warning")
    assert list(result["partialFingerprints"]) == ["qualint/v1"]
    uri, region = where(result["locations"][0])
    assert uri and not uri.startswith("/")
    assert 1 <= region["startLine"] == region["endLine"]
    assert 1 <= region["startColumn"] < region["endColumn"]


def where(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]


def result_of(run, rule):
    return next(result for result in run["results"] if result["ruleId"] == rule)


def test_a_real_run_has_rules_regions_and_linked_copies(repo):
    run = run_of(sample.detailed_report(repo.write(sample.FILES)))
    uri, region = where(result_of(run, "empty-catch")["locations"][0])
    line = repo.read(uri).splitlines()[region["startLine"] - 1]
    assert line[region["startColumn"] - 1 : region["endColumn"] - 1] == "except Exception:"
    copies = result_of(run, "repeated-logic")
    assert [(r["id"], where(r)[0]) for r in copies["relatedLocations"]] == [
        (1, "fees/film.py"),
        (2, "fees/game.py"),
    ]
    assert "[fees/game.py:2](2)" in copies["message"]["text"]


def test_a_flow_is_a_code_flow_from_source_to_sink():
    (result,) = run_of(sample.report_of(sample.finding(flow=sample.FLOW)))["results"]
    ((thread,),) = (flow["threadFlows"] for flow in result["codeFlows"])
    steps = [step["location"] for step in thread["locations"]]
    assert [(where(s)[0], where(s)[1]["startLine"], s["message"]["text"]) for s in steps] == [
        (step.path, step.line, step.note) for step in sample.FLOW
    ]


def test_cwe_ids_become_tags():
    words = dict.fromkeys(("summary", "reason", "help"), "Text.")
    rule = Rule(
        name="empty-handler",
        check="code.secrets",
        severity=Severity.ERROR,
        bad=(),
        good=(),
        cwe=(89, 798),
        **words,
    )
    (described,) = run_of(sample.report_of(sample.finding(), rules=(rule,)))["tool"]["driver"][
        "rules"
    ]
    assert described["properties"]["tags"] == [
        "code.secrets",
        "security",
        "external/cwe/cwe-089",
        "external/cwe/cwe-798",
    ]


def test_a_clean_run_has_empty_lists():
    run = run_of(sample.report_of(verdict=Outcome.PASS))
    assert run["results"] == [] and run["invocations"][0]["executionSuccessful"]


def test_awkward_paths_and_messages_stay_text():
    (result,) = run_of(sample.awkward_report())["results"]
    uri, _region = where(result["locations"][0])
    assert unquote(uri) == sample.AWKWARD_PATH and not set(uri) & set(" :#?[]<>|é")
    message = result["message"]["text"]
    assert message.isprintable() and "naïve 日本" in message
    assert "{{0}}" in message and r"\[link\](" in message


def test_a_name_that_is_not_utf8_keeps_its_bytes():
    (result,) = run_of(sample.report_of(sample.finding(path="caf\udce9.py")))["results"]
    assert where(result["locations"][0])[0] == "caf%E9.py"


def test_a_missing_file_is_shown_on_a_nearby_file_and_named():
    missing = sample.finding(path="LICENSE", line=1)
    report = sample.report_of(missing, pins={("LICENSE", None, 1): Location("README.md")})
    (result,) = run_of(report)["results"]
    assert where(result["locations"][0])[0] == "README.md"
    assert result["message"]["text"] == "LICENSE: Wrong."


def test_what_was_not_checked_is_told():
    report = sample.report_of(
        crashes=(Crash("code", "a.py", "boom"),), skipped=(Skipped("b.min.js", "minified"),)
    )
    (invocation,) = run_of(report)["invocations"]
    assert not invocation["executionSuccessful"]
    assert [n["level"] for n in invocation["toolExecutionNotifications"]] == ["error", "note"]


@pytest.mark.parametrize(("number", "notices"), [(4, 0), (8, 1)])
def test_past_the_limit_the_errors_are_kept(monkeypatch, number, notices):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 4)
    run = run_of(sample.report_of(*sample.many_findings(number)))
    assert len(run["results"]) == 4
    assert [result["level"] for result in run["results"]].count("error") == number // 2
    assert len(run["invocations"][0]["toolExecutionNotifications"]) == notices
