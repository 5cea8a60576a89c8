"""Keeps the requests of several threads within one service's limits."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# Requests do not arrive as evenly as they leave.
_MARGIN = 1.1


@dataclass(frozen=True)
class Limits:
    requests: int
    seconds: float
    at_once: int


class UnavailableError(Exception):
    """A service gave no usable answer. That says nothing about the work."""


class RateLimiter:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._changed = threading.Condition()
        self._starts: deque[float] = deque()
        self._running = 0
        self._paused_until = 0.0
        self._stopped = False

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until one more request is allowed. Raises `UnavailableError` once stopped."""
        with self._changed:
            while not self._stopped and (wait := self._wait()) != 0:
                self._changed.wait(wait)
            if self._stopped:
                raise UnavailableError
            self._starts.append(time.monotonic())
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def pause(self, seconds: float) -> None:
        """Pause all threads, since `Retry-After` applies to the whole client."""
        with self._changed:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _wait(self) -> float | None:
        """The seconds until a request may start; None means until a running one ends."""
        if self._running >= self.limits.at_once:
            return None
        now, window = time.monotonic(), self.limits.seconds * _MARGIN
        while self._starts and self._starts[0] + window <= now:
            self._starts.popleft()
        is_full = len(self._starts) >= self.limits.requests
        free_at = self._starts[0] + window if is_full else now
        return max(free_at - now, self._paused_until - now, 0)
