"""Builders of small trees, and what the checks make of them."""

from qualint.rules.agents.examples import json_file, markdown

SCRIPT = "#!/bin/sh\nexit 0\n"


def verdicts(repo, *parts, **settings):
    """Each finding as its rule; a warning has `?` after it."""
    return [verdict for verdict, _ in located(repo, *parts, **settings)]


def located(repo, *parts, **settings):
    for part in parts:
        repo.write(part)
    report = repo.check("agents", **settings)
    assert not report.crashes
    return [
        (f.rule + "?" * (f.severity == "warning"), f"{f.path}:{f.line}") for f in report.findings
    ]


def link(repo, path, target):
    (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
    (repo.root / path).symlink_to(target)


def marketplace(*entries, **fields):
    data = {"name": "market", "owner": {"name": "Example Lab"}, "plugins": list(entries), **fields}
    return json_file(".claude-plugin/marketplace.json", data)


def skill_at(folder, *fields, body="Do the work."):
    name = folder.rpartition("/")[2]
    text = markdown(f"name: {name}", "description: Does work.", *fields, body=body)
    return {f"{folder}/SKILL.md": text}


def command(body):
    return {".claude/commands/go.md": body + "\n"}
