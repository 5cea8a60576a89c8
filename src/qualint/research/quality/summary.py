"""Counts for the summary of several assessments."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from qualint.research.quality.assessment import Assessment
from qualint.research.quality.policy import Bands
from qualint.research.quality.rubric import LEVELS
from qualint.wording import counted


class Group(NamedTuple):
    key: str
    label: str
    size: int
    total: int

    @property
    def percent(self) -> int:
        return (200 * self.size + self.total) // (2 * self.total) if self.total else 0

    def __str__(self) -> str:
        return f"{self.label}: {counted(self.size, 'source')} ({self.percent}%)"


def groups(assessments: Sequence[Assessment], bands: Bands) -> list[Group]:
    """Each source counts once. A source that needs appraisal is in no band."""
    high, moderate = bands.high_quality, bands.moderate_quality
    labels = {
        "high": f"High Quality ({high}+)",
        "moderate": f"Moderate Quality ({moderate}-{high - 1})",
        "low": f"Low Quality (<{moderate})",
        "needs_appraisal": "Needs appraisal",
        "retracted": "Retracted",
    }
    sizes = Counter((one.band or one.verdict).lower().replace("-", "_") for one in assessments)
    return [Group(key, label, sizes[key], len(assessments)) for key, label in labels.items()]


def grade_counts(assessments: Sequence[Assessment]) -> dict[str, int]:
    counts = Counter(one.grade.rating or "Not rated" for one in assessments)
    return {level: counts[level] for level in (*reversed(LEVELS), "Not rated")}


def fair_counts(assessments: Sequence[Assessment]) -> dict[str, int]:
    counts = Counter(one.fair.met for one in assessments)
    return {
        "compliant": counts[4],
        "partial": counts[3] + counts[2],
        "not_compliant": counts[1] + counts[0],
    }
