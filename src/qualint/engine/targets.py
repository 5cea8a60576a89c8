"""From a request to the files that are seen, and the part of them that the run answers for."""

import os
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.errors import QualintError
from qualint.workspace import changes, snapshots
from qualint.workspace.git import git_line, merge_base
from qualint.workspace.repository import Repository
from qualint.workspace.scope import Scope, parents


class Target(Struct, frozen=True):
    repository: Repository
    scope: Scope
    base: str | None = None  # the commit whose findings are not the branch's own
    is_base: bool = False  # whether the repository is that commit, read for comparison


def target_of(project: Project, request: Request) -> Target:
    target = _saved_target(project, request)
    if not request.overlay:
        return target
    repository = project.view(snapshots.Overlay(target.repository.snapshot, request.overlay))
    scope = target.scope
    if scope.named is not None:
        edited = _within(Scope(frozenset(request.overlay)), request.paths)
        scope = replace(scope, named=scope.named | edited.changed)
    return replace(target, repository=repository, scope=scope)


def _saved_target(project: Project, request: Request) -> Target:
    if request.staged and request.diff:
        raise QualintError("--staged and --diff exclude each other.")
    if not (request.staged or request.diff or request.hook):
        return _named(project, request.paths)
    if not project.in_git:
        raise QualintError(f"{project.root} is not in a git repository, so nothing has changed.")
    if request.hook:
        return _hook(project, request.paths)
    if request.diff:
        base = merge_base(project.root, request.diff)
        scope = replace(changes.changes_since(project.root, base), base=base)
        return Target(project.repository(), _within(scope, request.paths), base)
    scope = _within(changes.staged_changes(project.root), request.paths)
    return Target(project.view(snapshots.index(project.root)), scope)


def earlier_target(project: Project, target: Target, base: str) -> Target:
    """The same files, as they were at that commit."""
    repository = project.view(snapshots.commit(project.root, base))
    return Target(repository, Scope(target.scope.changed), is_base=True)


def _named(project: Project, paths: tuple[str, ...]) -> Target:
    folders = tuple(path for path in paths if (project.root / path).is_dir())
    files = [path for path in paths if path not in folders]
    repository = project.repository_with(files, folders)
    if not paths or "." in paths:
        return Target(repository, Scope())
    named = _at_or_below(paths, repository.paths)
    named.update(filter(None, map(repository.resolve, files)))
    return Target(repository, Scope(frozenset(named), folders=folders or (".",)))


def _within(scope: Scope, paths: tuple[str, ...]) -> Scope:
    if not paths or "." in paths:
        return scope
    kept = _at_or_below(paths, scope.changed)
    return replace(scope, named=frozenset(kept - scope.deleted), deleted=scope.deleted & kept)


def _at_or_below(places: Iterable[str], paths: Iterable[str]) -> set[str]:
    wanted = set(places)
    return {path for path in paths if path in wanted or not wanted.isdisjoint(parents(path))}


def _hook(project: Project, paths: tuple[str, ...]) -> Target:
    """pre-commit has put unstaged edits aside, but it names no deleted file and no symlink."""
    repository = project.repository(paths, untracked=False)
    if paths and set(paths).issuperset(repository.files):
        return Target(repository, Scope())
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if start and end:
        # With no merge base, as in a shallow clone, pre-commit compares the two ends too.
        base = git_line(project.root, "merge-base", "--end-of-options", start, end) or start
        changed = replace(changes.changes_between(project.root, base, end), base=base)
    else:
        changed = changes.staged_changes(project.root)
    links = filter(repository.is_symlink, changed.changed)
    return Target(repository, replace(changed, named=frozenset((*paths, *links))))
