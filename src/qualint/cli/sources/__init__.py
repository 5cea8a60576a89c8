"""`qualint sources`: read, assess and gate research sources."""

import click

from qualint.cli.sources import appraise, assess, fair, gate, listing, report, verify


@click.group("sources")
def command() -> None:
    """List, verify, assess and gate research sources."""


for _module in (listing, verify, assess, appraise, fair, report, gate):
    command.add_command(_module.command)
