"""The makers' real clients, against a server on loopback."""

import threading

import pytest

from qualint.research.screening.providers.endpoint import Environment, find_endpoint
from tests.research.screening.support import KEY, QUESTION, Fails, Raw, Says, reply

PROVIDERS = {
    "groq": (),
    "claude": (),
    "ollama": ("--model", "small:1b"),
    "openai": ("--model", "small"),
}


@pytest.fixture(params=PROVIDERS)
def chosen(request):
    return ("--provider", request.param, *PROVIDERS[request.param])


def test_papers_are_scored_and_tokens_counted(review, chosen):
    summary = review.given("keep 1", "maybe 2", "drop 3").approved(*chosen).json("run")
    assert review.outcomes() == {
        "keep 1": "auto-include",
        "maybe 2": "human-review borderline",
        "drop 3": "auto-exclude",
    }
    prices = {"groq": "$0.0014", "claude": "$0.0010", "ollama": "$0.0000", "openai": "unknown"}
    assert (summary["cost"]["input_tokens"], summary["cost"]["output_tokens"]) == (3000, 1500)
    assert summary["cost"]["total_cost"] == prices[chosen[1]]


def test_each_protocol_asks_for_the_schema(review, provider):
    review.given("keep 1").approved()
    for name, options in PROVIDERS.items():
        review.screen("run", "--provider", name, *options)
    groq, claude, ollama, openai = provider.seen
    assert [seen.path for seen in provider.seen] == [
        "/openai/v1/chat/completions",
        "/v1/messages",
        "/api/chat",
        "/v1/chat/completions",
    ]
    schema = ollama.body["format"]
    assert groq.body["response_format"]["json_schema"]["schema"] == schema
    assert openai.body["response_format"]["json_schema"]["strict"]
    assert claude.body["output_config"]["format"]["schema"] == schema
    assert (ollama.body["truncate"], ollama.body["options"]["num_ctx"]) == (False, 8192)
    assert all(KEY in str(seen.headers) for seen in provider.seen)
    assert QUESTION in claude.body["system"]


@pytest.mark.parametrize(
    "trouble",
    [
        Fails(429, headers={"Retry-After": "0"}),
        Fails(500),
        Fails(408),
        Raw(None),
        Raw(b'{"choices": [{"mess'),
        Raw(b"{}"),
    ],
    ids=str,
)
def test_a_transient_failure_is_retried(review, provider, chosen, trouble):
    provider.script["keep 1"] = [trouble, trouble]
    assert review.given("keep 1").approved(*chosen).screen("run").exit_code == 0
    assert (review.outcomes(), len(provider.seen)) == ({"keep 1": "auto-include"}, 3)


def test_a_cut_off_reply_gets_one_more_try_then_a_person(review, provider, chosen):
    excluding = Says(reply((0, 0, 0, 0, -20, 0)), cut_off=True)
    provider.script = {"drop 1": [Says(reply()[:-9]), excluding], "keep 2": [Says("Sorry.")]}
    review.given("drop 1", "keep 2").approved(*chosen).screen("run")
    assert review.screen("run").exit_code == 0
    assert review.outcomes() == {"drop 1": "human-review invalid-reply", "keep 2": "auto-include"}
    assert review.rows()[0]["total_score"] == ""
    assert len(provider.seen) == 4


def test_a_lasting_failure_is_an_error_and_is_sent_again_next_time(review, provider, chosen):
    provider.script["keep 1"] = [Fails(500)] * 5
    done = review.given("keep 1", "drop 2").approved(*chosen).screen("run")
    assert (done.exit_code, review.outcomes()["keep 1"]) == (1, "error provider")
    assert review.titles("human_review_queue") == ["keep 1"]
    provider.seen.clear()
    assert (review.screen("run").exit_code, provider.titles) == (0, ["keep 1"])


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (Fails(401, f"Wrong key {KEY}"), "refused the key (HTTP 401: Wrong key [key])"),
        (Fails(403), "refused the key"),
        (Fails(404), "does not serve the model"),
        (Fails(400, "The model `old` has been decommissioned"), "It may be retired"),
        (Fails(400, "Your credit balance is too low"), "no credit left"),
        (Fails(400, "This model does not support json_schema"), "`json_schema = false`"),
    ],
    ids=lambda value: getattr(value, "status", ""),
)
def test_a_fatal_error_stops_the_run(review, provider, chosen, failure, said):
    provider.always = failure
    review.given(*(f"keep {n}" for n in range(20))).approved(*chosen)
    assert said in review.refusal("run", "--max-workers", "2")
    assert len(provider.seen) <= 2


def test_a_bad_key_leaves_the_last_results_alone(review, provider):
    review.given("keep 1").approved().screen("run")
    provider.always = Fails(401)
    review.refusal("run", "--provider", "claude")
    assert review.json("report")["results"]["auto_included"] == 1


