"""Through a real Ollama. Set QUALINT_TEST_OLLAMA_MODEL to a model that OLLAMA_HOST serves.

Any small model will do: this tests the plumbing, not the model's judgement.
"""

import os

import pytest

from tests.research.screening.support import QUESTION, Review

MODEL = os.environ.get("QUALINT_TEST_OLLAMA_MODEL", "")

pytestmark = pytest.mark.skipif(not MODEL, reason="QUALINT_TEST_OLLAMA_MODEL is not set")

ABSTRACTS = [
    "In a randomised trial, 80 adults practised English with a chatbot. Their fluency improved.",
    "We date the granite of three cliffs by its zircon crystals.",
    "1 " * 2500,  # few bytes for its tokens, so only the server can tell that it does not fit
]


def test_a_run_from_end_to_end(repo):
    limits = "context_tokens = 2560\nmax_output_tokens = 400\n"
    repo.write({"qualint.toml": f'[screen.models."{MODEL}"]\n{limits}'})
    review = Review(repo).given("Chatbots and speaking", "Granite", "Long", abstract=ABSTRACTS)
    options = ("--question", QUESTION, "--provider", "ollama", "--model", MODEL)
    assert repo.run("screen", "criteria", *options, "--approve").returncode == 0
    missing = repo.run("screen", "run", "--model", "no-such-model")
    assert (missing.returncode, "does not serve the model" in missing.stderr) == (2, True)

    summary = repo.json("screen", "run", "--max-workers", "1")
    assert (summary["results"]["errors"], summary["cost"]["estimated"]) == (0, False)
    assert summary["cost"]["input_tokens"] > 500
    assert any(row["total_score"] for row in review.rows())
    assert review.outcomes()["Long"] == "human-review too-long"
    assert "HTTP 400" in review.rows()[2]["reasoning"]
    assert repo.json("screen", "run")["this_run"]["replies"] == 0
