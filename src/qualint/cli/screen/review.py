"""`qualint screen review`."""

from typing import Any

import click

from qualint.cli.options import text_or_json
from qualint.cli.screen.options import (
    project_option,
    reviewer_option,
    settings_from,
    stopping_options,
)
from qualint.cli.screen.prompts import warn
from qualint.cli.screen.review_screen import FullTextScreen, TitleAbstractScreen
from qualint.cli.screen.summary import finish
from qualint.report.terminal import is_interactive, print_json
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.review.decisions import Stage
from qualint.research.screening.review.queues import QUEUES, Assignment
from qualint.research.screening.review.session import Session
from qualint.research.screening.state import open_screening

_SCREENS = {Stage.TITLE_ABSTRACT: TitleAbstractScreen, Stage.FULL_TEXT: FullTextScreen}


@click.command("review")
@project_option
@click.option(
    "--stage",
    type=click.Choice([stage.value for stage in Stage]),
    default=Stage.TITLE_ABSTRACT.value,
    help="Screen by title and abstract (default), or assess the full texts of included papers.",
)
@click.option(
    "--queue",
    type=click.Choice(QUEUES),
    default="waiting",
    help="Undecided papers (default), those excluded or included automatically, a blind sample "
    "of both, those already decided, or those on which reviewers disagree.",
)
@reviewer_option
@stopping_options
@text_or_json
def command(layout: ProjectLayout, output_format: str, **given: Any) -> None:
    """Decide papers one by one, likeliest first.

    With --format json, list the queue in that order and ask nothing.
    """
    assignment = Assignment(Stage(given["stage"]), given["queue"], given["reviewer"])
    settings = settings_from(layout, given)
    with open_screening(layout) as screening:
        if is_interactive():
            click.echo("Loading the papers...", err=True)
        session = Session(screening, assignment)
        warn(session.warnings)
        screen = _SCREENS[assignment.stage](session, settings)
        if output_format == "json":
            print_json(screen.as_json())
            return
        with finish(screening, assignment.reviewer if assignment.is_independent else None):
            screen.run()
