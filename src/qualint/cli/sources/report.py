"""`qualint sources report`: the summary of a whole collection."""

import click

from qualint.cli.sources import output
from qualint.cli.sources.options import Request, opened, with_request
from qualint.cli.sources.output import say
from qualint.research.quality import notices, reports, summary
from qualint.research.quality.assessment import Assessment
from qualint.research.source_set import SourceSet
from qualint.wording import counted


@click.command("report", short_help="Summarize the sources.")
@with_request
def command(request: Request) -> None:
    """Summarize the sources, and write .aiwg/research/quality/quality-summary.md.

    A source that has not changed keeps its last assessment, with what was looked up for it.
    """
    with opened(request) as found:
        assessments = found.summarize()
    if request.as_json:
        body = {
            "sources": list(map(output.assessment_json, assessments)),
            "summary": output.summary_json(assessments, found.policy.thresholds),
            "report": reports.SUMMARY_PATH if assessments else None,
        }
        output.print_document(body, [*found.notices, *notices.of_assessments(assessments)])
    elif not output.say_if_empty(found):
        _print(assessments, found)
    output.print_notices(found.notices)
    if found.unread:
        raise SystemExit(1)


def _print(assessments: list[Assessment], found: SourceSet) -> None:
    say(f"Quality report for {counted(len(assessments), 'source')}", "")
    figures = {"GRADE": summary.grade_counts(assessments), "FAIR": summary.fair_counts(assessments)}
    for name, counts in figures.items():
        parts = (f"{count:,} {label.replace('_', ' ')}" for label, count in counts.items() if count)
        say(f"{name}: {', '.join(parts)}")
    say()
    output.print_summary(assessments, found.policy.thresholds)
    say("", f"Report saved: {reports.SUMMARY_PATH}")
