"""A commit is blocked by what it breaks, and not by older problems."""

import pytest

from qualint.rules.agents.examples import NOTES, agent, hook, markdown, plugin
from tests.rules.agents.trees import SCRIPT, command, skill_at

GUIDE = "skills/guide"
TREE = {
    **plugin(commands=["./routines"]),
    **agent(path="agents/first.md"),
    **agent("name: tester", path="agents/second.md"),
    **agent("name: writer", path=".claude/agents/third.md"),
    **skill_at(GUIDE, body="[a](steps.md), `scripts/run.py`, terms.md. Read `assets/old.md`."),
    **skill_at("skills/lint"),
    **dict.fromkeys([f"{GUIDE}/steps.md", f"{GUIDE}/terms.md", "style.md", "unused.md"], NOTES),
    **hook("Stop", command="sh ./check.sh"),
    **command("subagent_type: writer"),
    f"{GUIDE}/scripts/run.py": "print(1)\n",
    "routines/go.md": 'subagent_type: "ops:reviewer", subagent_type: "ops:old", /ops:lint\n',
    "CLAUDE.md": "@style.md\n",
    "check.sh": SCRIPT,
}


@pytest.fixture
def tree(repo):
    """It has two problems already: `assets/old.md` and `ops:old`."""
    repo.write(TREE).commit()
    return repo


def blocking(repo, *scope):
    repo.git("add", "-A")
    report = repo.json("check", "--select", "agents", *(scope or ["--staged"]))
    return [f"{f['rule']} {f['path']}" for f in report["findings"] if f["severity"] == "error"]


@pytest.mark.parametrize(
    ("deleted", "expected"),
    [
        (f"{GUIDE}/steps.md", [f"dead-link {GUIDE}/SKILL.md"]),
        (f"{GUIDE}/scripts", [f"dead-path {GUIDE}/SKILL.md"]),
        (f"{GUIDE}/terms.md", [f"dead-path {GUIDE}/SKILL.md"]),
        ("style.md", ["dead-import CLAUDE.md"]),
        ("check.sh", ["missing-script .claude/settings.json"]),
        ("routines", ["missing-component .claude-plugin/plugin.json"]),
        ("agents/first.md", ["unresolved-name routines/go.md"]),
        ("skills/lint", ["unresolved-name routines/go.md"]),
        (".claude/agents/third.md", ["unresolved-name .claude/commands/go.md"]),
        ("agents/second.md", []),
        ("unused.md", []),
    ],
)
def test_deleting(tree, deleted, expected):
    tree.git("rm", "-rq", deleted)
    assert blocking(tree) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (agent("name: critic", path="agents/first.md"), ["unresolved-name routines/go.md"]),
        (agent("model: opus", path="agents/first.md"), []),
        (plugin(commands=["./routines"], version="2"), []),
        ({f"{GUIDE}/steps.md": markdown("name: old"), "app.py": "print(2)\n"}, []),
    ],
)
def test_editing(tree, files, expected):
    assert blocking(tree.write(files)) == expected


def test_dropping_an_agent_from_the_manifest(tree):
    tree.write(
        plugin(commands="./routines", agents=["./agents/first.md", "./agents/second.md"])
    ).commit()
    tree.write(plugin(commands="./routines", agents=["./agents/second.md"]))
    assert blocking(tree) == ["unresolved-name routines/go.md"]


def test_the_hook_names_the_new_place_of_a_renamed_file(tree):
    tree.git("mv", "style.md", "tone.md")
    done = tree.run("hook", "pre-commit", "tone.md")
    assert done.returncode == 1
    assert "This change moves it to `tone.md`." in done.stdout


def test_a_branch_is_blocked_by_an_agent_that_it_deleted_earlier(tree):
    tree.git("switch", "-qc", "topic")
    tree.git("rm", "-q", "agents/first.md")
    tree.commit()
    tree.commit()
    assert blocking(tree, "--diff", "main") == ["unresolved-name routines/go.md"]


def test_a_commit_of_source_code_reads_no_agent_file(tree):
    tree.write({"app.py": "print(2)\n"}).git("add", "-A")
    assert "agents." not in tree.run("check", "--staged", "-v").stderr
    tree.write({"unused.md": "New.\n"}).git("add", "-A")
    assert "agents.skill" in tree.run("check", "--staged", "-v").stderr
