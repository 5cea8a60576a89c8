"""`qualint screen stop`."""

from typing import Any

import click
import msgspec

from qualint.cli.options import text_or_json
from qualint.cli.screen.options import (
    project_option,
    reviewer_option,
    settings_from,
    stopping_options,
    stopping_rule,
)
from qualint.cli.screen.prompts import say
from qualint.cli.screen.summary import finish
from qualint.report.terminal import print_json
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.review import progress
from qualint.research.screening.state import open_screening


@click.command("stop")
@project_option
@reviewer_option
@click.option("--reason", default="", help="For the log. Required if the test has not passed.")
@click.option("--undo", is_flag=True, help="Take back the decision to stop, and go on reading.")
@stopping_options
@text_or_json
def command(layout: ProjectLayout, reviewer: str | None, output_format: str, **given: Any) -> None:
    """Stop screening by title and abstract.

    The remaining papers are counted as unread.
    """
    rule = stopping_rule(settings_from(layout, given))
    is_json = output_format == "json"
    with open_screening(layout) as screening:
        if given["undo"]:
            progress.resume(screening, reviewer, given["reason"])
        else:
            progress.stop(screening, reviewer, rule, given["reason"])
        test = progress.stopping_test(screening, reviewer, rule)
        with finish(screening, reviewer, quiet=is_json):
            if is_json:
                print_json(
                    {"version": 1, "stopped": not given["undo"], **msgspec.to_builtins(test)}
                )
            else:
                say(f"{'Resumed' if given['undo'] else 'Stopped'}. {progress.describe(test)}")
