"""The agent checks. This module decides quickly whether there is any work; `audit` does it."""

import re
from collections.abc import Iterable, Sequence

from qualint.errors import UnreadableFileError
from qualint.model import Rule
from qualint.rules.agents.file_types import CONTENT, REFERENCES, STRUCTURE
from qualint.rules.api import Family, Result, Run

CHECKS = {STRUCTURE: "Agent structure", CONTENT: "Agent content", REFERENCES: "Agent references"}

_MARKED_FILES = ("/SKILL.md", "/CLAUDE.local.md", "/AGENTS.md", "/.mcp.json")
_MARKED_FOLDER = re.compile(
    r"/\.(?:claude(?:-plugin)?|agents/skills|cursor/rules|github/(?:copilot-)?instructions)(?:[/.]|$)"
)
_MAY_BE_AGENT_FILE = re.compile(r"\.(?:md|mdc|json|sh)$|(?:^|/)(?:hooks/|\.gitignore$)", re.I)


def _rules() -> Sequence[Rule]:
    from qualint.rules.agents.all_rules import RULES

    return RULES


def _run(run: Run) -> Iterable[Result]:
    has_policies = bool(run.settings.agents.policies)
    marked = [path for path in run.repository.paths if _is_marked(f"/{path}")]
    if not (marked or has_policies) or not _is_affected(run):
        return ()
    from qualint.rules.agents.runner import check_agent_files

    return check_agent_files(run, marked)


def _is_marked(path: str) -> bool:
    if path.endswith(_MARKED_FILES) or path.lower().endswith("/claude.md"):
        return True
    return "/." in path and _MARKED_FOLDER.search(path) is not None


def _is_affected(run: Run) -> bool:
    """Editing a source file cannot break a tree, unless the file is a script that a hook runs."""
    scope = run.scope
    if scope.is_whole or scope.deleted or any(p.files for p in run.settings.agents.policies):
        return True
    return any(_may_matter(run, path) for path in scope.changed)


def _may_matter(run: Run, path: str) -> bool:
    if _MAY_BE_AGENT_FILE.search(path) or _is_marked(f"/{path}") or run.repository.is_symlink(path):
        return True
    try:
        return run.repository.read_bytes(path).startswith(b"#!")
    except UnreadableFileError:
        return False


FAMILY = Family("agents", CHECKS, _rules, _run, idle_reason="no agent or skill files")
