"""Contracts, verdicts and run times from an agentdb database or its JSON export. Read-only.

agentdb does not validate its rows, so a malformed one is skipped and counted.
"""

import sqlite3
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from qualint.errors import UnreadableFileError
from qualint.wording import counted
from qualint.workspace.files import read_text

Row = Mapping[str, Any]

_SQLITE_MARK = b"SQLite format 3\0"
_QUERIES = {
    "context": "SELECT * FROM context WHERE type IN ('contract', 'verdict')",
    "execution_traces": "SELECT * FROM execution_traces",
    "events": "SELECT * FROM events WHERE event = 'session:end'",
}
_LARGEST_NUMBER = 2**63


@dataclass
class Contract:
    id: str
    created: str  # ISO 8601
    files: tuple[str, ...]  # paths and globs
    tier: str | None
    budget_usd: float | None
    tokens: float = 0
    verdicts: list[str] = field(default_factory=list)  # `pass` or `fail`, oldest first

    @property
    def revisions(self) -> int | None:
        """The failures before the first pass. None if it has no verdict."""
        return [*self.verdicts, "pass"].index("pass") if self.verdicts else None


@dataclass(frozen=True)
class AgentRun:
    id: str
    seconds: float


@dataclass
class AgentDatabase:
    contracts: list[Contract] = field(default_factory=list)  # oldest first
    runs: list[AgentRun] = field(default_factory=list)  # oldest first
    unusable_rows: int = 0

    def notes(self) -> list[str]:
        notes = [] if self.contracts else ["agentdb holds no contract."]
        if self.unusable_rows:
            rows = counted(self.unusable_rows, "row")
            notes.append(f"Skipped {rows} of agentdb: malformed, empty, or for a deleted contract.")
        return notes


def read_agentdb(path: Path, name: str) -> AgentDatabase:
    tables = _database_tables(path, name) if _is_sqlite(path) else _export_tables(path, name)
    if "context" not in tables:
        raise UnreadableFileError(name, "not an agentdb database: it has no `context` table")
    context, traces, events = (sorted(tables.get(table, ()), key=_time) for table in _QUERIES)
    reader = _Reader()
    steps = (
        (reader.add_contract, _where(context, "type", "contract")),
        (reader.add_verdict, _where(context, "type", "verdict")),
        (reader.add_trace, traces),
        (reader.add_run, _where(events, "event", "session:end")),
    )
    reader.database.unusable_rows = sum(not add(row) for add, rows in steps for row in rows)
    return reader.database


def _is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    try:
        with path.open("rb") as stream:
            return stream.read(len(_SQLITE_MARK)) == _SQLITE_MARK
    except OSError:
        return False  # reading it as an export names the cause


def _read_only(path: Path) -> str:
    """SQLite takes no host in a URI, so a Windows share's goes into the path."""
    place = path.resolve().as_uri().removeprefix("file://")
    return f"file://{place if place.startswith('/') else '//' + place}?mode=ro"


def _database_tables(path: Path, name: str) -> Mapping[str, list[Row]]:
    try:
        with closing(sqlite3.connect(_read_only(path), uri=True)) as database:
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            listing = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            present = _QUERIES.keys() & {table for (table,) in listing}
            database.row_factory = sqlite3.Row
            return {t: [dict(row) for row in database.execute(_QUERIES[t])] for t in present}
    except sqlite3.Error as error:
        raise UnreadableFileError(name, f"cannot be read as agentdb ({error})") from error


class _Export(msgspec.Struct):
    format: int
    tables: dict[str, list[Row]]


def _export_tables(path: Path, name: str) -> Mapping[str, list[Row]]:
    try:
        export = msgspec.json.decode(read_text(path, shown_as=name), type=_Export)
    except (msgspec.DecodeError, RecursionError) as error:
        cause = f"neither a SQLite database nor an agentdb JSON export ({error})"
        raise UnreadableFileError(name, cause) from error
    if export.format != 1:
        raise UnreadableFileError(name, f"an agentdb export in format {export.format}, not 1")
    return export.tables


class _Reader:
    """Each `add_` method says whether its row could be used."""

    def __init__(self) -> None:
        self.database = AgentDatabase()
        self._contracts: dict[str, Contract] = {}

    def add_contract(self, row: Row) -> bool:
        content = _content(row)
        names = [str(row[column]) for column in ("contract_id", "id") if row.get(column)]
        if content is None or not names:
            return False
        tier = str(content.get("tier"))
        contract = Contract(
            id=names[0],
            created=_time(row),
            files=_files(content.get("constraints")) or _files(content),
            tier=tier if tier.isdecimal() else None,
            budget_usd=_positive(content.get("max_budget_usd")),
        )
        self.database.contracts.append(contract)
        self._contracts.update(dict.fromkeys(names, contract))
        return True

    def add_verdict(self, row: Row) -> bool:
        content = _content(row) or {}
        contract = self._contract_of(row, _json_object(content.get("evidence")) or {})
        result = str(content.get("result")).strip().lower()
        if contract is None or result not in ("pass", "fail"):
            return False
        contract.verdicts.append(result)
        return True

    def _contract_of(self, verdict: Row, evidence: Row) -> Contract | None:
        """`agentdb verdict RESULT EVIDENCE` stores no contract id, but the evidence may name one.

        A verdict that names none is about the newest contract at its time.
        """
        named = (verdict.get("contract_id"), evidence.get("contract_id"), evidence.get("contract"))
        if name := next((name for name in named if name and isinstance(name, str | int)), None):
            return self._contracts.get(str(name))
        earlier = bisect_right(self.database.contracts, _time(verdict), key=lambda c: c.created)
        return self.database.contracts[earlier - 1] if earlier else None

    def add_trace(self, row: Row) -> bool:
        contract = self._contracts.get(str(row.get("contract_id")))
        if contract is not None:
            contract.tokens += _positive(row.get("tokens_used")) or 0
        return contract is not None

    def add_run(self, row: Row) -> bool:
        milliseconds = _positive(row.get("duration_ms"))
        if milliseconds:
            run_id = f"{row.get('id', '')}@{_time(row)}"
            self.database.runs.append(AgentRun(run_id, milliseconds / 1000))
        return milliseconds is not None


def _where(rows: list[Row], column: str, value: str) -> list[Row]:
    return [row for row in rows if row.get(column) == value]


def _time(row: Row) -> str:
    # SQLite's own timestamps have a space where ISO 8601 has a T.
    return str(row.get("ts") or "").replace(" ", "T")


def _content(row: Row) -> Row | None:
    return _json_object(row.get("content"))


def _json_object(text: Any) -> Row | None:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError, TypeError, UnicodeError):
        return None


def _files(holder: object) -> tuple[str, ...]:
    """`constraints` may be prose, or a list of it; only a list under `files` names files."""
    files = holder.get("files") if isinstance(holder, dict) else None
    entries = files if isinstance(files, list) else []
    return tuple(entry for entry in entries if isinstance(entry, str) and entry.strip())


def _positive(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 < value < _LARGEST_NUMBER else None
