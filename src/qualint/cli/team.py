"""`qualint team`: list MANUAL rows, record decisions on them, and print the profile."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import click

from qualint.cli.options import Command, config_options, text_or_json
from qualint.engine.project import open_project
from qualint.engine.team_review import ManualRow, TeamReview
from qualint.report.terminal import plain, print_json
from qualint.rules.team.profile import built_in_text
from qualint.wording import counted

_FORMAT_VERSION = 1


@click.group("team")
def command() -> None:
    """Record decisions on the team checklist, or copy its profile.

    `qualint check` runs the checklist itself.
    """


def _team_options(function: Command) -> Command:
    team = click.option(
        "--team",
        "folder",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="The team's folder, if there are several.",
    )
    profile = click.option("--profile", metavar="NAME", help="`a-team`, or a profile file.")
    return team(profile(config_options(function)))


def _open(
    folder: Path | None, profile: str | None, config: Path | None, isolated: bool
) -> TeamReview:
    project = open_project(config, isolated, near=folder)
    return TeamReview(project, project.relative(folder) if folder else None, profile)


@command.command()
@click.argument("items", nargs=-1, metavar="[ITEM]...")
@_team_options
@text_or_json
def review(items: tuple[str, ...], output_format: str, **where: Any) -> None:
    """List the places to review in each MANUAL row, and any recorded decisions."""
    rows = _open(**where).manual_rows(items)
    if output_format == "json":
        print_json({"version": _FORMAT_VERSION, "rows": [_as_json(row) for row in rows]})
        return
    for row in rows:
        click.echo("\n".join(map(plain, _as_lines(row))) + "\n")
    waiting = sum(row.status != "decided" for row in rows)
    advice = " Record one with `qualint team decide ITEM pass|fail --reason TEXT`."
    click.echo(f"{counted(waiting, 'row')} to decide.{advice if waiting else ''}")


def _as_lines(row: ManualRow) -> Iterator[str]:
    yield f"{row.item} {row.title} ({row.team.name}): {row.status}"
    if decision := row.decision:
        yield f"  {decision.outcome} on {decision.date}: {decision.reason}"
    yield from (f"  {place}" for place in row.reviews)


def _as_json(row: ManualRow) -> dict[str, Any]:
    made = row.decision
    return {
        "id": f"team.{row.item}",
        "scope": row.team.scope,
        "status": row.status,
        "decision": made and {"outcome": made.outcome, "reason": made.reason, "date": made.date},
        "candidates": [{"path": d.path, "line": d.line, "message": d.message} for d in row.reviews],
    }


@command.command()
@click.argument("item")
@click.argument("outcome", type=click.Choice(["pass", "fail"], case_sensitive=False))
@click.option("--reason", required=True, help="The reason, which the report shows for the row.")
@_team_options
def decide(item: str, outcome: str, reason: str, **where: Any) -> None:
    """Record a decision on a MANUAL row, such as 4.1.

    The decision applies until the reviewed text changes. Commit the file that this writes.
    """
    decided: Literal["PASS", "FAIL"] = "PASS" if outcome == "pass" else "FAIL"
    teams = _open(**where)
    row = teams.decide(item, decided, reason)
    candidates = counted(len(row.reviews), "place")
    click.echo(plain(f"Recorded {decided} for {row.item} ({candidates}) in {teams.file_name}."))


@command.command()
@click.argument("item")
@_team_options
def reopen(item: str, **where: Any) -> None:
    """Remove the recorded decision on a row."""
    teams = _open(**where)
    teams.reopen(item)
    click.echo(plain(f"Removed the decision on {item} from {teams.file_name}."))


@command.command()
def profile() -> None:
    """Print the built-in profile, as a starting point for your own."""
    click.echo(built_in_text(), nl=False)
