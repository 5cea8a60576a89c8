"""A person merges and splits records."""

import pytest

from tests.research.screening.support import table

TWINS = "drop the speaking skills of adult learners"
NEAR = (
    "maybe chatbots help adult learners to speak, part 1",
    "maybe chatbots help adult learners to speak, part 2",
)


@pytest.fixture
def searched(review):
    review.repo.write(
        {"a.csv": table(TWINS, NEAR[0], "maybe rocks"), "b.csv": table(TWINS, NEAR[1])}
    )
    review.approved("a.csv", "b.csv").screen("run")
    return review


def counts(review, command="report"):
    flow = review.json(command)["prisma"]
    return flow["duplicates_removed"], flow["screened"], flow["pending"]


def test_a_doubtful_pair_is_shown_side_by_side_and_its_merge_survives_a_rerun(searched):
    assert counts(searched) == (1, 4, 3)
    shown = searched.screen("duplicates", stdin="m\n").stdout
    assert any("part 1" in line and "part 2" in line for line in shown.splitlines())
    assert counts(searched) == counts(searched, "run") == (2, 3, 2)
    assert searched.json("duplicates")["queue"] == []
    assert [row["decided_by"] for row in searched.rows("duplicates")] == ["", "human"]


def test_a_pair_marked_as_different_is_not_asked_again(searched):
    searched.screen("duplicates", stdin="m\nu\nd\n")
    assert (counts(searched), searched.json("duplicates")["queue"]) == ((1, 4, 3), [])
    searched.screen("duplicates", "--queue", "decided", stdin="m\n")
    assert counts(searched) == (2, 3, 2)


def test_a_split_record_goes_to_a_person_at_no_cost(searched, provider):
    searched.screen("review", "--queue", "excluded", stdin="e\n")
    provider.seen.clear()
    searched.screen("duplicates", "--queue", "merged", stdin="d\n")
    assert counts(searched) == counts(searched, "run") == (0, 5, 4)
    twins = [row for row in searched.rows() if row["title"] == TWINS]
    assert [(row["final_decision"], row["reason"]) for row in twins] == [
        ("exclude", ""),
        ("pending", "split"),
    ]
    assert not provider.seen


def test_any_two_records_can_be_merged(searched):
    searched.screen("duplicates", "--pair", "rocks", "part 2", stdin="m\n")
    assert counts(searched) == (2, 3, 2)
    assert "No other record" in searched.refusal("duplicates", "--pair", "rocks", "fish")
    assert "Give a screening id" in searched.refusal("duplicates", "--pair", "maybe", "drop")


def test_merging_and_splitting_from_the_review_screen(searched):
    shown = searched.screen("review", stdin="d\nm\ni\ni\n").stdout
    assert ("1 possible duplicate" in shown, counts(searched)) == (True, (2, 3, 0))
    searched.screen("review", "--queue", "excluded", stdin="d\nd\nq\n")
    assert counts(searched) == (1, 4, 1)


def test_the_newest_decision_wins_over_a_chain_of_older_merges(searched):
    for pair in (("part 1", "rocks"), ("part 2", "part 1")):
        searched.screen("duplicates", "--pair", *pair, stdin="m\n")
    ids = [
        (m["kept_id"], m["other_id"])
        for m in searched.json("duplicates", "--queue", "decided")["queue"]
    ]
    ends = set(ids[0]) ^ set(ids[1])
    searched.screen("duplicates", "--pair", *ends, stdin="d\n")
    assert counts(searched) == (2, 3, 2)


def test_a_bad_row_is_named(searched):
    searched.repo.write(
        {"data/02_screening/duplicate_decisions.csv": "decision,first_id\njoin,p1\n"}
    )
    assert "duplicate_decisions.csv: line 2" in searched.refusal("report")


def test_merging_with_an_excluded_record_keeps_an_automatic_inclusion(review, provider):
    review.given("drop a", "keep the same paper").approved().screen("run")
    review.screen("duplicates", "--pair", "drop", "keep", stdin="m\n")
    assert (review.json("run")["prisma"]["sought_for_retrieval"], len(provider.seen)) == (1, 2)


def test_decisions_saved_again_are_read_but_not_those_of_a_later_format(searched):
    searched.screen("duplicates", stdin="m\n")
    path = "data/02_screening/duplicate_decisions.csv"
    text = searched.repo.read(path)
    searched.repo.write({path: text.replace(",p", ", p") + "  \n"})
    assert counts(searched) == (2, 3, 2)
    searched.repo.write({path: text.rstrip().removesuffix("1") + "2\n"})
    assert "newer qualint" in searched.refusal("report")


def test_an_empty_queue_asks_nothing(searched):
    shown = searched.screen("duplicates", "--queue", "decided").stdout
    assert shown == "There are no decided pairs.\n"
