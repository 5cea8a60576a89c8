"""The history on disk: a SQLite file in git's common folder.

Every worktree shares it there, and the tree stays clean. SQLite's journal and locks keep writes
atomic when a process is killed or several write at once.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC
from pathlib import Path

import msgspec

from qualint.errors import QualintError, require_known_format
from qualint.score.records import FORMAT_VERSION, AnyRecord
from qualint.workspace.files import hide_from_git
from qualint.workspace.git import git_line

_FILE_NAME = "history.sqlite3"
_FOLDER_OUTSIDE_GIT = ".qualint"
_SECONDS_TO_WAIT_FOR_A_WRITER = 120
_SCHEMA = (
    "CREATE TABLE records (id TEXT PRIMARY KEY, recorded_at TEXT NOT NULL, json TEXT NOT NULL)"
)


class Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def records(self) -> list[AnyRecord]:
        """Oldest first."""
        decoder = msgspec.json.Decoder(AnyRecord)
        rows = self._connection.execute("SELECT json FROM records ORDER BY recorded_at, rowid")
        return [decoder.decode(text) for (text,) in rows]

    def add(self, records: Iterable[AnyRecord]) -> int:
        """Returns how many were new."""
        statement = "INSERT OR IGNORE INTO records VALUES (?, ?, ?)"
        return self._connection.executemany(statement, map(_row, records)).rowcount


def store_path(root: Path) -> Path:
    common = git_line(root, "rev-parse", "--git-common-dir")
    return (
        root / common / "qualint" / _FILE_NAME
        if common
        else root / _FOLDER_OUTSIDE_GIT / _FILE_NAME
    )


def read_records(root: Path) -> list[AnyRecord]:
    """Oldest first. Where there is no history, none is created."""
    path = store_path(root)
    if not os.path.lexists(path):
        return []
    with _connected(path) as connection:
        return Transaction(connection).records() if _has_schema(connection, path) else []


@contextmanager
def transaction(root: Path) -> Iterator[Transaction]:
    """Other writers wait until it ends, so what it reads stays current."""
    path = store_path(root)
    _make_folder(path.parent)
    with _connected(path) as connection:
        connection.execute("BEGIN IMMEDIATE")
        if not _has_schema(connection, path):
            connection.execute(_SCHEMA)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION:d}")
        yield Transaction(connection)
        connection.execute("COMMIT")


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise QualintError(f"{folder}: cannot be created ({error.strerror})") from error
    if folder.name == _FOLDER_OUTSIDE_GIT:
        hide_from_git(folder)  # in case of a later `git init`


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        wait = _SECONDS_TO_WAIT_FOR_A_WRITER
        with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise QualintError(f"{path}: the history cannot be used ({error})") from error
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        advice = "Move it away to start a new one, and import an export if you have one."
        raise QualintError(f"{path}: the history is damaged ({error}). {advice}") from error


def _has_schema(connection: sqlite3.Connection, path: Path) -> bool:
    [(version,)] = connection.execute("PRAGMA user_version")
    require_known_format(str(path), version, FORMAT_VERSION)
    return bool(version)


def _row(record: AnyRecord) -> tuple[str, str, str]:
    time = record.recorded_at.astimezone(UTC).isoformat(timespec="microseconds")
    # A file or branch name may hold bytes that are not UTF-8, which JSON cannot carry.
    text = json.dumps(msgspec.to_builtins(record), ensure_ascii=False)
    return record.id, time, text.encode("utf-8", "replace").decode("utf-8")
