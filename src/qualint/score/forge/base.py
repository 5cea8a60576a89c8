"""The commit that `changed-only` compares with, fetched if the checkout is too shallow for it."""

from contextlib import suppress
from pathlib import Path

from qualint.score.forge.pull_request import GitHubEvent, merged_into, pull_request_base
from qualint.workspace.git import GitError, commit_id, is_shallow, merge_base, run_git


def changes_base(root: Path, event: GitHubEvent) -> str | None:
    """None if the event is not about a change: a schedule, a tag, a repository's first push."""
    if request := event.pull_request:
        if parent := merged_into(root, request):
            return _common_commit(root, parent)
        with suppress(GitError):  # the event's `base.sha` is the fallback
            _branch_base(root, request.base.ref)
        return _common_commit(root, pull_request_base(root, request))
    if event.merge_group:
        return _common_commit(root, event.merge_group.base_sha)
    return _push_base(root, event)


def fetch_merge_parent(root: Path, event: GitHubEvent) -> None:
    """The default checkout has one commit. The R-factor's scope and security need its parent."""
    if parent := event.pull_request and merged_into(root, event.pull_request):
        with suppress(GitError):  # the score then says what is missing
            _common_commit(root, parent)


def _push_base(root: Path, event: GitHubEvent) -> str | None:
    if event.before is None or (event.ref or "").startswith("refs/tags/"):
        return None
    default = event.repository.default_branch if event.repository else ""
    if default and event.ref != f"refs/heads/{default}":
        # Since `before`, the branch may have merged other people's commits, or failed unfixed.
        return _branch_base(root, default)
    return _common_commit(root, event.before) if event.before.strip("0") else None


def _branch_base(root: Path, branch: str) -> str:
    tracking = f"refs/remotes/origin/{branch}"
    return _common_commit(root, tracking, f"+refs/heads/{branch}:{tracking}")


def _common_commit(root: Path, ref: str, refspec: str | None = None) -> str:
    """The merge base of HEAD and `ref`, after fetching as little as finds one."""
    for depth in ("--deepen=1", "--unshallow"):
        with suppress(GitError):
            return merge_base(root, ref)
        fetch_history(root, depth, refspec or ref)
    return merge_base(root, ref)


def fetch_history(root: Path, depth: str = "--unshallow", *refspecs: str) -> None:
    options = ["--no-tags", "--no-recurse-submodules", *([depth] if is_shallow(root) else [])]
    wanted = ("--end-of-options", "origin", commit_id(root, "HEAD") or "HEAD", *refspecs)
    run_git(root, "fetch", *options, *wanted, env={"GIT_TERMINAL_PROMPT": "0"})
