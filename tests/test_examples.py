"""Every example that `qualint explain` shows is checked by the real engine."""

import pytest

from qualint.engine.catalog import all_rules
from tests.support import Repo, places

RULES = list(all_rules().values())


def examples(kind):
    return [
        pytest.param(rule, example, id=f"{rule.name}-{number}")
        for rule in RULES
        for number, example in enumerate(getattr(rule, kind), 1)
    ]


def findings_of(rule, example, folder):
    repo = Repo(folder).write({"qualint.toml": example.config, **example.files})
    if rule.check == "gate":  # its examples are changes
        repo.git("commit", "-q", "--allow-empty", "-m", "Start")
        return places(repo.json("check", "--diff", "HEAD"), rule.name)
    report = repo.check()
    assert not report.crashes
    if rule.check != "code.syntax":
        assert not places(report, "unparsable") + places(report, "partly-parsed")
    return places(report, rule.name)


@pytest.mark.parametrize(("rule", "example"), examples("bad"))
def test_bad_example_is_reported(rule, example, tmp_path):
    assert findings_of(rule, example, tmp_path)


@pytest.mark.parametrize(("rule", "example"), examples("good"))
def test_good_example_is_not_reported(rule, example, tmp_path):
    assert findings_of(rule, example, tmp_path) == []


def test_every_rule_has_a_whole_page():
    lacking = [
        r.name for r in RULES if not (r.summary and r.reason and r.help and r.bad and r.good)
    ]
    assert lacking == []
