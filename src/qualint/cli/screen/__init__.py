"""`qualint screen`: PRISMA screening by title and abstract."""

import click

from qualint.cli.screen import criteria, evaluate, report, review, run


@click.group(
    "screen", commands=[module.command for module in (criteria, run, review, report, evaluate)]
)
def command() -> None:
    """Screen papers by title and abstract (PRISMA).

    Approve the `criteria`, `run` the scoring, `review` what is in doubt, and `report`.
    """
