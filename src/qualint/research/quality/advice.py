"""An assessment in words: strengths, limitations and next steps."""

from collections.abc import Iterator

from qualint.research.quality.assessment import Assessment, Verdict
from qualint.research.quality.fair import FairTest
from qualint.research.quality.score import DECLARED, Criterion
from qualint.wording import listed

RECOMMENDATIONS = {
    Verdict.APPROVED: "Approved for integration",
    Verdict.REVIEW: "Review the conflicting signals before use",
    Verdict.NEEDS_APPRAISAL: "Needs appraisal: too little is known to decide",
    Verdict.BELOW_THRESHOLD: "Below the threshold: use only together with stronger sources",
    Verdict.LOW: "Seek a higher-quality alternative",
    Verdict.RETRACTED: "Retracted: do not rely on it",
}
CONFIDENCE = {
    "High": "strong confidence in the evidence",
    "Moderate": "moderate confidence in the evidence",
    "Low": "limited confidence in the evidence",
    "Very Low": "very little confidence in the evidence",
}

# As shares of a criterion's full points.
_STRONG_FROM = 0.75
_WEAK_TO = 0.6


def grade_text(assessment: Assessment) -> str:
    rating = assessment.grade.rating
    return f"{rating} ({CONFIDENCE[rating]})" if rating else "Not rated"


def traced(criterion: Criterion) -> str:
    """`citations 10/30 (42 citations)`."""
    points = "unknown" if criterion.points is None else f"{criterion.points:g}/{criterion.maximum}"
    return f"{criterion.field} {points}" + (f" ({criterion.reason})" if criterion.reason else "")


def trace(assessment: Assessment) -> Iterator[str]:
    """Where each known point comes from."""
    for dimension in assessment.quality.dimensions:
        if known := [traced(one) for one in dimension.criteria if one.points is not None]:
            yield f"{dimension.name.capitalize()}: {'; '.join(known)}"


def weakest(assessment: Assessment) -> str:
    """The criteria that cost the most points."""
    lost = [(loss, criterion) for _, loss, criterion in _known(assessment) if loss]
    lost.sort(key=lambda pair: -pair[0])
    return "; ".join(traced(criterion) for _, criterion in lost[:2]) or "no known criterion"


def strengths(assessment: Assessment) -> Iterator[str]:
    yield from (_remark(one) for share, _, one in _known(assessment) if share >= _STRONG_FROM)
    if assessment.grade.rating in ("High", "Moderate"):
        yield f"GRADE gives {CONFIDENCE[assessment.grade.rating]}."
    if assessment.fair.is_compliant:
        yield "No FAIR test fails."


def flags(assessment: Assessment) -> Iterator[str]:
    """What a person should look at, whatever the score."""
    if assessment.retraction:
        yield f"Retracted: {assessment.retraction}."
    yield from assessment.conflicts


def limitations(assessment: Assessment) -> Iterator[str]:
    yield from flags(assessment)
    if assessment.quality.missing_fields:
        yield f"Unknown: {', '.join(assessment.quality.missing_fields)}."
    yield from (_remark(one) for share, _, one in _known(assessment) if share <= _WEAK_TO)
    if assessment.grade.rating in ("Low", "Very Low"):
        yield f"GRADE gives {CONFIDENCE[assessment.grade.rating]}."
    yield from (f"FAIR {test.id}: {test.evidence}" for test in assessment.fair.failures)
    yield from lookup_notes(assessment)


def lookup_notes(assessment: Assessment) -> Iterator[str]:
    lookup = assessment.lookup
    if lookup and lookup.unavailable:
        unchecked = ", so retractions were not checked" if "Crossref" in lookup.unavailable else ""
        yield f"No answer from {listed(lookup.unavailable, 5)}{unchecked}."
    if work := lookup and lookup.work:
        yield from (f"{work.service} has a notice: {notice}." for notice in work.notes)
    if doi := assessment.verification and assessment.verification.suggested_doi:
        yield f"A search by title and author found the DOI {doi}."


def recommendations(assessment: Assessment) -> Iterator[str]:
    quality = assessment.quality
    yield RECOMMENDATIONS[assessment.verdict]
    if assessment.waiver:
        yield f"Waived: {assessment.waiver}"
    if assessment.verdict is Verdict.NEEDS_APPRAISAL and quality.missing_fields:
        yield (
            f"Fill in {listed(quality.missing_fields)} with `qualint sources appraise`."
            f" The score could reach {quality.best}."
        )
    yield from (f"FAIR {test.id}: {_short_remedy(test)}" for test in assessment.fair.failures)


def next_step(assessment: Assessment) -> str | None:
    """The one thing to do about a source, if there is any."""
    verdict = assessment.verdict
    if verdict is Verdict.RETRACTED:
        return f"{RECOMMENDATIONS[verdict]} ({assessment.retraction})"
    if verdict in (Verdict.LOW, Verdict.BELOW_THRESHOLD):
        return f"{RECOMMENDATIONS[verdict]} ({weakest(assessment)})"
    if assessment.conflicts:
        return f"Flagged for review. {' '.join(assessment.conflicts)}"
    if verdict is Verdict.NEEDS_APPRAISAL:
        return f"Needs appraisal: fill in {listed(assessment.quality.missing_fields)}"
    failure = next(iter(assessment.fair.failures), None)
    return f"FAIR violation ({failure.id}). {_short_remedy(failure)}" if failure else None


def _short_remedy(test: FairTest) -> str:
    """The full remedy for a prose source includes a block of frontmatter."""
    remedy = test.remedy or ""
    return "Add frontmatter." if "\n" in remedy else remedy


def _known(assessment: Assessment) -> Iterator[tuple[float, float, Criterion]]:
    """Each known criterion that counts, with its share of full points and what it loses."""
    for dimension in assessment.quality.dimensions:
        for one in dimension.criteria:
            if one.points is not None and dimension.weight:
                yield one.points / one.maximum, dimension.weight * (one.maximum - one.points), one


def _remark(criterion: Criterion) -> str:
    """`Methodology: rigorous`. A declared number is shown as `80/100`."""
    if not criterion.field.startswith("appraisal."):
        return criterion.reason[:1].upper() + criterion.reason[1:]
    name = criterion.field.removeprefix("appraisal.").replace("_", " ").capitalize()
    is_figure = criterion.reason == DECLARED
    return f"{name}: {f'{criterion.points:g}/100' if is_figure else criterion.reason}"
