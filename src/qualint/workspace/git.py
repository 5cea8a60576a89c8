"""Calls to git. Run them at the root: a hook's `GIT_DIR` misleads git in a subfolder."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from qualint.errors import QualintError


class GitError(QualintError):
    """git is missing, or it refused."""


def run_git(
    root: Path, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> bytes:
    """git's standard output. `env` adds to the environment."""
    # A repository's own config must not make us start its fsmonitor program.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", **(env or {})}
    try:
        done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, env=environment)
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror})") from error
    if done.returncode != 0:
        raise GitError(f"git {arguments[0]}: {done.stderr.decode('utf-8', 'replace').strip()}")
    return done.stdout


def git_line(root: Path, *arguments: str) -> str | None:
    """The one line that git prints, or None if it refuses."""
    try:
        return os.fsdecode(run_git(root, *arguments)).rstrip("\r\n")
    except GitError:
        return None


def git_fields(root: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
    """The NUL-separated fields of a command that was given `-z`."""
    return run_git(root, *arguments, stdin=stdin).decode("utf-8", "surrogateescape").split("\0")[:-1]


def git_root(folder: Path) -> Path | None:
    """The top of the work tree that holds this folder."""
    top = git_line(folder, "rev-parse", "--show-toplevel")
    return Path(top).resolve() if top else None


def commit_id(root: Path, revision: str) -> str | None:
    peeled = f"{revision}^{{commit}}"
    return git_line(root, "rev-parse", "--verify", "--quiet", "--end-of-options", peeled)


def merge_base(root: Path, revision: str, head: str = "HEAD") -> str:
    """Where `head` left `revision`. The error says what to do in a shallow clone."""
    commit = commit_id(root, revision)
    base = commit and git_line(root, "merge-base", commit, head)
    if base:
        return base
    problem = f"shares no history with {head}" if commit else "is not a commit in this repository"
    advice = "Check the name, or fetch it first."
    if git_line(root, "rev-parse", "--is-shallow-repository") == "true":
        advice = (
            "This is a shallow clone: run `git fetch --unshallow` and fetch that branch, or check"
            " out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)."
        )
    raise GitError(f"`{revision}` {problem}. {advice}")
