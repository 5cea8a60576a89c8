"""`qualint baseline`."""

from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins
from msgspec.structs import replace

from qualint.cli.options import (
    FILE,
    config_options,
    run_options,
    split_names,
    text_or_json,
    with_selection,
)
from qualint.engine.baseline_update import Recorded, record_baseline
from qualint.engine.project import open_project
from qualint.engine.request import Request
from qualint.report.terminal import plain, print_json, progress
from qualint.wording import counted


@click.command("baseline")
@click.option("--prune", is_flag=True, help="Only remove fixed findings. Add nothing.")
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
    request = Request(
        select=split_names(flags["select"]),
        ignore=split_names(flags["ignore"]),
        jobs=flags["jobs"],
        cache=not flags["no_cache"],
        progress=progress,
    )
    name, target = str(file or settings.baseline), file or project.root / settings.baseline
    recorded = record_baseline(replace(project, settings=settings), target, request, prune)
    if output_format == "json":
        print_json({"version": 1, "file": name, **to_builtins(recorded)})
    else:
        click.echo(describe(recorded, name))


def describe(recorded: Recorded, name: str) -> str:
    lines = [
        f"{size.path}:{size.line}: raised the recorded size for {size.rule}"
        f" from {size.before} to {size.after}."
        for size in recorded.raised
    ]
    if recorded.not_rechecked:
        kept = counted(recorded.not_rechecked, "entry", "entries")
        lines.append(f"Kept {kept} that this run could not check again.")
    changes = f"{recorded.added:,} added, {recorded.removed:,} removed"
    changes += f", {len(recorded.raised):,} raised" if recorded.raised else ""
    lines.append(f"{name} has {counted(recorded.entries, 'finding')} ({changes}). Commit it.")
    return "\n".join(map(plain, lines))
