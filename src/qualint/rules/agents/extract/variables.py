"""The variables that stand for a folder of the repository."""

import re

PROJECT_DIR = "CLAUDE_PROJECT_DIR"
PLUGIN_ROOT = "CLAUDE_PLUGIN_ROOT"
SKILL_DIR = "CLAUDE_SKILL_DIR"

_NAMES = f"{PROJECT_DIR}|{PLUGIN_ROOT}|{SKILL_DIR}"
_LEADING = re.compile(rf"\$(?:({_NAMES})|\{{({_NAMES})(?::?-[^{{}}]*+)?\}})/++")


def split_variable(path: str) -> tuple[str, str]:
    """`${CLAUDE_SKILL_DIR}/a.md` as the variable and `a.md`. The first is empty if none leads."""
    found = _LEADING.match(path)
    return (found[1] or found[2], path[found.end() :]) if found else ("", path)
