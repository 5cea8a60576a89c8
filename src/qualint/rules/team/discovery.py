"""Finds the teams. A team's root is relative to the repository's root, which is `""`."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from qualint.errors import QualintError, UnreadableFileError
from qualint.settings import Settings
from qualint.workspace.repository import Repository
from qualint.workspace.scope import Scope, parents

if TYPE_CHECKING:
    from qualint.rules.team.model.team import Team
    from qualint.rules.team.profile import Profile

_MARKS = ("/.claude", "/CLAUDE.md")


def find_teams(repository: Repository, settings: Settings, scope: Scope) -> "Iterator[Team]":
    """The teams that the scope touches."""
    folders = _claude_folders(repository)
    if not _may_have_teams(settings, scope, folders):
        return
    from qualint.rules.team.profile import load_profile

    profile = load_profile(settings, repository)
    inputs = [path for path in (decisions_path(settings), settings.profile) if path]
    for root in _roots(repository, settings, scope, profile, folders):
        from qualint.rules.team.model.team import Team

        team = Team(repository, root, profile, settings.team.design_log, scope.deleted)
        if root in scope.folders or any(map(scope.touches, inputs)) or team.is_touched(scope):
            yield team


def decisions_path(settings: Settings) -> str:
    """The path of the decisions file, normalised to git's form."""
    return posixpath.normpath(settings.team.decisions.replace("\\", "/"))


def _may_have_teams(settings: Settings, scope: Scope, folders: list[str]) -> bool:
    """Decided without the profile, so that a commit of code does not wait for it to load."""
    if settings.profile or settings.team.roots:
        return True
    in_a_team = (path.endswith(".md") or ".claude" in path for path in scope.changed)
    return bool(folders) and (scope.touches(decisions_path(settings)) or any(in_a_team))


def _claude_folders(repository: Repository) -> list[str]:
    """The folders that contain `.claude` or CLAUDE.md."""
    marked = (f"/{path}" for path in repository.paths if ".claude" in path or "CLAUDE.md" in path)
    folders = {
        path[1 : (path + "/").index(f"{mark}/")]
        for path in marked
        for mark in _MARKS
        if f"{mark}/" in f"{path}/" and not repository.is_excluded(path[1:])
    }
    return sorted(home for home in folders if ".claude" not in home.split("/"))


def _roots(
    repository: Repository, settings: Settings, scope: Scope, profile: "Profile", folders: list[str]
) -> list[str]:
    if settings.team.roots:
        return [_configured(repository, root) for root in settings.team.roots]
    if settings.profile:
        given = (_given(repository, folder, folders) for folder in scope.folders)
        return sorted({root for roots in given for root in roots})
    return [home for home in folders if _is_team(repository, home, profile)]


def _is_team(repository: Repository, home: str, profile: "Profile") -> bool:
    """A folder of test samples is not a team, unless `--profile` selects it."""
    from qualint.rules.agents.locations import is_sample

    is_marked = _has_shape(repository, home, profile) or _is_stamped(repository, home, profile)
    return is_marked and not is_sample(home)


def _configured(repository: Repository, folder: str) -> str:
    root = repository.resolve(folder.replace("\\", "/"))
    # Check the disk, since the commit that `--diff` compares with may lack a new team.
    if root is None or not (repository.root / root).is_dir():
        raise QualintError(f"team.roots: `{folder}` is not a folder in the repository.")
    return root


def _given(repository: Repository, folder: str, folders: list[str]) -> list[str]:
    """The folder, or the teams below it. A folder inside `.claude/` selects its team."""
    root = "" if folder == "." else f"/{folder}/".partition("/.claude/")[0].strip("/")
    if root and not repository.is_dir(root):
        # Its rows would pass, since no file of it is in the run.
        raise QualintError(f"`{root}` is empty or ignored by git, so there is no team to check.")
    if repository.is_dir(posixpath.join(root, ".claude")):
        return [root]
    below = (home for home in folders if root in parents(home))
    return [home for home in below if repository.is_dir(f"{home}/.claude/agents")] or [root]


def _has_shape(repository: Repository, root: str, profile: "Profile") -> bool:
    rules = posixpath.join(root, ".claude/rules/")
    if not repository.is_file(
        posixpath.join(root, ".claude/skills", profile.files.entry_skill, "SKILL.md")
    ):
        return False
    folder = f"{repository.resolve(rules)}/"
    names = {posixpath.basename(path) for path in repository.paths if path.startswith(folder)}
    return all(f"{stem}.md" in names for stem in profile.files.mandatory_rules)


def _is_stamped(repository: Repository, root: str, profile: "Profile") -> bool:
    path, stamp = posixpath.join(root, profile.files.charter), profile.files.stamp
    try:
        text = repository.read_text(path) if repository.is_file(path) else ""
    except UnreadableFileError:
        return False  # the agent checks report it
    if stamp not in text:
        return False
    from qualint.parsing.markdown import parse_markdown

    line_start = re.compile(rf"^[ \t*_]*+{re.escape(stamp)}", re.MULTILINE)
    return any(line_start.search(block.prose) for block in parse_markdown(text).blocks)
