"""The project's usual token counts, file counts and durations, and ratings against them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from qualint.score.formula import as_written
from qualint.score.records import AnyRecord, Checkpoint, Level, Measurement, Rating, Release

TOKENS, FILES, DURATION = "tokens_per_tier", "files_per_contract", "duration_per_task"
POINTS_TO_LEARN = 10
# A level is reached strictly above its multiple of the baseline.
THRESHOLDS = {
    Level.CRITICAL: Fraction(3),
    Level.ANOMALY: Fraction(2),
    Level.WARNING: Fraction(3, 2),
}
_FOLDERS_IN_AN_AREA = 2


@dataclass
class _Series:
    total: Fraction = Fraction()
    points: int = 0
    by_subject: dict[str | None, Fraction] = field(default_factory=dict)

    def without(self, subject: str | None) -> tuple[Fraction, int]:
        """The total and the points. Earlier measurements of the same subject are left out."""
        own = self.by_subject.get(subject)
        return (self.total, self.points) if own is None else (self.total - own, self.points - 1)

    def add(self, value: Fraction, subject: str | None) -> None:
        total, points = self.without(subject)
        self.total, self.points = total + value, points + 1
        if subject is not None:
            self.by_subject[subject] = value


class Baselines:
    """The means of the earlier checkpoints, except those flagged and not accepted."""

    def __init__(self, history: Sequence[AnyRecord] = ()) -> None:
        self._series: dict[tuple[str, bool, str | None], _Series] = defaultdict(_Series)
        self._areas: set[str] = set()
        self._checkpoints_with_files = 0
        accepted = accepted_ids(history)
        for record in history:
            if isinstance(record, Checkpoint):
                self.learn(record, accepted=record.id in accepted)

    def learn(self, checkpoint: Checkpoint, accepted: bool = False) -> None:
        if checkpoint.flagged and not accepted:
            return
        self._areas.update(checkpoint.areas)
        self._checkpoints_with_files += bool(checkpoint.areas)
        for measured in (rating.measurement for rating in checkpoint.ratings):
            # A count of 0 from git means that nothing changed, and would lower the mean.
            if measured.value or measured.source != "git":
                self._series_of(measured).add(as_written(measured.value), measured.subject)

    def rate(self, measured: Measurement) -> Rating:
        total, points = self._series_of(measured).without(measured.subject)
        if points < POINTS_TO_LEARN or not total:
            return Rating(measured, Level.LEARNING, points)
        mean = total / points
        value = as_written(measured.value)
        passed = (level for level, multiple in THRESHOLDS.items() if value > multiple * mean)
        return Rating(measured, next(passed, Level.OK), points, float(mean))

    def unusual(self, paths: Iterable[str]) -> list[str]:
        """The paths in areas that no earlier checkpoint touched."""
        if self._checkpoints_with_files < POINTS_TO_LEARN:
            return []
        return [path for path in paths if area_of(path) not in self._areas]

    def _series_of(self, measured: Measurement) -> _Series:
        # agentdb measures other things (files listed, not changed), so it has its own series.
        return self._series[measured.name, measured.source == "agentdb", measured.tier]


def accepted_ids(history: Iterable[AnyRecord]) -> set[str]:
    return {id_ for record in history if isinstance(record, Release) for id_ in record.accepts}


def area_of(path: str) -> str:
    """A file's first folders. At the root each dotfile, such as `.env`, is an area of its own."""
    *folders, name = path.split("/")
    if folders:
        return "/".join(folders[:_FOLDERS_IN_AN_AREA]) + "/"
    return name if name.startswith(".") else "./"
