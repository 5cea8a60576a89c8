"""Which repositories an event is about. An agent can change directory into a nested one."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from qualint.engine.agent_hooks.events import Event
from qualint.engine.project import open_project
from qualint.workspace.git import git_root


def session_roots(event: Event) -> list[Path]:
    """The project's repositories first, then the one that the agent is in."""
    if not event.project_folders:
        return list(_enclosing_repositories(event.cwd))[::-1]
    current = _repository_of(event.cwd)
    if current and _is_linked_worktree(current):
        return [current]
    roots = [*map(_repository_of, event.project_folders), current]
    return list(dict.fromkeys(filter(None, roots)))


def _enclosing_repositories(folder: Path) -> Iterator[Path]:
    """Innermost first. A repository of dotfiles in the home folder is not the project."""
    root = _repository_of(folder)
    while root:
        yield root
        outer = _repository_of(root.parent) if root != root.parent else None
        is_project = outer and not (_is_linked_worktree(root) or Path.home().is_relative_to(outer))
        root = outer if is_project else None


def _is_linked_worktree(root: Path) -> bool:
    """An agent gets one to work apart, so changes in the main checkout are not its own."""
    link = root / ".git"
    return link.is_file() and b"/worktrees/" in link.read_bytes()


def edited_paths(event: Event, roots: list[Path]) -> dict[Path, list[str]]:
    """The edited files by their project's root. Those outside the session's folders are dropped."""
    folders = roots or [open_project(isolated=True, near=_existing(event.cwd)).root]
    folders = [*folders, *(folder.resolve() for folder in event.project_folders)]
    by_root: dict[Path, list[str]] = defaultdict(list)
    for file in event.files:
        real = Path(os.path.realpath(file))
        if inside := next(filter(real.is_relative_to, folders), None):
            root = _repository_of(real.parent) or inside
            by_root[root].append(real.relative_to(root).as_posix())
    return by_root


def _repository_of(folder: Path) -> Path | None:
    return git_root(_existing(folder))


def _existing(folder: Path) -> Path:
    """The agent may have deleted the folder that it was in."""
    return next(filter(os.path.isdir, (folder, *folder.parents)))
