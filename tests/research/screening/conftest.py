import pytest

from tests.research.screening.support import KEY, Provider, Review


@pytest.fixture
def provider(monkeypatch):
    """Every provider's address points at it, so no test can reach a hosted service."""
    provider = Provider()
    for name in ("GROQ_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"):
        monkeypatch.setenv(name, provider.url)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    for name in ("GROQ", "ANTHROPIC", "OLLAMA", "OPENAI"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("LLM_PROVIDER", raising=False)
    yield provider
    provider.server.shutdown()
    provider.server.server_close()


@pytest.fixture
def review(repo, provider, monkeypatch):
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr("qualint.research.screening.scoring.scorer.backoff", lambda *_, **__: 0)
    return Review(repo)
