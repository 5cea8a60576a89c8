"""A screening's summary, for people."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from qualint.cli.screen.prompts import say
from qualint.research.screening.output.files import write_outputs
from qualint.research.screening.output.methods import kappa_text, validation_note
from qualint.research.screening.output.prisma import Flow, method_note, shown
from qualint.research.screening.review.progress import describe
from qualint.research.screening.review.stopping import Stop
from qualint.research.screening.state import Screening
from qualint.wording import counted


def tokens_and_cost(cost: dict[str, Any]) -> str:
    about = "about " if cost.get("estimated") else ""
    tokens = f"{cost['input_tokens']:,} tokens in, {cost['output_tokens']:,} out"
    return f"{about}{tokens}, cost {cost['total_cost']}"


@contextmanager
def finish(screening: Screening, reviewer: str | None, quiet: bool = False) -> Iterator[None]:
    """Updates the outputs after a session, even one that was interrupted.

    A named reviewer's session changes only their own files, so that git can merge them.
    """
    try:
        yield
    finally:
        screening.reload()
        summary = None if reviewer else write_outputs(screening)
    if quiet:
        return
    if summary:
        show_summary(summary)
    else:
        say(f"Your decisions are in {screening.layout.folder_of(reviewer)}.")
        say("Next: `qualint screen report`, after you have merged the other reviewers' files.")


def show_summary(summary: dict[str, Any]) -> None:
    flow = msgspec.convert(summary["prisma"], Flow)
    say(f"PRISMA 2020 flow ({flow.status})")
    say(*(f"  {shown(count):>8}  {label}" for count, label in _flow_rows(flow)), "")
    say(method_note(flow))
    if flow.model:
        say(_automation(summary["results"]), f"In all: {tokens_and_cost(summary['cost'])}.")
    say(*validation_note(summary["validation"]), *map(_agreement, summary["agreement"]))
    say(*(_stop(msgspec.convert(stop, Stop)) for stop in summary["stops"]))
    say(f"Results are in {summary['output_files']['summary'].rpartition('/')[0]}.")
    say(*(f"Next: `qualint screen {command}`, {why}." for command, why in _next(summary, flow)))


def _next(summary: dict[str, Any], flow: Flow) -> Iterator[tuple[str, str]]:
    check = summary["validation"]
    if summary["results"]["errors"] and flow.pending:
        yield "run", "for the papers that have no score yet"
    elif flow.pending > flow.conflicts:
        yield "review", f"for {counted(flow.pending - flow.conflicts, 'paper')}"
    if doubtful := summary["duplicates"]["doubtful"]:
        yield "duplicates", f"for {counted(doubtful, 'doubtful pair')}"
    if flow.conflicts:
        yield "review --queue conflicts", f"for {counted(flow.conflicts, 'disagreement')}"
    if check["status"] == "incomplete" and (check["required"] or check["reviewed"]):
        yield "review --queue sample", "to validate the automatic decisions"
    if not flow.pending:
        yield from _next_for_full_texts(flow)


def _next_for_full_texts(flow: Flow) -> Iterator[tuple[str, str]]:
    conflicts, pending = flow.full_text_conflicts or 0, flow.full_text_pending
    if left := (flow.sought_for_retrieval if pending is None else pending) - conflicts:
        yield "review --stage full-text", f"for {counted(left, 'report')}"
    if conflicts:
        yield (
            "review --stage full-text --queue conflicts",
            f"for {counted(conflicts, 'disagreement')}",
        )


def _flow_rows(flow: Flow) -> list[tuple[int | None, str]]:
    return [
        (flow.identified, "identified"),
        *((count, f"  from {name}") for name, count in flow.identified_by_source.items()),
        (flow.duplicates_removed, "duplicates removed"),
        *([(flow.unread, "unread when screening stopped")] if flow.unread else []),
        (flow.screened, "screened"),
        (flow.excluded_by_automation, "  excluded by automation"),
        (flow.excluded_by_human, "  excluded by a human"),
        (flow.sought_for_retrieval, "  included (sought for retrieval)"),
        (flow.pending, "  waiting"),
        *([] if flow.studies_included is None else _full_text_rows(flow)),
    ]


def _full_text_rows(flow: Flow) -> list[tuple[int | None, str]]:
    return [
        (flow.not_retrieved, "reports not retrieved"),
        (flow.full_text_pending, "reports waiting"),
        (flow.assessed_for_eligibility, "reports assessed"),
        *((n, f"  excluded: {reason}") for reason, n in flow.reports_excluded_by_reason.items()),
        (flow.reports_included, "  included"),
        (flow.studies_included, "studies included"),
    ]


def _agreement(pair: dict[str, Any]) -> str:
    return (
        f"Agreement of {' and '.join(pair['reviewers'])} ({pair['stage']}): "
        f"{pair['agreement']:.1%} of {counted(pair['papers'], 'paper')}, "
        f"kappa {kappa_text(pair['kappa'])}."
    )


def _stop(stop: Stop) -> str:
    return f"{stop.reviewer or 'Screening'} stopped on {stop.decided_at[:10]}. {describe(stop)}"


def _automation(results: dict[str, Any]) -> str:
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in results["reasons"].items())
    return (
        f"Scoring: {results['auto_included']:,} included, {results['auto_excluded']:,} excluded, "
        f"{results['human_review']:,} for review, {counted(results['errors'], 'error')}"
        + (f" ({reasons})." if reasons else ".")
    )
