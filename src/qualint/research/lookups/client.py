"""Requests to one service, with rate limiting and retries. A service that stays down is dropped."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import msgspec

from qualint.research.lookups.rate_limit import Limits, RateLimiter, UnavailableError
from qualint.research.retry import backoff, retry_after
from qualint.workspace.files import MEBIBYTE

Body = TypeVar("Body")

MAX_RETRIES = 4
MAX_WAIT_SECONDS = 120
MAX_REPLY_BYTES = 32 * MEBIBYTE
MAX_BAD_REPLIES = 3  # in a row
_MAX_REDIRECTS = 3
_COUNT = re.compile(r"[1-9][0-9]{0,5}")

log = logging.getLogger("qualint")


@dataclass(frozen=True)
class Endpoint:
    """Where a service is, and what goes with each request to it."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # may hold a key
    params: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes

    def decoded(self, shape: type[Body], status: int = 200) -> Body:
        """The body, if the reply has this status and shape. Else raises `BadReplyError`."""
        if self.status != status:
            raise BadReplyError(f"HTTP {self.status}")
        try:
            return msgspec.json.decode(self.body, type=shape, strict=False)
        except (ValueError, msgspec.MsgspecError, RecursionError) as error:
            raise BadReplyError("a truncated reply, or unexpected JSON") from error


class BadReplyError(UnavailableError):
    """One reply was unusable. A retry may succeed."""


class Client:
    def __init__(self, http: httpx.Client, endpoint: Endpoint, limits: Limits) -> None:
        self.endpoint = endpoint
        self.limiter = RateLimiter(limits)
        self.failure: str | None = None  # why some answers are missing
        self._http = http
        self._bad_replies = 0

    def request(
        self, path: str, params: Mapping[str, str] | None = None, json: Any = None
    ) -> Reply:
        """A GET, or with `json` a POST. Raises `UnavailableError`."""
        url = httpx.URL(self.endpoint.url.rstrip("/") + quote(path, safe="/:"))
        url = url.copy_merge_params({**self.endpoint.params, **(params or {})})
        for _ in range(_MAX_REDIRECTS):
            reply = self._send_with_retries(url, json)
            target = _redirect_on_same_host(url, reply)
            if target is None:
                break
            url = target
        return reply

    @contextmanager
    def keeping_limits(self) -> Iterator[None]:
        """For requests whose replies state higher limits than those of the next request."""
        limits = self.limiter.limits
        try:
            yield
        finally:
            self.limiter.limits = limits

    def note_good_reply(self) -> None:
        self._bad_replies = 0

    def note_bad_reply(self, error: BadReplyError) -> None:
        self.failure = self.failure or str(error)
        self._bad_replies += 1
        if self._bad_replies >= MAX_BAD_REPLIES:
            self.limiter.stop()

    def _send_with_retries(self, url: httpx.URL, json: Any) -> Reply:
        attempt = 0
        while True:
            # Deciding inside the turn keeps other threads from slipping in before a pause.
            with self.limiter.turn():
                reply = self._send(url, json)
                if reply.status in (401, 403):
                    raise self._give_up(f"HTTP {reply.status}")
                if reply.status != 429 and reply.status < 500:
                    return reply
                self._pause(reply, attempt)
            attempt += 1

    def _pause(self, reply: Reply, attempt: int) -> None:
        asked = retry_after(reply.headers.get("retry-after"))
        if attempt >= MAX_RETRIES:
            raise self._give_up(f"HTTP {reply.status} after {MAX_RETRIES} retries")
        if asked is not None and asked > MAX_WAIT_SECONDS:
            raise self._give_up(f"HTTP {reply.status}, asking for a wait of {asked:.0f} seconds")
        wait = backoff(attempt) if asked is None else asked
        log.info("HTTP %s; trying again in %.1f s", reply.status, wait)
        self.limiter.pause(wait)

    def _send(self, url: httpx.URL, json: Any) -> Reply:
        method = "GET" if json is None else "POST"
        log.debug("%s %s%s", method, url.host, url.path)
        try:
            with self._http.stream(method, url, json=json, headers=self.endpoint.headers) as got:
                reply = Reply(got.status_code, got.headers, self._body(got))
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.DecodingError) as error:
            raise BadReplyError("a truncated reply") from error
        except httpx.HTTPError as error:
            # The error's own text can quote a header, and so a key.
            is_slow = isinstance(error, httpx.TimeoutException)
            raise self._give_up("it timed out" if is_slow else "no connection") from None
        self.limiter.limits = _stated_limits(reply.headers, self.limiter.limits)
        return reply

    def _body(self, response: httpx.Response) -> bytes:
        # httpx times each read, so a very slow reply would never time out.
        deadline = time.monotonic() + (self._http.timeout.read or MAX_WAIT_SECONDS)
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_BYTES:
                raise BadReplyError(f"a reply of more than {MAX_REPLY_BYTES // MEBIBYTE} MiB")
            if time.monotonic() > deadline:
                raise self._give_up("it timed out")
        return bytes(body)

    def _give_up(self, cause: str) -> UnavailableError:
        self.failure = cause
        self.limiter.stop()
        return UnavailableError(cause)


def _redirect_on_same_host(url: httpx.URL, reply: Reply) -> httpx.URL | None:
    """Crossref redirects an alias of a DOI. A key must never follow a redirect elsewhere."""
    if reply.status not in (301, 302, 307, 308) or "location" not in reply.headers:
        return None
    try:
        target = url.join(reply.headers["location"])
    except httpx.InvalidURL:
        return None
    return target if (target.scheme, target.netloc) == (url.scheme, url.netloc) else None


def _stated_limits(headers: httpx.Headers, known: Limits) -> Limits:
    def number(name: str) -> int | None:
        value = headers.get(name, "").removesuffix("s")
        return int(value) if _COUNT.fullmatch(value) else None

    return Limits(
        number("x-rate-limit-limit") or known.requests,
        min(number("x-rate-limit-interval") or known.seconds, 300),
        number("x-concurrency-limit") or known.at_once,
    )
