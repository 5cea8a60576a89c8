"""The R-factor's trend as positions, in percent of the chart's width and height."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from qualint.model import TrendPoint

_MOST_POINTS = 50


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    point: TrendPoint


@dataclass(frozen=True)
class Chart:
    dots: list[Dot]
    # The third value says whether both scores rest on the same inputs, and so can be compared.
    segments: list[tuple[Dot, Dot, bool]]


def chart_of(trend: Sequence[TrendPoint]) -> Chart:
    scored = [(p, p.r_factor) for p in trend if p.r_factor is not None][-_MOST_POINTS:]
    dots = [
        Dot(round(100 * (n + 0.5) / len(scored), 2), round(100 * (1 - value), 2), point)
        for n, (point, value) in enumerate(scored)
    ]
    segments = [(a, b, a.point.inputs.keys() == b.point.inputs.keys()) for a, b in pairwise(dots)]
    return Chart(dots, segments)
