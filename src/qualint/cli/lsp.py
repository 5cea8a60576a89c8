"""`qualint lsp`."""

import signal
from importlib.util import find_spec

import click

from qualint.errors import QualintError


@click.command("lsp")
@click.option("--stdio", is_flag=True, expose_value=False, help="The default. Some editors add it.")
def command() -> None:
    """Run the language server on standard input and output."""
    if find_spec("pygls") is None:
        raise QualintError("The language server needs the `lsp` extra: pip install 'qualint[lsp]'")
    from qualint.lsp.server import serve

    # An exception would wait for the thread that is reading standard input.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    serve()
