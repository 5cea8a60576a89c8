"""GRADE: the certainty of the evidence, from the study design and the `grade` block."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from qualint.research.quality import rubric
from qualint.research.quality.policy import GradeOptions
from qualint.wording import did_you_mean


class Step(Struct, frozen=True):
    factor: str
    judgement: str
    change: int  # in levels

    def __str__(self) -> str:
        word = "present" if self.judgement == "true" else self.judgement
        return f"{self.factor}: {word}".replace("_", " ") + f" ({self.change:+})"


class Grade(Struct, frozen=True):
    rating: str | None  # None means not rated
    study_design: str | None
    starting_level: str | None = None
    steps: tuple[Step, ...] = ()  # the factors that were declared and counted
    not_assessed: tuple[str, ...] = ()
    reasoning: tuple[str, ...] = ()
    warning: str | None = None


def grade(block: Mapping[str, str], options: GradeOptions, origin: str | None = None) -> Grade:
    """`origin` says where the study design comes from, if it was not declared."""
    design = block.get("study_design")
    declared = [
        f"Declared `{key}`: {block[key]} (not used)."
        for key in rubric.DECLARED_RESULTS
        if key in block
    ]
    start, why, warning = _start(block, options)
    why += f" The design comes from {origin}." if origin else ""
    if start is None:
        return Grade(None, design, reasoning=(why, *declared), warning=warning)
    down = list(_steps(block, dict.fromkeys(options.downgrade_factors, rubric.DOWNGRADE_STEPS)))
    up = list(_steps(block, {name: rubric.UPGRADE_STEPS[name] for name in options.upgrade_factors}))
    up, upgrade_notes = _allowed_upgrades(up, start, down)
    change = _change(down) + min(_change(up), rubric.MOST_UPGRADE)
    rating = rubric.LEVELS[max(0, min(rubric.LEVELS.index(start) + change, len(rubric.LEVELS) - 1))]
    rated = {step.factor for step in down}
    open_factors = tuple(name for name in options.downgrade_factors if name not in rated)
    reasoning = [
        why,
        *_moves([*down, *up]),
        *upgrade_notes,
        *_not_assessed(open_factors),
        *declared,
    ]
    return Grade(rating, design, start, (*down, *up), open_factors, tuple(reasoning))


def _start(block: Mapping[str, str], options: GradeOptions) -> tuple[str | None, str, str | None]:
    """The starting level if there is one, the reason, and a warning if the design is unknown."""
    design = block.get("study_design")
    if design is None:
        return None, "Not rated: there is no `grade.study_design`.", None
    levels = rubric.STARTING_LEVELS | {rubric.fold(d): w for d, w in options.starting_level.items()}
    basis, described = design, design
    if rubric.fold(design) in rubric.REVIEW_DESIGNS and rubric.fold(design) not in levels:
        if "included_design" not in block:
            return None, "Not rated: a review needs `grade.included_design`.", None
        basis = block["included_design"]
        described = f"{design} of {basis}"
    word = rubric.fold(basis)
    level = rubric.level_named(
        levels.get(word) or levels.get(rubric.DESIGN_KINDS.get(word, ""), "")
    )
    if level is None:
        hint = did_you_mean(word[:100], [*levels, *rubric.DESIGN_KINDS, *rubric.REVIEW_DESIGNS])
        warning = f"GRADE has no starting level for the design `{basis}`.{hint}"
        return None, f"Not rated: {warning}", warning
    return level, f"Starts at {level}: {described.replace('_', ' ')}.", None


def _steps(block: Mapping[str, str], factors: Mapping[str, Mapping[str, int]]) -> Iterator[Step]:
    for factor, changes in factors.items():
        word = rubric.fold(block.get(factor, ""))
        if word in changes:
            yield Step(factor, word, changes[word])


def _allowed_upgrades(up: list[Step], start: str, down: list[Step]) -> tuple[list[Step], list[str]]:
    claimed = ", ".join(step.factor.replace("_", " ") for step in up if step.change)
    if claimed and start != "Low":
        return [], [f"Ignored ({claimed}): only a design that starts Low can be upgraded."]
    if claimed and _change(down):
        return [], [f"Ignored ({claimed}): downgraded evidence is not upgraded."]
    is_capped = _change(up) > rubric.MOST_UPGRADE
    return up, [f"Upgrades count for at most +{rubric.MOST_UPGRADE}."] if is_capped else []


def _change(steps: list[Step]) -> int:
    return sum(step.change for step in steps)


def _moves(steps: list[Step]) -> list[str]:
    return [f"{'Up' if step.change > 0 else 'Down'} for {step}." for step in steps if step.change]


def _not_assessed(factors: tuple[str, ...]) -> list[str]:
    return [f"Not assessed: {', '.join(factors).replace('_', ' ')}."] if factors else []
