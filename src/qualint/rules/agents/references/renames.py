"""What a missing file, folder or task was renamed to, where git can tell."""

from collections.abc import Mapping

from qualint.rules.agents.references.tasks import Runner, Tasks, parse_tasks, read_tasks
from qualint.workspace.git import GitError, git_fields, git_line, stored_file
from qualint.workspace.repository import Repository
from qualint.workspace.text import decode

_MAX_RENAMES = 5  # of one file, one after another
_MAX_VERSIONS = 20  # of a file that defines tasks


def new_path(old: str, renamed: Mapping[str, str], repository: Repository) -> str | None:
    """`renamed` maps new names to old ones. A folder's files must all have moved together."""
    places = set()
    for new, source in renamed.items():
        if source == old:
            return new
        if source.startswith(f"{old}/") and new.endswith(inner := source[len(old) :]):
            places.add(new.removesuffix(inner))
    return places.pop() if len(places) == 1 and not repository.exists(old) else None


def path_from_history(repository: Repository, old: str) -> str | None:
    """Follow the renames in the work tree and in earlier commits, to a path that exists."""
    path: str | None = old
    for _ in range(_MAX_RENAMES):
        if path is None or repository.exists(path):
            break
        uncommitted = new_path(path, _renames(repository, "HEAD"), repository)
        path = uncommitted or new_path(path, _renames_at_deletion(repository, path), repository)
    return path if path and path != old and repository.exists(path) else None


def _renames_at_deletion(repository: Repository, path: str) -> dict[str, str]:
    options = ("-1", "--format=%H", "--no-renames", "--diff-filter=D")
    commit = git_line(repository.root, "log", *options, "--", f":(literal){path}")
    return _renames(repository, f"{commit}^", commit) if commit else {}


def _renames(repository: Repository, *sides: str) -> dict[str, str]:
    options = ("--name-status", "-z", "--find-renames", "--diff-filter=R", "--no-ext-diff")
    try:
        fields = git_fields(repository.root, "diff", *options, *sides, "--")
    except GitError:
        return {}
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def stored_tasks(runner: Runner, repository: Repository, revision: str, path: str) -> Tasks:
    text = decode(stored_file(repository.root, revision, path)).text
    return parse_tasks(runner, text) if text else {}


def new_task_name(name: str, before: Tasks, after: Tasks) -> str | None:
    """The one added task that has the same definition as the removed one."""
    definition = before.get(name)
    same = [other for other in after if other not in before and after[other] == definition]
    return same[0] if definition and len(same) == 1 else None


def task_from_history(runner: Runner, repository: Repository, path: str, name: str) -> str | None:
    options = (f"-{_MAX_VERSIONS}", "--format=%H")
    commits = git_line(repository.root, "log", *options, "--", f":(literal){path}") or ""
    after = current = read_tasks(runner, repository, path)
    for commit in commits.split():
        before = stored_tasks(runner, repository, commit, path)
        if name in before:
            renamed = new_task_name(name, before, after)
            return renamed if renamed in current else None
        after = before
    return None
