import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.cli.trend.chart import ASCII, chart
from qualint.score.evidence import gather_score
from qualint.score.history import record_score
from qualint.settings.score import ScoreSettings
from tests.support import Repo


def record(repo, **evidence):
    repo.commit()
    return record_score(repo.root, gather_score(repo.root, ScoreSettings(**evidence), None))


def test_record_then_export_to_another_clone(repo, tmp_path):
    assert "No score is recorded" in repo.run("trend").stdout
    commit = repo.commit()
    repo.run("score", "--acceptance", "3/4", "--record")
    repo.run("trend", "--export", tmp_path / "history.json")
    clone = Repo(tmp_path / "clone")
    assert clone.json("trend", "--import", tmp_path / "history.json")["imported"] == 1
    (score,) = clone.json("trend")["scores"]
    assert (score["commit"], score["inputs"]) == (commit, {"acceptance_rate": 0.75})


def test_direction_and_the_input_that_moved_most(repo):
    record(repo, acceptance="1/2", revisions=0)
    record(repo, acceptance="3/5", revisions=1)
    trend = repo.json("trend")
    moved = trend["scores"][-1]["comparison"]["moved"]
    assert trend["direction"] == "down"
    assert [move["name"] for move in moved] == ["first_try_rate", "acceptance_rate"]
    assert "Moved: first_try_rate 1.00 to 0.50" in repo.run("trend").stdout


def test_scores_from_different_inputs_are_not_compared(repo):
    first = record(repo, acceptance="1/2")
    record(repo, acceptance="1/2", revisions=0)
    assert repo.json("trend")["direction"] is None
    assert "different inputs: +first try" in repo.run("trend").stdout
    record(repo, acceptance="1/2")
    comparison = repo.json("trend")["scores"][-1]["comparison"]
    assert (comparison["against"], comparison["direction"]) == (first.id, "flat")


def test_last_and_branch_narrow_it(repo):
    record(repo, revisions=0), record(repo, revisions=1)
    repo.git("switch", "-c", "work")
    record(repo, revisions=3)
    scores = repo.json("trend", "--branch", "main", "--last", "1")["scores"]
    assert [score["r_factor"] for score in scores] == [0.5]


@pytest.mark.parametrize("width", [44, 120])
def test_it_fits_the_terminal(repo, width):
    for met in (3, 9, 5):
        record(repo, acceptance=f"{met}/11", revisions=met)
    text = repo.run("trend", env={"COLUMNS": str(width)}).stdout
    assert text.count("●") == 3
    assert max(map(len, text.splitlines())) <= width


@given(st.lists(st.floats(0, 1), min_size=1, max_size=40), st.integers(10, 100))
def test_the_chart_draws_each_value_that_fits_on_its_nearest_row(values, width):
    lines = chart([(value, "*") for value in values], width, ASCII)
    dots = sorted((x, float(line[:4])) for line in lines for x, c in enumerate(line) if c == "*")
    assert [row for _, row in dots] == pytest.approx(values[-(width - 6) :], abs=0.0501)
    assert max(map(len, lines)) <= width and len(lines) <= 12
