"""`qualint screen`: screening for a PRISMA 2020 review."""

import click

from qualint.cli.screen import criteria, duplicates, evaluate, report, review, run, stop

_COMMANDS = (criteria, run, duplicates, review, stop, report, evaluate)


@click.group("screen", commands=[module.command for module in _COMMANDS])
def command() -> None:
    """Screen papers for a systematic review (PRISMA 2020).

    Approve the `criteria`, `run` the scoring, check the `duplicates`, `review` titles and
    abstracts and then full texts, and `report`.
    """
