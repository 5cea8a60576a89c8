from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.report.score import ratio_text, score_summary
from qualint.score.formula import INPUTS, Reading, compose, r_factor


def readings(*values):
    padded = [*values, *[None] * (len(INPUTS) - len(values))]
    return {name: Reading(value, "") for name, value in zip(INPUTS, padded, strict=True)}


@pytest.mark.parametrize(
    ("least", "band", "below"),
    [
        ("0.85", "production-ready", "good"),
        ("0.70", "good", "acceptable"),
        ("0.50", "acceptable", "not-ready"),
    ],
)
def test_both_sides_of_each_band(least, band, below):
    assert compose(readings(*[Fraction(least)] * 6)).band == band
    assert compose(readings(*[Fraction(least) - Fraction(1, 10**30)] * 6)).band == below


def test_a_band_needs_half_of_the_weight():
    one = Fraction(1)
    half, less = (
        compose(readings(one, None, one, one)),
        compose(readings(None, None, one, one, one)),
    )
    assert (half.coverage, half.band) == (0.5, "production-ready")
    assert (less.coverage, less.band, less.r_factor) == (0.45, None, 1.0)


def test_no_input_gives_no_score():
    score = compose(readings())
    assert (score.r_factor, score.coverage, score.band, score.inputs) == (None, 0, None, {})


@given(st.lists(st.none() | st.fractions(0, 1), min_size=6, max_size=6))
def test_the_score_lies_between_its_inputs(values):
    present = [value for value in values if value is not None]
    score = r_factor(readings(*values))
    assert min(present) <= score <= max(present) if present else score is None


@pytest.mark.parametrize(
    ("value", "text"),
    [(1, "1.00"), (0, "0.00"), (0.3875, "0.3875"), (2 / 3, "0.6667"), (0.849999, "0.8499")],
)
def test_display_never_rounds_up_to_a_threshold(value, text):
    assert ratio_text(value) == text


def test_a_thin_summary_shows_inputs_and_flags_but_no_r_factor():
    headline, missing = score_summary(compose(readings(None, None, Fraction(3, 4), Fraction(1))))
    assert (
        headline == "R-factor: the evidence is too thin (30% coverage: scope 0.75, security 1.00)."
    )
    assert missing.endswith("--junit, --acceptance, --budget, --spent, --revisions")


def test_a_full_summary_is_one_line():
    summary = score_summary(compose(readings(*[Fraction(1, 4)] * 6)))
    assert summary == ["R-factor 0.25: not ready (100% coverage)."]
