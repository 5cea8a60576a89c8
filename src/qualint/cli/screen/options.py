"""The options that the `screen` commands share."""

from pathlib import Path
from typing import Any, get_args

import click
from msgspec import structs

from qualint.cli.options import FILE, combined, config_options
from qualint.engine.config import find_config
from qualint.engine.project import open_project
from qualint.research.screening.layout import Layout
from qualint.research.screening.protocol.choices import Choices, read_criteria_file
from qualint.research.screening.protocol.criteria import custom_criteria
from qualint.settings.screen import ProjectType, Provider, ScreenSettings
from qualint.workspace.files import name_in

_PLAIN_CHOICES = (
    *("question", "project_type", "auto_include", "auto_exclude"),
    *("provider", "model", "base_url"),
)

project_option = click.option(
    "--project",
    "layout",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    callback=lambda _context, _parameter, folder: Layout(folder),
    help="The review's folder. Default: the current one.",
)
question_option = click.option("--question", metavar="TEXT", help="The research question.")

plan_options = combined(
    click.argument("files", nargs=-1, type=FILE),
    project_option,
    question_option,
    click.option(
        "--project-type",
        type=click.Choice(get_args(ProjectType)),
        help="Sets the score for automatic inclusion: 25 or 40 (the default).",
    ),
    click.option("--include", multiple=True, help="An inclusion criterion. May be repeated."),
    click.option("--exclude", multiple=True, help="An exclusion criterion. May be repeated."),
    click.option("--criteria", type=FILE, help="A YAML or JSON file of custom criteria."),
    click.option("--auto-include", type=int, help="Include at this total or more."),
    click.option("--auto-exclude", type=int, help="Exclude below this total. Default: 0."),
    click.option(
        "--provider",
        type=click.Choice(get_args(Provider)),
        help="Default: LLM_PROVIDER or groq. `openai` is any compatible server. `none` only ranks.",
    ),
    click.option("--model", help="The model to ask for."),
    click.option("--base-url", metavar="URL", help="The provider's address."),
    config_options,
)


def choices_from(layout: Layout, given: dict[str, Any]) -> Choices:
    custom = read_criteria_file(given["criteria"]) if given["criteria"] else {}
    for heading in ("include", "exclude"):
        custom[heading] = (*custom.get(heading, ()), *given[heading])
    return Choices(
        files=tuple(name_in(layout.root, path) for path in given["files"]) or None,
        custom=custom_criteria(custom) or None,
        **{name: given[name] for name in _PLAIN_CHOICES},
    )


def settings_from(layout: Layout, given: dict[str, Any]) -> ScreenSettings:
    near = layout.root if layout.root.is_dir() else None
    # The review's own file holds its cost limit, wherever the command is run from.
    own = None if given["isolated"] or not near else find_config(near)
    settings = open_project(given["config"] or own, given["isolated"], near).settings.screen
    flags = {name: given.get(name) for name in ("max_workers", "batch_size", "max_cost")}
    return structs.replace(settings, **{k: v for k, v in flags.items() if v is not None})
