"""`qualint checkpoint`: drift alerts, pauses and their release."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from qualint.cli.options import LARGEST_AMOUNT, Amount, config_options, text_or_json
from qualint.cli.score import with_flags
from qualint.engine.project import Project, open_project
from qualint.report.terminal import console, plain, print_json, table
from qualint.score import pauses
from qualint.score.baselines import DURATION, FILES, POINTS_TO_LEARN, THRESHOLDS, TOKENS
from qualint.score.checkpoint import Outcome, take_checkpoint
from qualint.score.history import time_of
from qualint.score.records import Checkpoint, Judgement, Level, Measurement
from qualint.score.work import Given, measure_work
from qualint.wording import counted, listed

_COUNT = click.IntRange(0, LARGEST_AMOUNT)
_LABELS = {TOKENS: "tokens", FILES: "files", DURATION: "duration"}
_STYLES = {Level.WARNING: "yellow", Level.ANOMALY: "red", Level.CRITICAL: "bold red"}
_RELEASE = 'qualint checkpoint --release --reason "..."'
_PATHS_SHOWN = 8


@click.command("checkpoint")
@click.option("--tokens", metavar="N", type=_COUNT, help="The tokens that the work used.")
@click.option("--tier", metavar="T", help="Its tier. Tokens are compared within a tier.")
@click.option("--files", metavar="N", type=_COUNT, help="Files changed. Default: ask git.")
@click.option("--duration", metavar="SECONDS", type=Amount(), help="How long it took.")
@click.option("--base", metavar="REF", help="Count the files changed since this. Default: HEAD.")
@click.option("--staged", is_flag=True, help="Count only staged files, as in a commit hook.")
@click.option("--contract", metavar="GLOB", multiple=True, help="Files that the work may change.")
@click.option("--agentdb", metavar="FILE", help="Also judge agentdb's newest contract and run.")
@click.option("--release", is_flag=True, help="End a pause. This is for a person to decide.")
@click.option("--reason", metavar="TEXT", help="Why it is released; kept in the history.")
@click.option("--accept", is_flag=True, help="With --release: let the run into the baselines.")
@text_or_json
@config_options
def command(
    release: bool,
    reason: str | None,
    accept: bool,
    output_format: str,
    config: Path | None,
    isolated: bool,
    **work: Any,
) -> None:
    """Compare the work with its baselines, and pause on drift."""
    project = open_project(config, isolated)
    if release:
        _release(project.root, _checked_reason(reason, work), accept, output_format)
        return
    if accept or reason is not None:
        raise click.UsageError("--reason and --accept go with --release.")
    outcome = _take(project, **work)
    if output_format == "json":
        print_json(_outcome_json(outcome))
    else:
        _print_outcome(outcome)
    if outcome.pauses:
        raise SystemExit(1)


def _take(project: Project, contract: tuple[str, ...], agentdb: str | None, **said: Any) -> Outcome:
    if said["staged"] and said["base"]:
        raise click.UsageError("--staged and --base exclude each other.")
    settings, flagged = with_flags(project, {"contract": contract, "agentdb": agentdb})
    # git sets this variable for the hooks of a commit.
    said["staged"] |= "GIT_INDEX_FILE" in os.environ and not said["base"]
    said["tier"] = (said["tier"] or "").strip().casefold() or None
    given = Given(**said, agentdb_required="agentdb" in flagged)
    work = measure_work(project.root, project.in_git, settings, given)
    if not work.measurements:
        raise click.UsageError("This is no git repository: give --tokens, --files or --duration.")
    return take_checkpoint(project.root, work)


def _checked_reason(reason: str | None, work: dict[str, Any]) -> str:
    given = [name for name, value in work.items() if value not in (None, ()) and value is not False]
    if given:
        raise click.UsageError(f"--release measures nothing, so it does not take --{given[0]}.")
    if not reason or not reason.strip():
        raise click.UsageError("--release needs --reason, saying why the work may go on.")
    return reason.strip()


def _release(root: Path, reason: str, accept: bool, output_format: str) -> None:
    ended, accepted = pauses.release(root, reason, accept)
    if output_format == "json":
        released, let_in = list(map(_pause_json, ended)), accepted and _pause_json(accepted)
        print_json({"version": 1, "paused": False, "released": released, "accepted": let_in})
        return
    lines = [f"Released the pause of {_described(pause)}." for pause in ended]
    lines = lines or ["Nothing is paused."]
    if accepted:
        lines.append(f"The run of {_described(accepted)} now counts in the baselines.")
    lines += [f"Its snapshot stays at {pause.snapshot}" for pause in ended[-1:] if pause.snapshot]
    click.echo("\n".join(map(plain, lines)))


def _outcome_json(outcome: Outcome) -> dict[str, Any]:
    return {
        "version": 1,
        "level": outcome.checkpoint.level,
        "paused": bool(outcome.pauses),
        "measures": list(map(_measure_json, outcome.checkpoint.judgements)),
        "unusual_paths": outcome.unusual_paths,
        "outside_contract": outcome.outside_contract,
        "snapshot": outcome.pauses[-1].snapshot if outcome.pauses else None,
        "pauses": list(map(_pause_json, outcome.pauses)),
        "notes": outcome.notes,
    }


def _measure_json(judgement: Judgement) -> dict[str, Any]:
    return {
        "name": judgement.measurement.name,
        "tier": judgement.measurement.tier,
        "source": judgement.measurement.source,
        "value": judgement.measurement.value,
        "baseline": judgement.baseline,
        "ratio": judgement.ratio,
        "points": judgement.points,
        "level": judgement.level,
    }


def _pause_json(pause: Checkpoint) -> dict[str, Any]:
    return {
        "recorded_at": time_of(pause),
        "level": pause.level,
        "snapshot": pause.snapshot,
        "measures": list(map(_measure_json, pause.flagged)),
    }


def _print_outcome(outcome: Outcome) -> None:
    measures = table("Measure", "Value", "Baseline", "Ratio", "Points", "Level")
    for column in measures.columns[1:]:
        column.no_wrap = True
    for judgement in outcome.checkpoint.judgements:
        measures.add_row(*map(plain, _cells(judgement)), style=_STYLES.get(judgement.level))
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
    for line in _pause_lines(outcome.pauses) if outcome.pauses else _going_on(outcome.checkpoint):
        # Unwrapped, so that a command can be copied whole.
        out.print(plain(line), soft_wrap=line.startswith(" "))


def _cells(judgement: Judgement) -> tuple[str, ...]:
    measured, points = judgement.measurement, judgement.points
    value = _amount(measured.value, measured)
    if judgement.baseline is None:
        progress = (
            f"{points} of {POINTS_TO_LEARN}" if points < POINTS_TO_LEARN else f"{points:,}, all 0"
        )
        return _label(measured), value, "-", "-", progress, "SKIP"
    baseline = _amount(judgement.baseline, measured)
    return _label(measured), value, baseline, _times(judgement), f"{points:,}", judgement.level


def _going_on(checkpoint: Checkpoint) -> Iterator[str]:
    if checkpoint.resumes:
        yield "The pause is over: what was too high is back within bounds."
    if checkpoint.flagged:
        yield f"Checkpoint: {checkpoint.level}, but a person has released this work."
    elif checkpoint.level is Level.LEARNING:
        yield f"Checkpoint: learning. A measure is judged once it has {POINTS_TO_LEARN} points."
    elif checkpoint.level is Level.WARNING:
        yield f"Checkpoint: warning. Work pauses above {THRESHOLDS[Level.ANOMALY]}x a baseline."
    else:
        yield "Checkpoint: ok."


def _pause_lines(held: list[Checkpoint]) -> Iterator[str]:
    critical = [pause for pause in held if pause.level is Level.CRITICAL]
    yield f"PAUSED since {_described((critical or held)[0])}."
    if critical:
        yield "It stays paused until a person has looked at the work and runs:"
    else:
        labels = {_label(j.measurement): None for pause in held for j in pause.flagged}
        yield f"It ends at a checkpoint with normal {' and '.join(labels)}, or when a person runs:"
    yield f"  {_RELEASE}"
    yield "Add --accept if work of this size should count as usual."
    if snapshot := held[-1].snapshot:
        yield "Nothing was changed or discarded. To get the work back as it was at the pause:"
        yield f"  git worktree add --detach ../paused-work {snapshot}"


def _described(pause: Checkpoint) -> str:
    causes = "; ".join(
        f"{_label(j.measurement)} {_amount(j.measurement.value, j.measurement)} is {_times(j)} the"
        f" baseline of {_amount(j.baseline or 0, j.measurement)} from {counted(j.points, 'point')}"
        for j in pause.flagged
    )
    return f"{time_of(pause)} ({pause.level}: {causes})"


def _label(measured: Measurement) -> str:
    details = [f"tier {measured.tier}"] if measured.tier else []
    details += ["agentdb"] if measured.source == "agentdb" else []
    name = _LABELS.get(measured.name, measured.name)
    return f"{name} ({', '.join(details)})" if details else name


def _amount(number: float, measured: Measurement) -> str:
    return f"{number:,.2f}".rstrip("0").rstrip(".") + (" s" if measured.name == DURATION else "")


def _times(judgement: Judgement) -> str:
    """`2.001x` must not read as `2.00x`, which is no anomaly."""
    ratio = judgement.ratio or 0
    threshold = THRESHOLDS.get(judgement.level)
    return f">{ratio:.2f}x" if round(ratio, 2) == threshold else f"{ratio:.2f}x"
