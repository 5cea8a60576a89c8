"""What a GitHub Actions or GitLab CI job knows about its pull request, without an API call."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct, field

from qualint.errors import UnreadableFileError
from qualint.workspace.files import read_text
from qualint.workspace.git import commit_id, git_line


class GitHubRef(Struct):
    sha: str = ""
    ref: str = ""


class GitHubPullRequest(Struct):
    number: int | None = None
    body: str | None = None
    base: GitHubRef = field(default_factory=GitHubRef)
    head: GitHubRef = field(default_factory=GitHubRef)


class GitHubMergeGroup(Struct):
    base_sha: str = ""


class GitHubRepository(Struct):
    default_branch: str = ""


class GitHubEvent(Struct):
    pull_request: GitHubPullRequest | None = None
    merge_group: GitHubMergeGroup | None = None
    repository: GitHubRepository | None = None
    ref: str | None = None  # of a push
    before: str | None = None


class PullRequest(Struct, frozen=True):
    name: str  # `pull request #12` or `merge request !12`
    description: str
    base: str  # a commit, which a shallow clone may lack; empty if the job names none
    is_truncated: bool = False


def current_pull_request(root: Path) -> PullRequest | None:
    """None outside a pull request's job."""
    request = github_event().pull_request
    if request is None:
        return _merge_request(root)
    name = f"pull request #{request.number}" if request.number else "the pull request"
    return PullRequest(name, request.body or "", pull_request_base(root, request))


def github_event() -> GitHubEvent:
    """Empty outside GitHub Actions, and in a container that inherits only the variable."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path or not os.path.lexists(path):
        return GitHubEvent()
    try:
        return msgspec.json.decode(read_text(Path(path)), type=GitHubEvent)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UnreadableFileError(path, f"not a GitHub event ({error})") from error


def pull_request_base(root: Path, request: GitHubPullRequest) -> str:
    """The event's `base.sha` is the last choice: it can be older than what was merged in."""
    if parent := merged_into(root, request):
        return parent
    branch = request.base.ref and commit_id(root, f"refs/remotes/origin/{request.base.ref}")
    is_current = branch and not _is_behind(root, branch, request.base.sha)
    return branch if branch and is_current else request.base.sha


def merged_into(root: Path, request: GitHubPullRequest) -> str | None:
    """The first parent of HEAD, if HEAD is GitHub's test merge of the pull request."""
    # The raw commit names its parents even where a shallow clone has cut them off.
    header = (git_line(root, "cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
    parents = [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]
    if len(parents) != 2:
        return None
    is_merge_ref = os.environ.get("GITHUB_REF", "").endswith("/merge")
    is_job_commit = is_merge_ref and os.environ.get("GITHUB_SHA") == commit_id(root, "HEAD")
    return parents[0] if is_job_commit or parents[1] == request.head.sha else None


def _is_behind(root: Path, commit: str, other: str) -> bool:
    newer = other and commit_id(root, other)
    return bool(newer) and git_line(root, "merge-base", commit, str(newer)) == commit


def _merge_request(root: Path) -> PullRequest | None:
    prefix = "CI_MERGE_REQUEST_"
    values = {k.removeprefix(prefix): v for k, v in os.environ.items() if k.startswith(prefix)}
    if not any(map(values.get, ("IID", "DESCRIPTION", "DIFF_BASE_SHA"))):
        return None
    # A merged-results pipeline also holds what the target branch has gained since the diff base.
    base = values.get("TARGET_BRANCH_SHA") or values.get("DIFF_BASE_SHA", "")
    if values.get("EVENT_TYPE") == "merge_train":  # and the merge requests ahead of this one
        base = commit_id(root, "HEAD^1") or base
    return PullRequest(
        name=f"merge request !{values['IID']}" if values.get("IID") else "the merge request",
        description=values.get("DESCRIPTION", ""),
        base=base,
        is_truncated=values.get("DESCRIPTION_IS_TRUNCATED") == "true",
    )
