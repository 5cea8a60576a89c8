"""Asks one service for many ids: from the cache if it can, else in concurrent batches."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import date
from functools import partial
from hashlib import sha256

import httpx
from msgspec import Struct
from msgspec.structs import replace

from qualint.research.cache import TypedCache
from qualint.research.lookups.client import BadReplyError, Client
from qualint.research.lookups.endpoints import connect
from qualint.research.lookups.model import Work
from qualint.research.lookups.options import LookupOptions, Progress
from qualint.research.lookups.rate_limit import UnavailableError
from qualint.research.lookups.service import Answers, Service
from qualint.wording import counted
from qualint.workspace.cache import Cache

_SECONDS_PER_HOUR = 3600
_THREADS = 8  # the limiter decides how many of them may send at once
_TRIES_FOR_A_BAD_REPLY = 2

log = logging.getLogger("qualint")


class _Entry(Struct, frozen=True, array_like=True):
    asked_at: float
    work: Work | None


class AnswerCache:
    """Caches "found" and "not found", but never "unavailable"."""

    def __init__(self, cache: Cache, ttl_hours: float) -> None:
        self._entries = TypedCache(cache, "lookups", _Entry)
        self._ttl = ttl_hours * _SECONDS_PER_HOUR

    def get(self, url: str, asked: str) -> _Entry | None:
        entry = self._entries.get(_key(url, asked))
        is_fresh = entry is not None and 0 <= time.time() - entry.asked_at < self._ttl
        return entry if is_fresh else None

    def put(self, url: str, asked: str, work: Work | None) -> None:
        self._entries.put(_key(url, asked), _Entry(time.time(), work))

    def save(self) -> None:
        self._entries.save()


def _key(url: str, asked: str) -> str:
    # Each server has its own entries. The URL may hold a password.
    return f"{sha256(url.encode()).hexdigest()[:12]} {asked}"


class Session:
    def __init__(
        self,
        http: httpx.Client,
        options: LookupOptions,
        environment: Mapping[str, str],
        cache: AnswerCache,
        progress: Progress,
    ) -> None:
        self.outages: dict[str, str] = {}  # by the service's title, why answers are missing
        self._connect = partial(connect, http=http, options=options, environment=environment)
        self._clients: dict[str, Client] = {}  # a service's pace and outage last for the run
        self._cache = cache
        self._progress = progress

    def ask(self, service: Service, ids: Iterable[str]) -> Answers:
        wanted = list(dict.fromkeys(ids))
        if not wanted:
            return {}
        client = self._client(service)
        cached = {asked: self._cache.get(client.endpoint.url, asked) for asked in wanted}
        answers = {asked: entry.work for asked, entry in cached.items() if entry}
        if missing := [asked for asked in wanted if asked not in answers]:
            log.info("Asking %s about %s", service.title, counted(len(missing), "work"))
            answers |= self._fetch(service, client, missing)
        if len(answers) < len(wanted):
            self.outages[service.title] = client.failure or "no answer"
        return answers

    def _client(self, service: Service) -> Client:
        if service.name not in self._clients:
            self._clients[service.name] = self._connect(service)
        return self._clients[service.name]

    def _fetch(self, service: Service, client: Client, ids: Sequence[str]) -> Answers:
        answers: dict[str, Work | None] = {}
        today = date.today().isoformat()
        pool = ThreadPoolExecutor(_THREADS)
        try:
            with self._progress(f"Asking {service.title}", len(ids)) as advance:
                sizes = {
                    pool.submit(_ask, service, client, b): len(b) for b in service.batches(ids)
                }
                for done in as_completed(sizes):
                    for asked, work in done.result().items():
                        answers[asked] = replace(work, asked_on=today) if work else None
                        self._cache.put(client.endpoint.url, asked, answers[asked])
                    advance(sizes[done])
        except BaseException:
            # After Ctrl-C, threads that wait for their turn must not hold the program up.
            client.limiter.stop()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return answers


def _ask(service: Service, client: Client, batch: Sequence[str]) -> Answers:
    for tries_left in reversed(range(_TRIES_FOR_A_BAD_REPLY)):
        try:
            answers = service.ask(client, batch)
        except BadReplyError as error:
            if not tries_left:
                client.note_bad_reply(error)
        except UnavailableError:
            break
        else:
            client.note_good_reply()
            return answers
    return {}
