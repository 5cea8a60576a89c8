"""Names and text that are not ASCII, where the locale is."""

import json

from tests.research.sources import FOLDER, page
from tests.samples import swallowing
from tests.support import ASCII_LOCALE, places

SKILL = "---\nname: notes\ndescription: Takes notes.\n---\n\nSee [the guide](./日本.md).\n"


def test_the_report_is_the_same_as_in_utf8(repo):
    skill = {".claude/skills/notes/SKILL.md": SKILL, ".claude/skills/notes/日本.md": "# Guide\n"}
    repo.write({"café.py": swallowing(), f"{FOLDER}/REF-1-é.md": page(title="Marées"), **skill})
    report = repo.json("check", env=ASCII_LOCALE)
    assert places(report) == ["empty-catch café.py:4"]
    assert report == repo.json("check", "--no-cache")


def test_the_hooks_see_the_file_that_they_are_given(repo):
    repo.write({"café.py": swallowing()}).git("add", "-A")
    report = repo.json("hook", "pre-commit", "café.py", env=ASCII_LOCALE)
    assert places(report) == ["empty-catch café.py:4"]
    event = {"hook_event_name": "PostToolUse", "tool_input": {"file_path": "café.py"}}
    done = repo.run("hook", "claude", stdin=json.dumps(event), env=ASCII_LOCALE)
    assert (done.returncode, "café.py:4" in done.stderr) == (2, True)


def test_text_from_arguments_and_pipes_is_kept(repo):
    repo.write({"é.csv": "title,abstract\nMarées,Les marées montent.\n"})
    question = ("--question", "Marées ?", "--provider", "none", "--approve")
    repo.run("screen", "criteria", "é.csv", *question, env=ASCII_LOCALE)
    assert repo.json("screen", "run", env=ASCII_LOCALE)["research_question"] == "Marées ?"
    repo.run("screen", "review", stdin="i très bien\n", env=ASCII_LOCALE)
    assert "très bien" in repo.read("data/02_screening/human_review_decisions.csv")
