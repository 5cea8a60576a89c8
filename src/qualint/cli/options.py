"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def config_options(command: Command) -> Command:
    config = click.option(
        "--config",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Read this config file instead of the project's.",
    )
    isolated = click.option("--isolated", is_flag=True, help="Ignore config and baseline.")
    return config(isolated(command))


def text_or_json(command: Command) -> Command:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["text", "json"]),
        default="text",
        help="The form of the output.",
    )(command)
