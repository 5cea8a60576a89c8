"""The interface of a provider's client, and the kinds of failure."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from qualint.research.retry import retry_after
from qualint.research.screening.providers.catalogue import Model
from qualint.research.screening.providers.endpoint import Endpoint
from qualint.wording import squeezed

_LONGEST_MESSAGE = 300


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Answer:
    text: str
    problem: str = ""  # why the text must not be used, though it may parse
    input_tokens: int | None = None
    output_tokens: int | None = None


class Failure(Enum):
    TRANSIENT = auto()  # worth another try
    RATE_LIMIT = auto()
    REFUSED = auto()  # this request would fail again, but others may not
    TOO_LONG = auto()
    INVALID_REPLY = auto()  # the provider itself rejected the model's reply
    FLAGGED = auto()  # a moderation filter blocked this one text
    KEY = auto()
    MODEL = auto()
    CREDIT = auto()
    SCHEMA = auto()


class ProviderError(Exception):
    def __init__(
        self, failure: Failure, message: str, wait: float | None = None, body: str = ""
    ) -> None:
        super().__init__(message)
        self.body = body  # never shown: it may hold the key
        self.failure = failure
        self.wait = wait  # the seconds that Retry-After asks for


_BY_STATUS = {
    401: Failure.KEY,
    402: Failure.CREDIT,
    403: Failure.KEY,
    404: Failure.MODEL,
    408: Failure.TRANSIENT,
    409: Failure.TRANSIENT,
    410: Failure.MODEL,
    413: Failure.TOO_LONG,
    429: Failure.RATE_LIMIT,
}
# A status of 400 says little, so its text is matched. The first match wins. The first pattern is
# for an error that quotes the model's reply, which may contain any of the others.
_ERROR_PATTERNS = (
    (Failure.INVALID_REPLY, r"json_validate_failed|failed_generation|output_parse_failed"),
    (Failure.CREDIT, r"credit balance|specified (?:workspace )?API usage limits"),
    (Failure.KEY, r"invalid.api.key|api key not valid|incorrect api key"),
    (
        Failure.TOO_LONG,
        r"context.(?:length|window|size)|prompt is too long|reduce the length|too many tokens",
    ),
    (Failure.SCHEMA, r"response_format|json_schema|output_config|structured output"),
    (
        Failure.MODEL,
        r"model_not_found|decommissioned|(?:unknown|invalid) model|"
        r"model.{0,80}(?:not found|not exist|retired|deprecated|no longer)",
    ),
)
# Errors that do not mean what their status usually does.
_EXCEPTIONS = (
    (
        (400, 403),  # from OpenRouter, Azure OpenAI and OpenAI
        r"flagged_input|(?:input|prompt) was flagged|requires moderation|"
        r'content_policy_violation|request blocked: |"content_filter"',
        Failure.FLAGGED,
    ),
    ((429,), r"insufficient_quota|enforced_spend_limit_reached", Failure.CREDIT),
    ((413,), r"rate_limit_exceeded", Failure.REFUSED),  # too large for the plan, not the model
)


def classify(status: int, body: str) -> Failure:
    for statuses, pattern, failure in _EXCEPTIONS:
        if status in statuses and re.search(pattern, body, re.IGNORECASE):
            return failure
    if status >= 500:
        return Failure.TRANSIENT
    matches = (kind for kind, pattern in _ERROR_PATTERNS if re.search(pattern, body[:4000], re.I))
    return _BY_STATUS.get(status) or next(matches, Failure.REFUSED)


class Client(ABC):
    """Sends one request once. Retries are the caller's, so that all providers share one policy."""

    def __init__(self, model: Model, endpoint: Endpoint) -> None:
        self.model = model
        self.endpoint = endpoint

    def ask(self, request: Request) -> Answer:
        try:
            answer = self._send(request)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            # The SDKs do not validate the body of a 200, which a proxy may truncate or replace.
            message = f"the response is not a chat reply ({type(error).__name__})"
            raise ProviderError(Failure.TRANSIENT, message) from error
        counts = (_count(answer.input_tokens), _count(answer.output_tokens))
        return Answer(self.endpoint.redact(str(answer.text)), answer.problem, *counts)

    @abstractmethod
    def _send(self, request: Request) -> Answer: ...

    def _status_error(self, response: Any) -> ProviderError:
        """From a response of httpx or httpx2."""
        message = squeezed(self.endpoint.redact(_message_in(response)))[:_LONGEST_MESSAGE]
        return ProviderError(
            classify(response.status_code, response.text),
            f"HTTP {response.status_code}: {message}".rstrip(": "),
            retry_after(response.headers.get("retry-after")),
            response.text,
        )

    def _connection_error(self, error: Exception) -> ProviderError:
        cause = self.endpoint.redact(str(error.__cause__ or error)) or type(error).__name__
        return ProviderError(Failure.TRANSIENT, f"no reply from {self.endpoint.host} ({cause})")


def _count(tokens: object) -> int | None:
    return tokens if isinstance(tokens, int) and tokens >= 0 else None


def _message_in(response: Any) -> str:
    try:
        error = response.json()["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, TypeError, LookupError):
        return str(response.text)
