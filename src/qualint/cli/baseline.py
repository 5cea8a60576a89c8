"""`qualint baseline`."""

from pathlib import Path
from typing import Any

import click
from msgspec.structs import asdict, replace

from qualint.cli.options import FILE, config_options, run_options, text_or_json, with_selection
from qualint.engine.baseline_update import Recorded, record_baseline
from qualint.engine.project import open_project
from qualint.engine.request import Request
from qualint.report.terminal import plain, print_json, progress
from qualint.wording import counted


@click.command("baseline")
@click.option("--prune", is_flag=True, help="Only remove what is mended. Add nothing.")
@click.option(
    "--baseline",
    "--output",
    "file",
    type=FILE,
    help="Write this file instead of the configured one.",
)
@run_options
@text_or_json
@config_options
def command(prune: bool, file: Path | None, output_format: str, **flags: Any) -> None:
    """Record today's findings, so that only new ones fail."""
    project = open_project(flags["config"], flags["isolated"])
    settings = with_selection(project.settings, flags["select"], flags["ignore"], flags["profile"])
    request = Request(jobs=flags["jobs"], cache=not flags["no_cache"], progress=progress)
    name, target = str(file or settings.baseline), file or project.root / settings.baseline
    recorded = record_baseline(replace(project, settings=settings), target, request, prune)
    if output_format == "json":
        print_json({"version": 1, "file": name, **asdict(recorded)})
    else:
        click.echo(describe(recorded, name))


def describe(recorded: Recorded, name: str) -> str:
    changes = f"{recorded.added:,} added, {recorded.removed:,} removed"
    return plain(f"{name} holds {counted(recorded.entries, 'finding')} ({changes}). Commit it.")
