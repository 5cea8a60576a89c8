"""Which papers a review session shows."""

from collections.abc import Callable
from typing import NamedTuple

from qualint.errors import QualintError
from qualint.research.screening.review.consensus import StageDecisions
from qualint.research.screening.review.decisions import DecisionFile, Stage
from qualint.research.screening.review.validation import validation_sample
from qualint.research.screening.state import Screened, Screening

QUEUES = ("waiting", "excluded", "included", "sample", "decided", "conflicts")
_FULL_TEXT_QUEUES = ("waiting", "decided", "conflicts")


class Assignment(NamedTuple):
    """Who reviews what."""

    stage: Stage = Stage.TITLE_ABSTRACT
    queue: str = "waiting"
    reviewer: str | None = None

    @property
    def is_independent(self) -> bool:
        """Whether decisions go to the reviewer's own file, and the others' are hidden."""
        return self.reviewer is not None and self.queue != "conflicts"

    @property
    def is_ranked(self) -> bool:
        """A ranked sample would hint at the model's answers."""
        return self.stage is Stage.TITLE_ABSTRACT and self.queue not in ("sample", "conflicts")

    def decisions(self, screening: Screening) -> StageDecisions:
        return screening.full_texts if self.stage is Stage.FULL_TEXT else screening.decisions

    def file(self, screening: Screening) -> DecisionFile:
        return self.decisions(screening).file_of(self.reviewer if self.is_independent else None)

    def has_stopped(self, screening: Screening) -> bool:
        return self.reviewer in screening.stops or screening.is_stopped


def queue_members(screening: Screening, assignment: Assignment) -> list[Screened]:
    items = _candidates(screening, assignment)
    decisions = assignment.decisions(screening)
    if assignment.queue == "conflicts":
        return [item for item in items if decisions.has_conflict(item.paper.id)]
    wanted = assignment.queue == "decided"
    is_decided = _decided_test(screening, assignment)
    return [item for item in items if is_decided(item) is wanted]


def _candidates(screening: Screening, assignment: Assignment) -> list[Screened]:
    stage, queue, _ = assignment
    if stage is Stage.FULL_TEXT and queue not in _FULL_TEXT_QUEUES:
        known = ", ".join(_FULL_TEXT_QUEUES)
        raise QualintError(f"The full-text stage has only these queues: {known}.")
    if stage is Stage.FULL_TEXT:
        return [item for item in screening.papers if item.included]
    if queue == "sample":
        return validation_sample(screening)
    has_stopped = assignment.has_stopped(screening)
    tests: dict[str, Callable[[Screened], bool]] = {
        "waiting": lambda item: item.needs_a_person(has_stopped) or item.awaits_second_opinion,
        "included": lambda item: item.verdict.included is True,
        "excluded": lambda item: item.verdict.included is False,
    }
    return list(filter(tests.get(queue), screening.papers))


def _decided_test(screening: Screening, assignment: Assignment) -> Callable[[Screened], bool]:
    decisions = assignment.decisions(screening)
    if assignment.is_independent:
        final = {} if assignment.queue == "decided" else decisions.shared
        decided = assignment.file(screening).votes | final
        return lambda item: item.paper.id in decided
    if assignment.stage is Stage.FULL_TEXT:
        return lambda item: decisions.final(item.paper.id) is not None
    return lambda item: item.vote is not None
