"""The recorded R-factors: this branch's last one, and the chart in percent of its size."""

from dataclasses import dataclass
from itertools import pairwise

from qualint.model import Coverage, Report, Score, TrendPoint

_MOST_POINTS = 50


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    point: TrendPoint
    is_own: bool  # recorded on the report's branch


class Trend:
    def __init__(self, report: Report) -> None:
        scored = [(p, p.r_factor) for p in report.trend if p.r_factor is not None]
        own = (point for point, _value in reversed(scored) if _is_own(point, report.coverage))
        self.last = next(own, None)
        self.total = len(scored)
        shown = scored[-_MOST_POINTS:]
        self.dots = [
            Dot(
                round(100 * (n + 0.5) / len(shown), 2),
                round(100 * (1 - value), 2),
                point,
                _is_own(point, report.coverage),
            )
            for n, (point, value) in enumerate(shown)
        ]

    @property
    def last_score(self) -> Score | None:
        last = self.last
        return Score(last.r_factor, last.coverage, last.band, last.details) if last else None

    @property
    def segments(self) -> list[tuple[Dot, Dot, bool]]:
        """Only this branch's dots are joined. The flag says whether both have the same inputs."""
        own = (dot for dot in self.dots if dot.is_own)
        return [(a, b, a.point.inputs.keys() == b.point.inputs.keys()) for a, b in pairwise(own)]


def _is_own(point: TrendPoint, coverage: Coverage) -> bool:
    """With a detached HEAD, as in CI, only the commit can tell."""
    return point.branch == coverage.branch if coverage.branch else point.commit == coverage.commit
