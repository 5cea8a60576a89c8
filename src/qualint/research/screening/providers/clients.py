"""A client for each provider. Each imports the provider's SDK only when it is created."""

import re
from importlib import import_module
from typing import Any

from qualint.research.extra import require
from qualint.research.screening.providers.base import Answer, Client, ProviderError, Request
from qualint.research.screening.providers.catalogue import Model
from qualint.research.screening.providers.endpoint import Endpoint

_CUT_OFF = "it was cut off"
_DECLINED = "the model declined to answer"
# By the reason that a provider gives for ending a reply.
_UNUSABLE_ENDINGS = {
    "length": _CUT_OFF,
    "max_tokens": _CUT_OFF,
    "model_context_window_exceeded": _CUT_OFF,
    "pause_turn": _CUT_OFF,
    "refusal": _DECLINED,
    "content_filter": _DECLINED,
    "schema_enforcement_failed": "it does not follow the schema",
}
_REASONING_MODEL = re.compile(r"(?:^|/)(?:o[0-9]|gpt-[5-9])")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecognized|unknown (?:field|param)|not permitted|extra_forbidden",
    re.IGNORECASE,
)
_MAX_ADJUSTMENTS = 2  # the name of the token limit, and the temperature


def connect(model: Model, endpoint: Endpoint, timeout: float | None) -> Client:
    endpoint.check()
    if model.provider == "ollama":
        return _Ollama(model, endpoint, timeout or 600)  # it queues requests, and may be slow
    kinds: dict[str, type[_Official]] = {
        "groq": _Groq,
        "claude": _Claude,
        "openai": _OpenAiCompatible,
    }
    return kinds[model.provider](model, endpoint, timeout or 120)


def _messages(request: Request) -> list[dict[str, str]]:
    return [
        {"role": "system", "content": request.system},
        {"role": "user", "content": request.user},
    ]


class _Official(Client):
    """The official SDKs come from one code generator, so their set-up and errors are alike."""

    package: str
    class_name: str

    def __init__(self, model: Model, endpoint: Endpoint, timeout: float) -> None:
        super().__init__(model, endpoint)
        require(self.package)
        self._module = import_module(self.package)
        self._client = getattr(self._module, self.class_name)(
            api_key=endpoint.key or "none",  # local servers need no key, but the package does
            base_url=endpoint.url,
            timeout=timeout,
            max_retries=0,
        )

    def _call(self, create: Any, **arguments: Any) -> Any:
        try:
            return create(model=self.model.name, **arguments)
        except self._module.APIStatusError as error:
            raise self._status_error(error.response) from None
        except self._module.APIError as error:
            raise self._connection_error(error) from None


class _OpenAiCompatible(_Official):
    package, class_name = "openai", "OpenAI"

    def __init__(self, model: Model, endpoint: Endpoint, timeout: float) -> None:
        super().__init__(model, endpoint, timeout)
        self._limits = self._first_limits()

    def _first_limits(self) -> dict[str, Any]:
        # OpenAI's reasoning models reject `max_tokens` and a temperature. Some other servers know
        # only `max_tokens`.
        if _REASONING_MODEL.search(self.model.name):
            return {"max_completion_tokens": self.model.max_output_tokens}
        return {"max_tokens": self.model.max_output_tokens, "temperature": 0}

    def _send(self, request: Request) -> Answer:
        """A gateway may give a model any name, so the server's errors correct the first guess."""
        for _ in range(_MAX_ADJUSTMENTS):
            limits = self._limits
            try:
                return self._send_with(limits, request)
            except ProviderError as error:
                if (adjusted := _adjusted(limits, error.body)) == limits:
                    raise
                self._limits = adjusted
        return self._send_with(self._limits, request)

    def _send_with(self, limits: dict[str, Any], request: Request) -> Answer:
        options = dict(limits)
        if self.model.json_schema:
            schema = {"name": "screening", "strict": True, "schema": request.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        if self.model.effort:
            options["reasoning_effort"] = self.model.effort
        reply = self._call(
            self._client.chat.completions.create, messages=_messages(request), **options
        )
        choice = reply.choices[0]
        ending = "refusal" if getattr(choice.message, "refusal", None) else choice.finish_reason
        return Answer(
            choice.message.content or "",
            _UNUSABLE_ENDINGS.get(ending, ""),
            getattr(reply.usage, "prompt_tokens", None),
            getattr(reply.usage, "completion_tokens", None),
        )


def _adjusted(limits: dict[str, Any], error_body: str) -> dict[str, Any]:
    """The limits without the parameter that the server has rejected, if any."""
    if not _UNSUPPORTED.search(error_body):
        return limits
    other_name = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
    return {
        other_name[name] if name in error_body else name: value
        for name, value in limits.items()
        if name in other_name or name not in error_body
    }


class _Groq(_OpenAiCompatible):
    package, class_name = "groq", "Groq"

    def _first_limits(self) -> dict[str, Any]:
        return {"max_completion_tokens": self.model.max_output_tokens, "temperature": 0}


class _Claude(_Official):
    package, class_name = "anthropic", "Anthropic"
    _INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")

    def _send(self, request: Request) -> Answer:
        output: dict[str, Any] = {"effort": self.model.effort} if self.model.effort else {}
        if self.model.json_schema:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        reply = self._call(
            self._client.messages.create,
            system=request.system,
            messages=[{"role": "user", "content": request.user}],
            max_tokens=self.model.max_output_tokens,
            **({"output_config": output} if output else {}),
        )
        return Answer(
            "".join(block.text for block in reply.content if block.type == "text"),
            _UNUSABLE_ENDINGS.get(reply.stop_reason, ""),
            sum(getattr(reply.usage, name, None) or 0 for name in self._INPUT_COUNTS) or None,
            getattr(reply.usage, "output_tokens", None),
        )


class _Ollama(Client):
    """Plain HTTP: Ollama's package cannot send `truncate`, so long papers are cut silently."""

    def __init__(self, model: Model, endpoint: Endpoint, timeout: float) -> None:
        import httpx

        super().__init__(model, endpoint)
        headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        self._client = httpx.Client(base_url=endpoint.url, headers=headers, timeout=timeout)

    def _send(self, request: Request) -> Answer:
        import httpx

        try:
            response = self._client.post("/api/chat", json=self._body(request))
        except httpx.HTTPError as error:
            raise self._connection_error(error) from None
        if not response.is_success:
            raise self._status_error(response)
        reply = response.json()
        return Answer(
            reply["message"]["content"],
            _UNUSABLE_ENDINGS.get(reply.get("done_reason"), "")
            if reply.get("done", True)
            else _CUT_OFF,
            reply.get("prompt_eval_count"),
            reply.get("eval_count"),
        )

    def _body(self, request: Request) -> dict[str, Any]:
        return {
            "model": self.model.name,
            "messages": _messages(request),
            "stream": False,
            "truncate": False,
            "format": request.schema if self.model.json_schema else "json",
            "options": {
                "temperature": 0,
                "num_ctx": self.model.context_tokens,
                "num_predict": self.model.max_output_tokens,
            },
            **({"think": self.model.effort} if self.model.effort else {}),
        }
