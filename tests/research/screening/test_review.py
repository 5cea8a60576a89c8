import pytest

from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.review import make_ranker
from qualint.research.screening.review.consensus import kappa
from qualint.research.screening.review.decisions import Outcome, Vote
from qualint.research.screening.review.queues import Assignment
from qualint.research.screening.review.session import Session
from qualint.research.screening.state import load_screening
from tests.research.screening.support import QUOTE, Says, paper, reply, table

DECISIONS = "data/02_screening/human_review_decisions.csv"


def queue(review, *options):
    return [item["title"] for item in review.json("review", *options)["queue"]]


def decided(review):
    return {row["title"]: row["human_decision"] for row in review.rows("human_review_decisions")}


@pytest.fixture
def scored(review, provider):
    provider.script["maybe high"] = [Says(reply((9, 9, 4, 8, 0, 0), [QUOTE, "not\x1b[2J there"]))]
    review.given("keep 1", "maybe low", "maybe high", "drop 2").approved().screen("run")
    return review


def test_the_likeliest_paper_comes_first_with_its_quotes_marked(scored):
    assert queue(scored) == ["maybe high", "maybe low"]
    shown = scored.screen("review").stdout
    assert f"was «{QUOTE}»." in shown
    assert "Not in the abstract: “not\\x1b[2J there”" in shown


def test_decisions_reach_the_outputs(scored):
    scored.screen("review", stdin="what\n\ni a real trial\nn off topic\nexclude\n")
    assert scored.titles("relevant_papers") == ["keep 1", "maybe high"]
    assert scored.titles("excluded_papers") == ["maybe low", "drop 2"]
    reasons = [row["human_reasoning"] for row in scored.rows("human_review_decisions")]
    assert reasons == ["a real trial", "off topic"]
    flow = scored.json("report")["prisma"]
    assert (flow["status"], flow["excluded_by_human"], flow["excluded"]) == ("complete", 1, 2)


def test_undo_takes_back_skips_and_decisions(scored):
    scored.screen("review", stdin="u\ns\nu\ne\ne\nu\ni\nq\n")
    assert decided(scored) == {"maybe high": "exclude", "maybe low": "include"}


def test_undo_reopens_an_earlier_sessions_decision_without_erasing_it(scored):
    scored.screen("review", "--queue", "excluded", stdin="\ufeffi\trescued\n")
    assert "kept until" in scored.screen("review", stdin="u\nq\n").stdout
    assert decided(scored) == {"drop 2": "include"}
    scored.screen("review", stdin="u\ne\nq\n")
    assert decided(scored) == {"drop 2": "exclude"}


def test_a_decision_saved_from_a_spreadsheet_during_a_session_is_kept(scored):
    session = Session(load_screening(ProjectLayout(scored.repo.root)), Assignment())
    session.decide(Vote(Outcome.INCLUDE))
    with (scored.repo.root / DECISIONS).open("a", encoding="utf-8") as sheet:
        sheet.write(",drop 2,,,,,,include\n")
    session.decide(Vote(Outcome.EXCLUDE))
    assert decided(scored) == {"maybe high": "include", "drop 2": "include", "maybe low": "exclude"}


def test_notes_under_repeated_headings_are_kept(scored):
    scored.repo.write({DECISIONS: "title,human_decision,note,note\ndrop 2,include,one,two\n"})
    scored.screen("review", stdin="i\n")
    assert {"one", "two"} <= set(scored.rows("human_review_decisions")[0].values())


def test_undoing_a_changed_decision_brings_back_the_old_one(scored):
    scored.screen("review", stdin="i first\nq\n")
    scored.screen("review", "--queue", "decided", stdin="e\nu\nq\n")
    assert [row["human_reasoning"] for row in scored.rows("human_review_decisions")] == ["first"]


def test_a_person_overrules_the_model_in_every_rerun(scored):
    scored.screen("review", "--queue", "excluded", stdin="i\n")
    scored.screen("review", "--queue", "included", stdin="e\n")
    assert "fits 1 decision" in scored.given("keep 1").screen("run").stderr
    scored.given("drop 2", "keep 1", abstract=[f"Now {QUOTE}."] * 2, year=[2020, 2021])
    scored.approved("--exclude", "Mice").screen("run", "--provider", "claude")
    assert scored.titles("relevant_papers") == scored.titles("auto_excluded") == ["drop 2"]
    assert scored.titles("excluded_papers") == ["keep 1"]


