"""Two reviewers, the stopping test and the full-text stage."""

from fractions import Fraction
from math import comb, floor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.research.screening.review.progress import p_text
from qualint.research.screening.review.stopping import StoppingTest, missed_target_p_value

ALICE, BOB = ("--reviewer", "Alice"), ("--reviewer", "bob")
FULL_TEXT = ("--stage", "full-text")


def decide(review, answers, *options):
    """One session for each answer, since the order changes with each decision."""
    for title, keys in answers.items():
        queue = [item["title"] for item in review.json("review", *options)["queue"]]
        shown = review.screen("review", *options, stdin="s\n" * queue.index(title) + f"{keys}\nq\n")
    return shown.stdout


def flow(review, *names):
    counts = review.json("report")["prisma"]
    return tuple(counts[name] for name in names)


@pytest.fixture
def three(review):
    review.given("maybe a", "maybe b", "maybe c", "drop d")
    review.approved("--include", "Adults", "--exclude", "No control group").screen("run")
    return review


def test_reviewers_are_blind_and_resolve_their_disagreements(three):
    before = {path: path.read_bytes() for path in three.output.glob("*.*")}
    decide(three, {"maybe a": "i", "maybe b": "i hunch", "maybe c": "e rats"}, *ALICE)
    assert {path: path.read_bytes() for path in before} == before
    shown = decide(three, {"maybe a": "i", "maybe b": "e"}, *BOB)
    assert ("hunch" in shown, "alice" in shown, "Include: Adults" in shown) == (False, False, True)
    assert flow(three, "sought_for_retrieval", "pending", "conflicts") == (1, 2, 1)
    decide(three, {"maybe c": "e mice"}, *BOB)
    shown = three.screen("review", "--queue", "conflicts", *BOB, stdin="e talked\n").stdout
    assert "alice included this paper: hunch" in shown
    assert three.rows("human_review_decisions")[0]["resolved_by"] == "bob"
    assert [row["human_reasoning"] for row in three.rows("excluded_papers")] == [
        "talked",
        "rats; mice",
        "",
    ]
    [pair] = three.json("report")["agreement"]
    assert (pair["papers"], pair["agreement"], pair["kappa"]) == (3, 0.6667, 0.4)


def test_overruling_the_model_needs_the_second_reviewer_too(three):
    decide(three, {"maybe a": "i"}, *BOB)
    three.screen("review", "--queue", "excluded", *ALICE, stdin="i\n")
    assert flow(three, "excluded", "pending") == (0, 4)
    decide(three, {"drop d": "i"}, *BOB)
    assert flow(three, "sought_for_retrieval", "pending") == (1, 3)


@pytest.mark.parametrize("name", ["../x", "", "a/b", "."])
def test_a_reviewers_name_cannot_leave_the_folder(three, name):
    assert "Invalid reviewer name" in three.refusal("review", "--reviewer", name)


@pytest.mark.parametrize("folder", ["", "reviewers/alice/"])
def test_a_git_conflict_is_an_error_that_names_its_lines(three, folder):
    text = (
        "title,human_decision\n<<<<<<< HEAD\nmaybe a,include\n=======\nmaybe a,exclude\n>>>>>>> b\n"
    )
    three.repo.write({f"data/02_screening/{folder}human_review_decisions.csv": text})
    assert "git conflict, with markers on lines 2, 4, 6" in three.refusal("report")


def by_definition(labels, total, target):
    fewest = floor(sum(labels) / Fraction(str(target))) + 1
    values = []
    for size in range(1, len(labels) + 1):
        hits, left = sum(labels[-size:]), total - len(labels) + size
        relevant = fewest - sum(labels) + hits
        if relevant > left:
            return 0
        ways = sum(comb(relevant, k) * comb(left - relevant, size - k) for k in range(hits + 1))
        values.append(ways / comb(left, size))
    return min(values)


@given(
    st.lists(st.booleans(), min_size=1, max_size=40),
    st.integers(0, 30),
    st.sampled_from([0.7, 0.95]),
)
def test_the_p_value_is_the_lowest_over_all_final_samples(labels, unread, target):
    total = len(labels) + unread
    expected = by_definition(labels, total, target)
    assert missed_target_p_value(labels, total, target) == pytest.approx(expected, abs=1e-12)


def test_the_p_value_equals_buscarpys():
    labels = [True] * 20 + [False] * 30 + [True] + [False] * 100
    assert missed_target_p_value(labels, 200, 0.95) == pytest.approx(0.10665699256303283)


@pytest.mark.parametrize(("p", "text"), [(0.0497, "0.0497"), (0.0503, "0.050"), (0.0123, "0.012")])
def test_rounding_does_not_hide_that_the_test_passed(p, text):
    test = StoppingTest(read=9, included=1, unread=9, p_value=p, passed=p < 0.05)
    assert p_text(test) == f"p = {text}"


