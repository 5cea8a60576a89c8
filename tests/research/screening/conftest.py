import pytest

from tests.loopback import NO_PROXY, serving
from tests.research.screening.support import KEY, Provider, ProviderHandler, Review


@pytest.fixture
def provider(monkeypatch):
    """Every provider's address points at it, so no test can reach a hosted service."""
    provider = Provider()
    with serving(ProviderHandler, provider) as url:
        provider.url = url
        addresses = dict.fromkeys(("GROQ_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"), url)
        keys = {f"{name}_API_KEY": KEY for name in ("GROQ", "ANTHROPIC", "OLLAMA", "OPENAI")}
        for name, value in {
            **addresses,
            "OPENAI_BASE_URL": f"{url}/v1",
            **keys,
            **NO_PROXY,
        }.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("LLM_PROVIDER", raising=False)
        yield provider


@pytest.fixture
def review(repo, provider, monkeypatch):
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr("qualint.research.screening.scoring.scorer.backoff", lambda *_, **__: 0)
    return Review(repo)