def test_the_key_comes_from_dotenv_and_reaches_no_file_or_log(review, provider, monkeypatch):
    monkeypatch.delenv("GROQ_API_KEY")
    review.given("keep 1", "keep 2").approved()
    assert "GROQ_API_KEY is not set" in review.refusal("run")
    review.repo.write({".env": f"\ufeffexport GROQ_API_KEY='{KEY}'\r\n"})
    provider.script = {"keep 1": [Fails(400, KEY)], "keep 2": [Says(reply(quotes=[KEY]))]}
    done = review.repo.run("screen", "run", "-vv")
    assert (done.returncode, provider.seen[0].headers["authorization"]) == (1, f"Bearer {KEY}")
    written = [*review.output.iterdir(), *(review.repo.root / ".research").iterdir()]
    assert KEY not in done.stdout + done.stderr + "".join(p.read_text("utf-8") for p in written)


def test_a_paper_that_does_not_fit_is_never_cut(review, provider):
    provider.script["keep 2"] = [Fails(400, "the input length exceeds the context length")]
    review.given("keep 1", "keep 2", abstract=["word " * 9000, "measured in a controlled trial"])
    review.approved("--provider", "ollama", "--model", "small").screen("run")
    review.screen("run")
    assert set(review.outcomes().values()) == {"human-review too-long"}
    assert provider.titles == ["keep 2"]
    review.repo.write({"qualint.toml": "[screen.models.small]\ncontext_tokens = 32000\n"})
    review.screen("run")
    assert provider.titles == ["keep 1", "keep 2", "keep 2"]


def test_a_reply_that_the_provider_rejects_is_invalid(review, provider):
    provider.always = Fails(400, "Failed to validate JSON. See 'failed_generation'")
    summary = review.given("keep 1").approved().json("run")
    assert (summary["results"]["reasons"], summary["cost"]["estimated"]) == (
        {"invalid-reply": 1},
        True,
    )


def test_a_silent_provider_times_out(review, provider):
    release = threading.Event()
    provider.script["keep 1"] = [lambda: release.wait(30) and None]
    review.repo.write({"qualint.toml": "[screen]\ntimeout = 0.2\nretries = 0\n"})
    review.given("keep 1").approved().screen("run")
    release.set()
    assert "timed out" in review.rows()[0]["reasoning"]


def test_retry_after_holds_back_the_next_paper_too(review, provider):
    provider.script["keep 1"] = [Fails(429, headers={"Retry-After": "0.3"})]
    review.repo.write({"qualint.toml": "[screen]\nretries = 0\n"})
    review.given("keep 1", "keep 2").approved().screen("run", "--max-workers", "1")
    assert provider.seen[1].title == "keep 2"
    assert provider.seen[1].time - provider.seen[0].time >= 0.3


def test_a_long_retry_after_saves_and_ends_the_run(review, provider, chosen):
    provider.script["keep 2"] = [Fails(429, headers={"Retry-After": "3600"})]
    review.given("keep 1", "keep 2", "keep 3").approved(*chosen)
    done = review.screen("run", "--max-workers", "1")
    assert (done.exit_code, "3,600 seconds" in done.stderr) == (1, True)
    assert [row["decision"] for row in review.rows()] == ["auto-include", "error", "error"]


def test_a_provider_that_is_down_is_given_up_without_starving_later_papers(review, provider):
    titles = [f"keep {n}" for n in range(20)]
    provider.script = {title: [Fails(400)] * 2 for title in titles[:16]}
    review.given(*titles).approved()
    assert "16 papers in a row failed" in review.screen("run", "--max-workers", "1").stderr
    review.screen("run", "--max-workers", "1")
    assert review.titles("auto_included") == titles[16:]


def test_workers_send_together(review, provider):
    together = threading.Barrier(3, timeout=30)
    provider.always = lambda: together.wait() is None or None
    review.given("keep 1", "keep 2", "keep 3").approved().screen("run", "--max-workers", "3")
    assert (together.broken, len(review.rows("auto_included"))) == (False, 3)


def test_the_cost_limit_is_kept_by_many_workers(review):
    prices = "input_price = 1000\noutput_price = 0\n"  # $1 a paper
    review.repo.write({"qualint.toml": f'[screen.models."openai/gpt-oss-120b"]\n{prices}'})
    review.given(*(f"keep {n}" for n in range(12))).approved()
    summary = review.json("run", "--max-cost", "5.5")
    assert (summary["this_run"]["usd"], summary["results"]["errors"]) == (5, 7)
    assert "cost limit" in summary["this_run"]["stopped"]
    summary = review.json("run")
    assert (summary["this_run"]["usd"], summary["cost"]["usd"]) == (7, 12)


def test_a_cost_limit_needs_a_price(review, provider):
    review.given("keep 1").approved("--model", "brand-new")
    assert "price of `brand-new` is unknown" in review.refusal("run", "--max-cost", "1")
    assert not provider.seen


