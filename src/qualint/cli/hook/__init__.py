"""`qualint hook`: the commands that other tools call."""

import click

from qualint.cli.hook.agents import agent_command
from qualint.cli.hook.pre_commit import pre_commit
from qualint.engine.agent_hooks.agents import AGENTS


@click.group("hook", commands=[pre_commit, *map(agent_command, AGENTS.values())])
def command() -> None:
    """Run as a hook of pre-commit or a coding agent."""
