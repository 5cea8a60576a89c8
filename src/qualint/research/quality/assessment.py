"""One source's whole assessment, and the verdict that follows from it."""

from collections.abc import Iterator
from datetime import date
from enum import StrEnum

from msgspec import Struct

from qualint.research.collection import Source
from qualint.research.lookups.answers import Lookup
from qualint.research.quality import rubric
from qualint.research.quality.corroboration import RETRACTED_TITLE, disagreements, with_gaps_filled
from qualint.research.quality.fair import Fair, fair
from qualint.research.quality.grade import Grade, grade
from qualint.research.quality.policy import Bands, Policy
from qualint.research.quality.score import Evidence, QualityScore, quality_score
from qualint.research.quality.venues import Rankings
from qualint.research.record import Record, WorkType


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
    band: str | None  # None where the score is too thin to call, or beside the point
    threshold: float
    retraction: str | None  # how it is known
    conflicts: tuple[str, ...]
    waiver: str | None
    lookup: Lookup | None

    @property
    def score_text(self) -> str:
        """The score, never without how much of the evidence it rests on."""
        score = "no score" if self.quality.score is None else f"{self.quality.score}/100"
        label = f"{self.band} Quality" if self.band else self.verdict.replace("-", " ")
        return f"{score} ({label}; evidence coverage {self.quality.evidence_coverage:.4g}%)"


def assess(
    source: Source, policy: Policy, rankings: Rankings, lookup: Lookup | None = None
) -> Assessment:
    record, origins = with_gaps_filled(source.record, lookup) if lookup else (source.record, {})
    evidence = Evidence(record, policy.assessment_date.year, rankings.tier_of(record), origins)
    quality = quality_score(evidence, policy.weights)
    rating = grade(record.grade, policy.grade)
    conflicts = list(_conflicts(evidence, quality, rating, policy.thresholds))
    conflicts += disagreements(source.record, lookup) if lookup else ()
    retraction = _registered_retraction(lookup) or _declared_retraction(record)
    verdict = Verdict.RETRACTED if retraction else _verdict(record, quality, policy, conflicts)
    return Assessment(
        id=source.id,
        path=source.path,
        title=record.title,
        assessed_on=policy.assessment_date,
        quality=quality,
        grade=rating,
        fair=fair(source, policy, lookup),
        verdict=verdict,
        band=_band(quality.score, verdict, policy.thresholds),
        threshold=policy.threshold,
        retraction=retraction,
        conflicts=tuple(conflicts),
        waiver=record.waiver,
        lookup=lookup,
    )


def _verdict(
    record: Record, quality: QualityScore, policy: Policy, conflicts: list[str]
) -> Verdict:
    score, coverage, bands = quality.score, quality.evidence_coverage, policy.thresholds
    if score is None:
        return Verdict.NEEDS_APPRAISAL
    # Metadata alone never condemns a scholarly work.
    if record.type is WorkType.WEB or coverage >= rubric.COVERAGE_TO_JUDGE:
        if score < bands.moderate_quality and quality.best < bands.high_quality:
            return Verdict.LOW
        if quality.best < policy.threshold:
            return Verdict.BELOW_THRESHOLD
    if score >= policy.threshold and coverage >= rubric.COVERAGE_TO_APPROVE:
        return Verdict.REVIEW if conflicts else Verdict.APPROVED
    return Verdict.NEEDS_APPRAISAL


def _band(score: int | None, verdict: Verdict, bands: Bands) -> str | None:
    is_withheld = verdict in (Verdict.NEEDS_APPRAISAL, Verdict.RETRACTED)
    return None if score is None or is_withheld else bands.band(score)


def _registered_retraction(lookup: Lookup | None) -> str | None:
    work = lookup.registered if lookup else None
    if work and work.retraction:
        return f"{work.service} has a notice of {work.retraction}"
    # Some publishers change only the title. Where there are notices, they know better.
    if work and not work.updates and any(map(RETRACTED_TITLE.match, work.titles)):
        return f"its title at {work.service} says so"
    return None


def _declared_retraction(record: Record) -> str | None:
    if record.retracted:
        return "it has `retracted: true`"
    if rubric.fold(record.status or "") == "retracted":
        return "it has `status: retracted`"
    return "its title says so" if RETRACTED_TITLE.match(record.title or "") else None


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
