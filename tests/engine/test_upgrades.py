"""A baseline from an earlier release. Here, that release could not find `empty-catch` in a.py."""

import pytest

from tests.samples import CLEAN, long_function, swallowing
from tests.support import Repo, places

FILE = "qualint-baseline.jsonl"
OLD_BASELINE = {FILE: '{"qualint_baseline": 1}\n'}
HELD = "from before the upgrade"
HOOK = "repos:\n- repo: https://example.org/qualint\n  rev: {}\n  hooks: [{{id: qualint}}]\n"


@pytest.fixture(autouse=True)
def committed_after_the_release(monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")


@pytest.fixture
def upgraded(repo):
    repo.write({"first.py": CLEAN}).commit()
    repo.write({"a.py": swallowing(), **OLD_BASELINE}).commit()
    return repo


def test_old_problems_are_counted_until_they_are_recorded(upgraded):
    report = upgraded.json("check", "--strict")
    assert (report["verdict"], report["hidden"]) == ("PASS", {HELD: 1})
    assert "1 older problem" in report["notes"][0] and "`qualint baseline`" in report["notes"][0]
    for partial in (["--prune"], ["--select", "agents"]):
        upgraded.run("baseline", *partial)
        assert upgraded.check().hidden == {HELD: 1}
    upgraded.run("baseline")
    assert upgraded.check().hidden == {"in the baseline": 1}


def test_new_code_gets_every_rule_before_and_after_its_commit(upgraded):
    upgraded.git("mv", "a.py", "b.py")
    upgraded.write({"b.py": swallowing() + swallowing("save")}).git("add", "-A")
    assert places(upgraded.json("check", "--staged")) == ["empty-catch b.py:9"]
    upgraded.commit()
    assert places(upgraded.check()) == ["empty-catch b.py:9"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".pre-commit-config.yaml", HOOK),
        ("requirements/dev.txt", "qualint[lsp]=={}\n"),
        ("uv.lock", '[[package]]\nname = "qualint"\nversion = "{}"\n'),
        (".github/workflows/ci.yml", "      - uses: someone/qualint@{}\n"),
    ],
)
def test_code_from_before_the_pinned_version_changed_is_old(upgraded, path, text):
    upgraded.write({path: text.format("0.1.0")}).commit()
    upgraded.write({"b.py": swallowing("save")}).commit()
    assert places(upgraded.check()) == ["empty-catch b.py:4"]
    assert upgraded.write({path: text.format("0.2.0")}).check().hidden == {HELD: 2}
    upgraded.commit()
    upgraded.write({"c.py": swallowing("send"), path: text.format("0.2.0") + "# a note\n"}).commit()
    assert places(upgraded.check()) == ["empty-catch c.py:4"]


def test_code_from_before_the_release_is_old(repo, monkeypatch):
    monkeypatch.setattr("qualint.engine.upgrades.RULES_DATE", 20200101)
    for date, files in [
        ("2018", OLD_BASELINE),
        ("2019", {"a.py": swallowing()}),
        ("2021", {"b.py": swallowing("save")}),
    ]:
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{date}-01-01T00:00:00Z")
        repo.write(files).commit()
    assert places(repo.check()) == ["empty-catch b.py:4"]


def test_a_size_that_is_counted_higher_now_grows_from_the_new_count(repo):
    entry = '{"path": "a.py", "rule": "function-too-long", "owner": "build", "measure": 31}\n'
    repo.write({"a.py": long_function(50), FILE: OLD_BASELINE[FILE] + entry}).commit()
    assert repo.check().hidden == {HELD: 1}
    [finding] = repo.write({"a.py": long_function(52)}).check().findings
    assert (finding.severity, "grown from 50" in finding.message) == ("warning", True)


def test_without_history_only_findings_that_the_old_release_lacked_pass(upgraded, tmp_path):
    upgraded.write({"b.py": "x = 1  # qualint: ignore[no-timeout] once needed\n"}).commit()
    upgraded.git("clone", "-q", "--depth=1", upgraded.root.as_uri(), tmp_path / "shallow")
    report = Repo(tmp_path / "shallow", init=False).check()
    assert (places(report), report.hidden) == (["empty-catch a.py:4"], {HELD: 1})
    assert "git history" in report.notes[1]


def test_without_history_the_entry_of_a_warning_covers_the_error_that_it_became(tmp_path):
    entry = '{"path": "a.py", "rule": "unchecked-index", "owner": "get", "code": "re"}\n'
    view = (
        "import re\nfrom flask import request\n\n"
        "def get():\n    return re.match('a', request.args['q']).group(0)\n"
    )
    repo = Repo(tmp_path, init=False).write({"a.py": view})
    assert places(repo.check("maybe-null-used")) == ["maybe-null-used a.py:5"]
    assert places(repo.write({FILE: OLD_BASELINE[FILE] + entry}).check("maybe-null-used")) == []


def test_without_history_an_entry_covers_its_finding_at_another_column(tmp_path):
    entry = '{"path": "a.py", "rule": "empty-catch", "owner": "load", "code": "try"}\n'
    files = {"a.py": swallowing() + swallowing("save"), FILE: OLD_BASELINE[FILE] + entry}
    assert places(Repo(tmp_path, init=False).write(files).check()) == ["empty-catch a.py:9"]


def test_without_history_warnings_and_flows_across_files_pass_until_the_code_changes(repo):
    view = "from flask import request\nimport db\n\ndef get():\n    db.find(request.args['q'])\n"
    store = "import os\n\ndef find(name):\n    os.system('grep ' + name)\n"
    logged = "load().catch((error) => console.log(error));\n"
    repo.write({"first.py": CLEAN}).commit()
    repo.write({"view.py": view, "db.py": store, "a.js": logged, **OLD_BASELINE}).commit()
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), "../shallow")
    shallow = Repo(repo.root.parent / "shallow", init=False)
    report = shallow.check("command-injection", "log-without-context", strict=True)
    assert (report.verdict, report.hidden) == ("PASS", {HELD: 2})
    assert "git history" in report.notes[1]
    report = shallow.write({"b.js": logged}).check("log-without-context")
    assert places(report) == ["log-without-context b.js:1"]
