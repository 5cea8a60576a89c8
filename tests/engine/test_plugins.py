"""Plugins, installed as Python sees any package. They also simulate a rule that crashes."""

import re

import pytest

from tests.samples import swallowing
from tests.support import PROJECT_ROOT, Repo, places

UNRELIABLE = """
import os
from qualint.plugin import FileRule, Rule, Severity

RULE = Rule(name="flaky", check="acme.flaky", severity=Severity.ERROR,
            summary="s", reason="r", help="h", bad=(), good=())

def find(path, text):
    if "raise" in text:
        raise KeyError("a bug")
    if "die" in text:
        os._exit(9)
    yield RULE.finding(path, 1, "seen")

PLUGIN = FileRule(RULE, ["*.txt"], find)
"""


@pytest.fixture
def install(tmp_path):
    def installed(source, target="PLUGIN", version="1.0"):
        Repo(tmp_path / "site", init=False).write(
            {
                "acme_rules.py": source,
                "acme.dist-info/METADATA": f"Name: acme\nVersion: {version}\n",
                "acme.dist-info/entry_points.txt": f"[qualint.rules]\nacme = acme_rules:{target}\n",
            }
        )
        return {"PYTHONPATH": str(tmp_path / "site"), "PYTHONDONTWRITEBYTECODE": "1"}

    return installed


def test_the_documented_example_works(repo, install):
    page = (PROJECT_ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    env = install(re.findall(r"```python\n(.*?)```", page, re.S)[0], "LATEST_TAG")
    repo.write({"Dockerfile": "# base\nFROM python:latest\n"})
    assert places(repo.json("check", env=env)) == ["latest-tag Dockerfile:2"]
    assert "FROM python:3.13" in repo.run("explain", "latest-tag", env=env).stdout
    assert repo.run("check", "--ignore", "acme", env=env).returncode == 0


def test_a_new_plugin_version_is_not_served_from_the_cache(repo, install):
    repo.write({"a.txt": "x"}).run("check", env=install(UNRELIABLE))
    newer = install(UNRELIABLE.replace('"seen"', '"seen again"'), version="2.0")
    assert "seen again" in repo.run("check", env=newer).stdout


def test_a_crash_gives_an_error_row_and_the_rest_is_checked(repo, install):
    env = install(UNRELIABLE)
    repo.write({"a.txt": "raise", "b.txt": "fine", "c.py": swallowing()})
    for _also_when_cached in range(2):
        report = repo.json("check", env=env)
        assert places(report) == ["flaky b.txt:1", "empty-catch c.py:4"]
        [row] = [row for row in report["checks"] if row["outcome"] == "ERROR"]
        assert (row["id"], report["verdict"]) == ("acme.flaky", "ERROR")
        assert "a.txt: KeyError" in row["evidence"]
    assert repo.run("check", env=env).returncode == 2


def test_a_dead_worker_costs_one_file(repo, install):
    repo.write({f"{number:03}.txt": "die" if number == 250 else "fine" for number in range(520)})
    report = repo.json("check", "--jobs", "2", env=install(UNRELIABLE))
    assert [crash["path"] for crash in report["crashes"]] == ["250.txt"]
    assert len(report["findings"]) == 519


def test_a_broken_plugin_is_named(repo, install):
    done = repo.run("check", env=install("PLUGIN = 3"))
    assert done.returncode == 2
    assert "`acme` of acme 1.0" in done.stderr
