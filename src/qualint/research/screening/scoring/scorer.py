"""Sends papers to a provider, several at once, under one retry policy."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from qualint.errors import QualintError
from qualint.research.retry import backoff
from qualint.research.screening.hashing import now
from qualint.research.screening.providers.base import (
    Answer,
    Client,
    Failure,
    ProviderError,
    Request,
)
from qualint.research.screening.scoring.journal import Entry, EntryKind, Journal
from qualint.research.screening.scoring.prompt import TYPICAL_REPLY_TOKENS, estimate_tokens
from qualint.research.screening.scoring.throttle import StoppedError, Throttle
from qualint.research.screening.scoring.verdict import Decision, Verdict
from qualint.wording import counted

MAX_RETRY_AFTER = 120  # seconds
MAX_FAILURES_IN_A_ROW = 16  # papers; by then the provider is down, and the rest would fail too
MAX_INVALID_AT_THE_START = 5  # papers, while the model has never given a valid reply

# These would happen for every other paper too.
_FATAL = {
    Failure.KEY: "{provider} refused the key ({error}). Check {key_variable}.",
    Failure.MODEL: (
        "{provider} at {host} does not serve the model `{model}` ({error}). It may be retired. "
        "Choose another with --model."
    ),
    Failure.CREDIT: (
        "The {provider} account has no credit left, or is at its spend limit ({error})."
    ),
    Failure.SCHEMA: (
        "The model `{model}` refused the request for structured output ({error}). Choose another "
        'with --model, or set `json_schema = false` under `[tool.qualint.screen.models."{model}"]`.'
    ),
}

log = logging.getLogger("qualint")


class Job(NamedTuple):
    key: str
    request: Request
    verdict: Callable[[], Verdict]  # from what the journal now holds


class Scorer:
    def __init__(
        self,
        client: Client,
        journal: Journal,
        throttle: Throttle,
        retries: int,
        has_valid_reply: bool,
    ) -> None:
        self._client = client
        self._model = client.model
        self._journal = journal
        self._throttle = throttle
        self._retries = retries
        self._failures: list[str] = []  # since the last reply
        self._has_valid_reply = has_valid_reply  # in this run or an earlier one
        self._invalid: list[Job] = []  # since the last valid reply
        self._gave_up = False
        self._watching = threading.Lock()

    def run(self, jobs: Sequence[Job], workers: int) -> Iterator[Job]:
        """Yields each finished or failed job. Its entries are in the journal by then."""
        waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        ended: queue.SimpleQueue[Job | Exception | None] = queue.SimpleQueue()
        running = min(workers, len(jobs))
        for job in [*jobs, *[None] * running]:
            waiting.put(job)
        for _ in range(running):
            # Daemons, so that Ctrl-C need not wait for a slow reply.
            threading.Thread(target=self._work, args=(waiting, ended), daemon=True).start()
        errors = []
        while running:
            result = _take(ended)
            if isinstance(result, Job):
                yield result
            else:
                running -= 1
                errors += [result] if result else []
        self._discard_invalid_replies()
        if errors:
            raise errors[0]

    def _watch_replies(self, job: Job) -> None:
        """One invalid reply is about its paper. Many in a row are about the server or model."""
        verdict = job.verdict()
        if verdict.reply:
            self._has_valid_reply = True
            self._invalid = self._invalid if self._gave_up else []
        elif verdict.reason == "invalid-reply":
            self._invalid.append(job)
            most = MAX_FAILURES_IN_A_ROW if self._has_valid_reply else MAX_INVALID_AT_THE_START
            if len(self._invalid) >= most:
                self._give_up()

    def _give_up(self) -> None:
        self._gave_up = True
        self._throttle.stop(
            f"{counted(len(self._invalid), 'paper')} in a row got no valid reply from "
            f"`{self._model.name}` at {self._client.endpoint.host}. "
            f"{self._invalid[-1].verdict().note} Check the address, the model and its "
            "`max_output_tokens` setting."
        )

    def _discard_invalid_replies(self) -> None:
        """So that the next run sends those papers again."""
        if len(self._invalid) > 1 and not self._has_valid_reply:  # a run too short to stop early
            self._give_up()
        for job in self._invalid if self._gave_up else ():
            note = job.verdict().note
            self._journal.append(
                Entry(
                    key=job.key,
                    kind=EntryKind.ERROR,
                    time=now(),
                    problem=note,
                    discards_replies=True,
                )
            )

    def _work(
        self,
        waiting: "queue.SimpleQueue[Job | None]",
        ended: "queue.SimpleQueue[Job | Exception | None]",
    ) -> None:
        try:
            while job := waiting.get():
                self._score(job)
                with self._watching:
                    self._watch_replies(job)
                ended.put(job)
        except StoppedError:
            ended.put(None)
        except Exception as error:  # raised again by `run`, in the caller's thread
            self._throttle.stop(str(error) or repr(error))
            ended.put(error)
        else:
            ended.put(None)

    def _score(self, job: Job) -> None:
        size = estimate_tokens(job.request.system, job.request.user)
        if size + TYPICAL_REPLY_TOKENS > self._model.context_tokens:
            self._too_long(job, f"it needs about {size + TYPICAL_REPLY_TOKENS:,} tokens")
        try:
            while job.verdict().decision is Decision.ERROR:
                self._ask_with_retries(job, size)
        except ProviderError as error:
            self._journal.append(
                Entry(key=job.key, kind=EntryKind.ERROR, time=now(), problem=str(error))
            )
            self._failures.append(job.key)
            if len(self._failures) >= MAX_FAILURES_IN_A_ROW:
                self._throttle.stop(f"{MAX_FAILURES_IN_A_ROW} papers in a row failed: {error}")

    def _ask_with_retries(self, job: Job, size: int) -> None:
        failed, replies = 0, self._throttle.usage.replies
        while error := self._ask(job, size):
            # A rate limit does not count as a failure while other workers get replies.
            lost_race = (
                error.failure is Failure.RATE_LIMIT and self._throttle.usage.replies > replies
            )
            failed, replies = failed + (not lost_race), self._throttle.usage.replies
            if error.failure is Failure.REFUSED or failed > self._retries:
                raise error
            log.info("%s; trying again", error)
            if error.wait is None:
                self._throttle.sleep(backoff(max(failed - 1, 0), first=0.5))

    def _ask(self, job: Job, size: int) -> ProviderError | None:
        """One request. A pause or stop that it causes takes effect before the next is sent."""
        with self._throttle.turn(size):
            try:
                self._record_reply(job, self._client.ask(job.request), size)
            except ProviderError as error:
                return self._handle(job, error, size)
        return None

    def _handle(self, job: Job, error: ProviderError, size: int) -> ProviderError | None:
        if error.failure in _FATAL:
            message = self._explained(error)
            self._throttle.stop(message)
            raise QualintError(message)
        if error.failure is Failure.TOO_LONG:
            self._too_long(job, str(error))
        elif error.failure is Failure.FLAGGED:
            note = f"The provider's moderation filter blocked this text ({error})."
            self._journal.append(
                Entry(key=job.key, kind=EntryKind.FLAGGED, time=now(), problem=note)
            )
        elif error.failure is Failure.INVALID_REPLY:
            self._record_reply(job, Answer("", f"the provider rejected it ({error})"), size)
        else:
            self._apply_retry_after(error)
            return error
        return None

    def _apply_retry_after(self, error: ProviderError) -> None:
        if error.wait is None:
            return
        if error.wait > MAX_RETRY_AFTER:
            self._throttle.stop(
                f"The provider asks for a wait of {error.wait:,.0f} seconds ({error})."
            )
        else:
            self._throttle.pause_all(error.wait)

    def _record_reply(self, job: Job, answer: Answer, size: int) -> None:
        sent = size if answer.input_tokens is None else answer.input_tokens
        got = estimate_tokens(answer.text) if answer.output_tokens is None else answer.output_tokens
        self._throttle.charge(sent, got)
        self._failures.clear()
        entry = Entry(
            key=job.key,
            kind=EntryKind.REPLY,
            time=now(),
            text=answer.text,
            problem=answer.problem,
            input_tokens=sent,
            output_tokens=got,
            estimated=None in (answer.input_tokens, answer.output_tokens),
        )
        self._journal.append(entry)

    def _too_long(self, job: Job, detail: str) -> None:
        problem = f"The text does not fit the model's context ({detail})."
        context = self._model.context_tokens
        self._journal.append(
            Entry(
                key=job.key,
                kind=EntryKind.TOO_LONG,
                time=now(),
                problem=problem,
                context_tokens=context,
            )
        )

    def _explained(self, error: ProviderError) -> str:
        endpoint = self._client.endpoint
        return _FATAL[error.failure].format(
            provider=endpoint.provider,
            host=endpoint.host,
            key_variable=endpoint.key_variable,
            model=self._model.name,
            error=error,
        )


def _take(ended: "queue.SimpleQueue[Job | Exception | None]") -> Job | Exception | None:
    while True:
        try:
            return ended.get(timeout=0.5)
        except queue.Empty:
            continue  # on Windows, Ctrl-C cannot end a wait that has no timeout
