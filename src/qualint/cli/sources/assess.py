"""`qualint sources assess`: score, GRADE and FAIR for sources, with a report on each."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

import click

from qualint.cli.sources import output
from qualint.cli.sources.job import Job, Request, with_request
from qualint.cli.sources.output import say
from qualint.report.terminal import progress
from qualint.research.collection import Source
from qualint.research.quality import advice, notices, reports, writeback
from qualint.research.quality.assessment import Assessment, Verdict
from qualint.research.quality.assessor import Assessor
from qualint.wording import counted, listed

_MARKS = {
    Verdict.APPROVED: "OK",
    Verdict.REVIEW: "REVIEW: conflicting signals",
    Verdict.NEEDS_APPRAISAL: "PARTIAL",
    Verdict.BELOW_THRESHOLD: "WARNING: Below the threshold",
    Verdict.LOW: "WARNING: Low quality source",
    Verdict.RETRACTED: "RETRACTED",
}

log = logging.getLogger("qualint")


@dataclass
class _Batch:
    job: Job
    assessor: Assessor
    write: bool
    force: bool
    done: list[Assessment] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    without_frontmatter: list[str] = field(default_factory=list)
    write_failed: bool = False

    def run(self) -> Iterator[Assessment]:
        try:
            for source in self.job.sources:
                self.done.append(self._assess(source))
                yield self.done[-1]
        finally:  # an interrupted run keeps what it has done
            self.assessor.save()
        if self.done:
            self.job.save_summary(self.assessor, self.done)

    def _assess(self, source: Source) -> Assessment:
        job = self.job
        assessment = self.assessor.assess(source, job.lookups.get(source.id), self.force)
        path = reports.report_path(source.id)
        if reports.save_report(
            job.root, path, reports.source_report(assessment, job.policy.reporting)
        ):
            log.info("Report generated: %s", path)
        if self.write:
            self._write_back(source, assessment)
        return assessment

    def _write_back(self, source: Source, assessment: Assessment) -> None:
        try:
            if path := writeback.write_back(self.job.root, source, assessment):
                self.written.append(path)
        except writeback.NoFrontmatterError:
            self.without_frontmatter.append(source.id)
        except writeback.WriteBackError as error:
            self.job.notices.append(notices.not_written(source.id, f"{error}."))
            self.write_failed = True


@click.command("assess", short_help="Score sources, and write a report on each.")
@with_request
@click.option("--all", "everything", is_flag=True, help="Assess every source of the project.")
@click.option("--write", is_flag=True, help="Put score, GRADE and FAIR into the frontmatter.")
@click.option("--force", is_flag=True, help="Assess unchanged sources again too.")
def command(request: Request, everything: bool, write: bool, force: bool) -> None:
    """Score sources, rate them by GRADE, test them for FAIR, and write a report on each.

    Name sources by id or DOI, or name files or folders that hold them. Exits 1 if a file could
    not be read or written. A poor score does not fail: that is what `gate` is for.
    """
    if everything == bool(request.refs):
        raise click.UsageError("Name sources, such as REF-025 or included.ris, or give --all.")
    job = Job(request)
    batch = _Batch(job, job.assessor(), write, force)
    if job.as_json:
        _print_json(batch)
    elif not job.say_if_empty():
        (_print_one if len(job.sources) == 1 and not everything else _print_many)(batch)
        _print_changes(batch)
    output.print_notices(job.notices)
    _log_weaknesses(batch.done)
    if job.unread or batch.write_failed:
        raise SystemExit(1)


def _print_json(batch: _Batch) -> None:
    job = batch.job
    with progress("Assessing", len(job.sources)) as advance:
        for _ in batch.run():
            advance(1)
    sources = [
        output.assessment_json(one)
        | {"report": reports.report_path(one.id), "reassessed": one.id in batch.assessor.fresh}
        for one in batch.done
    ]
    summary = output.summary_json(batch.done, job.policy.thresholds)
    body = {"sources": sources, "summary": summary, "written": batch.written}
    output.print_document(body, [*job.notices, *notices.of_assessments(batch.done)])


def _print_many(batch: _Batch) -> None:
    total = len(batch.job.sources)
    say(f"Batch quality assessment for {counted(total, 'source')}...", "")
    for number, one in enumerate(batch.run(), 1):
        waived = " (waived)" if one.waiver else ""
        say(f"[{number}/{total}] {one.id}: {one.score_text} {_MARKS[one.verdict]}{waived}")
    say()
    output.print_summary(batch.done, batch.job.policy.thresholds)
    fresh = len(batch.assessor.fresh)
    say("", f"{fresh:,} assessed, {total - fresh:,} unchanged. Summary: {reports.SUMMARY_PATH}")


def _print_one(batch: _Batch) -> None:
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


def _print_changes(batch: _Batch) -> None:
    if batch.write:
        say(f"Frontmatter updated in {counted(len(batch.written), 'file')}.")
    if batch.without_frontmatter:
        say(f"No frontmatter to write into: {listed(batch.without_frontmatter)}.")


def _log_weaknesses(assessments: list[Assessment]) -> None:
    """Only with -v: without it, the results have just said the same."""
    if not log.isEnabledFor(logging.INFO):
        return
    for one in assessments:
        if one.verdict is Verdict.LOW:
            log.warning("%s is of low quality", one.id)
        if one.fair.failures:
            log.warning("%s fails FAIR %s", one.id, ", ".join(t.id for t in one.fair.failures))
