import json

import pytest

from qualint.engine.ci_locations import pins_for
from qualint.engine.project import open_project
from qualint.report.ci_locations import ci_location, ci_message
from tests.report import sample

CODE = ["import requests\n", "\n", "requests.get(url)"]


def notebook(source, **layout):
    cells = [
        {"cell_type": "markdown", "metadata": {"source": ["decoy"]}, "source": ["# Loans"]},
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": []},
        {"cell_type": "code", "metadata": {}, "outputs": [], "source": source},
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, **layout)


def pinned(repo, **fields):
    finding = sample.finding(**fields)
    pins = pins_for([finding], open_project(near=repo.root).repository())
    pin = ci_location(sample.report_of(finding, pins=pins), finding)
    return pin and (pin.path, pin.line)


@pytest.mark.parametrize(
    "text",
    [
        notebook(CODE, indent=1),
        notebook(CODE, indent=2).replace("\n", "\r\n"),
        notebook("".join(CODE), indent=1),
        notebook(CODE),
    ],
    ids=["jupyter", "crlf", "one string", "one line"],
)
def test_a_notebook_line_is_shown_where_the_file_holds_it(repo, text):
    report = sample.detailed_report(repo.write({"loans.ipynb": text}))
    finding = next(finding for finding in report.findings if finding.rule == "no-timeout")
    assert "requests.get(url)" in text.splitlines()[ci_location(report, finding).line - 1]
    assert ci_message(report, finding).startswith("loans.ipynb:cell 3:3: ")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("team/agents/b.md", None),
        ("team/agents", ("team/agents/b.md", 1)),
        ("team/skills/gone/SKILL.md", ("team/CLAUDE.md", 1)),
        ("LICENSE", ("README.md", 1)),
        (".", ("README.md", 1)),
        ("../outside.md", ("README.md", 1)),
    ],
)
def test_a_folder_or_missing_file_gets_the_nearest_file(repo, path, expected):
    names = (".gitignore", "README.md", "team/.keep", "team/CLAUDE.md", "team/agents/b.md")
    repo.write(dict.fromkeys(names, "\n"))
    assert pinned(repo, path=path) == expected


def test_a_symlink_is_resolved(repo):
    repo.write({"AGENTS.md": "one\ntwo\n"})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert pinned(repo, path="CLAUDE.md", line=2) == ("AGENTS.md", 2)


def test_an_empty_repository_keeps_the_path(repo):
    assert pinned(repo, path="LICENSE") == ("LICENSE", 1)
