"""Decides when a worker may send a request: the shared pause, the budget and the stop signal."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from qualint.research.screening.providers.catalogue import Model
from qualint.research.screening.scoring.prompt import TYPICAL_REPLY_TOKENS


class StoppedError(Exception):
    """The run is ending, so this request is not sent."""


@dataclass
class Usage:
    replies: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, input_tokens: int, output_tokens: int) -> None:
        self.replies += 1
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens

    def cost(self, model: Model) -> float | None:
        return model.cost(self.input_tokens, self.output_tokens)


class Throttle:
    def __init__(self, model: Model, max_cost: float | None) -> None:
        self.usage = Usage()
        self.stop_reason: str | None = None
        self._model = model
        self._max_cost = max_cost
        self._changed = threading.Condition()
        self._paused_until = 0.0
        self._reserved: list[float] = []  # the most that each request in flight may cost
        self._highest_cost = 0.0

    def stop(self, reason: str) -> None:
        with self._changed:
            self.stop_reason = self.stop_reason or reason
            self._changed.notify_all()

    def pause_all(self, seconds: float) -> None:
        with self._changed:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def sleep(self, seconds: float) -> None:
        """Ends early if the run stops."""
        with self._changed:
            self._changed.wait_for(lambda: self.stop_reason, timeout=seconds)

    @property
    def in_flight(self) -> int:
        return len(self._reserved)

    def wait_for_replies(self, seconds: float) -> None:
        """Until no request is in flight, but no longer than this."""
        deadline = time.monotonic() + seconds
        with self._changed:
            while self._reserved and time.monotonic() < deadline:
                self._changed.wait(timeout=0.2)  # on Windows, Ctrl-C cannot end a wait

    def charge(self, input_tokens: int, output_tokens: int) -> None:
        with self._changed:
            self.usage.add(input_tokens, output_tokens)
            self._highest_cost = max(self._highest_cost, self._price(input_tokens, output_tokens))

    @contextmanager
    def turn(self, input_tokens: int) -> Iterator[None]:
        """Waits until a request of this size may go. Charge for it before leaving."""
        with self._changed:
            while (wait := self._wait_needed(input_tokens)) != 0:
                self._changed.wait(timeout=wait)
            most = self._most(input_tokens)
            self._reserved.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(most)
                self._changed.notify_all()

    def _wait_needed(self, input_tokens: int) -> float | None:
        """Seconds; None to wait for a request in flight."""
        if self.stop_reason:
            raise StoppedError
        if (paused := self._paused_until - time.monotonic()) > 0:
            return paused
        if self._max_cost is None:
            return 0
        left = self._max_cost - (self.usage.cost(self._model) or 0)
        if self._reserved:
            # Requests overlap only once a reply has shown the price, and if all fit at worst.
            fits = sum(self._reserved) + self._most(input_tokens) <= left
            return 0 if self.usage.replies and fits else None
        if max(self._highest_cost, self._price(input_tokens, TYPICAL_REPLY_TOKENS)) <= left:
            return 0
        self.stop(f"The next request would exceed the cost limit of ${self._max_cost:g}.")
        raise StoppedError

    def _most(self, input_tokens: int) -> float:
        return max(self._highest_cost, self._price(input_tokens, self._model.max_output_tokens))

    def _price(self, input_tokens: int, output_tokens: int) -> float:
        return self._model.cost(input_tokens, output_tokens) or 0.0
