"""Answers kept between runs. "Found" and "not found" are kept; "unavailable" never is."""

import time
from hashlib import sha256

from msgspec import Struct

from qualint.research.cache import TypedCache
from qualint.research.lookups.answers import Work
from qualint.workspace.cache import Cache

_HOUR = 3600


class Entry(Struct, frozen=True, array_like=True):
    asked_at: float
    work: Work | None


class AnswerCache:
    def __init__(self, cache: Cache, ttl_hours: float) -> None:
        self._entries = TypedCache(cache, "lookups", Entry)
        self._ttl = ttl_hours * _HOUR

    def get(self, url: str, asked: str) -> Entry | None:
        entry = self._entries.get(_key(url, asked))
        is_fresh = entry is not None and 0 <= time.time() - entry.asked_at < self._ttl
        return entry if is_fresh else None

    def put(self, url: str, asked: str, work: Work | None) -> None:
        self._entries.put(_key(url, asked), Entry(time.time(), work))

    def save(self) -> None:
        self._entries.save()


def _key(url: str, asked: str) -> str:
    # One server's answers never stand in for another's. The URL may hold a password.
    return f"{sha256(url.encode()).hexdigest()[:12]} {asked}"
