import json
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.errors import UnreadableFileError
from qualint.score.readers.agentdb import read_agentdb
from qualint.score.readers.description import count_boxes
from qualint.score.readers.junit import count_tests
from qualint.score.readers.sarif import read_problems
from tests.score.samples import AgentDb, junit, sarif

PYTEST_SUITE = """
import pytest
def test_passes(): pass
def test_fails(): assert 0, "\\x1b[31mred"
@pytest.mark.skip
def test_skipped(): pass
@pytest.mark.xfail
def test_expected_to_fail(): assert 0
@pytest.mark.xfail
def test_passes_unexpectedly(): pass
def test_errors(no_such_fixture): pass
"""


def count_errors(text, name):
    log = read_problems(text, name)
    return len(log.problems) if log.problems or log.is_complete else None


def counts(text):
    found = count_tests(text, "report.xml")
    return found["passed"], found["failed"], found["skipped"]


def test_what_pytest_really_writes(repo):
    repo.write({"test_it.py": PYTEST_SUITE})
    command = (sys.executable, "-m", "pytest", "--junitxml=report.xml")
    repo.call(*command, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert counts(repo.read("report.xml")) == (2, 2, 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<testsuite tests="9" failures="4"><testcase/></testsuite>', (1, 0, 0)),
        ('<testsuite><testcase name="same"/><testcase name="same"/></testsuite>', (2, 0, 0)),
        ("<testsuite><testcase><failure/><failure/><error/></testcase></testsuite>", (0, 1, 0)),
        ("<testsuite><testcase><skipped/><error/></testcase></testsuite>", (0, 1, 0)),
        (
            "<testsuites><testsuite><testsuite><testcase/></testsuite></testsuite></testsuites>",
            (1, 0, 0),
        ),
        ('<testsuite xmlns="urn:x"><testcase><skipped/></testcase></testsuite>', (0, 0, 1)),
        (
            "<testsuite><testcase><failure>\x1b[0m&#27;&#x1B;</failure></testcase></testsuite>",
            (0, 1, 0),
        ),
        ("<testsuite><testcase><![CDATA[<failure/>]]></testcase></testsuite>", (1, 0, 0)),
        ('\n<?xml version="1.0" encoding="UTF-16"?><testsuites/>', (0, 0, 0)),
    ],
)
def test_junit_counts_elements(text, expected):
    assert counts(text) == expected


@pytest.mark.parametrize(
    "suite", ['name="pytest"', 'name="mine" tests="3" errors="0" skipped="0" hostname="h"']
)
def test_the_attempts_of_pytest_rerunfailures_are_not_passes(suite):
    def case(name, body=""):
        return f'<testcase classname="test_it" name="{name}">{body}</testcase>'

    attempts = (case("a") + case("b") + case("flaky")) * 2
    final = case("a", "<failure/>") + case("b", "<failure/>") + case("flaky")
    assert counts(f"<testsuite {suite}>{attempts}{final}</testsuite>") == (1, 2, 0)


def test_a_failing_todo_of_node_is_skipped():
    todo = '<testcase failure="x"><skipped type="todo"/><failure/></testcase>'
    assert counts(f"<testsuites>{todo}<testcase/></testsuites>") == (1, 0, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not well-formed"),
        (junit(3)[:-20], "not well-formed"),
        ("<coverage/>", "not JUnit"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><testsuite>&e;</testsuite>', "entities"),
    ],
)
def test_bad_junit_names_the_file_and_the_cause(text, cause):
    with pytest.raises(UnreadableFileError, match=rf"report\.xml: .*{cause}"):
        counts(text)


@given(st.integers(0, 150), st.text(max_size=4))
def test_damaged_files_are_read_or_refused(cut, noise):
    for read, text in ((count_tests, junit(1, 1, 1)), (count_errors, sarif({"level": "error"}))):
        with suppress(UnreadableFileError):
            found = read(text[:cut] + noise + text[cut:], "file")
            assert found in (None, 0, 1) or found.total() <= 3


TASKS = """\
- [x] one
  * [X] nested
    1. [ ] deeper
> + [ ] quoted

- [x](page.md) a link
- [] not a box
- later [x] in the line
- `[x]` code
- [ ]

<!--
- [x] in a comment
-->
```
- [x] fenced
```

    - [x] indented code

[x] no list
"""


def test_only_real_boxes_count():
    assert count_boxes(TASKS) == (2, 5)


RULES = [
    {"id": "soft", "defaultConfiguration": {"level": "warning"}},
    {"id": "hard", "defaultConfiguration": {"level": "error"}},
    {"id": "sql", "properties": {"tags": ["security", "external/cwe/cwe-89"]}},
    {"id": "temp-file", "properties": {"tags": ["security", "external/cwe/cwe-377"]}},
]


