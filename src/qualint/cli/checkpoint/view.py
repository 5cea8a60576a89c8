"""A checkpoint and a release, as text and as JSON."""

from collections.abc import Iterator
from typing import Any

import click

from qualint.report.terminal import console, plain, print_json, table
from qualint.score.baselines import DURATION, FILES, POINTS_TO_LEARN, THRESHOLDS, TOKENS
from qualint.score.checkpoint import CheckpointResult
from qualint.score.history import time_of
from qualint.score.records import Checkpoint, Level, Measurement, Rating
from qualint.wording import counted, listed

_LABELS = {TOKENS: "tokens", FILES: "files", DURATION: "duration"}
_STYLES = {Level.WARNING: "yellow", Level.ANOMALY: "red", Level.CRITICAL: "bold red"}
_RELEASE = 'qualint checkpoint --release --reason "..."'
_PATHS_SHOWN = 8


def print_release(ended: list[Checkpoint], accepted: Checkpoint | None, output_format: str) -> None:
    if output_format == "json":
        released, added = list(map(_pause_json, ended)), accepted and _pause_json(accepted)
        print_json({"version": 1, "paused": False, "released": released, "accepted": added})
        return
    lines = [f"Released the pause of {_described(pause)}." for pause in ended]
    lines = lines or ["Nothing is paused."]
    if accepted:
        lines.append(f"The run of {_described(accepted)} now counts in the baselines.")
    lines += [f"Its snapshot is at {pause.snapshot}" for pause in ended[-1:] if pause.snapshot]
    click.echo("\n".join(map(plain, lines)))


def outcome_json(outcome: CheckpointResult) -> dict[str, Any]:
    return {
        "version": 1,
        "level": outcome.checkpoint.level,
        "paused": bool(outcome.pauses),
        "measures": list(map(_measure_json, outcome.checkpoint.ratings)),
        "unusual_paths": outcome.unusual_paths,
        "outside_contract": outcome.outside_contract,
        "snapshot": outcome.pauses[-1].snapshot if outcome.pauses else None,
        "pauses": list(map(_pause_json, outcome.pauses)),
        "notes": outcome.notes,
    }


def _measure_json(rating: Rating) -> dict[str, Any]:
    return {
        "name": rating.measurement.name,
        "tier": rating.measurement.tier,
        "source": "transcript" if rating.measurement.transcript else rating.measurement.source,
        "transcript": rating.measurement.transcript,
        "value": rating.measurement.value,
        "baseline": rating.baseline,
        "ratio": rating.ratio,
        "points": rating.points,
        "level": rating.level,
    }


def _pause_json(pause: Checkpoint) -> dict[str, Any]:
    return {
        "recorded_at": time_of(pause),
        "level": pause.level,
        "snapshot": pause.snapshot,
        "measures": list(map(_measure_json, pause.flagged)),
    }


def print_outcome(outcome: CheckpointResult) -> None:
    measures = table("Measure", "Value", "Baseline", "Ratio", "Points", "Level")
    for column in measures.columns[1:]:
        column.no_wrap = True
    for rating in outcome.checkpoint.ratings:
        measures.add_row(*map(plain, _cells(rating)), style=_STYLES.get(rating.level))
    out = console()
    out.print(measures)
    out.print()
    paths = {
        "Unusual paths": outcome.unusual_paths,
        "Outside the contract": outcome.outside_contract,
    }
    warnings = [
        f"{title}: {listed(found, _PATHS_SHOWN)}" for title, found in paths.items() if found
    ]
    for line in (*warnings, *outcome.notes):
        out.print(plain(line), style="yellow")
    for line in (
        _pause_lines(outcome.pauses) if outcome.pauses else _status_lines(outcome.checkpoint)
    ):
        # Unwrapped, so that a command can be copied whole.
        out.print(plain(line), soft_wrap=line.startswith(" "))


def _cells(rating: Rating) -> tuple[str, ...]:
    measured, points = rating.measurement, rating.points
    value = _amount(measured.value, measured)
    if rating.baseline is None:
        progress = (
            f"{points} of {POINTS_TO_LEARN}" if points < POINTS_TO_LEARN else f"{points:,}, all 0"
        )
        return _label(measured), value, "-", "-", progress, "SKIP"
    baseline = _amount(rating.baseline, measured)
    return _label(measured), value, baseline, _times(rating), f"{points:,}", rating.level


def _status_lines(checkpoint: Checkpoint) -> Iterator[str]:
    if checkpoint.resumes:
        yield "The pause has ended: the measures that were too high are normal again."
    if checkpoint.flagged:
        yield f"Checkpoint: {checkpoint.level}, but a person has released this work."
    elif checkpoint.level is Level.LEARNING:
        yield f"Checkpoint: learning. A measure is rated once it has {POINTS_TO_LEARN} points."
    elif checkpoint.level is Level.WARNING:
        yield f"Checkpoint: warning. Work pauses above {THRESHOLDS[Level.ANOMALY]}x a baseline."
    else:
        yield "Checkpoint: ok."


def _pause_lines(active: list[Checkpoint]) -> Iterator[str]:
    critical = [pause for pause in active if pause.level is Level.CRITICAL]
    yield f"PAUSED since {_described((critical or active)[0])}."
    if critical:
        yield "It stays paused until a person has looked at the work and runs:"
    else:
        labels = {_label(r.measurement): None for pause in active for r in pause.flagged}
        yield f"It ends at a checkpoint with normal {' and '.join(labels)}, or when a person runs:"
    yield f"  {_RELEASE}"
    yield "Add --accept if work of this size should count as normal."
    if snapshot := active[-1].snapshot:
        yield "Nothing was changed or discarded. To get the work back as it was at the pause:"
        yield f"  git worktree add --detach ../paused-work {snapshot}"


def _described(pause: Checkpoint) -> str:
    causes = "; ".join(
        f"{_label(r.measurement)} {_amount(r.measurement.value, r.measurement)} is {_times(r)} the"
        f" baseline of {_amount(r.baseline or 0, r.measurement)} from {counted(r.points, 'point')}"
        for r in pause.flagged
    )
    return f"{time_of(pause)} ({pause.level}: {causes})"


def _label(measured: Measurement) -> str:
    details = [f"tier {measured.tier}"] if measured.tier else []
    details += ["agentdb"] if measured.source == "agentdb" else []
    details += ["transcript"] if measured.transcript else []
    name = _LABELS.get(measured.name, measured.name)
    return f"{name} ({', '.join(details)})" if details else name


def _amount(number: float, measured: Measurement) -> str:
    return f"{number:,.2f}".rstrip("0").rstrip(".") + (" s" if measured.name == DURATION else "")


def _times(rating: Rating) -> str:
    """`2.001x` must not read as `2.00x`, which is not an anomaly."""
    ratio = rating.ratio or 0
    threshold = THRESHOLDS.get(rating.level)
    return f">{ratio:.2f}x" if round(ratio, 2) == threshold else f"{ratio:.2f}x"
