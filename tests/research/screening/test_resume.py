import shutil
import signal
import subprocess
import threading

import pytest

from tests.research.screening.support import Says, reply
from tests.support import QUALINT, posix_only

TITLES = [f"{word} {n}" for n in range(4) for word in ("keep", "maybe", "drop")]


def stalled_run(review, provider, *options):
    """A real process that has had five replies, and waits for its sixth."""
    reached, release = threading.Event(), threading.Event()

    def stall():
        reached.set()
        release.wait(120)

    provider.script[TITLES[5]] = [stall]
    arguments = [*QUALINT, "screen", "run", "--max-workers", "1", *options]
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert reached.wait(120)
    return process, release


def sheets(review):
    return {path.name: path.read_bytes() for path in review.output.glob("*.csv")}


@pytest.mark.parametrize(
    "chosen", ["groq", "claude", "ollama --model small", "openai --model small"]
)
def test_a_killed_run_resumes_to_the_files_of_an_unbroken_one(review, provider, chosen):
    review.given(*TITLES).approved("--provider", *chosen.split()).screen("run")
    unbroken = sheets(review)
    shutil.rmtree(review.output)
    process, release = stalled_run(review, provider)
    assert "another `qualint screen` command" in review.refusal("run")
    process.kill()
    process.communicate()
    release.set()
    with (review.output / "journal.jsonl").open("ab") as journal:
        journal.write(b'{"version": 1, "key": "torn')
    provider.seen.clear()
    assert review.screen("run").exit_code == 0
    assert provider.titles == sorted(TITLES[5:])
    assert sheets(review) == unbroken
    assert review.json("run")["this_run"]["replies"] == 0


@posix_only
@pytest.mark.parametrize("presses, scored", [(1, 6), (2, 5)])
def test_ctrl_c_keeps_the_reply_in_flight_unless_pressed_twice(review, provider, presses, scored):
    review.given(*TITLES).approved()
    process, release = stalled_run(review, provider)
    process.send_signal(signal.SIGINT)
    assert b"Waiting for 1 reply" in process.stderr.readline()
    if presses == 1:
        release.set()
    else:
        process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    release.set()
    assert process.returncode == 130
    assert list(review.outcomes().values()).count("error not-screened") == len(TITLES) - scored
    assert len(review.rows("relevant_papers")) == 2


def test_a_new_threshold_needs_no_request_and_no_key(review, provider, monkeypatch):
    review.given("maybe 1").approved().screen("run")
    monkeypatch.delenv("GROQ_API_KEY")
    review.approved("--auto-include", "15").screen("run")
    assert (review.outcomes(), len(provider.seen)) == ({"maybe 1": "auto-include"}, 1)


def test_new_text_criteria_or_model_is_scored_again(review, provider):
    review.given("keep 1").approved().screen("run")
    review.given("keep 1", abstract=["Another abstract."]).screen("run")
    review.approved("--exclude", "Children").screen("run")
    review.screen("run", "--model", "other")
    assert len(provider.seen) == 4
    assert "- Children" in provider.seen[2].body["messages"][0]["content"]


def test_papers_with_one_title_keep_their_own_replies(review, provider):
    provider.script["keep 1"] = [Says(reply((0, 0, 0, 0, -20, 0), []))]
    texts = ["About rocks.", "It was measured in a controlled trial.", "About rocks."]
    review.given(*["keep 1"] * 3, abstract=texts).approved().screen("run", "--max-workers", "1")
    decisions = [row["decision"] for row in review.rows()]
    assert (decisions, len(provider.seen)) == (["auto-exclude", "auto-include", "auto-exclude"], 2)


def test_a_smaller_input_is_noticed(review):
    review.given("keep 1", "keep 2").approved().screen("run")
    assert "1 paper that this input lacks" in review.given("keep 1").screen("run").stderr


def test_files_of_a_later_format_are_refused(review):
    review.given("keep 1").approved().screen("run")
    (review.output / "journal.jsonl").write_text('{"version": 2}\n', encoding="utf-8")
    assert "newer qualint" in review.refusal("run")


def test_the_journal_keeps_its_stored_key_for_an_unusable_reply(review, provider):
    provider.always = Says(reply(), cut_off=True)
    review.given("keep 1").approved().screen("run")
    assert '"fault": "it was cut off"' in (review.output / "journal.jsonl").read_text("utf-8")
