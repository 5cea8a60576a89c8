"""`qualint sources`: read, assess and gate research sources."""

import click

from qualint.cli.sources import assess, fair, gate, listing, report


@click.group("sources")
def command() -> None:
    """List, assess and gate research sources."""


for _module in (listing, assess, fair, report, gate):
    command.add_command(_module.command)
