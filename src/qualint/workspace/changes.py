"""What git says has changed."""

import os
import re
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from msgspec.structs import replace

from qualint.workspace.git import git_fields, git_line, run_git, untracked_files
from qualint.workspace.index_copy import index_copy, unwatched_files
from qualint.workspace.scope import Scope

_DIFF = ("diff", "--find-renames", "--no-ext-diff", "--no-relative")


def staged_changes(root: Path) -> Scope:
    return _changes(root, "--cached")


def changes_between(root: Path, base: str, head: str) -> Scope:
    return _changes(root, base, head)


def changes_since(root: Path, base: str) -> Scope:
    """From a commit to the files on disk, untracked ones included."""
    unwatched, untracked = unwatched_files(root), frozenset(untracked_files(root))
    with index_copy(root, unwatched) if unwatched else nullcontext() as env:
        tracked = _changes(root, base, env=env)
    named = untracked | (tracked.named or frozenset())
    renamed = {new: old for new, old in tracked.renamed.items() if old not in untracked}
    return replace(tracked, named=named, deleted=tracked.deleted - untracked, renamed=renamed)


def merge_heads(root: Path) -> list[str]:
    """The commits that are being merged into HEAD. Empty if no merge is in progress."""
    # git runs the pre-merge-commit hook before it writes MERGE_HEAD, and sets these instead.
    heads = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
    file = root / ".git/MERGE_HEAD"
    if "GIT_DIR" in os.environ or not file.parent.is_dir():
        file = root / (git_line(root, "rev-parse", "--git-path", "MERGE_HEAD") or "")
    return heads or (file.read_text(encoding="ascii").split() if file.is_file() else [])


def changed_lines(root: Path, sides: tuple[str, ...], *names: str) -> list[range]:
    """The lines that were added, or that border a removal. Give both names of a renamed file.

    `sides` are the arguments that tell `git diff` what to compare.
    """
    paths = (f":(literal){name}" for name in names)
    diff = run_git(
        root, *_DIFF, "-U0", "--inter-hunk-context=0", "--no-color", *sides, "--", *paths
    )
    hunks = re.findall(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", diff, re.M)
    return [range(int(start), int(start) + (int(count or 1) or 2)) for start, count in hunks]


def files_where_count_changed(root: Path, sides: tuple[str, ...], text: str) -> list[str]:
    """The files in which the text occurs more or less often than before."""
    return git_fields(root, *_DIFF, "--name-only", "-z", f"-S{text}", *sides, "--")


def _changes(root: Path, *sides: str, env: Mapping[str, str] | None = None) -> Scope:
    fields = iter(git_fields(root, *_DIFF, "--name-status", "-z", *sides, "--", env=env))
    named, deleted, renamed = set(), set(), {}
    for status in fields:
        path = next(fields)
        if status[0] in "DR":
            deleted.add(path)
        if status[0] == "R":
            old, path = path, next(fields)
            renamed[path] = old
        if status[0] != "D":
            named.add(path)
    return Scope(frozenset(named), frozenset(deleted), renamed)
