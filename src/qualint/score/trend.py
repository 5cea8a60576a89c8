"""How recorded scores moved. Two scores are compared only if they have the same inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

from qualint.score.formula import INPUTS
from qualint.score.records import ScoreRecord

# Below this, a difference is floating-point noise.
_DIGITS = 12


@dataclass(frozen=True)
class Move:
    name: str
    before: float
    after: float
    effect: float  # on the R-factor


@dataclass(frozen=True)
class Comparison:
    earlier: ScoreRecord
    change: float
    moves: list[Move]  # the largest effect first

    @property
    def direction(self) -> str:
        if self.change == 0:
            return "flat"
        return "up" if self.change > 0 else "down"


@dataclass(frozen=True)
class Step:
    score: ScoreRecord
    comparison: Comparison | None  # with the last score that had the same inputs
    gained: list[str]  # inputs that the score just before it lacked
    lost: list[str]


def same_inputs(one: ScoreRecord, other: ScoreRecord) -> bool:
    return one.inputs.keys() == other.inputs.keys()


def compare(earlier: ScoreRecord, later: ScoreRecord) -> Comparison:
    weights = {name: float(INPUTS[name].weight) for name in later.inputs if name in INPUTS}
    total = sum(weights.values())
    pairs = ((name, earlier.inputs[name], later.inputs[name]) for name in weights)
    moves = [
        Move(name, before, after, round((after - before) * weights[name] / total, _DIGITS))
        for name, before, after in pairs
        if before != after
    ]
    moves.sort(key=lambda move: -abs(move.effect))
    return Comparison(earlier, round(later.r_factor - earlier.r_factor, _DIGITS), moves)


def steps(scores: Sequence[ScoreRecord]) -> list[Step]:
    found: list[Step] = []
    latest: dict[frozenset[str], ScoreRecord] = {}
    for score in scores:
        names = frozenset(score.inputs)
        before = found[-1].score.inputs if found else score.inputs
        comparison = compare(latest[names], score) if names in latest else None
        gained = [name for name in score.inputs if name not in before]
        found.append(Step(score, comparison, gained, [n for n in before if n not in names]))
        latest[names] = score
    return found


def overall(scores: Sequence[ScoreRecord]) -> Comparison | None:
    """The newest score against the oldest that had the same inputs."""
    oldest = next((score for score in scores[:-1] if same_inputs(score, scores[-1])), None)
    return compare(oldest, scores[-1]) if oldest else None