def test_a_stop_is_logged_counted_and_can_be_taken_back(three):
    assert "No paper has been read" in three.refusal("stop", "--reason", "Tired")
    assert "Stopping test not passed" in three.screen("review", stdin="i\n").stdout
    assert "give a reason" in three.refusal("stop")
    three.screen("review", stdin="x Out of time\n")
    assert flow(three, "unread", "screened", "pending", "status") == (2, 2, 0, "complete")
    assert [row["final_decision"] for row in three.rows("unread_papers")] == ["unread"] * 2
    methods = three.json("report")["methods"]
    assert "2 records unread, before the statistical" in methods and "Out of time" in methods
    three.screen("stop", "--undo")
    assert flow(three, "unread", "pending") == (0, 2)
    assert [row["action"] for row in three.rows("stop_log")] == ["stop", "resume"]


def test_a_stop_does_not_cover_papers_added_later(three):
    three.screen("review", stdin="i\nx Enough\n")
    three.given("maybe a", "maybe b", "maybe c", "maybe new").screen("criteria", "--approve")
    assert "no longer applies" in three.screen("run").stderr
    assert flow(three, "unread", "pending") == (0, 3)


def test_screening_ends_when_every_reviewer_has_stopped(three):
    decide(three, {"maybe a": "i"}, *ALICE)
    decide(three, {"maybe b": "e"}, *BOB)
    assert "--reviewer" in three.refusal("stop", "--reason", "Enough")
    three.screen("stop", *ALICE, "--reason", "Enough")
    assert flow(three, "unread", "pending") == (0, 3)
    assert three.json("stop", *BOB, "--confidence", "0.1")["passed"]
    assert flow(three, "unread", "pending", "sought_for_retrieval") == (1, 0, 1)


def test_changing_an_old_decision_does_not_move_it_in_the_reading_order(three):
    rows = "maybe a,exclude,2020-01-01\nmaybe b,include,2020-01-02\n"
    path = "data/02_screening/human_review_decisions.csv"
    three.repo.write({path: f"title,human_decision,reviewed_at\n{rows}"})
    before = three.json("review")["stopping"]
    decide(three, {"maybe a": "e again"}, "--queue", "decided")
    assert three.json("review")["stopping"] == before


@pytest.fixture
def sought(review):
    review.given(*(f"keep {n}" for n in range(5))).approved("--exclude", "Wrong design")
    review.screen("run")
    return review


def test_the_full_text_stage_fills_the_rest_of_the_flow(sought):
    assert flow(sought, "studies_included", "status") == (None, "complete")
    sought.screen("review", *FULL_TEXT, stdin="i\ng 1\nr No library has it\ne 1\n")
    assert flow(sought, "full_text_pending", "status") == (1, "incomplete")
    sought.screen("review", *FULL_TEXT, stdin="e Not <adults>\n")
    names = ("not_retrieved", "assessed_for_eligibility", "reports_included", "studies_included")
    assert flow(sought, *names, "status") == (1, 4, 2, 1, "complete")
    diagram = (sought.output / "prisma_flow.svg").read_text("utf-8")
    assert "Not &lt;adults&gt; (n = 1)" in diagram and "Wrong design (n = 1)" in diagram
    first, second, *_ = sought.rows("full_text_reports")
    assert first["study"] == second["study"] == first["screening_id"]
    assert (sought.output / "included_reports.ris").read_text("utf-8").count("TY  -") == 2


@pytest.mark.parametrize("keys", ["e\n", "e 3\n", "e Too old\n"])
def test_a_reason_must_be_on_the_reviews_list(sought, keys):
    sought.repo.write({"qualint.toml": '[screen]\nexclusion_reasons = ["Age", "Design"]\n'})
    assert "1. Age; 2. Design" in sought.refusal("review", *FULL_TEXT, stdin=f"e design\n{keys}i\n")
    assert flow(sought, "reports_excluded_by_reason", "reports_included") == ({"Design": 1}, 0)


def test_different_exclusion_reasons_are_a_conflict(sought):
    sought.screen("review", *FULL_TEXT, *ALICE, stdin="e 1\ng Trial A\ni\n")
    sought.screen("review", *FULL_TEXT, *BOB, stdin="e Children\ni\ng trial a\n")
    assert flow(sought, "full_text_conflicts", "reports_included", "studies_included") == (1, 2, 1)
    sought.screen("review", *FULL_TEXT, "--queue", "conflicts", stdin="e children\n")
    assert flow(sought, "reports_excluded_by_reason") == ({"Children": 1},)


def test_a_failed_validation_shows_in_the_diagram(review):
    review.given("keep 1", "drop 2").approved().screen("run")
    decide(review, {"keep 1": "e", "drop 2": "i"}, "--queue", "sample")
    diagram = (review.output / "prisma_flow.svg").read_text("utf-8")
    assert "flow diagram: validation failed" in diagram and "-1.00" in diagram
