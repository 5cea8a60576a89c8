"""What every provider's client gives back, and what its failures mean."""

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
    fault: str = ""  # why the text must not be used, though it may parse
    input_tokens: int | None = None
    output_tokens: int | None = None


class Failure(Enum):
    PASSING = auto()  # worth another try
    RATE_LIMIT = auto()
    REFUSED = auto()  # this request would fail again, but others may not
    TOO_LONG = auto()
    INVALID_REPLY = auto()  # the provider itself threw the model's reply away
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
    408: Failure.PASSING,
    409: Failure.PASSING,
    410: Failure.MODEL,
    413: Failure.TOO_LONG,
    429: Failure.RATE_LIMIT,
}
# A status of 400 says little, so its text is read. The first sign that fits wins, and the first
# is for an error that quotes the model's reply, which may hold any of the others.
_SIGNS = (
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
    for statuses, sign, failure in _EXCEPTIONS:
        if status in statuses and re.search(sign, body, re.IGNORECASE):
            return failure
    if status >= 500:
        return Failure.PASSING
    signs = (failure for failure, sign in _SIGNS if re.search(sign, body[:4000], re.I))
    return _BY_STATUS.get(status) or next(signs, Failure.REFUSED)


class Client(ABC):
    """Sends one request once. Retries are the caller's, so that all providers share one policy."""

    def __init__(self, model: Model, endpoint: Endpoint) -> None:
        self.model = model
        self.endpoint = endpoint

    def ask(self, request: Request) -> Answer:
        try:
            answer = self._send(request)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError) as error:
            # The clients do not check a 200's body, which a proxy may have cut or replaced.
            message = f"the response is not a chat reply ({type(error).__name__})"
            raise ProviderError(Failure.PASSING, message) from error
        counts = (_count(answer.input_tokens), _count(answer.output_tokens))
        return Answer(self.endpoint.redact(str(answer.text)), answer.fault, *counts)

    @abstractmethod
    def _send(self, request: Request) -> Answer: ...

    def _status_error(self, response: Any) -> ProviderError:
        """From a response of httpx or httpx2."""
        said = squeezed(self.endpoint.redact(_message_in(response)))[:_LONGEST_MESSAGE]
        return ProviderError(
            classify(response.status_code, response.text),
            f"HTTP {response.status_code}: {said}".rstrip(": "),
            retry_after(response.headers.get("retry-after")),
            response.text,
        )

    def _connection_error(self, error: Exception) -> ProviderError:
        cause = self.endpoint.redact(str(error.__cause__ or error)) or type(error).__name__
        return ProviderError(Failure.PASSING, f"no reply from {self.endpoint.host} ({cause})")


def _count(tokens: object) -> int | None:
    return tokens if isinstance(tokens, int) and tokens >= 0 else None


def _message_in(response: Any) -> str:
    try:
        said = response.json()["error"]
        return str(said["message"] if isinstance(said, dict) else said)
    except (ValueError, TypeError, LookupError):
        return str(response.text)
