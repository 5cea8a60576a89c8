"""Asks one service for many ids: from the cache if it can, else in concurrent batches."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import date
from functools import partial

import httpx
from msgspec.structs import replace

from qualint.research.lookups.answers import Work
from qualint.research.lookups.cache import AnswerCache
from qualint.research.lookups.client import BadReplyError, Client
from qualint.research.lookups.endpoints import connect
from qualint.research.lookups.options import LookupOptions, Progress
from qualint.research.lookups.pacing import UnavailableError
from qualint.research.lookups.service import Answers, Service
from qualint.wording import counted

_THREADS = 8  # the pacer decides how many of them may send at once
_TRIES_FOR_A_BAD_REPLY = 2

log = logging.getLogger("qualint")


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
        if service.name not in self._clients:
            self._clients[service.name] = self._connect(service)
        client = self._clients[service.name]
        kept = {asked: self._cache.get(client.endpoint.url, asked) for asked in wanted}
        answers = {asked: entry.work for asked, entry in kept.items() if entry}
        if missing := [asked for asked in wanted if asked not in answers]:
            log.info("Asking %s about %s", service.title, counted(len(missing), "work"))
            answers |= self._fetch(service, client, missing)
        if len(answers) < len(wanted):
            self.outages[service.title] = client.trouble or "no answer"
        return answers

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
            client.pacer.stop()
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
