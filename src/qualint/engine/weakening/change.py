"""The two sides of a change, and one way in which it loosens the gate."""

from collections.abc import Callable
from functools import cached_property

from msgspec import Struct

from qualint.engine.source_text import SourceText, source_of
from qualint.model import Finding
from qualint.settings import Settings
from qualint.workspace.repository import Repository
from qualint.workspace.scope import Scope


class Side(Struct, frozen=True, dict=True):
    load: Callable[[], Repository]  # most changes never need the old side's files
    settings: Settings

    @cached_property
    def repository(self) -> Repository:
        return self.load()

    def source(self, path: str) -> SourceText:
        """Empty if this side does not have the file, whatever is on disk."""
        exists = self.repository.is_file(path)
        return source_of(self.repository, path) if exists else SourceText(path, b"")


class Change(Struct, frozen=True):
    before: Side
    after: Side
    scope: Scope
    config: str | None  # the config file, if the change touches it

    def old_name(self, path: str) -> str:
        return self.scope.renamed.get(path, path)


class Loosening(Struct, frozen=True):
    path: str
    line: int
    message: str
    # Whether it can be the reason why a finding is no longer reported. None if it hides nothing.
    explains: Callable[[Finding], bool] | None = None
    affected: tuple[str, ...] = ()  # the files whose findings it can hide; empty for any file
    needs_proof: bool = False  # report it only if it hides a finding
    skips_files: bool = False  # the affected files now count as generated or vendored
    column: int = 1
    cell: int | None = None

    def can_hide(self, finding: Finding) -> bool:
        return self.explains is not None and self.explains(finding)
