import json

import pytest

from qualint.errors import UnreadableFileError
from qualint.score.readers.transcript import read_usage


def lines(*entries):
    return "".join(f"{json.dumps(entry)}\n" for entry in entries)


def reply(name, output, second=0, **fields):
    usage = {"input_tokens": 1, "cache_creation_input_tokens": 2, "cache_read_input_tokens": 7}
    message = {"id": name, "usage": {**usage, "output_tokens": output}, "content": []}
    timestamp = f"2026-01-01T00:00:{second:02}.000Z"
    return {
        "message": message,
        "requestId": "r",
        "sessionId": "s",
        "timestamp": timestamp,
        **fields,
    }


def codex(kind, second=0, **payload):
    timestamp = f"2026-01-01T00:00:{second:02}Z"
    return {"type": "event_msg", "timestamp": timestamp, "payload": {"type": kind, **payload}}


def codex_total(tokens, second=0):
    return codex("token_count", second, info={"total_token_usage": {"total_tokens": tokens}})


TURN = {"type": "system", "subtype": "turn_duration", "durationMs": 1500}
RESULT = {
    "type": "result",
    "duration_ms": 2000,
    "modelUsage": {"a": {"inputTokens": 5, "outputTokens": 6}, "b": {"outputTokens": 1}},
}


@pytest.mark.parametrize(
    ("text", "tokens", "seconds"),
    [
        (
            lines(reply("a", 1), reply("a", 90), reply("a", 5), reply("b", 40, 30)) + '{"cut',
            150,
            30,
        ),
        (lines(reply("a", 0), TURN, reply("b", 0, 59), TURN), 20, 3),
        (lines(reply("a", 0), RESULT), 12, 2),
        (json.dumps(RESULT, indent=2), 12, 2),
        (lines(codex_total(100), codex_total(250, 9), codex("token_count", 9, info=None)), 250, 9),
        (lines(codex_total(5), codex("task_complete", 50, duration_ms=4000)), 5, 4),
    ],
    ids=range(6),
)
def test_tokens_and_duration(repo, text, tokens, seconds):
    usage = read_usage(repo.write({"s.jsonl": text}).root, ["s.jsonl"])
    assert (usage.tokens, usage.seconds) == (tokens, seconds)
    assert usage.unreadable_lines == text.count("cut")


@pytest.mark.parametrize("patterns", [["s.jsonl"], ["**/*.jsonl"]])
def test_subagents_count_once(repo, patterns):
    repeated = reply("a", 90, isSidechain=True, requestId="other")
    subagent = lines(repeated, reply("c", 10, 20, isSidechain=True))
    repo.write(
        {"s.jsonl": lines(reply("a", 90), reply("b", 0, 30)), "s/subagents/x.jsonl": subagent}
    )
    assert read_usage(repo.root, patterns)[:2] == (130, 30)


@pytest.mark.parametrize("text", ["", "text", '{"type": "user"}', "[" * 9999], ids=range(4))
def test_a_file_without_usage_is_refused(repo, text):
    with pytest.raises(UnreadableFileError, match=r"s\.jsonl: no token usage"):
        read_usage(repo.write({"s.jsonl": text}).root, ["s.jsonl"])


def test_score_and_checkpoint_read_a_transcript(repo):
    repo.write({"s.jsonl": lines(reply("a", 115), TURN)})
    budget = repo.json("score", "--transcript", "s.jsonl", "--budget", "100")["details"][4]
    assert (budget["value"], budget["origin"]) == (
        0.75,
        "spent 125 of 100 tokens in 2 s, from s.jsonl",
    )
    for _again in range(2):
        measures = repo.json("checkpoint", "--transcript", "s.jsonl")["measures"][:2]
        # A session that is measured again is not its own baseline.
        assert [(m["value"], m["source"], m["points"]) for m in measures] == [
            (125, "transcript", 0),
            (1.5, "transcript", 0),
        ]
