"""`qualint baseline`."""

from pathlib import Path

import click

from qualint.cli.options import config_options, text_or_json
from qualint.engine.project import Project, open_project
from qualint.engine.recording import Recorded, record_baseline
from qualint.engine.request import Request
from qualint.report.terminal import plain, print_json, progress
from qualint.wording import counted


@click.command("baseline")
@click.option("--prune", is_flag=True, help="Only remove what is mended. Add nothing.")
@click.option(
    "--baseline",
    "--output",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file instead of the configured one.",
)
@text_or_json
@config_options
def command(
    prune: bool, file: Path | None, output_format: str, config: Path | None, isolated: bool
) -> None:
    """Record today's findings, so that only new ones fail."""
    project = open_project(config, isolated)
    name = str(file or project.settings.baseline)
    recorded = record(project, file, prune)
    if output_format == "json":
        print_json({"version": 1, "file": name, **vars(recorded)})
    else:
        click.echo(describe(recorded, name))


def record(project: Project, file: Path | None = None, prune: bool = False) -> Recorded:
    target = file or project.root / project.settings.baseline
    return record_baseline(project, target, Request(progress=progress), prune)


def describe(recorded: Recorded, name: str) -> str:
    changes = f"{recorded.added:,} added, {recorded.removed:,} removed"
    return plain(f"{name} holds {counted(recorded.entries, 'finding')} ({changes}). Commit it.")
