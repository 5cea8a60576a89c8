"""One source's whole assessment, and the verdict that follows from it."""

from collections.abc import Iterator
from datetime import date
from enum import StrEnum

from msgspec import Struct

from qualint.research.formats.values import work_type
from qualint.research.lookups.model import Lookup
from qualint.research.quality import rubric
from qualint.research.quality.enrichment import enriched, published_record
from qualint.research.quality.fair import Fair, fair
from qualint.research.quality.grade import Grade, grade
from qualint.research.quality.policy import Bands, Policy
from qualint.research.quality.score import Evidence, QualityScore, quality_score
from qualint.research.quality.venues import Rankings
from qualint.research.record import Record, WorkType
from qualint.research.source import Source
from qualint.research.verification import (
    Status,
    Verification,
    declared_retraction,
    registered_retraction,
    verify,
)


class Verdict(StrEnum):
    RETRACTED = "retracted"
    LOW = "low"
    BELOW_THRESHOLD = "below-threshold"
    APPROVED = "approved"
    REVIEW = "review"
    NEEDS_APPRAISAL = "needs-appraisal"


class Assessment(Struct, frozen=True, kw_only=True):
    id: str
    path: str
    title: str | None
    assessed_on: date
    quality: QualityScore
    grade: Grade
    fair: Fair
    verdict: Verdict
    band: str | None  # None if the source needs appraisal or is retracted
    threshold: float
    retraction: str | None  # how it is known
    conflicts: tuple[str, ...]
    waiver: str | None
    lookup: Lookup | None
    verification: Verification | None

    @property
    def score_text(self) -> str:
        """The score or its possible range, always with the evidence coverage."""
        score = f"{self.quality.score}/100"
        if self.quality.score is None:
            score = "no score yet, possible range {}-{}".format(*self.quality.possible_range)
        label = f"{self.band} Quality" if self.band else self.verdict.replace("-", " ")
        return f"{score} ({label}; evidence coverage {self.quality.evidence_coverage:.4g}%)"


def assess(
    source: Source, policy: Policy, rankings: Rankings, lookup: Lookup | None = None
) -> Assessment:
    verification = verify(source.record, lookup) if lookup else None
    # What the services say about another work must not count for this one.
    usable = None if verification and verification.is_false else lookup
    evidence = _evidence(source.record, usable, policy, rankings)
    record, quality = evidence.record, quality_score(evidence, policy.weights)
    rating = grade(record.grade, policy.grade, evidence.origins.get("grade.study_design"))
    conflicts = list(_conflicts(evidence, quality, rating, policy.thresholds))
    conflicts += _disagreements(verification, lookup) if verification and lookup else ()
    retraction = _retraction(record, verification, lookup)
    verdict = Verdict.RETRACTED if retraction else _verdict(record, quality, policy, conflicts)
    return Assessment(
        id=source.id,
        path=source.path,
        title=record.title,
        assessed_on=policy.assessment_date,
        quality=quality,
        grade=rating,
        fair=fair(source, policy, lookup, evidence),
        verdict=verdict,
        band=_band(quality.score, verdict, policy.thresholds),
        threshold=policy.threshold,
        retraction=retraction,
        conflicts=tuple(conflicts),
        waiver=record.waiver,
        lookup=lookup,
        verification=verification,
    )


def _evidence(
    stated: Record, lookup: Lookup | None, policy: Policy, rankings: Rankings
) -> Evidence:
    record, origins = enriched(stated, lookup)
    work = published_record(stated, lookup) if lookup else None
    is_reviewed_venue = work and work_type(work.type or "") in rubric.RANKED_TYPES
    return Evidence(
        record,
        policy.assessment_date.year,
        rankings.tier_of(record),
        origins,
        work.origin if work and is_reviewed_venue else None,
    )


def _verdict(
    record: Record, quality: QualityScore, policy: Policy, conflicts: list[str]
) -> Verdict:
    score, bands = quality.score, policy.thresholds
    if score is None:
        return Verdict.NEEDS_APPRAISAL
    # Metadata alone is never enough to reject a scholarly work.
    if record.type is WorkType.WEB or quality.evidence_coverage >= rubric.COVERAGE_TO_REJECT:
        if score < bands.moderate_quality and quality.best < bands.high_quality:
            return Verdict.LOW
        if quality.best < policy.threshold:
            return Verdict.BELOW_THRESHOLD
    if score >= policy.threshold:
        return Verdict.REVIEW if conflicts else Verdict.APPROVED
    return Verdict.NEEDS_APPRAISAL


def _band(score: int | None, verdict: Verdict, bands: Bands) -> str | None:
    is_withheld = verdict in (Verdict.NEEDS_APPRAISAL, Verdict.RETRACTED)
    return None if score is None or is_withheld else bands.band(score)


def _retraction(
    record: Record, verification: Verification | None, lookup: Lookup | None
) -> str | None:
    is_retracted = verification and verification.status is Status.RETRACTED
    work = (lookup.work or lookup.indexed) if lookup and is_retracted else None
    return registered_retraction(work) or declared_retraction(record)


def _disagreements(verification: Verification, lookup: Lookup) -> Iterator[str]:
    if verification.status is Status.DOI_DOES_NOT_EXIST:
        yield verification.message
    for one in verification.differences:
        if one.is_error or one.field == "year":
            registered = f'{verification.service} has "{one.registered}"'
            yield f'The record gives the {one.field} "{one.cited}", but {registered}.'
    if work := lookup.work:
        yield from (f"{work.service} has a notice: {notice}." for notice in work.concerns)


def _conflicts(
    evidence: Evidence, quality: QualityScore, rating: Grade, bands: Bands
) -> Iterator[str]:
    record = evidence.record
    if "methodology" in record.appraisal or "accuracy" in record.appraisal:
        yield from _authority_gap(quality)
    if record.type in rubric.UNRANKED_TYPES:
        yield from _unlikely_claims(record)
    if record.year and record.year - evidence.assessment_year > rubric.YEARS_AHEAD:
        yield f"The year {record.year} is in the future."
    band = None if quality.score is None else bands.band(quality.score)
    if (band, rating.rating) in (("High", "Very Low"), ("Low", "High")):
        yield f"The score is {quality.score}, but GRADE is {rating.rating}."


def _authority_gap(quality: QualityScore) -> Iterator[str]:
    authority, accuracy = quality.of("authority"), quality.of("accuracy")
    if authority and accuracy is not None and authority - accuracy >= rubric.AUTHORITY_GAP:
        yield f"Authority ({authority}) is far above accuracy ({accuracy})."


def _unlikely_claims(record: Record) -> Iterator[str]:
    if record.peer_reviewed:
        yield f"A {record.type} source claims to be peer reviewed."
    if rubric.TIER_POINTS.get(rubric.fold(record.venue_tier or ""), 0) > rubric.UNRANKED:
        yield f"A {record.type} source claims the venue tier {record.venue_tier}."
