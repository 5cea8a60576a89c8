"""`qualint sources`: read, assess and gate research sources."""

from importlib import import_module

import click

# Subcommand -> the module of this package whose `command` it is.
_MODULES = {
    "list": "listing",
    "assess": "assess",
    "fair": "fair",
    "report": "report",
    "gate": "gate",
}


class _SourcesGroup(click.Group):
    """Imports only the subcommand that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        found: click.Command = import_module(f"{__name__}.{_MODULES[cmd_name]}").command
        return found


@click.group("sources", cls=_SourcesGroup)
def command() -> None:
    """Read, assess and gate research sources."""
