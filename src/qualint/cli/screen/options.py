"""The options that the `screen` commands share."""

import math
from pathlib import Path
from typing import Any, get_args

import click
from msgspec import structs

from qualint.cli.options import FILE, combined, config_options
from qualint.engine.config import find_config
from qualint.engine.project import open_project
from qualint.research.screening.layout import ProjectLayout, reviewer_name
from qualint.research.screening.protocol.choices import Choices, read_criteria_file
from qualint.research.screening.protocol.criteria import custom_criteria
from qualint.research.screening.review.stopping import StoppingRule
from qualint.settings.screen import ProjectType, Provider, ScreenSettings
from qualint.workspace.files import name_in

_PLAIN_CHOICES = (
    *("question", "project_type", "auto_include", "auto_exclude"),
    *("provider", "model", "base_url"),
)
_SETTING_FLAGS = ("max_workers", "batch_size", "max_cost", "recall_target", "confidence")
_NAMING: dict[str, Any] = {"multiple": True, "metavar": "FILE=NAME"}

project_option = click.option(
    "--project",
    "layout",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    callback=lambda _context, _parameter, folder: ProjectLayout(folder),
    help="The review's folder. Default: the current one.",
)
reviewer_option = click.option(
    "--reviewer",
    metavar="NAME",
    callback=lambda _context, _parameter, name: None if name is None else reviewer_name(name),
    help="Keep your decisions in your own files, and hide those of other reviewers.",
)
_SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
stopping_options = combined(
    click.option("--recall-target", type=_SHARE, help="For the stopping test. Default: 0.95."),
    click.option("--confidence", type=_SHARE, help="For the stopping test. Default: 0.95."),
    config_options,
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
    click.option("--model", help="The model to use."),
    click.option("--base-url", metavar="URL", help="The provider's address."),
    click.option("--database", **_NAMING, help="Name the database of an export. May be repeated."),
    click.option("--register", **_NAMING, help="Name the trial register of an export."),
    config_options,
)


def choices_from(layout: ProjectLayout, given: dict[str, Any]) -> Choices:
    custom = read_criteria_file(given["criteria"]) if given["criteria"] else {}
    for heading in ("include", "exclude"):
        custom[heading] = (*custom.get(heading, ()), *given[heading])
    return Choices(
        files=tuple(name_in(layout.root, path) for path in given["files"]) or None,
        custom=custom_criteria(custom) or None,
        databases=_source_names(layout, given["database"]),
        registers=_source_names(layout, given["register"]),
        **{name: given[name] for name in _PLAIN_CHOICES},
    )


def _source_names(layout: ProjectLayout, pairs: tuple[str, ...]) -> dict[str, str] | None:
    names = {}
    for pair in pairs:
        file, _, name = map(str.strip, pair.rpartition("="))
        if not (file and name):
            raise click.UsageError(f"Expected FILE=NAME, such as embase.ris=Embase, not `{pair}`.")
        names[name_in(layout.root, Path(file)) if Path(file).exists() else file] = name
    return names or None


def stopping_rule(settings: ScreenSettings) -> StoppingRule:
    if math.isnan(settings.recall_target + settings.confidence):  # click's range accepts `nan`
        raise click.UsageError("--recall-target and --confidence must be between 0 and 1.")
    return StoppingRule(settings.recall_target, settings.confidence)


def settings_from(layout: ProjectLayout, given: dict[str, Any]) -> ScreenSettings:
    near = layout.root if layout.root.is_dir() else None
    # The review's own config, with its cost limit, applies from any working directory.
    own = None if given["isolated"] or not near else find_config(near)
    settings = open_project(given["config"] or own, given["isolated"], near).settings.screen
    flags = {name: given.get(name) for name in _SETTING_FLAGS}
    return structs.replace(settings, **{k: v for k, v in flags.items() if v is not None})
