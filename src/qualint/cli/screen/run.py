"""`qualint screen run`."""

from typing import Any, NoReturn

import click

from qualint.cli.options import Amount, text_or_json
from qualint.cli.screen.options import choices_from, plan_options, settings_from
from qualint.cli.screen.prompts import say, warn
from qualint.cli.screen.summary import show_summary, tokens_and_cost
from qualint.report.terminal import plain, print_json, progress
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.output.summary import cost_object, summarise
from qualint.research.screening.protocol.approval import NotApprovedError, approved_run
from qualint.research.screening.run import Outcome, execute, warnings_before
from qualint.research.screening.state import Screening
from qualint.wording import counted


@click.command("run")
@plan_options
@click.option("--max-workers", type=click.IntRange(1), help="Requests at once. Default: 8.")
@click.option("--batch-size", type=click.IntRange(1), help="Papers between saves. Default: 50.")
@click.option("--max-cost", type=Amount(), metavar="USD", help="Stop before this run spends more.")
@text_or_json
def command(layout: ProjectLayout, output_format: str, **given: Any) -> None:
    """Score the papers that have no score yet.

    FILES are database exports. Options default to those of the latest approval.
    """
    flags, settings = choices_from(layout, given), settings_from(layout, given)
    try:
        with approved_run(layout, flags, settings) as (plan, screening):
            warn(warnings_before(screening))
            with progress("Screening", len(screening.unscored())) as advance:
                outcome = execute(plan, screening, advance)
    except NotApprovedError as error:
        _fail(*error.args, "Nothing was sent. Run `qualint screen criteria` with the same options.")
    _report(screening, outcome, output_format)
    if outcome.failures:
        _fail(*outcome.failures)


def _report(screening: Screening, outcome: Outcome, output_format: str) -> None:
    summary, spent = summarise(screening), cost_object(outcome.usage, screening.run.model)
    if output_format == "json":
        print_json(summary | {"this_run": spent | {"stopped": outcome.stopped}})
        return
    if ranks := screening.run.ranks:
        best = sorted(screening.run.collection.papers, key=lambda paper: ranks[paper.id])[:5]
        say("Nearest to the question", *(f"  {ranks[p.id]}. {p.title}" for p in best), "")
    else:
        say(
            f"This run: {counted(spent['replies'], 'reply', 'replies')}, {tokens_and_cost(spent)}.",
            "",
        )
    show_summary(summary)


def _fail(*lines: str) -> NoReturn:
    for line in lines:
        click.echo(plain(line), err=True)
    raise SystemExit(1)
