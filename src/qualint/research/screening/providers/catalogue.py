"""Models, their limits and their prices. `[tool.qualint.screen.models]` overrides any value."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct, structs

from qualint.errors import QualintError
from qualint.settings.screen import ModelSettings, Provider

PRICES_AS_OF = "2026-12"

GROQ_FREE_PLAN = (
    "Groq's free plan has a daily token limit. A run stops when it reaches that limit, and the "
    "next `qualint screen run` resumes where it stopped."
)

DEFAULT_MODELS = {"groq": "openai/gpt-oss-120b", "claude": "claude-haiku-5-5", "none": ""}

_KNOWN: dict[tuple[Provider, str], ModelSettings] = {
    ("groq", "openai/gpt-oss-120b"): ModelSettings(0.15, 0.60, effort="low"),
    # The price holds for prompts of up to 100,000 tokens.
    ("claude", "claude-haiku-5-5"): ModelSettings(0.10, 0.50, 100_000, effort="low"),
    ("claude", "claude-haiku-4-5"): ModelSettings(1.0, 5.0),
    ("claude", "claude-sonnet-5-5"): ModelSettings(2.0, 10.0),
}
# Ollama allocates memory for the whole context, so it is asked for a modest one.
_OLLAMA_CONTEXT = 8192

# Guesses a model's provider from its name. The first match wins.
_NAME_SHAPES: tuple[tuple[str, re.Pattern[str]], ...] = (
    ("claude", re.compile(r"^claude")),
    ("ollama", re.compile(r":")),
    ("groq", re.compile(r"/|^(?:llama|qwen|mixtral|gemma2?)-")),
    ("openai", re.compile(r"^(?:gpt-\d|o\d)")),
)


class Model(Struct, frozen=True):
    provider: Provider
    name: str  # empty for the provider `none`
    input_price: float | None = None
    output_price: float | None = None
    context_tokens: int = 128_000
    max_output_tokens: int = 4096  # reasoning counts towards it
    effort: Literal["low", "medium", "high"] | None = None
    json_schema: bool = True

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        """In USD. None if the price is unknown, which is not the same as free."""
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


def choose_model(
    provider: Provider, name: str | None, configured: Mapping[str, ModelSettings]
) -> Model:
    if provider == "none":
        return Model(provider, "", 0.0, 0.0)
    name = name or DEFAULT_MODELS.get(provider)
    if not name:
        raise QualintError(
            f"The provider `{provider}` has no default model. Choose one with --model."
        )
    values: dict[str, Any] = {}
    for known in (_built_in(provider, name), configured.get(name, ModelSettings())):
        values |= {key: value for key, value in structs.asdict(known).items() if value is not None}
    return Model(provider, name, **values)


def _built_in(provider: Provider, name: str) -> ModelSettings:
    if provider == "ollama" and not name.endswith("cloud"):
        return ModelSettings(0.0, 0.0, _OLLAMA_CONTEXT)
    return _KNOWN.get((provider, name), ModelSettings())


def belongs_to(provider: Provider, name: str) -> bool:
    """Whether a model that a shared config file names is one of this provider's."""
    owner = next((owner for owner, shape in _NAME_SHAPES if shape.search(name)), "ollama")
    return owner != "claude" if provider == "openai" else owner == provider


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${amount:.4f}"
