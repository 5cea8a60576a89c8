import random

import pytest

from tests.research.screening.support import table

TITLES = ["keep 1", "keep 2", "maybe 3", "drop 4", *(f"drop {n}" for n in range(5, 11))]
LABELS = ["1", "no", "Include", "0", "0", "0", "0", "0", "0", ""]


@pytest.mark.parametrize(
    "file", [(), ("labels.csv",), ("data/02_screening/all_screened_papers.csv",)]
)
def test_a_finished_run(review, file):
    review.repo.write({"labels.csv": table(*TITLES[::-1], Truth=LABELS[::-1])})
    review.given(*TITLES, truth=LABELS).approved().screen("run")
    report = review.json("evaluate", *file, "--label", "truth")
    assert (report["records"], report["unlabelled"], report["lost"]) == (9, 1, 0)
    assert (report["recall"], report["precision"]) == (1, 0.6667)
    assert (report["auto_include_recall"], report["auto_include_precision"]) == (0.5, 0.5)
    assert (report["read_to_95"], report["wss_95"]) == (3, round(6 / 9 - 0.05, 4))


def test_a_lost_paper_lowers_recall(review):
    review.given("keep 1", "drop 2", "drop 3", label=[1, 1, 0]).approved().screen("run")
    assert "50.0%  of the includes were not excluded" in review.screen("evaluate").stdout


def corpus(labels, telling):
    chance = random.Random(0)
    filler = [f"w{n}" for n in range(150)]
    topic = ["tutor", "fluency", "dialogue", "accent"] if telling else filler
    abstracts = [
        " ".join(chance.sample(filler, 12) + chance.sample(topic if label else filler, 2))
        for label in labels
    ]
    return table(*["A study"] * len(labels), abstract=abstracts, label=labels)


def test_a_simulated_review_saves_work_only_if_the_text_predicts_the_label(review):
    labels = [1] * 20 + [0] * 140
    review.repo.write({"telling.csv": corpus(labels, True), "noise.csv": corpus(labels, False)})
    simulate = ("--simulate", "--question", "Which?", "--seed", "2")
    report = review.json("evaluate", "telling.csv", *simulate)
    assert report == review.json("evaluate", "telling.csv", *simulate)
    assert report["wss_95"] == round((160 - report["read_to_95"]) / 160 - 0.05, 4) > 0.6
    assert report["recall"] == 0.95
    assert (report["stop"]["recall"], report["read_to_95"] < report["stop"]["read"] < 160) == (
        1,
        True,
    )
    relaxed = review.json("evaluate", "telling.csv", *simulate, "--recall-target", "0.8")
    assert relaxed["stop"]["read"] < report["stop"]["read"]
    assert review.json("evaluate", "noise.csv", *simulate)["wss_95"] < 0.25


@pytest.mark.parametrize(
    ("labels", "column", "said"),
    [
        ([1, 0], "lable", "Did you mean `label`?"),
        ([1, "maybe"], "label", "a.csv:3: `label` is `maybe`"),
        ([0, 0], "label", "at least one include"),
    ],
)
def test_bad_labels_are_named(review, labels, column, said):
    review.repo.write({"a.csv": table("A", "B", label=labels)})
    assert said in review.refusal("evaluate", "a.csv", "--label", column)


def test_an_output_file_saved_by_a_spreadsheet(review):
    saved = "Title;Decision;Total Score;Label\nA;auto-exclude;-5;0\nB;Auto-Include;40;1\n"
    review.repo.write({"saved.csv": saved})
    assert review.json("evaluate", "saved.csv")["read_to_95"] == 1
