"""`qualint hook`: the entries that other tools call."""

import click

from qualint.cli.hook.claude import claude
from qualint.cli.hook.pre_commit import pre_commit


@click.group("hook", commands=[pre_commit, claude])
def command() -> None:
    """Run as a pre-commit or Claude Code hook."""
