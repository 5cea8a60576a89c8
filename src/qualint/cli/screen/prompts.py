"""Messages and prompts for the `screen` commands."""

import sys
import textwrap
from collections.abc import Iterable, Mapping

import click

from qualint.report.terminal import is_interactive, plain, width_of
from qualint.wording import squeezed


def say(*lines: str) -> None:
    """At a terminal, a long line breaks between words and keeps its indent."""
    for line in map(plain, lines):
        if sys.stdout.isatty():
            indent = " " * (len(line) - len(line.lstrip()))
            line = textwrap.fill(
                line,
                width_of(sys.stdout),
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )
        click.echo(line)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        click.echo(f"warning: {plain(message)}", err=True)


def ask_key(actions: Mapping[str, str], keys: str) -> tuple[str, str]:
    """Asks until it gets an action's key or name. From a pipe, text may follow on the line."""
    while True:
        click.echo(f"{keys} > ", nl=False)
        try:
            line = click.getchar() if is_interactive() else read_line()
        except EOFError:
            line = ""
        word, _, rest = squeezed(line or "quit").partition(" ")
        word = word.casefold()
        action = word if word in actions.values() else actions.get(word)
        click.echo(action or "?")
        if action:
            return action, rest


def ask_text(label: str) -> str:
    """Empty from a pipe, where the text follows the key on its line."""
    return squeezed(click.prompt(label, "", show_default=False)) if is_interactive() else ""


def read_line() -> str:
    """With its line end, so that it is empty only when the input has ended."""
    # PowerShell begins a pipe with a byte-order mark.
    return sys.stdin.readline().lstrip("\ufeff") if sys.stdin else ""
