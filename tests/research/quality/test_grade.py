import pytest

from qualint.research.quality.policy import GradeOptions, Policy
from tests.research.sources import assessed


def graded(design, **factors):
    return assessed(grade={"study_design": design, **factors}).grade


@pytest.mark.parametrize(
    ("design", "factors", "rating"),
    [
        ("Randomized Controlled Trial", {}, "High"),
        ("rct", {"imprecision": "serious"}, "Moderate"),
        (
            "rct",
            {"risk_of_bias": "very serious", "indirectness": True, "imprecision": "high"},
            "Very Low",
        ),
        ("rct", {"risk_of_bias": "none", "inconsistency": False, "imprecision": "low"}, "High"),
        ("cohort", {"risk_of_bias": "moderate"}, "Very Low"),
        ("cohort", {"large_effect": True}, "Moderate"),
        ("cohort", {"large_effect": "On", "imprecision": "off"}, "Moderate"),
        ("cohort", {"large_effect": "very_large", "dose_response": "yes"}, "High"),
        ("cohort", {"large_effect": True, "imprecision": "serious"}, "Very Low"),
        ("case-series", {"large_effect": True}, "Very Low"),
        ("meta-analysis", {"included_design": "cohort"}, "Low"),
        ("systematic review", {"included_design": "rct"}, "High"),
        ("meta-analysis", {}, None),
        ("simulation", {}, None),
        (None, {"large_effect": True}, None),
    ],
)
def test_rating(design, factors, rating):
    assert graded(design, **factors).rating == rating


def test_the_reasoning_shows_what_counted_and_what_did_not():
    grade = graded("cohort", large_effect=True, imprecision="serious", risk_of_bias="low")
    assert grade.reasoning == (
        "Starts at Low: cohort.",
        "Down for imprecision: serious (-1).",
        "Ignored (large effect): downgraded evidence is not upgraded.",
        "Not assessed: inconsistency, indirectness, publication bias.",
    )


def test_aiwg_lists_count_but_its_conclusions_do_not():
    block = {"downgrade_factors": ["Imprecision", "too_new"], "final_grade": "very_low"}
    grade = assessed(study_design="rct", quality_assessment=block).grade
    assert grade.rating == "Moderate"
    assert "very_low (not used)" in grade.reasoning[-1]


def test_the_config_sets_levels_and_factors():
    levels = {"observational_study": "moderate", "Benchmark": "Very Low"}
    policy = Policy(grade=GradeOptions(levels, downgrade_factors=("imprecision",)))
    assert (
        assessed(policy, grade={"study_design": "cohort", "indirectness": True}).grade.rating
        == "Moderate"
    )
    assert assessed(policy, grade={"study_design": "benchmark"}).grade.rating == "Very Low"
