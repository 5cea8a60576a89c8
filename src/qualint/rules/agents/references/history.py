"""What only git can tell: the names that changed files used to give, and stored line ends."""

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from qualint.parsing.document import ParseError
from qualint.rules.agents.layout import SKILL_FILE
from qualint.rules.agents.reading.frontmatter import read_frontmatter
from qualint.rules.agents.source import mapping
from qualint.rules.agents.vocabulary import folded
from qualint.workspace.git import GitError, git_line, run_git
from qualint.workspace.repository import Repository
from qualint.workspace.scope import Scope
from qualint.workspace.text import decode


class LostName(NamedTuple):
    name: str  # folded, without any prefix
    is_agent: bool
    path: str  # the changed file that gave it


def is_committed_with_lf(repository: Repository, path: str) -> bool:
    """Whether the CRLF on disk is only git's conversion for this machine."""
    listed = git_line(repository.root, "ls-files", "--eol", "--", f":(literal){path}") or ""
    converts = git_line(repository.root, "config", "core.autocrlf") in ("true", "input")
    return listed.startswith("i/lf") and (converts or "attr/text" in listed)


class History:
    """Asked only about a name that resolves to nothing, so a sound commit costs no git call."""

    def __init__(self, repository: Repository, scope: Scope) -> None:
        self._repository = repository
        self._scope = scope

    def former_holders(self, name: str, *, is_agent: bool) -> list[str]:
        """The changed files that gave this name before the change."""
        wanted = folded(name.rpartition(":")[2])
        lost = [each.path for each in self._lost if each[:2] == (wanted, is_agent)]
        entry = f"/{name.rpartition(':')[2]}"
        unlisted = (
            path
            for path, (before, now) in self._edited_manifests.items()
            if any(mark in before and mark not in now for mark in (f'{entry}.md"', f'{entry}"'))
        )
        return [*lost, *unlisted]

    @cached_property
    def _lost(self) -> list[LostName]:
        return [lost for path in sorted(self._scope.changed) for lost in self._lost_by(path)]

    @cached_property
    def _edited_manifests(self) -> dict[str, tuple[str, str]]:
        paths = (path for path in self._scope.changed if "/.claude-plugin/" in f"/{path}")
        return {path: self._versions(path) for path in sorted(paths) if self._is_edited(path)}

    def _lost_by(self, path: str) -> Iterator[LostName]:
        folder, file_name = posixpath.split(path)
        is_deleted, is_skill = path in self._scope.deleted, file_name == SKILL_FILE
        is_command = "/commands/" in f"/{path}"
        if is_deleted and (is_command or posixpath.basename(folder) == "skills"):
            yield LostName(folded(file_name.removesuffix(".md")), False, path)
        elif is_deleted and is_skill:
            yield LostName(folded(posixpath.basename(folder)), False, path)
        if path.endswith(".md") and not is_command and (is_deleted or self._is_edited(path)):
            before, now = map(_name_in, self._versions(path))
            if is_deleted and not before and "/agents/" in f"/{path}":
                before = file_name.removesuffix(".md")
            if before != now:
                yield LostName(folded(before), not is_skill, path)

    def _is_edited(self, path: str) -> bool:
        return path in self._edited and self._repository.is_file(path)

    @cached_property
    def _edited(self) -> frozenset[str]:
        """Of the named files, those that differ from the base. Naming a folder changes none."""
        listing = git_line(self._repository.root, "diff", "--name-only", "-z", self._base, "--")
        return frozenset((listing or "").split("\0"))

    @property
    def _base(self) -> str:
        return getattr(self._scope, "base", None) or "HEAD"

    def _versions(self, path: str) -> tuple[str, str]:
        """The text before the change, and now. Empty where there is none."""
        before = self._stored(self._base, path)
        if before is None and path in self._scope.deleted:  # an earlier commit of the range did it
            last = git_line(
                self._repository.root, "rev-list", "-1", "HEAD", "--", f":(literal){path}"
            )
            before = self._stored(f"{last}^", path)
        now = self._repository.read_text(path) if self._repository.is_file(path) else ""
        return decode(before or b"").text, now

    def _stored(self, revision: str, path: str) -> bytes | None:
        try:
            return run_git(self._repository.root, "cat-file", "blob", f"{revision}:{path}")
        except GitError:
            return None


def _name_in(text: str) -> str:
    try:
        document = read_frontmatter(text).document
    except ParseError:
        return ""
    return str(mapping(document and document.data).get("name") or "")
