"""`qualint sources assess`: score, GRADE and FAIR for sources, with a report on each."""

import logging

import click

from qualint.cli.sources import output
from qualint.cli.sources.options import Request, opened, with_request
from qualint.cli.sources.output import say
from qualint.report.terminal import progress
from qualint.research.quality import advice, notices, reports
from qualint.research.quality.assessment import Assessment, Verdict
from qualint.research.quality.batch import Batch
from qualint.wording import counted, listed

_MARKS = {
    Verdict.APPROVED: "OK",
    Verdict.REVIEW: "REVIEW: conflicting signals",
    Verdict.NEEDS_APPRAISAL: "NEEDS APPRAISAL",
    Verdict.BELOW_THRESHOLD: "WARNING: Below the threshold",
    Verdict.LOW: "WARNING: Low quality source",
    Verdict.RETRACTED: "RETRACTED",
}

log = logging.getLogger("qualint")


@click.command("assess", short_help="Score sources, and write a report on each.")
@with_request
@click.option("--all", "everything", is_flag=True, help="Assess every source of the project.")
@click.option("--write", is_flag=True, help="Write score, GRADE and FAIR to the frontmatter.")
@click.option("--force", is_flag=True, help="Also reassess unchanged sources.")
def command(request: Request, everything: bool, write: bool, force: bool) -> None:
    """Score sources, rate them by GRADE, test them for FAIR, and write a report on each.

    Name sources by id or DOI, or name their files or folders. Exits 1 if a file could
    not be read or written. A low score does not fail: use `gate` for that.
    """
    if everything == bool(request.refs):
        raise click.UsageError("Name sources, such as REF-025 or included.ris, or give --all.")
    with opened(request) as found:
        batch = Batch(found, found.assessor(), write, force)
        if request.as_json:
            _print_json(batch)
        elif not output.say_if_empty(found):
            (_print_one if len(found.sources) == 1 and not everything else _print_many)(batch)
            _print_changes(batch)
    output.print_notices(found.notices)
    _log_weaknesses(batch.done)
    if found.unread or batch.write_failed:
        raise SystemExit(1)


def _print_json(batch: Batch) -> None:
    found = batch.found
    with progress("Assessing", len(found.sources)) as advance:
        for _ in batch.run():
            advance(1)
    sources = [
        output.assessment_json(one)
        | {"report": reports.report_path(one.id), "reassessed": one.id in batch.assessor.fresh}
        for one in batch.done
    ]
    summary = output.summary_json(batch.done, found.policy.thresholds)
    body = {"sources": sources, "summary": summary, "written": batch.written}
    output.print_document(body, [*found.notices, *notices.of_assessments(batch.done)])


def _print_many(batch: Batch) -> None:
    total = len(batch.found.sources)
    say(f"Batch quality assessment for {counted(total, 'source')}...", "")
    for number, one in enumerate(batch.run(), 1):
        waived = " (waived)" if one.waiver else ""
        say(f"[{number}/{total}] {one.id}: {one.score_text} {_MARKS[one.verdict]}{waived}")
    say()
    output.print_summary(batch.done, batch.found.policy.thresholds)
    fresh = len(batch.assessor.fresh)
    say("", f"{fresh:,} assessed, {total - fresh:,} unchanged. Summary: {reports.SUMMARY_PATH}")


def _print_one(batch: Batch) -> None:
    (one,) = batch.run()
    say(f'Assessing quality of {one.id}: "{one.title or "no title"}"', "")
    _print_score(one)
    say(f"GRADE Rating: {advice.grade_text(one)}", *(f"  {why}" for why in one.grade.reasoning))
    say(f"FAIR Compliance: {one.fair}", *(f"  {t.id}: {t.evidence}" for t in one.fair.failures))
    for flag in (*advice.flags(one), *advice.lookup_notes(one)):
        say(f"Note: {flag}")
    first, *others = advice.recommendations(one)
    say("", f"Recommendation: {first}", *(f"  {line}" for line in others), "")
    unchanged = "" if batch.assessor.fresh else f" (unchanged since {one.assessed_on})"
    say(f"Report saved: {reports.report_path(one.id)}{unchanged}")


def _print_score(assessment: Assessment) -> None:
    quality = assessment.quality
    say("Dimensions:")
    for dimension in quality.dimensions:
        score = "unknown" if dimension.score is None else f"{dimension.score}/100"
        say(f"- {dimension.name.capitalize()}: {score}, weight {dimension.weight * 100:.4g}%")
        say(*(f"    {advice.traced(criterion)}" for criterion in dimension.criteria))
    say("", f"Overall Score: {assessment.score_text}")
    if quality.missing_fields:
        say(f"  Unknown: {', '.join(quality.missing_fields)}. At best: {quality.best}.")


def _print_changes(batch: Batch) -> None:
    if batch.write:
        say(f"Frontmatter updated in {counted(len(batch.written), 'file')}.")
    if batch.without_frontmatter:
        say(f"No frontmatter to write into: {listed(batch.without_frontmatter)}.")


def _log_weaknesses(assessments: list[Assessment]) -> None:
    """Only with -v, since the printed results say the same."""
    if not log.isEnabledFor(logging.INFO):
        return
    for one in assessments:
        if one.verdict is Verdict.LOW:
            log.warning("%s is of low quality", one.id)
        if one.fair.failures:
            log.warning("%s fails FAIR %s", one.id, ", ".join(t.id for t in one.fair.failures))