def test_an_inclusion_survives_a_merge_with_an_excluded_twin(review):
    titles = ["maybe chatbots help adults speak", "maybe chatbots help people talk"]
    review.repo.write({"a.csv": table(*titles)})
    review.approved("a.csv").screen("run")
    review.screen("review", stdin="i\ne\n")
    review.repo.write({"b.csv": table(*titles, doi=["10.1000/a"] * 2)})
    assert review.approved("b.csv", "a.csv").json("run")["prisma"]["screened"] == 1
    assert len(review.rows("relevant_papers")) == 1


def test_decisions_saved_by_a_spreadsheet_or_another_tool_count(review):
    review.given("drop é", "maybe 2", year=["2020.0", ""]).approved().screen("run")
    saved = "paper_id;human_decision;my_score\r\ndrop é_2020.0;Include ;7\r\nmaybe 2_nan;;\r\n"
    review.repo.write({DECISIONS: saved.encode("cp1252")})
    review.screen("review", stdin="e\n")
    assert review.titles("relevant_papers") == ["drop é"]
    assert review.rows("human_review_decisions")[0]["my_score"] == "7"


def test_an_unclear_row_excludes_nothing(review):
    review.given("maybe 1", "maybe 1", abstract=[f"A {QUOTE}", f"B {QUOTE}"]).approved()
    review.repo.write({DECISIONS: "paper_id,human_decision\nmaybe 1_nan,exclude\n"})
    assert review.json("run")["prisma"]["pending"] == 2
    review.screen("review", stdin="e\nq\n")
    assert review.json("run")["prisma"]["pending"] == 1


@pytest.mark.parametrize("row", ["keep 1,perhaps", '"keep 1,include,x', "keep, 1,include"])
def test_a_row_that_cannot_be_read_stops_the_command(scored, row):
    scored.repo.write({DECISIONS: f"title,human_decision\n{row}\n"})
    assert "human_review_decisions.csv: line 2" in scored.refusal("review")


def test_the_sample_is_blind_and_gives_kappa(review):
    rules = "ai_prisma_rubric: {human_validation: {required: yes, sample_size: 4}}"
    review.repo.write({"config.yaml": rules})
    review.given(*(f"{word} {n}" for word in ("keep", "drop") for n in range(5))).approved()
    assert "Validation incomplete" in review.screen("run").stdout
    keys = "".join("i\n" if "keep" in t else "e\n" for t in queue(review, "--queue", "sample"))
    shown = review.screen("review", "--queue", "sample", stdin=keys).stdout
    assert (keys.count("i"), "«" in shown, "It fits" in shown) == (2, False, False)
    check = review.json("report")["validation"]
    assert (check["status"], check["kappa"]) == ("passed", 1)


def test_kappa():
    pairs = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10
    assert kappa(pairs + [(False, False)] * 15) == pytest.approx(0.4)
    assert kappa([(True, True)]) is kappa([]) is None


@pytest.mark.parametrize("words", [("granite cliffs", "river fish"), ("花岗岩悬崖", "河里的鱼类")])
def test_the_order_learns_from_one_decision(words):
    ranker = make_ranker([paper(f"{words[n % 2]} {n}") for n in range(10)], "Anything?")
    for liked in (0, 1):
        assert {index % 2 for index in ranker.order({liked: True})[:5]} == {liked}
        assert {index % 2 for index in ranker.order({liked: False})[5:]} == {liked}


@pytest.mark.parametrize("titles", [[None], ["a", "b"], ["Same words"] * 150])
def test_papers_with_nothing_to_learn_from_are_still_ordered(titles):
    ranker = make_ranker([paper(title) for title in titles], "?")
    for known in ({}, {0: True}, {0: False}):
        assert sorted(ranker.order(known)) == list(range(len(titles)))


def test_a_cell_of_spaces_does_not_hide_the_paper_id(scored):
    scored.repo.write({DECISIONS: "paper_id, title, year, human_decision\ndrop 2_, , , include\n"})
    scored.screen("report")
    assert "drop 2" in scored.titles("relevant_papers")
