"""The R-factor as JSON and as words."""

from typing import Any

from msgspec import to_builtins

from qualint.model import Score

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
    """Where the evidence is too thin for a band, the inputs stand in place of the R-factor."""
    coverage = f"{score.coverage:.0%} coverage"
    if score.r_factor is None:
        return "R-factor: no evidence."
    if score.band is None:
        inputs = ", ".join(f"{short_name(n)} {ratio_text(v)}" for n, v in score.inputs.items())
        return f"R-factor: the evidence is too thin ({coverage}: {inputs})."
    return f"R-factor {ratio_text(score.r_factor)}: {score.band.replace('-', ' ')} ({coverage})."


def short_name(name: str) -> str:
    return _SHORT_NAMES.get(name, name)


def ratio_text(value: float) -> str:
    """Two to four decimals. Never rounded up to a threshold that the value did not reach."""
    shown = round(value, 4)
    if shown > value and shown == round(shown, 2):
        shown -= 0.0001
    return f"{shown:.4f}".removesuffix("0").removesuffix("0")
