"""Items 3.1 and 3.2: the paths into `.claude/` that an agent mentions exist."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from qualint.parsing.markdown import Markdown
from qualint.rules.agents.extract.path_mentions import paths_in
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    agents_of,
    item,
)
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.team import Team
from qualint.rules.team.stable_keys import stable_key
from qualint.wording import counted, did_you_mean
from qualint.workspace.scope import parents

_PREFIX = re.compile(r"(?:\.\.?/)*+(?:\.claude/)?")


class Reference(NamedTuple):
    line: int
    path: str  # relative to `.claude/`


@item(
    "3.1",
    "dead-skill-path",
    summary="An agent that refers to a missing `skills/...` path.",
    reason="The agent fails to find the skill, and works without it.",
    help="Correct the path, or add the skill.",
    bad={"+agents/lead.md": "Use `skills/scaling/SKILL.md`.\n"},
    good={
        "+agents/lead.md": "Use `skills/scaling/SKILL.md`.\n",
        "+skills/scaling/SKILL.md": "# Scaling\n",
    },
)
def skill_paths(team: Team) -> ItemResults:
    return _paths_exist(team, "skills")


@item(
    "3.2",
    "dead-rule-path",
    summary="An agent that refers to a missing `rules/...` path.",
    reason="The agent is told to follow a rule that it cannot read.",
    help="Correct the path, or add the rule.",
    bad={"+agents/lead.md": "Obey `rules/units.md`.\n"},
    good={"+agents/lead.md": "Obey `rules/units.md`.\n", "+rules/units.md": "# Units\n"},
)
def rule_paths(team: Team) -> ItemResults:
    return _paths_exist(team, "rules")


def _paths_exist(team: Team, folder: str) -> ItemResults:
    total = 0
    for agent in agents_of(team):
        found = list(references(agent, agent.body, folder))
        total += len(found)
        yield from dead_references(team, agent, found)
    yield Evidence(
        f"{counted(total, 'path')} into {folder}/ in {counted(len(team.agents), 'agent')}"
    )


def references(page: Page, part: Markdown, folder: str) -> Iterator[Reference]:
    """The paths in one part of the page that start with this folder of `.claude/`."""
    for block in part.blocks:
        if f"{folder}/" in block.text and block.line not in page.source.sample_lines:
            found = (Reference(m.line, _PREFIX.sub("", m.target, 1)) for m in paths_in(block))
            yield from (one for one in found if one.path.startswith(f"{folder}/"))


def dead_references(
    team: Team, page: Page, found: list[Reference]
) -> Iterator[Violation | ManualReview]:
    repository = team.repository
    missing = [one for one in found if not repository.exists(team.path(one.path))]
    # An ignore pattern such as `wine/` matches a missing folder only through a file inside it.
    probes = {one: (team.path(one.path), team.path(one.path, "file")) for one in missing}
    ignored = repository.ignored(chain.from_iterable(probes.values()))
    for (line, path), asked in probes.items():
        target = team.path(path).rstrip("/")
        if repository.is_opaque(target):
            message = f"`{path}` is outside the repository, so it was not checked."
            yield ManualReview(page.path, line, message, stable_key("path-outside", path))
        elif ignored.intersection(asked):
            # Each user installs it, so it is normal for a fresh clone to lack it.
            if not _is_on_disk(team, target):
                message = f"`{path}` does not exist, but git ignores it. Do users install it?"
                yield ManualReview(page.path, line, message, stable_key("path-ignored", path))
        else:
            message = f"`{path}` does not exist in `.claude/`.{_hint(team, path)}"
            yield Violation(page.path, line, message, path, (target,))


def _is_on_disk(team: Team, target: str) -> bool:
    unlisted = team.repository.unlisted_files(posixpath.dirname(target))
    return any(path == target or target in parents(path) for path in unlisted)


def _hint(team: Team, path: str) -> str:
    """Suggests only a file that has moved, or one with nearly the same path."""
    top, _, rest = path.partition("/")
    known = [other.removeprefix(team.path(top, "")) for other in team.tree[top]]
    name = rest.rpartition("/")[2]
    moved = [other for other in known if other.rpartition("/")[2] == name != "SKILL.md"]
    alike = [other for other in known if other[:3].lower() == rest[:3].lower()]
    return did_you_mean(path, [f"{top}/{other}" for other in moved or alike])
