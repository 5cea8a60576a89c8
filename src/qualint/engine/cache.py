"""The analyses of unchanged files, kept between runs. Any trouble here costs only time."""

import hashlib
import io
import os
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from qualint import logs
from qualint.errors import UnwritableFileError
from qualint.workspace.files import hide_from_git
from qualint.workspace.repository import Repository

CACHE_FOLDER = ".qualint_cache"
_LOCK_WAIT_SECONDS = 2
_BUILDS_KEPT = 3
_NO_PART_IN_ANALYSIS = ("__pycache__", "cli", "report", "score", "screening", "fixes", "setup")
_TABLE = """create table if not exists analyses (
    analyzer text, path blob, setup text, content text, results blob, facts blob, checksum integer,
    primary key (analyzer, path))"""
_LOAD = """select path, content, results, facts, checksum from analyses
    where analyzer = ? and setup = ?"""


class Stored(NamedTuple):
    content: str  # git's id of the bytes that were analyzed
    results: bytes
    facts: bytes  # empty if there are none

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.facts, zlib.crc32(self.results))


def content_id(data: bytes) -> str:
    """The id that git gives these bytes, so that files which git knows need not be read."""
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def setup_id(options: bytes) -> str:
    """Everything but the file itself that an analysis depends on."""
    return hashlib.sha256(_build_id().encode() + options).hexdigest()[:24]


@cache
def _build_id() -> str:
    """From our own files: an install from git changes without a new version number."""
    digest = hashlib.sha256(sys.version.encode())
    folders = [str(Path(__file__).parent.parent)]
    for folder in folders:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if not entry.is_dir():
                digest.update(_bytes_of(entry))
            elif entry.name not in _NO_PART_IN_ANALYSIS:
                folders.append(entry.path)
    return digest.hexdigest()[:16]


def _bytes_of(entry: os.DirEntry[str]) -> bytes:
    with io.FileIO(entry.path) as file:  # twice as quick as `Path.read_bytes`, over 300 files
        return file.readall()


def cache_folder(repository: Repository) -> Path | None:
    if chosen := os.environ.get("QUALINT_CACHE_DIR"):
        return Path(chosen)
    # A cache that came with the repository could say anything about it.
    committed = repository.is_symlink(CACHE_FOLDER) or any(
        blob and path.startswith(f"{CACHE_FOLDER}/")
        for path, (_kind, blob) in repository.snapshot.entries.items()
    )
    return None if committed else repository.root / CACHE_FOLDER


class Cache:
    """One row for each analyzer and path, so it grows no larger than the repository.

    Each build has its own file: the hook's copy of qualint is often not the one on the PATH.
    """

    def __init__(self, folder: Path | None, writable: bool = True) -> None:
        self._file = folder / f"analyses-{_build_id()}.sqlite" if folder else None
        self._writable = writable

    def load(self, analyzer: str, setup: str) -> dict[str, Stored]:
        found: dict[str, Stored] = {}
        if self._file is None or not os.path.isfile(self._file):  # noqa: PTH113 (never raises)
            return found
        with _forgiving(self._file), closing(_connect(self._file)) as database:
            for path, *fields, checksum in database.execute(_LOAD, (analyzer, setup)):
                if (stored := Stored(*fields)).checksum == checksum:
                    found[path.decode("utf-8", "surrogateescape")] = stored
        return found

    def save(
        self, analyzer: str, setup: str, fresh: Mapping[str, Stored], gone: Iterable[str]
    ) -> None:
        if self._file is None or not self._writable or not fresh:
            return
        rows = ((analyzer, _key(path), setup, *s, s.checksum) for path, s in fresh.items())
        with _forgiving(self._file):
            _prepare(self._file.parent)
            with closing(_connect(self._file)) as database, database:
                database.executemany("replace into analyses values (?, ?, ?, ?, ?, ?, ?)", rows)
                database.executemany(
                    "delete from analyses where analyzer = ? and path = ?",
                    ((analyzer, _key(path)) for path in gone),
                )


def _key(path: str) -> bytes:
    return path.encode("utf-8", "surrogateescape")


def _connect(file: Path) -> sqlite3.Connection:
    database = sqlite3.connect(file, timeout=_LOCK_WAIT_SECONDS)
    try:
        database.execute("pragma synchronous = off")
        database.execute(_TABLE)
    except sqlite3.Error:
        database.close()
        raise
    return database


def _prepare(folder: Path) -> None:
    is_ours = folder.name == CACHE_FOLDER or not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    if is_ours:
        hide_from_git(folder)
    builds = sorted(folder.glob("analyses-*.sqlite"), key=lambda file: file.stat().st_mtime)
    for stale in builds[:-_BUILDS_KEPT]:
        stale.unlink()


@contextmanager
def _forgiving(file: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError, UnwritableFileError) as error:  # locked, or no room
        logs.info("The cache %s is not used: %s", file, error)
    except (sqlite3.DatabaseError, TypeError, AttributeError) as error:
        logs.info("The cache %s is damaged, and starts anew: %s", file, error)
        with _forgiving(file):
            file.unlink(missing_ok=True)
