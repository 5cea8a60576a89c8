"""`qualint score`: the R-factor, with the origin of each input."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from qualint.cli.options import Amount, config_options, text_or_json
from qualint.engine.project import Project, open_project
from qualint.model import Score
from qualint.report.score import ratio_text, score_headline, score_json
from qualint.report.terminal import console, plain, print_json, table
from qualint.score import formula
from qualint.score.evidence import MET_OF_ALL, Evidence
from qualint.settings.score import ScoreSettings
from qualint.workspace.files import name_in

_PATH_SETTINGS = ("junit", "sarif", "acceptance", "agentdb")


@click.command("score")
@click.option("--junit", metavar="FILE", multiple=True, help="JUnit XML; repeat it or use a glob.")
@click.option("--acceptance", metavar="FILE|M/N", help="A Markdown task list, or criteria met.")
@click.option("--contract", metavar="GLOB", multiple=True, help="Files that the work may change.")
@click.option("--base", metavar="REF", help="Where the work began. Default: the default branch.")
@click.option("--sarif", metavar="FILE", multiple=True, help="A security tool's results.")
@click.option("--budget", metavar="N", type=Amount(), help="What the work may cost, in any unit.")
@click.option("--spent", metavar="N", type=Amount(), help="What it cost, in the same unit.")
@click.option("--revisions", metavar="N", type=click.IntRange(0), help="Times it was sent back.")
@click.option("--agentdb", metavar="FILE", help="Read the contract and its verdicts from agentdb.")
@click.option("--record", is_flag=True, help="Keep the score for `qualint trend`.")
@click.option("--fail-under", metavar="R", type=Amount(1), help="Exit 1 if the R-factor is lower.")
@text_or_json
@config_options
def command(
    record: bool,
    fail_under: float | None,
    output_format: str,
    config: Path | None,
    isolated: bool,
    **flags: Any,
) -> None:
    """Compute the R-factor from evidence."""
    from qualint.engine.check import scan_security

    project = open_project(config, isolated)
    settings, flagged = with_flags(project, flags)
    # A gate must not open because the evidence for it was never written.
    required = flagged if fail_under is None else ScoreSettings.__struct_fields__
    evidence = Evidence(project.root, settings, scan_security(project), required)
    readings = evidence.readings()
    score = formula.compose(readings)
    notes = evidence.notes() + ([_record(project.root, score)] if record else [])
    if output_format == "json":
        print_json({"version": 1, **score_json(score), "notes": notes})
    else:
        _print_score(score, notes)
    if fail_under is not None:
        _require_at_least(fail_under, readings)


def with_flags(project: Project, flags: Mapping[str, Any]) -> tuple[ScoreSettings, list[str]]:
    """The project's evidence with the flags that were given laid over it, and their names."""
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    for name in given.keys() & _PATH_SETTINGS:
        value = given[name]
        if isinstance(value, tuple):
            given[name] = tuple(_from_root(project.root, path) for path in value)
        elif not (name == "acceptance" and MET_OF_ALL.fullmatch(value)):
            given[name] = _from_root(project.root, value)
    return replace(project.settings.score, **given), list(given)


def _from_root(root: Path, argument: str) -> str:
    """Flags start at the current folder, settings at the root. Evidence may lie outside it."""
    folder, name = os.path.split(argument)
    return name_in(root, Path(os.path.realpath(folder), name))


def _record(root: Path, score: Score) -> str:
    from qualint.score.history import record_score

    record = record_score(root, score)
    if record is None:
        return "Nothing was recorded, since there is no score."
    return f"Recorded for commit {record.commit[:7]}." if record.commit else "Recorded."


def _print_score(score: Score, notes: list[str]) -> None:
    inputs = table("Input", "Value", "Weight", "Origin")
    for column in inputs.columns[:3]:
        column.no_wrap = True
    for item in score.details:
        if item.value is None:
            value, origin = "missing", f"{item.origin}; use {item.flag}"
        else:
            value, origin = ratio_text(item.value), item.origin
        style = "dim" if item.value is None else None
        inputs.add_row(item.name, value, f"{item.weight:.2f}", plain(origin), style=style)
    out = console()
    out.print(inputs)
    out.print(f"\n{_headline(score)}", style="bold")
    for note in notes:
        out.print(plain(note))


def _headline(score: Score) -> str:
    if score.r_factor is None or score.band:
        return score_headline(score)
    # Here the table stands above it, so the number is not bare.
    partial = f"R-factor {ratio_text(score.r_factor)} at only {score.coverage:.0%} coverage"
    return f"{partial}: the evidence is too thin for a band."


def _require_at_least(least: float, readings: Mapping[str, formula.Reading]) -> None:
    reached = formula.r_factor(readings)
    if reached is not None and reached >= formula.as_written(least):
        return
    found = (
        "There is no R-factor"
        if reached is None
        else f"The R-factor is {ratio_text(float(reached))}"
    )
    click.echo(f"{found}, and --fail-under asks for {least:.15g}.", err=True)
    raise SystemExit(1)
