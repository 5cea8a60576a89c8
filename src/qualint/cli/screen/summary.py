"""A screening's summary, for people."""

from typing import Any

import msgspec

from qualint.cli.screen.dialogue import say
from qualint.research.screening.output.prisma import Flow, method_note, shown
from qualint.wording import counted


def tokens_and_cost(cost: dict[str, Any]) -> str:
    about = "about " if cost.get("estimated") else ""
    tokens = f"{cost['input_tokens']:,} tokens in, {cost['output_tokens']:,} out"
    return f"{about}{tokens}, cost {cost['total_cost']}"


def show_summary(summary: dict[str, Any]) -> None:
    flow = msgspec.convert(summary["prisma"], Flow)
    say(f"PRISMA 2020 flow ({flow.status})")
    say(*(f"  {shown(count):>8}  {label}" for count, label in _flow_rows(flow)), "")
    say(method_note(flow))
    if flow.model:
        say(_automation(summary["results"]), f"In all: {tokens_and_cost(summary['cost'])}.")
    say(*_validation(summary["validation"]))
    files = summary["output_files"]
    if near := summary["duplicates"]["near"]:
        say(f"Kept apart, but alike: {counted(near, 'pair')}. See {files['duplicates']}.")
    say(f"Results are in {files['summary'].rpartition('/')[0]}.")
    if summary["results"]["errors"] and flow.pending:
        say("Next: `qualint screen run`, for the papers that have no score yet.")
    elif flow.pending:
        say(f"Next: `qualint screen review`, for {counted(flow.pending, 'paper')}.")


def _flow_rows(flow: Flow) -> list[tuple[int | None, str]]:
    return [
        (flow.identified, "identified"),
        *((count, f"  from {name}") for name, count in flow.identified_by_source.items()),
        (flow.duplicates_removed, "duplicates removed"),
        (flow.screened, "screened"),
        (flow.excluded_by_automation, "  excluded by automation"),
        (flow.excluded_by_human, "  excluded by a human"),
        (flow.sought_for_retrieval, "  included (sought for retrieval)"),
        (flow.pending, "  waiting"),
    ]


def _automation(results: dict[str, Any]) -> str:
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in results["reasons"].items())
    return (
        f"Scoring: {results['auto_included']:,} included, {results['auto_excluded']:,} excluded, "
        f"{results['human_review']:,} for review, {counted(results['errors'], 'error')}"
        + (f" ({reasons})." if reasons else ".")
    )


def _validation(check: dict[str, Any]) -> list[str]:
    if check["status"] == "not-applicable" or not (check["required"] or check["reviewed"]):
        return []
    kappa = "undefined" if check["kappa"] is None else f"{check['kappa']:.2f}"
    line = (
        f"Validation {check['status']}: {check['reviewed']} of {check['sample_size']} sampled "
        f"decisions checked, kappa {kappa} (needs {check['kappa_threshold']:g})."
    )
    hint = " Run `qualint screen review --queue sample`." if check["status"] == "incomplete" else ""
    return [line + hint]
