"""Recording scores, reading them back, and moving the history between machines."""

from datetime import UTC
from pathlib import Path
from typing import Any, Literal

import msgspec

from qualint import logs
from qualint.errors import QualintError, UnreadableFileError, require_known_format
from qualint.model import Outcome, Score, ScoreInput, TrendPoint
from qualint.score.formula import INPUTS
from qualint.score.records import FORMAT_VERSION, AnyRecord, Record, ScoreRecord
from qualint.score.store import read_records, transaction
from qualint.workspace.git import commit_id, git_line
from qualint.workspace.text import decode


class _Export(msgspec.Struct):
    format: Literal["qualint-history"]
    version: int
    records: list[dict[str, Any]]


def record_score(root: Path, score: Score, verdict: Outcome | None = None) -> ScoreRecord | None:
    """Store a score. Without any evidence there is no score to store."""
    if score.r_factor is None:
        return None
    record = ScoreRecord(
        r_factor=score.r_factor,
        coverage=score.coverage,
        band=score.band,
        inputs=score.inputs,
        origins={item.name: item.origin for item in score.details},
        commit=commit_id(root, "HEAD"),
        branch=git_line(root, "symbolic-ref", "--quiet", "--short", "HEAD"),
        verdict=verdict,
    )
    with transaction(root) as history:
        history.add([record])
    return record


def recorded_scores(root: Path) -> list[ScoreRecord]:
    """Oldest first."""
    return [record for record in read_records(root) if isinstance(record, ScoreRecord)]


def trend_points(root: Path) -> tuple[TrendPoint, ...]:
    """For a report, which a damaged history must not stop."""
    try:
        scores = recorded_scores(root)
    except QualintError as error:
        logs.warning("The report has no trend. %s", error)
        return ()
    return tuple(map(_trend_point, scores))


def _trend_point(score: ScoreRecord) -> TrendPoint:
    details = (
        ScoreInput(name, float(weight), score.inputs.get(name), score.origins.get(name, ""), flag)
        for name, (weight, flag) in INPUTS.items()
    )
    return TrendPoint(
        recorded_at=time_of(score),
        commit=score.commit,
        r_factor=score.r_factor,
        coverage=score.coverage,
        inputs=score.inputs,
        branch=score.branch,
        band=score.band,
        verdict=score.verdict,
        details=tuple(details),
    )


def time_of(record: Record) -> str:
    return f"{record.recorded_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def export_history(root: Path) -> tuple[bytes, int]:
    """The whole history as JSON, and how many records that is."""
    records = read_records(root)
    export = _Export("qualint-history", FORMAT_VERSION, msgspec.to_builtins(records))
    return msgspec.json.format(msgspec.json.encode(export)) + b"\n", len(records)


def import_history(root: Path, data: bytes, name: str) -> int:
    """Add the records of an export that are not here yet, all or none. Returns how many."""
    try:
        export = msgspec.json.decode(decode(data).raw, type=_Export)
        require_known_format(name, export.version, FORMAT_VERSION)
        records: list[AnyRecord] = msgspec.convert(export.records, list[AnyRecord])
    except (msgspec.DecodeError, RecursionError) as error:
        raise UnreadableFileError(name, f"not an export of qualint's history ({error})") from error
    if not all("id" in record and "recorded_at" in record for record in export.records):
        raise QualintError(f"{name}: every record needs an `id` and a `recorded_at`")
    with transaction(root) as history:
        return history.add(records)
