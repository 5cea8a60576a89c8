"""Claude Code's local settings, which can turn off every hook and which git usually ignores."""

import re
from pathlib import Path

from qualint.errors import QualintError
from qualint.workspace.files import MEBIBYTE, read_file
from qualint.workspace.text import decode

LOCAL_SETTINGS = ".claude/settings.local.json"
HOOKS_DISABLED = "`disableAllHooks` turns off the Claude Code hooks that run qualint."


def disables_hooks(data: bytes) -> bool:
    """Every agent hook asks this, so it loads no parser."""
    return bool(re.search(r'"disableAllHooks"\s*:\s*true', decode(data).text))


def hooks_are_disabled(root: Path) -> bool:
    try:
        return disables_hooks(read_file(root / LOCAL_SETTINGS, MEBIBYTE))
    except QualintError:
        return False
