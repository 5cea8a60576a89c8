"""Level 1: the files and folders are there."""

import posixpath
import re

from qualint.parsing.document import ParseError
from qualint.rules.agents.layout import SKILL_FILE
from qualint.rules.agents.locations import is_readme
from qualint.rules.policy import missing_files
from qualint.rules.team.item import Counted, Doubt, Fault, Notes, item, needed
from qualint.rules.team.reading.team import Team
from qualint.wording import counted, listed
from qualint.workspace.scope import parents

KEBAB_CASE = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


def _missing(team: Team, root: str, names: list[str], involves: tuple[str, ...] = ()) -> Notes:
    for missing in missing_files(team.repository, root, names):
        if team.repository.is_opaque(missing.subject):
            yield Doubt(missing.subject, 1, "It lies outside the repository.")
        else:
            yield Fault(missing.subject, 1, missing.message, involves)


def _required(team: Team, root: str, names: list[str]) -> Notes:
    lacking = list(_missing(team, root, names))
    yield from lacking
    paths = listed([posixpath.join(root, name) for name in names])
    yield Counted(f"looked for {paths}" if lacking else f"found {paths}")


@item(
    "1.1",
    "charter-missing",
    finds="A team with no CLAUDE.md in its root.",
    why="The charter says what the team is for and how it runs. Every session starts from it.",
    mend="Put the file in the team's root, beside `.claude/`.",
    bad={"+CLAUDE.md": "# Recipe Team\n"},
    good={"CLAUDE.md": "# Recipe Team\n"},
)
def charter(team: Team) -> Notes:
    files = team.profile.files
    return _required(team, team.root, [files.charter, *files.also_required])


@item(
    "1.2",
    "coordinator-place",
    finds="No agent, or several, directly in `agents/`.",
    why="The coordinator is known by its place: it alone stands above the group folders.",
    mend="Keep the coordinator directly in `agents/`, and every other agent in a group folder.",
    bad={"+agents/lead.md": "# Lead\n", "+agents/cook.md": "# Cook\n"},
    good={"+agents/lead.md": "# Lead\n", "+agents/kitchen/cook.md": "# Cook\n"},
)
def coordinator_place(team: Team) -> Notes:
    top, coordinator = team.roster.top_level, team.roster.coordinator
    if not top:
        path = coordinator.path if coordinator else team.path("agents")
        yield Fault(path, 1, "No agent lies directly in `agents/`, where the coordinator belongs.")
    for agent in top:
        if len(top) > 1 and agent is not coordinator:
            yield Fault(
                agent.path, 1, f"`{agent.stem}` is not the only agent directly in `agents/`."
            )
    above = listed([agent.path for agent in top]) or "none"
    yield Counted(f"directly in agents/: {above}; in groups: {len(team.agents) - len(top)}")


@item(
    "1.3",
    "skill-layout",
    finds="A folder in `skills/` with no `SKILL.md`, or a loose Markdown file there.",
    why="A skill is loaded only from `skills/NAME/SKILL.md`, in that letter case.",
    mend="Give the skill a folder of its own, and name its file `SKILL.md`.",
    bad={"+skills/scaling.md": "# Scaling\n"},
    good={"+skills/scaling/SKILL.md": "# Scaling\n"},
)
def skill_layout(team: Team) -> Notes:
    repository, top = team.repository, team.path("skills")
    paths = [f"{top}/{name}" for name in repository.list_dir(top)]
    folders = [path for path in paths if not repository.is_file(path)]
    loose = [p for p in paths if p.endswith(".md") and p not in folders and not is_readme(p)]
    needed(loose + folders, "the team has no skills")
    for path in loose:
        yield Fault(path, 1, f"`{posixpath.basename(path)}` lies loose in `skills/`.")
    for folder in folders:
        yield from _missing(team, folder, [SKILL_FILE], involves=(folder,))
    yield Counted(f"{counted(len(folders), 'folder')} in {top}")


@item(
    "1.4",
    "rules-missing",
    finds="A team with no rules.",
    why="Without rules, nothing binds the agents to one way of working.",
    mend="Add the team's rules to `.claude/rules/`.",
    bad={"CLAUDE.md": "# Recipe Team\n"},
    good={"+rules/worklog.md": "# Worklog\n"},
)
def rules_exist(team: Team) -> Notes:
    folder = team.path("rules")
    if not team.rules:
        yield Fault(folder, 1, f"`{folder}/` holds no rule.")
    yield Counted(f"{counted(len(team.rules), 'rule')} in {folder}")


@item(
    "1.5",
    "settings-unreadable",
    finds="A `settings.json` that is missing, or is no strict JSON object.",
    why="Claude Code drops a file that it cannot parse, with all its hooks and permissions.",
    mend="Make `.claude/settings.json` one JSON object, with no comments or trailing commas.",
    bad={"+settings.json": '{"env": {},}\n'},
    good={"+settings.json": '{"env": {}}\n'},
)
def settings_parse(team: Team) -> Notes:
    if isinstance(error := team.settings_or_error, ParseError):
        yield Fault(team.settings_path, error.line, f"The settings cannot be used: {error.cause}.")
    yield Counted(f"{team.settings_path} read as strict JSON")


@item(
    "1.6",
    "name-case",
    finds="An agent, rule, skill or group folder whose name is not kebab-case.",
    why="Files refer to one another by name, and one spelling keeps those references right.",
    mend="Rename it with lower-case letters, digits and single hyphens.",
    bad={"+rules/Portion_Sizes.md": "# Portion sizes\n"},
    good={"+rules/portion-sizes.md": "# Portion sizes\n"},
)
def name_case(team: Team) -> Notes:
    names = {page.path: page.stem for page in (*team.agents, *team.rules)}
    names |= {folder: posixpath.basename(folder) for folder in _named_folders(team)}
    for path, name in needed(names, "the team has no agents, rules or skills").items():
        if not KEBAB_CASE.fullmatch(name):
            yield Fault(path, 1, f"`{name}` is not kebab-case.")
    yield Counted(f"{counted(len(names), 'name')} of agents, rules, skills and groups")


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
    finds="A team with no entry skill.",
    why="The entry skill is the one command with which a user starts the team.",
    mend="Add the skill, or give its folder's name in the setting `team.entry_skill`.",
    bad={"+skills/start/SKILL.md": "# Start\n"},
    good={"+skills/boss/SKILL.md": "# Boss\n"},
)
def entry_skill(team: Team) -> Notes:
    return _required(team, "", [team.entry_path])
