"""Which part of the repository a run reports on."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from msgspec import Struct, field

from qualint.model import Finding


def parents(path: str) -> Iterator[str]:
    """The folders above a path, nearest first. The root is `""`."""
    while path:
        path = path.rpartition("/")[0]
        yield path


class Scope(Struct, frozen=True, dict=True):
    named: frozenset[str] | None = None  # files; None means the whole repository
    deleted: frozenset[str] = frozenset()  # with the old names of renamed files
    renamed: Mapping[str, str] = field(default_factory=dict)  # new name -> old name
    folders: tuple[str, ...] = (".",)  # the folders named on the command line
    base: str = "HEAD"  # the commit that the changes are counted from

    @property
    def is_whole(self) -> bool:
        return self.named is None

    @cached_property
    def changed(self) -> frozenset[str]:
        """The named and deleted files. Empty for the whole repository."""
        return (self.named or frozenset()) | self.deleted

    @cached_property
    def _changed_folders(self) -> frozenset[str]:
        return frozenset(folder for path in self.changed for folder in parents(path))

    def __contains__(self, path: str) -> bool:
        return self.named is None or path in self.named

    def among(self, paths: Iterable[str]) -> set[str]:
        """Those of the paths that are in scope."""
        return set(paths if self.named is None else self.named.intersection(paths))

    def touches(self, path: str) -> bool:
        """Whether this file, or a file below this folder, is named or deleted."""
        folder = "" if path == "." else path.rstrip("/")
        return self.named is None or path in self.changed or folder in self._changed_folders

    def covers(self, finding: Finding) -> bool:
        """Whether the finding is in a named file, or its evidence involves a changed one."""
        others = (place.path for place in finding.related)
        return any(map(self.touches, (finding.path, *finding.involves, *others)))
