"""`qualint checkpoint`: drift alerts, pauses and their release."""

import os
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from qualint.cli.checkpoint.view import outcome_json, print_outcome, print_release
from qualint.cli.options import LARGEST_AMOUNT, Amount, config_options, text_or_json
from qualint.cli.score import transcript_option, with_flags
from qualint.engine.project import Project, open_project
from qualint.report.terminal import print_json
from qualint.score import pauses
from qualint.score.checkpoint import CheckpointResult, take_checkpoint
from qualint.score.work import WorkOptions, measure_work

_COUNT = click.IntRange(0, LARGEST_AMOUNT)


@click.command("checkpoint")
@click.option("--tokens", metavar="N", type=_COUNT, help="The tokens that the work used.")
@click.option("--tier", metavar="T", help="Its tier. Tokens are compared within a tier.")
@click.option("--files", metavar="N", type=_COUNT, help="Files changed. Default: counted with git.")
@click.option("--duration", metavar="SECONDS", type=Amount(), help="How long it took.")
@transcript_option
@click.option("--base", metavar="REF", help="Count the files changed since this. Default: HEAD.")
@click.option("--staged", is_flag=True, help="Count only staged files, as in a commit hook.")
@click.option("--contract", metavar="GLOB", multiple=True, help="Files that the work may change.")
@click.option("--agentdb", metavar="FILE", help="Also rate agentdb's newest contract and run.")
@click.option("--release", is_flag=True, help="End a pause. This is for a person to decide.")
@click.option("--reason", metavar="TEXT", help="Why it is released; kept in the history.")
@click.option("--accept", is_flag=True, help="With --release: add the run to the baselines.")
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
        ended, accepted = pauses.release(project.root, _checked_reason(reason, work), accept)
        print_release(ended, accepted, output_format)
        return
    if accept or reason is not None:
        raise click.UsageError("--reason and --accept need --release.")
    outcome = _take(project, **work)
    if output_format == "json":
        print_json(outcome_json(outcome))
    else:
        print_outcome(outcome)
    if outcome.pauses:
        raise SystemExit(1)


def _take(project: Project, **options: Any) -> CheckpointResult:
    if options["staged"] and options["base"]:
        raise click.UsageError("--staged and --base cannot be used together.")
    settings, flagged = with_flags(
        project, {name: options.pop(name) for name in ("contract", "agentdb", "transcript")}
    )
    # git sets this variable for the hooks of a commit.
    options["staged"] |= "GIT_INDEX_FILE" in os.environ and not options["base"]
    options["tier"] = (options["tier"] or "").strip().casefold() or None
    given = WorkOptions(**options, required=flagged)
    work = measure_work(
        project.root, project.in_git, replace(project.settings, score=settings), given
    )
    if not work.measurements:
        raise click.UsageError(
            "This is not a git repository: give --tokens, --files or --duration."
        )
    return take_checkpoint(project.root, work)


def _checked_reason(reason: str | None, work: dict[str, Any]) -> str:
    given = [name for name, value in work.items() if value not in (None, ()) and value is not False]
    if given:
        raise click.UsageError(f"--release measures nothing, so it does not take --{given[0]}.")
    if not reason or not reason.strip():
        raise click.UsageError("--release needs --reason, saying why the work may continue.")
    return reason.strip()
