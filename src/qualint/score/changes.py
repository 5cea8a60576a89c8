"""Which files the work changed, and which of them are outside its contract."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from qualint.score.snapshot import scratch_index
from qualint.workspace.git import (
    commit_id,
    git_fields,
    git_line,
    git_text,
    merge_base,
    untracked_files,
)
from qualint.workspace.patterns import matcher

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
# A rename counts as both of its paths.
_DIFF = ("diff", "--name-only", "--no-renames", "--no-ext-diff", "-z")
# During `pre-merge-commit` there is no MERGE_HEAD yet, but git names the other side like this.
_MERGING_VARIABLE = "GITHEAD_"


def default_base(root: Path) -> str:
    """The default branch if this work shares history with it, else HEAD."""
    related = (name for name in _DEFAULT_BRANCHES if git_line(root, "merge-base", name, "HEAD"))
    return next(related, "HEAD")


def changed_files(root: Path, base: str, untracked: bool = True) -> list[str]:
    """The files that differ from the merge base, committed or not."""
    if base == "HEAD" and commit_id(root, "HEAD") is None:
        start = git_text(root, "hash-object", "-t", "tree", "--stdin")
    else:
        start = merge_base(root, base)
    return sorted({*_differing(root, start), *(untracked_files(root) if untracked else ())})


def _differing(root: Path, start: str) -> list[str]:
    # Where files were only touched, `git diff` refreshes and rewrites the index, whatever
    # GIT_OPTIONAL_LOCKS says. So it gets a copy.
    with scratch_index(root) as environment:
        return git_fields(root, *_DIFF, start, "--", env=environment)


def staged_files(root: Path) -> list[str]:
    """What the next commit changes. In a merge, what came from the other side is not counted."""
    staged = set(git_fields(root, *_DIFF, "--cached"))
    merging = (n.removeprefix(_MERGING_VARIABLE) for n in os.environ if _MERGING_VARIABLE in n)
    for other in filter(None, (commit_id(root, name) for name in ("MERGE_HEAD", *merging))):
        staged &= set(git_fields(root, *_DIFF, "--cached", other, "--"))
    return sorted(staged)


def outside_contract(root: Path, paths: Iterable[str], contract: Sequence[str]) -> list[str]:
    entries = [_from_root(root, entry) for entry in contract if entry.strip()]
    matches = matcher([_pattern(entry) for entry in entries])
    # As a glob, `app/[id]/page.tsx` would not match itself.
    literal = set(entries)
    return [path for path in paths if path not in literal and not matches(path)]


def _from_root(root: Path, entry: str) -> str:
    return entry.strip().replace("\\", "/").removeprefix(f"{root.as_posix()}/").removeprefix("./")


def _pattern(entry: str) -> str:
    """In .gitignore syntax. There a bare `README.md` matches in every folder; here it must not."""
    if entry in ("", "."):
        return "*"
    return entry if entry[0] in "/!" or any(mark in entry for mark in "*?") else f"/{entry}"
