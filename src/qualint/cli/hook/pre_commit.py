"""`qualint hook pre-commit`."""

import os
from pathlib import Path
from typing import Any

import click

from qualint.cli.check import CheckOptions, run_check, shared_options


class _TakesAnyFileName(click.Command):
    """pre-commit puts no `--` before the names, so a file `-x.py` would read as an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Unlike `Path.is_file`, this never raises, as on a `--select=...` too long for a name.
        names = set(filter(os.path.isfile, args))
        marked = [f"./{word}" if word.startswith("-") and word in names else word for word in args]
        return super().parse_args(ctx, marked)


@click.command("pre-commit", cls=_TakesAnyFileName)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@shared_options
def pre_commit(**options: Any) -> None:
    """Check the files that pre-commit names, and what the commit's deletions break."""
    run_check(CheckOptions(**options, hook=True, quiet=True))
