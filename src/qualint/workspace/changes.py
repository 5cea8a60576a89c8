"""Scopes made from what git says has changed."""

from pathlib import Path

from msgspec.structs import replace

from qualint.workspace.git import git_fields, untracked_files
from qualint.workspace.scope import Scope


def staged_changes(root: Path) -> Scope:
    return _changes(root, "--cached")


def changes_between(root: Path, base: str, head: str) -> Scope:
    return _changes(root, base, head)


def changes_since(root: Path, base: str) -> Scope:
    """From a commit to the files on disk, untracked ones included."""
    tracked = _changes(root, base)
    return replace(tracked, named=frozenset((*untracked_files(root), *(tracked.named or ()))))


def _changes(root: Path, *sides: str) -> Scope:
    options = ("--name-status", "-z", "--find-renames", "--no-ext-diff", "--no-relative")
    fields = iter(git_fields(root, "diff", *options, *sides, "--"))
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
