"""Items 1.1 to 1.7: the required files and folders exist."""

import posixpath
import re

from qualint.parsing.document import ParseError
from qualint.rules import policy
from qualint.rules.agents.layout import SKILL_FILE
from qualint.rules.agents.locations import is_readme
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    item,
    require,
)
from qualint.rules.team.model.team import Team
from qualint.rules.team.stable_keys import stable_key
from qualint.wording import counted, listed
from qualint.workspace.scope import parents

KEBAB_CASE = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


def _missing(
    team: Team, root: str, names: list[str], involves: tuple[str, ...] = ()
) -> ItemResults:
    for missing in policy.missing_files(team.repository, root, names):
        path = missing.subject
        if team.repository.is_opaque(path):
            message = "The path is outside the repository, so it was not checked."
            yield ManualReview(path, 1, message, stable_key("file-outside"))
            continue
        other = team.repository.in_other_case(path)
        key = (
            stable_key("file-in-other-case", path, other) if other else stable_key("no-file", path)
        )
        yield Violation(path, 1, missing.message, key, involves)


def _required(team: Team, root: str, names: list[str]) -> ItemResults:
    missing = list(_missing(team, root, names))
    yield from missing
    paths = listed([posixpath.join(root, name) for name in names])
    yield Evidence(f"looked for {paths}" if missing else f"found {paths}")


@item(
    "1.1",
    "charter-missing",
    summary="A team with no CLAUDE.md in its root.",
    reason="CLAUDE.md says what the team is for and how it runs. Every session loads it first.",
    help="Put the file in the team's root, beside `.claude/`.",
    bad={"+CLAUDE.md": "# Recipe Team\n"},
    good={"CLAUDE.md": "# Recipe Team\n"},
)
def claude_md_exists(team: Team) -> ItemResults:
    files = team.profile.files
    return _required(team, team.root, [files.charter, *files.also_required])


@item(
    "1.2",
    "coordinator-place",
    summary="No agent, or more than one, directly in `agents/`.",
    reason="The coordinator is identified as the only agent outside the group folders.",
    help="Keep the coordinator directly in `agents/`, and every other agent in a group folder.",
    bad={"+agents/lead.md": "# Lead\n", "+agents/cook.md": "# Cook\n"},
    good={"+agents/lead.md": "# Lead\n", "+agents/kitchen/cook.md": "# Cook\n"},
)
def coordinator_place(team: Team) -> ItemResults:
    top, coordinator = team.roster.top_level, team.roster.coordinator
    if not top:
        path = coordinator.path if coordinator else team.path("agents")
        message = "There is no coordinator: no agent file is directly in `agents/`."
        yield Violation(path, 1, message, stable_key("no-top-agent"))
    for agent in top:
        if len(top) > 1 and agent is not coordinator:
            message = f"`{agent.stem}` is not the only agent directly in `agents/`."
            yield Violation(agent.path, 1, message, stable_key("extra-top-agent", agent.stem))
    above = listed([agent.path for agent in top]) or "none"
    yield Evidence(f"directly in agents/: {above}; in groups: {len(team.agents) - len(top)}")


@item(
    "1.3",
    "skill-layout",
    summary="A folder in `skills/` with no `SKILL.md`, or a Markdown file directly in `skills/`.",
    reason="A skill is loaded only from `skills/NAME/SKILL.md`, in that letter case.",
    help="Put the skill in its own folder, and name its file `SKILL.md`.",
    bad={"+skills/scaling.md": "# Scaling\n"},
    good={"+skills/scaling/SKILL.md": "# Scaling\n"},
)
def skill_layout(team: Team) -> ItemResults:
    repository, top = team.repository, team.path("skills")
    paths = [f"{top}/{name}" for name in repository.list_dir(top)]
    folders = [path for path in paths if not repository.is_file(path)]
    loose = [p for p in paths if p.endswith(".md") and p not in folders and not is_readme(p)]
    require(loose + folders, "the team has no skills")
    for path in loose:
        name = posixpath.basename(path)
        message = f"`{name}` is directly in `skills/`, so it is not loaded as a skill."
        yield Violation(path, 1, message, stable_key("loose-skill", name))
    for folder in folders:
        yield from _missing(team, folder, [SKILL_FILE], involves=(folder,))
    yield Evidence(f"{counted(len(folders), 'folder')} in {top}")


@item(
    "1.4",
    "rules-missing",
    summary="A team with no rules.",
    reason="Without rules, the agents have no shared way of working.",
    help="Add the team's rules to `.claude/rules/`.",
    bad={"CLAUDE.md": "# Recipe Team\n"},
    good={"+rules/worklog.md": "# Worklog\n"},
)
def rules_exist(team: Team) -> ItemResults:
    folder = team.path("rules")
    if not team.rules:
        yield Violation(
            folder, 1, f"`{folder}/` contains no rules.", stable_key("no-rules", folder)
        )
    yield Evidence(f"{counted(len(team.rules), 'rule')} in {folder}")


@item(
    "1.5",
    "settings-unreadable",
    summary="A `settings.json` that is missing, or is not a valid JSON object.",
    reason="Claude Code ignores a file that it cannot parse, with all its hooks and permissions.",
    help="Make `.claude/settings.json` one JSON object, with no comments or trailing commas.",
    bad={"+settings.json": '{"env": {},}\n'},
    good={"+settings.json": '{"env": {}}\n'},
)
def settings_parse(team: Team) -> ItemResults:
    if isinstance(error := team.settings_or_error, ParseError):
        path, repository = team.settings_path, team.repository
        absence = "settings-ignored" if repository.ignored([path]) else "no-settings"
        key = stable_key("invalid-settings" if repository.is_file(path) else absence)
        yield Violation(path, error.line, f"The settings cannot be loaded: {error.cause}.", key)
    yield Evidence(f"{team.settings_path} parsed as strict JSON")


@item(
    "1.6",
    "name-case",
    summary="An agent, rule, skill or group folder whose name is not kebab-case.",
    reason="Files refer to one another by name, so one naming style prevents broken references.",
    help="Rename it with lower-case letters, digits and single hyphens.",
    bad={"+rules/Portion_Sizes.md": "# Portion sizes\n"},
    good={"+rules/portion-sizes.md": "# Portion sizes\n"},
)
def name_case(team: Team) -> ItemResults:
    names = {page.path: page.stem for page in (*team.agents, *team.rules)}
    names |= {folder: posixpath.basename(folder) for folder in _named_folders(team)}
    for path, name in require(names, "the team has no agents, rules or skills").items():
        if not KEBAB_CASE.fullmatch(name):
            yield Violation(path, 1, f"`{name}` is not kebab-case.", stable_key("name-case", name))
    yield Evidence(f"{counted(len(names), 'name')} of agents, rules, skills and groups")


def _named_folders(team: Team) -> list[str]:
    """The groups of agents and rules, and the folders of skills."""
    folders = set()
    for top, paths in team.tree.items():
        inside = {up for path in paths for up in parents(path) if up.startswith(team.path(top, ""))}
        folders |= {
            up for up in inside if top != "skills" or posixpath.dirname(up) == team.path(top)
        }
    return sorted(folders)


@item(
    "1.7",
    "entry-skill-missing",
    summary="A team with no entry skill.",
    reason="The entry skill is the command that a user runs to start the team.",
    help="Add the skill, or set `team.entry_skill` to its folder name.",
    bad={"+skills/start/SKILL.md": "# Start\n"},
    good={"+skills/boss/SKILL.md": "# Boss\n"},
)
def entry_skill(team: Team) -> ItemResults:
    return _required(team, "", [team.entry_path])
