"""The quality score. Each point comes from a named field. Unknown fields are left out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from qualint.research.quality import rubric
from qualint.research.quality.venues import Tier
from qualint.research.record import Record, WorkType
from qualint.wording import counted

DECLARED = "declared"  # the reason shown for points that were given as a number

_FULL = 100


class Criterion(Struct, frozen=True):
    field: str  # where the points come from, or what to fill in if there are none
    points: int | float | None
    maximum: int
    reason: str = ""
    is_estimate: bool = False  # the true points may be higher


class Dimension(Struct, frozen=True):
    name: str
    weight: float
    score: int | None
    earned: float  # of the 100 points of the whole score
    criteria: tuple[Criterion, ...]


class QualityScore(Struct, frozen=True):
    score: int | None  # None if too little is known
    earned: float
    evidence_coverage: float
    best: int  # the total if every unknown criterion had full points
    dimensions: tuple[Dimension, ...]
    missing_fields: tuple[str, ...]  # the largest share first

    @property
    def possible_range(self) -> tuple[int, int]:
        return math.floor(self.earned), self.best

    def of(self, name: str) -> int | None:
        return next(dimension.score for dimension in self.dimensions if dimension.name == name)


class Evidence(Struct, frozen=True):
    """What a score is computed from."""

    record: Record  # with its gaps filled from look-ups
    assessment_year: int
    listed_tier: Tier | None = None
    origins: Mapping[str, str] = {}  # of the values that were not declared
    venue_registered_at: str | None = None  # the service that confirms its journal or proceedings

    def credit(self, name: str) -> str:
        return f", from {self.origins[name]}" if name in self.origins else ""


def quality_score(evidence: Evidence, weights: Mapping[str, Fraction]) -> QualityScore:
    """The venue's tier is estimated only where there would otherwise be no score."""
    known = _score(replace(evidence, venue_registered_at=None), weights)
    if known.score is not None or not evidence.venue_registered_at:
        return known
    estimated = _score(evidence, weights)
    if estimated.score is None:
        return known
    return replace(estimated, best=known.best, missing_fields=known.missing_fields)


def _score(evidence: Evidence, weights: Mapping[str, Fraction]) -> QualityScore:
    criteria = {name: _criteria(name, evidence) for name in weights}
    earned = {name: weights[name] * _points(criteria[name]) for name in weights}
    total = sum(earned.values())
    coverage = sum(weights[name] * _known_maximum(criteria[name]) for name in weights)
    dimensions = tuple(
        Dimension(name, float(weights[name]), _own_score(own), float(earned[name]), tuple(own))
        for name, own in criteria.items()
    )
    return QualityScore(
        score=_FULL * total // coverage if coverage >= rubric.COVERAGE_TO_SCORE else None,
        earned=float(total),
        evidence_coverage=float(coverage),
        best=math.floor(total + _FULL - coverage + weights["currency"] * _currency_gain(evidence)),
        dimensions=dimensions,
        missing_fields=_missing(dimensions),
    )


def _points(criteria: Iterable[Criterion]) -> Fraction | int:
    known = (criterion.points for criterion in criteria if criterion.points is not None)
    return sum(points if isinstance(points, int) else Fraction(str(points)) for points in known)


def _known_maximum(criteria: Iterable[Criterion]) -> int:
    return sum(criterion.maximum for criterion in criteria if criterion.points is not None)


def _own_score(criteria: Sequence[Criterion]) -> int | None:
    maximum = _known_maximum(criteria)
    return _FULL * _points(criteria) // maximum if maximum else None


def _missing(dimensions: Iterable[Dimension]) -> tuple[str, ...]:
    shares = {
        criterion.field: dimension.weight * criterion.maximum
        for dimension in dimensions
        for criterion in dimension.criteria
        if criterion.points is None and dimension.weight
    }
    return tuple(sorted(shares, key=lambda name: -shares[name]))


def _currency_gain(evidence: Evidence) -> Fraction | int:
    """What currency would gain if an unknown citation count turned out high."""
    if evidence.record.citations is not None:
        return 0
    cited = replace(evidence, record=replace(evidence.record, citations=rubric.WELL_CITED))
    return _points(_criteria("currency", cited)) - _points(_criteria("currency", evidence))


