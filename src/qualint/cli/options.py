"""Options that several commands share."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec.structs import replace

from qualint.settings import Override, Settings

Command = TypeVar("Command", bound=Callable[..., Any])
Table = TypeVar("Table", Settings, Override)

FILE = click.Path(dir_okay=False, path_type=Path)
# Larger than any count or cost, and still exact as a float.
LARGEST_AMOUNT = 10**15


class Amount(click.FloatRange):
    """click's own range lets `nan` through."""

    name = "number"

    def __init__(self, most: float = LARGEST_AMOUNT) -> None:
        super().__init__(0, most)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail(f"{value} is not a number.", param, ctx) if math.isnan(number) else number


def combined(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator. `--help` lists them in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def config_options(command: Command) -> Command:
    config = click.option(
        "--config",
        type=FILE,
        help="Read this config file instead of the project's.",
    )
    isolated = click.option("--isolated", is_flag=True, help="Ignore config and baseline.")
    return config(isolated(command))


def run_options(command: Command) -> Command:
    """Which rules run, and how. Apply the first three to the settings with `with_selection`."""
    ids: dict[str, Any] = {"multiple": True, "metavar": "ID,..."}
    options = combined(
        click.option("--select", **ids, help="Run only these rules, checks or id prefixes."),
        click.option("--ignore", **ids, help="Do not run these."),
        click.option(
            "--profile",
            metavar="NAME",
            help="Run a team checklist: a-team, or a profile file.",
        ),
        click.option(
            "--jobs", type=click.IntRange(min=1), metavar="N", help="The maximum number of workers."
        ),
        click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
    )
    return options(command)


def with_selection(
    settings: Settings, select: Sequence[str], ignore: Sequence[str], profile: str | None
) -> Settings:
    """A name that a flag selects runs even if the config ignores it."""
    selected, ignored = split_names(select), split_names(ignore)
    overrides = tuple(_with_flags(override, selected, ignored) for override in settings.overrides)
    settings = replace(settings, profile=profile or settings.profile, overrides=overrides)
    return _with_flags(settings, selected, ignored)


def _with_flags(table: Table, selected: tuple[str, ...], ignored: tuple[str, ...]) -> Table:
    still_ignored: list[str] = [name for name in table.ignore if name not in selected]
    return replace(table, select=selected or table.select, ignore=(*still_ignored, *ignored))


def split_names(lists: Sequence[str]) -> tuple[str, ...]:
    return tuple(name.strip() for names in lists for name in names.split(",") if name.strip())


def text_or_json(command: Command) -> Command:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["text", "json"]),
        default="text",
        help="The output format.",
    )(command)
