"""`qualint trend`: the recorded scores, and import and export of the history."""

from pathlib import Path
from typing import Any

import click

from qualint.cli.options import FILE, config_options, text_or_json
from qualint.engine.project import open_project
from qualint.report.terminal import plain, print_json
from qualint.score import history
from qualint.score.trend import Comparison, Step, overall, steps
from qualint.wording import counted
from qualint.workspace.files import read_file, write_atomically

_SCORES_SHOWN = 20


@click.command("trend")
@click.option("--last", metavar="N", type=click.IntRange(1), help="Show the newest N scores.")
@click.option("--branch", metavar="NAME", help="Only the scores recorded on this branch.")
@click.option("--import", "sources", type=FILE, multiple=True, help="Merge an exported history.")
@click.option("--export", "target", type=FILE, help="Write the whole history as JSON.")
@text_or_json
@config_options
def command(
    last: int | None,
    branch: str | None,
    sources: tuple[Path, ...],
    target: Path | None,
    output_format: str,
    config: Path | None,
    isolated: bool,
) -> None:
    """Show how the recorded R-factor has moved."""
    root = open_project(config, isolated).root
    if sources or target:
        _transfer(root, sources, target, output_format)
        return
    scores = [score for score in history.recorded_scores(root) if branch in (None, score.branch)]
    if output_format == "json":
        print_json(_trend_json(steps(scores)[-(last or 0) :]))
    elif scores:
        from qualint.cli.trend.view import print_trend

        print_trend(steps(scores)[-(last or _SCORES_SHOWN) :], len(scores))
    else:
        where = f" on {plain(branch)}" if branch else ""
        click.echo(f"No score is recorded{where} yet. Record one with `qualint score --record`.")


def _transfer(
    root: Path, sources: tuple[Path, ...], target: Path | None, output_format: str
) -> None:
    imported = [history.import_history(root, read_file(path), str(path)) for path in sources]
    lines = [
        f"Imported {counted(count, 'new record')} from {path}."
        for path, count in zip(sources, imported, strict=True)
    ]
    exported = 0
    if target:
        data, exported = history.export_history(root)
        if str(target) == "-":
            click.echo(data, nl=False)
            return
        write_atomically(target, data)
        lines.append(f"Exported {counted(exported, 'record')} to {target}.")
    if output_format == "json":
        print_json({"version": 1, "imported": sum(imported), "exported": exported})
    else:
        click.echo("\n".join(map(plain, lines)))


def _trend_json(shown: list[Step]) -> dict[str, Any]:
    latest = shown[-1].comparison if shown else None
    return {
        "version": 1,
        "direction": latest and latest.direction,
        "overall": _comparison_json(overall([step.score for step in shown])),
        "scores": list(map(_step_json, shown)),
    }


def _step_json(step: Step) -> dict[str, Any]:
    return {
        "id": step.score.id,
        "recorded_at": history.time_of(step.score),
        "commit": step.score.commit,
        "branch": step.score.branch,
        "r_factor": step.score.r_factor,
        "coverage": step.score.coverage,
        "band": step.score.band,
        "verdict": step.score.verdict,
        "inputs": step.score.inputs,
        "inputs_gained": step.gained,
        "inputs_lost": step.lost,
        "comparison": _comparison_json(step.comparison),
    }


def _comparison_json(comparison: Comparison | None) -> dict[str, Any] | None:
    if comparison is None:
        return None
    return {
        "against": comparison.earlier.id,
        "direction": comparison.direction,
        "change": comparison.change,
        "moved": [vars(move) for move in comparison.moves],
    }
