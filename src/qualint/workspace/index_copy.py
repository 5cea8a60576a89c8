"""A copy of git's index in which `assume-unchanged` and `skip-worktree` hide no edit."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from qualint.workspace.git import git_fields, git_text, run_git


def unwatched_files(root: Path) -> list[str]:
    """The files on disk that git was told not to look at."""
    fields = git_fields(root, "ls-files", "-z", "-v")
    flagged = (field[2:] for field in fields if field[0] in "hsS")
    return [path for path in flagged if os.path.lexists(root / path)]


@contextmanager
def index_copy(root: Path, unwatched: Sequence[str]) -> Iterator[Mapping[str, str]]:
    """Yields the environment that makes git use the copy."""
    index = root / git_text(root, "rev-parse", "--git-path", "index")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "index")
        if index.exists():
            shutil.copy2(index, copy)
        env = {"GIT_INDEX_FILE": str(copy)}
        # git applies only one of these in a call.
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if unwatched else ():
            update_index(root, env, unwatched, flag)
        yield env


def update_index(root: Path, env: Mapping[str, str], paths: Iterable[str], *options: str) -> None:
    names = "".join(f"{path}\0" for path in paths).encode("utf-8", "surrogateescape")
    run_git(root, "update-index", *options, "-z", "--stdin", stdin=names, env=env)