@pytest.mark.parametrize(
    ("result", "errors"),
    [
        ({"level": "error"}, 1),
        ({"level": "warning", "ruleId": "hard"}, 0),
        ({"ruleId": "hard"}, 1),
        ({"ruleIndex": 1}, 1),
        ({"rule": {"id": "hard"}}, 1),
        ({"ruleId": "soft"}, 0),
        ({"ruleId": "no-level-anywhere", "ruleIndex": 7}, 1),
        ({"ruleId": "sql", "properties": {"issue_severity": "MEDIUM"}}, 1),
        ({"ruleId": "temp-file", "properties": {"issue_severity": "MEDIUM"}}, 0),
        ({"ruleId": "sql", "level": "warning"}, 1),
        ({"ruleId": "sql", "level": "note"}, 0),
        ({"ruleId": "soft", "properties": {"tags": ["CWE-78: OS Command Injection"]}}, 1),
        ({"ruleId": "soft", "properties": {"security-severity": "7.5"}}, 1),
        ({"ruleId": "soft", "properties": {"security-severity": "6.9"}}, 0),
        ({"ruleId": "hard", "kind": "pass"}, 0),
        ({"level": "error", "baselineState": "absent"}, 0),
        ({"level": "error", "suppressions": []}, 1),
        ({"level": "error", "suppressions": [{"kind": "inSource"}]}, 0),
        ({"level": "error", "suppressions": [{"kind": "external", "status": "rejected"}]}, 1),
    ],
)
def test_sarif_levels(result, errors):
    assert count_errors(sarif(result, rules=RULES), "scan.sarif") == errors


def test_sarif_rules_in_extensions_and_overrides():
    tool = {"driver": {"name": "scanner"}, "extensions": [{"name": "pack", "rules": RULES}]}
    in_pack = {"rule": {"index": 1, "toolComponent": {"index": 0}}}
    assert count_errors(sarif(in_pack, tool=tool), "scan.sarif") == 1
    raised = {"descriptor": {"index": 0}, "configuration": {"level": "error"}}
    run = [{"executionSuccessful": True, "ruleConfigurationOverrides": [raised]}]
    assert count_errors(sarif({"ruleId": "soft"}, rules=RULES, invocations=run), "scan.sarif") == 1


@pytest.mark.parametrize(
    "text", [sarif(invocations=[{"executionSuccessful": False}]), '{"runs": [{}]}', '{"runs": []}']
)
def test_a_scan_that_did_not_finish_is_not_clean(text):
    assert count_errors(text, "scan.sarif") is None


@pytest.mark.parametrize(
    "text",
    ["", "{}", sarif({"level": "ERROR"}), '{"runs": 3}', '{"x":' + "[" * 100_000],
    ids=range(5),
)
def test_other_json_is_not_sarif(text):
    with pytest.raises(UnreadableFileError, match="not a SARIF log"):
        count_errors(text, "scan.sarif")


def test_agentdb_rows_are_read_or_counted_and_the_file_is_unchanged(tmp_path):
    db = AgentDb(tmp_path / "a #1?.db" if sys.platform != "win32" else tmp_path / "a #1.db")
    db.contract("C1", tokens=(100, 0, 50), tier=2, constraints={"files": ["a/**"]}, files=["b"])
    db.contract("C2", tier="high", constraints="Only prose.", files=["b", 7], max_budget_usd=5)
    db.context("C3", "contract", "C3", "not JSON")
    db.verdicts("C1", "fail", "--help", "FAIL", "pass", "fail")
    db.verdicts("deleted", "fail")
    for name, milliseconds in (("hook", 9), ("session:end", 0), ("session:end", 1500)):
        db.event(name, milliseconds)
    before = db.path.read_bytes()
    found = read_agentdb(db.path, "agent.db")
    assert [(c.files, c.tier, c.tokens, c.revisions, c.budget_usd) for c in found.contracts] == [
        (("a/**",), "2", 150, 2, None),
        (("b",), None, 0, None, 5),
    ]
    assert ([run.seconds for run in found.runs], found.unusable_rows) == ([1.5], 4)
    assert db.path.read_bytes() == before


def test_a_verdict_without_a_contract_id_goes_to_the_contract_of_its_time(tmp_path):
    db = AgentDb(tmp_path / "agent.db")
    db.verdicts("", "fail")
    db.contract("C1")
    db.verdicts("", "fail", "pass")
    db.contract("C2")
    for name in ("C1", "deleted"):
        content = {"result": "fail", "evidence": json.dumps({"contract": name})}
        db.context(f"about {name}", "verdict", "", json.dumps(content))
    db.verdicts(None, "pass")
    found = read_agentdb(db.path, "agent.db")
    assert [c.verdicts for c in found.contracts] == [["fail", "pass", "fail"], ["pass"]]
    assert found.unusable_rows == 2


def test_agentdb_without_later_tables_and_as_an_export(tmp_path):
    db = AgentDb(tmp_path / "agent.db")
    db.contract("C1", files=["a"])
    db.execute("DROP TABLE events")
    db.execute("DROP TABLE execution_traces")
    row = {"id": "C1", "type": "contract", "content": '{"files": ["a"]}'}
    export = tmp_path / "agent.db.json"
    export.write_text(json.dumps({"format": 1, "tables": {"context": [row]}}), encoding="utf-16")
    for path in (db.path, export):
        assert [contract.files for contract in read_agentdb(path, "db").contracts] == [("a",)]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"text",
        b"SQLite format 3\0broken",
        b'{"format": 1, "tables": {}}',
        b'{"format": 2, "tables": {"context": []}}',
    ],
)
def test_other_files_are_not_agentdb(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(UnreadableFileError, match=r"other: .*agentdb"):
        read_agentdb(tmp_path / "other", "other")
