"""Memoizes a recursive search whose questions may depend on each other in a cycle."""

from collections.abc import Callable, Hashable
from itertools import islice
from typing import Generic, TypeVar

Item = TypeVar("Item")
Question = tuple[Hashable, ...]

_NO_CYCLE = 1 << 30


class Fixpoint(Generic[Item]):
    """For answers that are unions, this gives the least fixed point.

    A question that is already being asked has no items yet. Once the first question of a cycle has
    its answer, the others are asked again until none of their answers grows.
    """

    def __init__(
        self, compute: Callable[..., tuple[Item, ...]], count_step: Callable[[], None]
    ) -> None:
        self._compute, self._count_step = compute, count_step
        # With the depth of the open question that it waits for.
        self._answers: dict[Question, tuple[tuple[Item, ...], int]] = {}
        self._waiting: list[Question] = []
        self._depth = 0
        self._lowest = _NO_CYCLE

    def answer(self, *question: Hashable) -> tuple[Item, ...]:
        if known := self._answers.get(question):
            if known[1] < self._lowest:
                self._lowest = known[1]
            return known[0]
        self._count_step()
        depth, outer_lowest, first = self._depth, self._lowest, len(self._waiting)
        self._answers[question] = ((), depth)
        self._depth, self._lowest = depth + 1, _NO_CYCLE
        answer = self._compute(*question)
        if self._lowest >= depth and len(self._waiting) > first:
            self._answers[question] = (answer, _NO_CYCLE)
            self._settle(first, depth)
        if (lowest := self._lowest) < depth:
            self._waiting.append(question)
        else:
            lowest = _NO_CYCLE
        self._answers[question] = (answer, lowest)
        self._depth, self._lowest = depth, lowest if lowest < outer_lowest else outer_lowest
        return answer

    def _settle(self, first: int, depth: int) -> None:
        """Completes the waiting answers from `first` on, unless they meet an outer cycle."""
        self._set_wait(first, depth)
        while sum(self._grows(each, depth) for each in islice(self._waiting, first, None)):
            pass
        self._set_wait(first, self._lowest if self._lowest < depth else _NO_CYCLE)
        if self._lowest >= depth:
            del self._waiting[first:]

    def _grows(self, question: Question, depth: int) -> bool:
        self._count_step()
        answer = self._compute(*question)
        if has_grown := len(answer) > len(self._answers[question][0]):
            self._answers[question] = (answer, depth)
        return has_grown

    def _set_wait(self, first: int, depth: int) -> None:
        for question in self._waiting[first:]:
            self._answers[question] = (self._answers[question][0], depth)
