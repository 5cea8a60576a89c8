"""A dot chart of values from 0 to 1, in plain characters."""

from collections.abc import Sequence
from typing import NamedTuple


class Marks(NamedTuple):
    dot: str
    other_dot: str  # for a value that is not comparable with the rest
    tick: str
    corner: str
    rule: str


UNICODE = Marks("●", "○", "┤", "└", "─")
ASCII = Marks("*", "o", "|", "+", "-")

_HUNDREDTHS_A_ROW = (1, 2, 5, 10)
_FEWEST_ROWS, _MOST_ROWS = 3, 11
_AXIS_WIDTH = len("0.85 |")
_WIDEST_STEP = 4


def chart(points: Sequence[tuple[float, str]], width: int, marks: Marks) -> list[str]:
    """Each point is a value and its dot. Where they do not all fit, the newest are drawn."""
    if not points:
        return []
    room = max(width - _AXIS_WIDTH, 1)
    points = points[-room:]
    step = min(room // len(points), _WIDEST_STEP)
    size, rows = _scale([value for value, _ in points])
    lines = []
    for row in reversed(rows):
        dots = (dot if _row_of(value, size) == row else "" for value, dot in points)
        plotted = "".join(dot.rjust(step) for dot in dots)
        lines.append(f"{row * size / 100:.2f} {marks.tick}{plotted}".rstrip())
    return [*lines, marks.corner.rjust(_AXIS_WIDTH) + marks.rule * (step * len(points))]


def _scale(values: Sequence[float]) -> tuple[int, range]:
    """The finest row size that holds all the values, and the rows to draw."""
    for size in _HUNDREDTHS_A_ROW:
        low, high = _row_of(min(values), size), _row_of(max(values), size)
        if high - low < _MOST_ROWS:
            break
    if high - low + 1 < _FEWEST_ROWS:
        low, high = max(low - 1, 0), min(high + 1, 100 // size)
    return size, range(low, high + 1)


def _row_of(value: float, size: int) -> int:
    return round(value * 100 / size)
