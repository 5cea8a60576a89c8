"""Lines to the person who screens, and lines from them."""

import sys
import textwrap
from collections.abc import Iterable

import click

from qualint.report.terminal import plain, width_of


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


def read_line() -> str:
    """With its line end, so that it is empty only when the input has ended."""
    # PowerShell begins a pipe with a byte-order mark.
    return sys.stdin.readline().lstrip("\ufeff") if sys.stdin else ""
