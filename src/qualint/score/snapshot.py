"""Saves the work under a git ref, without changing the tree, the index or the branch."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from qualint.workspace.git import GitError, commit_id, git_text, run_git

REF_PREFIX = "refs/qualint/snapshots/"
# Snapshots must not depend on a configured identity.
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "qualint"), ("EMAIL", "qualint@localhost"))
}


@contextmanager
def scratch_index(root: Path) -> Iterator[dict[str, str]]:
    """The environment for git to work on a copy of the index (in a hook, of the hook's index)."""
    index = root / git_text(root, "rev-parse", "--git-path", "index")
    try:
        with TemporaryDirectory(prefix="qualint-") as folder:
            copy = Path(folder, "index")
            if index.exists():
                # With its time: git compares it with the files' to spot edits of the same second.
                shutil.copy2(index, copy)
            yield {"GIT_INDEX_FILE": str(copy)}
    except OSError as error:
        raise GitError(f"git's index cannot be copied ({error.strerror})") from error


def keep_snapshot(root: Path, name: str) -> str:
    """Commit all files that are not ignored, and return the new ref.

    Where the staged text differs from both HEAD and the disk, it is the commit's last parent.
    """
    with scratch_index(root) as environment:
        staged = _staged_tree(root, environment)
        run_git(root, "-c", "core.safecrlf=false", "add", "--all", env=environment)
        whole = git_text(root, "write-tree", env=environment)
    head = commit_id(root, "HEAD")
    parents = [head] if head else []
    unchanged = head and git_text(root, "rev-parse", f"{head}^{{tree}}")
    if staged and staged not in (whole, unchanged):
        parents.append(_commit(root, staged, parents, "Staged files at a paused checkpoint"))
    ref = REF_PREFIX + name
    run_git(root, "update-ref", ref, _commit(root, whole, parents, "Work at a paused checkpoint"))
    return ref


def _staged_tree(root: Path, environment: dict[str, str]) -> str | None:
    """None during a conflict, when the index cannot be written as a tree."""
    conflicts = run_git(root, "ls-files", "--unmerged", env=environment)
    return None if conflicts else git_text(root, "write-tree", env=environment)


def _commit(root: Path, tree: str, parents: list[str], message: str) -> str:
    links = [word for parent in parents for word in ("-p", parent)]
    return git_text(
        root, "commit-tree", "--no-gpg-sign", *links, "-m", message, tree, env=_IDENTITY
    )
