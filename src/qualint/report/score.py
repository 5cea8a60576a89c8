"""The R-factor as JSON and as words."""

from typing import Any

from msgspec import to_builtins

from qualint.model import Report, Score, ScoreInput
from qualint.report.summary import verdict_line

_SHORT_NAMES = {
    "test_pass_rate": "tests",
    "acceptance_rate": "acceptance",
    "scope_accuracy": "scope",
    "security_clean_rate": "security",
    "budget_compliance": "budget",
    "first_try_rate": "first try",
}


def score_json(score: Score) -> dict[str, Any]:
    return {
        "r_factor": score.r_factor,
        "coverage": score.coverage,
        "band": score.band,
        "inputs": score.inputs,
        "details": [to_builtins(item) for item in score.details],
    }


def score_summary(score: Score) -> list[str]:
    """At most two plain lines, for `qualint check`."""
    flags = [item.flag.replace(" and ", ", ") for item in score.details if item.value is None]
    lines = [score_headline(score)]
    if flags:
        lines.append(f"Missing evidence: qualint score {', '.join(flags)}")
    return lines


def score_headline(score: Score) -> str:
    """With too little evidence for a band, the inputs are shown instead of the R-factor."""
    coverage = f"{score.coverage:.0%} coverage"
    if score.r_factor is None:
        return "R-factor: no evidence."
    if score.band is None:
        inputs = ", ".join(f"{short_name(n)} {ratio_text(v)}" for n, v in score.inputs.items())
        return f"R-factor: the evidence is too thin ({coverage}: {inputs})."
    return f"R-factor {ratio_text(score.r_factor)}: {score.band.replace('-', ' ')} ({coverage})."


def headline_with_verdict(score: Score, report: Report) -> str:
    """For output that also lists the inputs, where a thin R-factor is not misleading."""
    headline = score_headline(score)
    if score.r_factor is not None and not score.band:
        partial = f"R-factor {ratio_text(score.r_factor)} at only {score.coverage:.0%} coverage"
        headline = f"{partial}: the evidence is too thin for a band."
    return f"{headline} Check verdict: {verdict_line(report)}."


def input_cells(item: ScoreInput) -> tuple[str, str, str, str]:
    """The name, value, weight and origin."""
    if item.value is None:
        origin = f"{item.origin.removesuffix('.')}; use {item.flag}"
        return item.name, "missing", f"{item.weight:.2f}", origin
    return item.name, ratio_text(item.value), f"{item.weight:.2f}", item.origin


def short_name(name: str) -> str:
    return _SHORT_NAMES.get(name, name)


def ratio_text(value: float) -> str:
    """Two to four decimals. Never rounded up to a threshold that the value did not reach."""
    shown = round(value, 4)
    if shown > value and shown == round(shown, 2):
        shown -= 0.0001
    return f"{shown:.4f}".removesuffix("0").removesuffix("0")
