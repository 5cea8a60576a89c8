"""Where a repository's files come from: the disk, git's index, or a commit."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path

from qualint.errors import UnreadableFileError
from qualint.workspace.files import MEBIBYTE, FileTooLargeError, read_file
from qualint.workspace.git import BlobReader, GitCall, GitError, git_fields, untracked_files
from qualint.workspace.walk import IgnoreFiles, walk


class Kind(Enum):
    """The values are git's file modes."""

    FILE = "100644"
    EXECUTABLE = "100755"
    SYMLINK = "120000"
    OPAQUE = "160000"  # a submodule, or a path outside the sparse checkout


# With git's id of the content, where that is known without reading the file.
Entry = tuple[Kind, str | None]
_Change = tuple[str, str, str]  # the mode on disk, the status letter and the path

_KINDS = {kind.value: kind for kind in Kind}
_MAX_LINK_BYTES = 4096
_MAX_SCRIPT_BYTES = 4 * MEBIBYTE
_SHEBANG_BYTES = 256


class Snapshot:
    """Files on disk in a git work tree. Subclasses change where they come from."""

    def __init__(self, root: Path, entries: dict[str, Entry]) -> None:
        self.root = root
        self.entries = entries

    def read(self, path: str, limit: int) -> bytes:
        file = self.root / path
        if path not in self.entries and not Path(os.path.realpath(file)).is_relative_to(self.root):
            raise UnreadableFileError(path, "a symlink that leaves the repository")
        return read_file(file, limit, shown_as=path)

    def first_bytes(self, path: str) -> bytes:
        """Enough of a file for its shebang. Empty if it cannot be read."""
        try:
            return self.read(path, _MAX_SCRIPT_BYTES)[:_SHEBANG_BYTES]
        except UnreadableFileError:
            return b""

    def link_target(self, path: str) -> str | None:
        """Where a symlink leads, relative to its folder. None if that cannot be told."""
        try:
            target = self._link_text(path)
            if Path(target).anchor:
                target = os.path.relpath(target, (self.root / path).parent)
        except (OSError, ValueError, UnreadableFileError):
            return None
        return target.replace(os.sep, "/")

    def is_executable(self, path: str) -> bool:
        return self.entries[path][0] is Kind.EXECUTABLE

    def ignored(self, paths: Sequence[str]) -> set[str]:
        if not paths:
            return set()
        # `./` keeps a leading colon from being read as pathspec magic.
        asked = "".join(f"./{path}\0" for path in paths if "\0" not in path)
        stdin = asked.encode("utf-8", "surrogateescape")
        try:
            found = git_fields(self.root, "check-ignore", "-z", "--stdin", stdin=stdin)
        except GitError as error:
            # Status 1 means that none is ignored. Otherwise git refused one path, and so all.
            return set() if error.status == 1 else set(filter(IgnoreFiles(self.root).match, paths))
        return {path.removeprefix("./") for path in found}

    def files_on_disk(self, folder: str) -> list[str]:
        return sorted(walk(self.root, folder))

    def close(self) -> None:
        """Release what reading needed."""

    def _link_text(self, path: str) -> str:
        file = self.root / path
        # Where symlinks are off, git writes the target into a plain file.
        if not file.is_symlink():
            return os.fsdecode(self.read(path, _MAX_LINK_BYTES))
        return str(file.readlink())


class _PlainFolder(Snapshot):
    def ignored(self, paths: Sequence[str]) -> set[str]:
        return set(filter(IgnoreFiles(self.root).match, paths))


class _Stored(Snapshot):
    """Files as git holds them, whatever is on disk."""

    def __init__(self, root: Path, entries: dict[str, Entry]) -> None:
        super().__init__(root, entries)
        self._blobs = BlobReader(root)

    def read(self, path: str, limit: int) -> bytes:
        blob = self.entries[path][1] if path in self.entries else None
        return self._blobs.read(blob, path, limit) if blob else super().read(path, limit)

    def close(self) -> None:
        self._blobs.close()

    def _link_text(self, path: str) -> str:
        return os.fsdecode(self.read(path, _MAX_LINK_BYTES))


