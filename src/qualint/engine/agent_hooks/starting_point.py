"""The state of a repository when an agent began, and the commit to compare its work with."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from qualint import logs
from qualint.engine.config import CONFIG_FILE
from qualint.engine.weakening.local_settings import hooks_are_disabled
from qualint.workspace.files import MEBIBYTE
from qualint.workspace.git import (
    GitError,
    commit_id,
    git_fields,
    git_line,
    git_text,
    run_git,
    untracked_files,
)
from qualint.workspace.index_copy import index_copy, unwatched_files, update_index

# Untracked files past these limits are data or dependencies, and are not copied into git.
_MAX_UNTRACKED_FILES = 2000
_MAX_UNTRACKED_BYTES = 2 * MEBIBYTE
_SNAPSHOT_AUTHOR = {
    f"GIT_{role}_{field}": "qualint"
    for role in ("AUTHOR", "COMMITTER")
    for field in ("NAME", "EMAIL")
}


class StartingPoint(Struct, frozen=True):
    head: str | None  # None before the first commit
    snapshot: str | None  # a commit with the uncommitted work too; no ref points to it
    branch_tips: tuple[str, ...] = ()
    hooks_disabled: bool = False  # in Claude Code's local settings, which no commit holds


def at_head(root: Path) -> StartingPoint:
    """For when the agent has already changed the work tree."""
    head = commit_id(root, "HEAD")
    tips = git_text(root, "rev-parse", "--branches", "--remotes").split()
    return StartingPoint(head, head, tuple(sorted(set(tips))))


def with_uncommitted_work(root: Path) -> StartingPoint:
    start = replace(at_head(root), hooks_disabled=hooks_are_disabled(root))
    try:
        return replace(start, snapshot=_snapshot(root, start.head))
    except (GitError, OSError) as error:
        logs.warning("Uncommitted changes will count as the agent's work: %s", error)
        return start


def _snapshot(root: Path, head: str | None) -> str:
    """Works on a copy of the index, so that nothing is staged."""
    with index_copy(root, unwatched_files(root)) as env:
        paths = git_fields(root, "ls-files", "-z", "--modified", env=env)
        paths += [*_small_untracked_files(root), CONFIG_FILE]  # the config even if git ignores it
        update_index(root, env, paths, "--add", "--remove", "--replace")
        tree = git_text(root, "write-tree", env=env)
    if head and tree == git_text(root, "rev-parse", f"{head}^{{tree}}"):
        return head
    options = ("--no-gpg-sign", "-m", "Start of an agent's work", *(("-p", head) if head else ()))
    return git_text(root, "commit-tree", *options, tree, env=_SNAPSHOT_AUTHOR)


def _small_untracked_files(root: Path) -> list[str]:
    """The shallowest first, since the config and the baseline are near the root."""
    paths = sorted(untracked_files(root), key=lambda path: path.count("/"))
    files = (path for path in paths[:_MAX_UNTRACKED_FILES] if not path.endswith("/"))
    return [path for path in files if (root / path).lstat().st_size <= _MAX_UNTRACKED_BYTES]


def comparison_base(root: Path, start: StartingPoint) -> str | None:
    """The starting point, unless a pull or checkout has brought in other people's commits."""
    head = commit_id(root, "HEAD")
    if head and head != start.head and (foreign := _newest_foreign_commit(root, start, head)):
        return foreign
    if start.snapshot is None:
        return None
    return commit_id(root, start.snapshot) or head  # `git gc` may have removed it


def _newest_foreign_commit(root: Path, start: StartingPoint, head: str) -> str | None:
    """What the agent's own commits are built on, if that is not where it started."""
    own = _own_commits(root, start)
    reached = {head, *(parent for parents in own.values() for parent in parents)} - own.keys()
    if not reached or reached == {start.head}:
        return None
    independent = git_text(root, "merge-base", "--independent", *reached).split()
    others = [commit for commit in independent if commit != start.head]
    return git_text(root, "rev-list", "-1", *others) if others else None


def _own_commits(root: Path, start: StartingPoint) -> dict[str, list[str]]:
    """With their parents: the commits that are new since the start, and were not fetched."""
    known = "".join(f"^{tip}\n" for tip in (start.head, *start.branch_tips) if tip).encode()

    def new_commits(*excluded: str) -> dict[str, list[str]]:
        command = ("rev-list", "--parents", "--ignore-missing", "--stdin", "HEAD", *excluded, "--")
        lines = run_git(root, *command, stdin=known).decode().splitlines()
        return {commit: parents for commit, *parents in map(str.split, lines)}

    local = new_commits("--not", "--remotes").keys() | _commits_made_here(root)
    return {commit: parents for commit, parents in new_commits().items() if commit in local}


def _commits_made_here(root: Path) -> set[str]:
    """From the reflog, which tells a commit that was pushed from one that was fetched."""
    made = r"^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|reword|squash|fixup|edit|continue)\):"
    options = ("--walk-reflogs", "-E", f"--grep-reflog={made}|: Merge made by", "--format=%H")
    return set((git_line(root, "log", *options, "HEAD", "--") or "").split())