def _criteria(dimension: str, evidence: Evidence) -> list[Criterion]:
    whole = _declared(evidence, dimension, _FULL)
    if whole.points is not None:
        return [whole]
    if dimension == "authority":
        return [_tier(evidence), _declared(evidence, "author_reputation", 30), _citations(evidence)]
    if dimension == "accuracy":
        appraised = (_declared(evidence, key, 30) for key in ("methodology", "data_availability"))
        return [_review(evidence), *appraised]
    return [_currency(evidence)] if dimension == "currency" else [whole]


def _declared(evidence: Evidence, key: str, maximum: int) -> Criterion:
    name, stated = f"appraisal.{key}", evidence.record.appraisal.get(key)
    if stated is None:
        return Criterion(name, None, maximum)
    if maximum == _FULL and (figure := rubric.figure(stated)) is not None:
        return Criterion(name, figure, maximum, DECLARED)
    word = rubric.fold(stated)
    points = rubric.APPRAISAL_POINTS.get(key, {}).get(word)
    reason = word.replace("_", " ") if points is not None else f"`{stated}` is not a known rating"
    return Criterion(name, points, maximum, reason + evidence.credit(name))


def _tier(evidence: Evidence) -> Criterion:
    record, listed = evidence.record, evidence.listed_tier
    if record.type in rubric.UNRANKED_TYPES:
        return Criterion(
            "venue_tier", rubric.UNRANKED, 40, f"no ranked venue, as a {record.type} source"
        )
    if record.venue_tier:
        points = rubric.TIER_POINTS.get(rubric.fold(record.venue_tier))
        reason = f"venue tier {record.venue_tier}" + (
            " is not a known rating" if points is None else ""
        )
        return Criterion("venue_tier", points, 40, reason)
    if listed:
        points = rubric.TIER_POINTS[listed.word.lower()]
        return Criterion("venue_tier", points, 40, f"venue tier {listed.word} in {listed.origin}")
    return _estimated_tier(evidence)


def _estimated_tier(evidence: Evidence) -> Criterion:
    if not evidence.venue_registered_at:
        return Criterion("venue_tier", None, 40)
    is_well_cited = (evidence.record.citations or 0) >= rubric.WELL_CITED
    tier, why = ("b", ", and this paper is well cited") if is_well_cited else ("c", "")
    confirmed = f"the venue is registered at {evidence.venue_registered_at}"
    reason = f"venue tier estimated as {tier.upper()}: {confirmed}{why}"
    return Criterion("venue_tier", rubric.TIER_POINTS[tier], 40, reason, is_estimate=True)


def _citations(evidence: Evidence) -> Criterion:
    count = evidence.record.citations
    if count is None or count < 0:
        return Criterion("citations", None, 30)
    points = next(points for fewest, points in rubric.CITATION_POINTS if count >= fewest)
    reason = counted(count, "citation") + evidence.credit("citations")
    return Criterion("citations", points, 30, reason)


def _currency(evidence: Evidence) -> Criterion:
    year = evidence.record.year
    if year is None:
        return Criterion("publication_date", None, _FULL)
    age = evidence.assessment_year - year
    if age < -rubric.YEARS_AHEAD:
        return Criterion("publication_date", None, _FULL, f"{year} is in the future")
    _, points, needed, lifted = next(
        step for step in rubric.CURRENCY_POINTS if step[0] is None or age <= step[0]
    )
    reason = f"published {year}{evidence.credit('year')}"
    if needed and (evidence.record.citations or 0) >= needed:
        points, reason = lifted, f"{reason}, with {needed} or more citations"
    return Criterion("publication_date", points, _FULL, reason)


def _review(evidence: Evidence) -> Criterion:
    record, most = evidence.record, rubric.REVIEWED
    if record.peer_reviewed:
        return Criterion("peer_reviewed", most, most, "peer reviewed")
    if record.peer_reviewed is False:
        is_web = record.type is WorkType.WEB
        points = rubric.REVIEW_POINTS[WorkType.WEB] if is_web else rubric.UNREVIEWED
        return Criterion(
            "peer_reviewed", points, most, "not peer reviewed" + evidence.credit("peer_reviewed")
        )
    if record.type is None:
        return Criterion("source_type", None, most)
    if record.type not in rubric.REVIEW_POINTS:
        return Criterion("peer_reviewed", None, most, f"{record.type} may or may not be reviewed")
    points = rubric.REVIEW_POINTS[record.type]
    review = "peer reviewed" if points == most else "no peer review known"
    reason = f"{review}, as a {record.type} source{evidence.credit('type')}"
    return Criterion("source_type", points, most, reason)