class Overlay(Snapshot):
    """Another snapshot, with some files replaced by text in memory, such as an editor's."""

    def __init__(self, saved: Snapshot, texts: Mapping[str, str]) -> None:
        kinds = {path: saved.entries.get(path, (Kind.FILE,))[0] for path in texts}
        super().__init__(saved.root, saved.entries | {p: (k, None) for p, k in kinds.items()})
        self._saved, self._texts = saved, texts

    def read(self, path: str, limit: int) -> bytes:
        if path not in self._texts:
            return self._saved.read(path, limit)
        data = self._texts[path].encode("utf-8", "replace")
        if len(data) > limit:
            raise FileTooLargeError(path, limit)
        return data

    def link_target(self, path: str) -> str | None:
        return self._saved.link_target(path)

    def ignored(self, paths: Sequence[str]) -> set[str]:
        return self._saved.ignored(paths)

    def close(self) -> None:
        self._saved.close()


def plain_folder(root: Path, named: Iterable[str] = ()) -> Snapshot:
    """A folder outside git, less what its .gitignore files match."""
    paths = [*walk(root, "", IgnoreFiles(root)), *named]
    return _PlainFolder(root, dict(_entries_on_disk(root, paths)))


def work_tree(root: Path, named: Iterable[str] = (), untracked: bool = True) -> Snapshot:
    """Tracked files as they are on disk, the named ones, and untracked ones that git would add."""
    entries, unstaged = _index_and_changes(root, trust_disk=True)
    for mode, status, path in unstaged:
        if status == "D":
            entries.pop(path, None)
        elif mode in _KINDS:
            entries[path] = (_KINDS[mode], None)
    new = untracked_files(root) if untracked else []
    entries.update(_entries_on_disk(root, [p for p in (*new, *named) if p not in entries]))
    return Snapshot(root, entries)


def index(root: Path) -> Snapshot:
    """What the next commit would hold."""
    entries, unstaged = _index_and_changes(root, trust_disk=False)
    for _mode, status, path in unstaged:
        if status == "A":  # `git add --intent-to-add` stages no content
            entries.pop(path, None)
    return _Stored(root, entries)


def commit(root: Path, revision: str) -> Snapshot:
    entries: dict[str, Entry] = {}
    for field in git_fields(root, "ls-tree", "-r", "-z", "--full-tree", revision):
        details, _, path = field.partition("\t")
        mode, _type, blob = details.split()
        entries[path] = (_KINDS.get(mode, Kind.FILE), blob)
    return _Stored(root, entries)


def _index_and_changes(root: Path, trust_disk: bool) -> tuple[dict[str, Entry], list[_Change]]:
    """git compares the disk with the index while we read the index."""
    options = ("--raw", "-z", "--no-renames", "--ignore-submodules")
    with GitCall(root, "diff-files", *options) as comparison:
        return _index_entries(root, trust_disk), list(_changes_in(comparison.fields()))


def _index_entries(root: Path, trust_disk: bool) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for field in git_fields(root, "ls-files", "-z", "--stage", "-v"):
        details, _, path = field.partition("\t")
        tag, mode, blob, _stage = details.split()
        kind = _KINDS.get(mode) or Kind.FILE
        if tag == "H" or not trust_disk:
            entries[path] = (kind, blob)
        else:  # unmerged, or git was told not to look at the file: its id may be stale
            entries[path] = (kind if os.path.lexists(root / path) else Kind.OPAQUE, None)
    return entries


def _changes_in(fields: list[str]) -> Iterator[_Change]:
    for details, path in zip(fields[::2], fields[1::2], strict=True):
        _old_mode, mode, _old_blob, _blob, status = details.split()
        yield mode, status, path


def _entries_on_disk(root: Path, paths: Iterable[str]) -> Iterator[tuple[str, Entry]]:
    for path in paths:
        try:
            kind = _kind_of((root / path).lstat().st_mode)
        except OSError:
            continue  # it vanished after it was listed
        yield path.rstrip("/"), (kind, None)


def _kind_of(mode: int) -> Kind:
    if stat.S_ISLNK(mode):
        return Kind.SYMLINK
    if stat.S_ISDIR(mode):
        return Kind.OPAQUE  # git lists a nested repository as a folder
    # Windows has no executable bit, so a script there is given the benefit of the doubt.
    return Kind.EXECUTABLE if mode & stat.S_IXUSR or os.name == "nt" else Kind.FILE