def test_a_missing_client_says_how_to_install_it(review, monkeypatch):
    monkeypatch.setattr("qualint.research.extra.find_spec", lambda _: None)
    assert 'pip install ".[screen]"' in review.given("keep 1").approved().refusal("run")


def test_a_paper_too_large_for_the_accounts_plan_is_sent_again_in_the_next_run(review, provider):
    provider.script["keep 1"] = [Fails(413, "Request too large: rate_limit_exceeded")]
    assert review.given("keep 1").approved().screen("run").exit_code == 1
    review.screen("run")
    assert review.outcomes() == {"keep 1": "auto-include"}


@pytest.mark.parametrize(
    ("papers", "workers", "most_requests"), [(3, 8, 6), (60, 1, 10), (60, 8, 26)]
)
def test_a_server_that_only_gives_invalid_replies_stops_the_run(
    review, provider, papers, workers, most_requests
):
    provider.always = Says('{"answer": "include"}')
    review.given(*(f"keep {n}" for n in range(papers))).approved()
    done = review.screen("run", "--max-workers", str(workers))
    assert (done.exit_code, "got no valid reply" in done.stderr) == (1, True)
    assert len(provider.seen) <= most_requests
    assert review.json("report")["results"]["errors"] == papers
    provider.always = None
    assert (review.screen("run").exit_code, len(review.rows("auto_included"))) == (0, papers)


def test_a_server_that_breaks_in_mid_run_stops_it_too(review, provider):
    provider.always = Says("Service notice")
    provider.script["keep 0"] = [Says(reply())]
    review.given(*(f"keep {n}" for n in range(30))).approved()
    assert review.json("run", "--max-workers", "1")["results"]["errors"] == 29
    assert len(provider.seen) == 1 + 16 * 2


@pytest.mark.parametrize(
    "blocked",
    [
        Fails(403, "Flagged", details={"metadata": {"flagged_input": "an invalid api key"}}),
        Fails(403, 'This model requires moderation. Your input was flagged for "self-harm".'),
        Fails(400, "The response was filtered", details={"code": "content_filter"}),
    ],
)
def test_a_text_that_moderation_blocks_goes_to_a_person(review, provider, blocked):
    provider.script["keep 1"] = [blocked]
    review.given("keep 1", "keep 2").approved("--provider", "openai", "--model", "small")
    assert [review.screen("run").exit_code for _ in range(2)] == [0, 0]
    assert review.outcomes() == {"keep 1": "human-review moderation", "keep 2": "auto-include"}
    assert len(provider.seen) == 2


@pytest.mark.parametrize(
    ("model", "rejected", "requests"),
    [
        ("openai/o4-mini", ("max_tokens", "temperature"), 2),
        ("our-alias", ("max_tokens", "temperature"), 4),
        ("gpt-5-local", ("max_completion_tokens",), 3),
    ],
)
def test_the_token_limit_is_sent_under_the_name_that_the_server_takes(
    review, provider, model, rejected, requests
):
    def check():
        bad = [name for name in rejected if name in provider.seen[-1].body]
        hint = " Use 'max_completion_tokens' instead." * (bad[:1] == ["max_tokens"])
        return bad and Fails(400, f"Unsupported parameter: '{bad[0]}'.{hint}")

    provider.always = check
    review.given("keep 1", "keep 2").approved("--provider", "openai", "--model", model)
    assert (review.screen("run", "--max-workers", "1").exit_code, len(provider.seen)) == (
        0,
        requests,
    )
    assert 4096 in provider.seen[-1].body.values()


def test_a_spend_limit_is_not_retried(review, provider):
    provider.always = Fails(
        429, details={"details": {"error_code": "enforced_spend_limit_reached"}}
    )
    review.given("keep 1", "keep 2").approved("--provider", "claude")
    assert "spend limit" in review.refusal("run", "--max-workers", "1")
    assert len(provider.seen) == 1


@pytest.mark.parametrize(
    ("value", "url"),
    [
        (":11434", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (' "gpu.example:99" ', "http://gpu.example:99"),
        ("gpu.example/llm/", "http://gpu.example:11434/llm"),
        ("http://gpu.example", "http://gpu.example"),
        ("https://:8443", "https://127.0.0.1:8443"),
        ("ollama.com", "https://ollama.com"),
        ("::1", "http://[::1]:11434"),
        ("[::]:99", "http://[::1]:99"),
    ],
)
def test_ollama_host_is_parsed_as_ollama_does(tmp_path, monkeypatch, value, url):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert find_endpoint("ollama", Environment(tmp_path / ".env"), None, None).url == url


def test_the_estimate_mentions_groqs_daily_limit(review):
    review.given("keep 1").approved()
    assert "daily token limit" in review.screen("criteria").stdout
    assert "daily token limit" not in review.screen("criteria", "--provider", "claude").stdout
