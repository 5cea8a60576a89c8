"""`qualint hook pre-commit`."""

from pathlib import Path
from typing import Any

import click

from qualint.cli.check import CheckOptions, run_check, shared_options


class _TakesAnyFileName(click.Command):
    """pre-commit puts no `--` before the names, so a file `-x.py` would read as an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        marked = [f"./{word}" if word.startswith("-") and _is_file(word) else word for word in args]
        return super().parse_args(ctx, marked)


def _is_file(word: str) -> bool:
    return "=" not in word and Path(word).is_file()


@click.command("pre-commit", cls=_TakesAnyFileName)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@shared_options
def pre_commit(**options: Any) -> None:
    """Check the files that pre-commit names, and what the commit's deletions break."""
    run_check(CheckOptions(**options, hook=True))
