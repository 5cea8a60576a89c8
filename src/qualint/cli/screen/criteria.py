"""`qualint screen criteria`: the checkpoint before any paper is sent."""

import sys
from typing import Any

import click

from qualint.cli.options import text_or_json
from qualint.cli.screen.options import choices_from, plan_options, settings_from
from qualint.cli.screen.prompts import read_line, say, warn
from qualint.cli.screen.summary import tokens_and_cost
from qualint.report.terminal import print_json
from qualint.research.screening.intake.collection import Collection
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.output.summary import cost_object
from qualint.research.screening.protocol import rubric
from qualint.research.screening.protocol.approval import Proposal
from qualint.research.screening.protocol.criteria import Criteria
from qualint.research.screening.protocol.plan import Plan
from qualint.research.screening.protocol.scope import Destination
from qualint.research.screening.providers.catalogue import GROQ_FREE_PLAN, PRICES_AS_OF
from qualint.research.screening.run import estimate
from qualint.research.screening.state import Screening
from qualint.wording import counted


@click.command("criteria")
@plan_options
@click.option("--approve", is_flag=True, help="Approve without being asked.")
@click.option("--rationale", default="Approved in `qualint screen criteria`.", help="For the log.")
@text_or_json
def command(layout: ProjectLayout, output_format: str, approve: bool, **given: Any) -> None:
    """Show the sources, criteria and cost, and approve them.

    FILES are database exports. Default: the project's data/01_identification.
    """
    proposal = Proposal(layout, choices_from(layout, given), settings_from(layout, given))
    warn(proposal.screening.collection.warnings)
    is_new = proposal.is_new
    if approve:  # first, in case the output is piped to `head`
        proposal.approve(given["rationale"])
    if output_format == "json":
        print_json(proposal.as_json())
        return
    _show(proposal.plan, proposal.screening)
    if not approve and is_new and (approve := _ask()):
        proposal.approve(given["rationale"])
    if approve or not is_new:
        say(f"Approved, in {layout.decision_log}. Next: `qualint screen run`.")
    else:
        say("Nothing was recorded. To approve without being asked, add --approve.")


def _ask() -> bool:
    """False if nobody is there to answer. A refusal ends the command."""
    click.echo("Do you approve these sources and criteria? [y/N] ", nl=False)
    answer = read_line()
    if not (answer and sys.stdin.isatty()):
        click.echo()
    if answer and answer.strip().casefold() not in ("y", "yes"):
        say("Not approved. Nothing was recorded.")
        raise SystemExit(1)
    return bool(answer)


def _show_sources(collection: Collection) -> None:
    say("Sources")
    for source in collection.sources:
        records = counted(source.records, "record")
        say(f"  {source.file}: {records}, {source.with_abstract:,} with an abstract")
    if collection.identified:
        say("  Found in " + ", ".join(f"{k} ({n:,})" for k, n in collection.identified.items()))
        say(f"  {counted(collection.duplicates or 0, 'duplicate')} removed")
        for source in collection.sources:
            if source.file.endswith(source.database) and source.database in collection.identified:
                say(f"  To name the database in the diagram, add --database {source.file}=NAME")
    say(f"  {counted(len(collection.papers), 'paper')} to screen", "")


def _show(plan: Plan, screening: Screening) -> None:
    criteria = plan.criteria
    _show_sources(screening.collection)
    say("Question", f"  {criteria.question}")
    say(*(f"  {name}: {line}" for name, lines in criteria.custom.items() for line in lines), "")
    if plan.model.provider == "none":
        say("No model is used, so there is no cost. All papers are ranked and go to review.", "")
        return
    say(f"Rubric (the total runs from {rubric.LOWEST_TOTAL} to {rubric.HIGHEST_TOTAL})")
    for dimension in rubric.DIMENSIONS:
        say(
            f"  {dimension.key} ({dimension.scale}): {dimension.measures}",
            f"    {dimension.anchors}",
        )
    say("", *_rules(criteria), "", *_cost(plan, screening), "")


def _rules(criteria: Criteria) -> list[str]:
    lines = [
        f"Decisions ({criteria.project_type})",
        f"  auto-include: a total of {criteria.auto_include} or more, with a quote as evidence",
        f"  auto-exclude: a total below {criteria.auto_exclude}",
        "  human-review: any other total; also no abstract, an invalid reply or an invented quote",
    ]
    if criteria.auto_include > rubric.HIGHEST_WITHOUT_TITLE:
        lines.append(
            f"  Without the title bonus the maximum is {rubric.HIGHEST_WITHOUT_TITLE}, so only a "
            "paper whose title earns it can be included automatically."
        )
    return lines


def _cost(plan: Plan, screening: Screening) -> list[str]:
    model = plan.model
    usage = estimate(screening)
    address = Destination.of(plan.endpoint).address or "an address not yet set"
    lines = [
        "Estimated cost",
        f"  {counted(usage.replies, 'paper')} to send to {model.name} "
        f"({model.provider}, at {address})",
        f"  {tokens_and_cost(cost_object(usage, model) | {'estimated': True})}",
    ]
    if model.input_price and model.name not in plan.settings.models:
        lines.append(f"  Prices are as of {PRICES_AS_OF}.")
    if model.provider == "groq":
        lines.append(f"  {GROQ_FREE_PLAN}")
    return lines
