"""`qualint hook claude`, `codex`, `cursor`, `gemini` and `copilot`.

To most agents, exit status 2 means "block and keep working". So a failure of qualint itself exits
1: the agent could not fix it, and would never be allowed to stop.
"""

import sys
from typing import Any

import click

from qualint import logs
from qualint.engine.agent_hooks.agents import Agent
from qualint.report.terminal import plain

_COULD_NOT_RUN = 1


class _NeverBlocksByMistake(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise self._failure(error) from error

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            raise self._failure(error) from error

    def _failure(self, error: Exception) -> SystemExit:
        logs.traceback("The hook stopped", error)
        click.echo(f"qualint hook {self.name}: {plain(str(error))}", err=True)
        return SystemExit(_COULD_NOT_RUN)


def agent_command(agent: Agent) -> click.Command:
    def answer() -> None:
        from qualint.engine.agent_hooks.handling import handle

        reply = handle(sys.stdin.buffer.read(), agent)
        if reply.stdout:
            click.echo(reply.stdout)
        if reply.stderr:
            click.echo(reply.stderr, err=True)
        raise SystemExit(reply.status)

    text = f"""Report new problems to {agent.title}.

    Reads a hook event from standard input. `qualint init --agent {agent.name}` sets it up.
    """
    return _NeverBlocksByMistake(agent.name, callback=answer, help=text)
