"""A walk through a queue of papers, with skip and undo. Each decision is saved at once."""

from typing import NamedTuple

from qualint.research.screening.review import make_ranker
from qualint.research.screening.review.validation import validation_sample
from qualint.research.screening.scoring.verdict import Decision
from qualint.research.screening.sheets import Row
from qualint.research.screening.state import Screened, Screening

# What automation made of the papers in each queue.
QUEUES = {
    "waiting": (Decision.REVIEW, Decision.ERROR),
    "excluded": (Decision.EXCLUDE,),
    "included": (Decision.INCLUDE,),
    "sample": (Decision.EXCLUDE, Decision.INCLUDE),
    "decided": tuple(Decision),
}


class _Step(NamedTuple):
    position: int
    before: list[Row] | None  # the paper's earlier decisions; None if the step changed nothing


class Session:
    def __init__(self, screening: Screening, queue: str = "waiting") -> None:
        self._items = screening.papers
        self._decisions = screening.decisions
        self._position = {item.paper.id: index for index, item in enumerate(self._items)}
        self._left = [self._position[item.paper.id] for item in _members(screening, queue)]
        # Undo reaches back into earlier sessions, for the slip that was the last key of one.
        # It only shows such a paper again: a stray key must not erase what was decided before.
        self._steps = [_Step(self._position[name], None) for name in self._decisions.included]
        self._ranker = None
        if self._left and queue != "sample":  # a ranked sample would hint at the model's answers
            self._ranker = make_ranker(
                [item.paper for item in self._items],
                screening.run.criteria.query,
                [item.verdict.total for item in self._items],
            )
        self._reorder()

    @property
    def queue(self) -> list[Screened]:
        """What is left, likeliest first."""
        return [self._current(index) for index in self._left]

    @property
    def left(self) -> int:
        return len(self._left)

    @property
    def next(self) -> Screened | None:
        return self._current(self._left[0]) if self._left else None

    def decide(self, include: bool, reasoning: str = "") -> None:
        item = self._items[self._left[0]]
        before = self._decisions.rows_of(item.paper)
        self._decisions.decide(item.paper, item.verdict, include, reasoning)
        self._steps.append(_Step(self._left.pop(0), before))
        self._reorder()

    def skip(self) -> None:
        """The paper stays as it is, and comes up again in the next session."""
        self._steps.append(_Step(self._left.pop(0), None))

    def undo(self) -> bool:
        """Takes back the last step and shows its paper again. False if there is none."""
        if not self._steps:
            return False
        index, before = self._steps.pop()
        if before is not None:
            self._decisions.replace(self._items[index].paper, before)
            self._reorder()
        self._left = [index, *(other for other in self._left if other != index)]
        return True

    def _current(self, index: int) -> Screened:
        item = self._items[index]
        return item._replace(human=self._decisions.included.get(item.paper.id))

    def _reorder(self) -> None:
        if self._ranker and self._left:
            decided = {self._position[name]: yes for name, yes in self._decisions.included.items()}
            left = set(self._left)
            self._left = [index for index in self._ranker.order(decided) if index in left]


def _members(screening: Screening, queue: str) -> list[Screened]:
    pool = validation_sample(screening) if queue == "sample" else screening.papers
    is_decided = queue == "decided"
    return [
        item
        for item in pool
        if (item.human is not None) is is_decided and item.verdict.decision in QUEUES[queue]
    ]
