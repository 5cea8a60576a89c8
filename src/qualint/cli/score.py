"""`qualint score`: the R-factor, with the origin of each input."""

import os
import sys
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from qualint.cli.options import Amount, config_options
from qualint.engine.project import Project, open_project
from qualint.report import markdown
from qualint.report.score import headline_with_verdict, input_cells, ratio_text, score_json
from qualint.report.terminal import console, plain, print_json, table
from qualint.score.evidence import MET_OF_ALL, STANDARD_INPUT
from qualint.score.formula import as_written
from qualint.settings.score import ScoreSettings
from qualint.workspace.files import MAX_FILE_BYTES, FileTooLargeError, name_in
from qualint.workspace.text import decode

if TYPE_CHECKING:
    from qualint.engine.scoring import ScoreResult

_PATH_SETTINGS = ("junit", "sarif", "acceptance", "agentdb", "reviews", "transcript")
transcript_option = click.option(
    "--transcript",
    metavar="FILE",
    multiple=True,
    help="Read tokens and duration from a Claude Code or Codex transcript.",
)


@click.command("score")
@click.option("--junit", metavar="FILE", multiple=True, help="JUnit XML; repeat it or use a glob.")
@click.option("--acceptance", metavar="FILE|-|M/N", help="A Markdown task list, or criteria met.")
@click.option("--contract", metavar="GLOB", multiple=True, help="Files that the work may change.")
@click.option("--base", metavar="REF", help="Where the work began, for scope and security.")
@click.option("--sarif", metavar="FILE", multiple=True, help="A security tool's results.")
@click.option("--budget", metavar="N", type=Amount(), help="What the work may cost, in any unit.")
@click.option("--spent", metavar="N", type=Amount(), help="What it cost, in the same unit.")
@transcript_option
@click.option("--revisions", metavar="N", type=click.IntRange(0), help="Times it was sent back.")
@click.option("--reviews", metavar="FILE", help="Count revisions from GitHub or GitLab JSON.")
@click.option("--agentdb", metavar="FILE", help="Read the contract and its verdicts from agentdb.")
@click.option("--record", is_flag=True, help="Store the score for `qualint trend`.")
@click.option("--fail-under", metavar="R", type=Amount(1), help="Exit 1 if the R-factor is lower.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    help="The output format. markdown suits a pull request comment.",
)
@config_options
def command(
    record: bool,
    fail_under: float | None,
    output_format: str,
    config: Path | None,
    isolated: bool,
    **flags: Any,
) -> None:
    """Compute the R-factor from evidence.

    In a GitHub or GitLab pull request job, the acceptance criteria, the contract and the base
    come from the pull request unless a flag or setting gives them.
    """
    from qualint.engine.scoring import score_project

    project = open_project(config, isolated)
    settings, flagged = with_flags(project, flags)
    project = replace(project, settings=replace(project.settings, score=settings))
    # A gate must not pass because its evidence was never written.
    required = flagged if fail_under is None else ScoreSettings.__struct_fields__
    piped = _standard_input() if flags["acceptance"] == STANDARD_INPUT else None
    result = score_project(project, required, piped, record)
    _print(result, output_format)
    if fail_under is not None:
        _require_at_least(fail_under, result.exact)


def with_flags(project: Project, flags: Mapping[str, Any]) -> tuple[ScoreSettings, list[str]]:
    """The project's score settings with the given flags applied, and the names of those flags."""
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    for name in given.keys() & _PATH_SETTINGS:
        given[name] = _paths_from_root(project.root, name, given[name])
    # A flag that names a file also replaces a number from the config.
    numbers = {"reviews": "revisions", "transcript": "spent"}
    replaced = {number: None for file, number in numbers.items() if file in given}
    return replace(project.settings.score, **replaced | given), list(given)


def _paths_from_root(root: Path, flag: str, value: str | tuple[str, ...]) -> str | tuple[str, ...]:
    if isinstance(value, tuple):
        return tuple(_from_root(root, path) for path in value)
    is_no_path = flag == "acceptance" and (value == STANDARD_INPUT or MET_OF_ALL.fullmatch(value))
    return value if is_no_path else _from_root(root, value)


def _from_root(root: Path, argument: str) -> str:
    """Flags are relative to the current folder, settings to the root."""
    folder, name = os.path.split(argument)
    return name_in(root, Path(os.path.realpath(folder), name))


def _standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1) if sys.stdin else b""
    if len(data) > MAX_FILE_BYTES:
        raise FileTooLargeError("standard input", MAX_FILE_BYTES)
    return decode(data).text


def _print(result: "ScoreResult", output_format: str) -> None:
    if output_format == "json":
        verdict = result.report.verdict
        print_json(
            {"version": 1, **score_json(result.score), "verdict": verdict, "notes": result.notes}
        )
    elif output_format == "markdown":
        click.echo(markdown.render_score(result.score, result.report, result.notes), nl=False)
    else:
        _print_text(result)


def _print_text(result: "ScoreResult") -> None:
    inputs = table("Input", "Value", "Weight", "Origin")
    for column in inputs.columns[:3]:
        column.no_wrap = True
    for item in result.score.details:
        inputs.add_row(*map(plain, input_cells(item)), style="dim" if item.value is None else None)
    out = console()
    out.print(inputs)
    out.print(f"\n{plain(headline_with_verdict(result.score, result.report))}", style="bold")
    for note in result.notes:
        out.print(plain(note))


def _require_at_least(least: float, reached: Fraction | None) -> None:
    if reached is not None and reached >= as_written(least):
        return
    found = (
        "There is no R-factor"
        if reached is None
        else f"The R-factor is {ratio_text(float(reached))}"
    )
    click.echo(f"{found}, and --fail-under requires {least:.15g}.", err=True)
    raise SystemExit(1)
