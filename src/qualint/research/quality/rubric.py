"""The ratings and points of the score and of GRADE. source-metadata.schema.json must match."""

import re

from qualint.research.record import WorkType

DEFAULT_WEIGHTS = {
    "authority": 0.30,
    "currency": 0.20,
    "accuracy": 0.25,
    "coverage": 0.15,
    "objectivity": 0.10,
}

UNRANKED = 5
TIER_POINTS = {
    "a*": 40,
    "a": 30,
    "b": 20,
    "c": 10,
    "unranked": UNRANKED,
    "q1": 30,
    "q2": 20,
    "q3": 10,
    "q4": 10,
}
RANKED_TYPES = frozenset({WorkType.JOURNAL, WorkType.CONFERENCE})
UNRANKED_TYPES = frozenset({WorkType.PREPRINT, WorkType.WEB})

# (fewest citations, points), from the top.
CITATION_POINTS = ((100, 30), (50, 20), (10, 10), (0, 5))
WELL_CITED = CITATION_POINTS[0][0]

# (maximum age, points, the citations needed for a bonus, points with the bonus), newest first.
CURRENCY_POINTS = ((2, 100, 0, 100), (5, 80, 10, 90), (10, 60, 100, 80), (None, 40, 100, 70))
YEARS_AHEAD = 1  # a work in press may carry next year's date

REVIEWED, UNREVIEWED = 40, 20
REVIEW_POINTS = {
    WorkType.JOURNAL: REVIEWED,
    WorkType.CONFERENCE: REVIEWED,
    WorkType.PREPRINT: UNREVIEWED,
    WorkType.BOOK: UNREVIEWED,
    WorkType.THESIS: UNREVIEWED,
    WorkType.REPORT: UNREVIEWED,
    WorkType.STANDARD: UNREVIEWED,
    WorkType.WEB: 5,
}

APPRAISAL_POINTS = {
    "author_reputation": {"leading": 30, "established": 25, "emerging": 15, "none": 5},
    "methodology": {"rigorous": 30, "adequate": 20, "unclear": 10},
    "data_availability": {"open": 30, "on_request": 15, "unavailable": 5},
    "coverage": {"comprehensive": 90, "focused": 70, "limited": 50, "narrow": 20},
    "objectivity": {"high": 95, "mostly": 80, "some_bias": 60, "biased": 25},
}

# (the highest h-index among the authors, reputation), from the top.
REPUTATIONS = ((40, "leading"), (15, "established"), (0, "emerging"))

# The evidence coverage that a source needs to get a score, and a scholarly work to be rejected.
COVERAGE_TO_SCORE = 50
COVERAGE_TO_REJECT = 70
AUTHORITY_GAP = 40  # authority this far above accuracy is a conflict signal

LEVELS = ("Very Low", "Low", "Moderate", "High")
STARTING_LEVELS = {
    "randomized_trial": "High",
    "observational_study": "Low",
    "case_series": "Very Low",
    "case_report": "Very Low",
    "expert_opinion": "Very Low",
}
# Designs that have another design's starting level, unless the config sets their own.
DESIGN_KINDS = {
    "rct": "randomized_trial",
    "randomised_trial": "randomized_trial",
    "randomized_controlled_trial": "randomized_trial",
    "randomised_controlled_trial": "randomized_trial",
    "clinical_trial": "observational_study",  # not known to be randomized
    "cohort": "observational_study",
    "cohort_study": "observational_study",
    "case_control": "observational_study",
    "case_control_study": "observational_study",
    "cross_sectional": "observational_study",
    "cross_sectional_study": "observational_study",
}
REVIEW_DESIGNS = frozenset({"systematic_review", "meta_analysis"})
# Publication types of PubMed, Embase and Semantic Scholar, as lower-case letters. The first wins.
DESIGN_OF_TYPE = (
    ("metaanalysis", "meta_analysis"),
    ("systematicreview", "systematic_review"),
    ("randomizedcontrolledtrial", "randomized_trial"),
    ("randomisedcontrolledtrial", "randomized_trial"),
    ("controlledclinicaltrial", "clinical_trial"),
    ("clinicaltrial", "clinical_trial"),
    ("observationalstudy", "observational_study"),
    ("casereport", "case_report"),
    ("editorial", "expert_opinion"),
)
UNREVIEWED_TYPES = frozenset(
    {"editorial", "editorialmaterial", "news", "newspaperarticle", "preprint", "interview"}
)

DOWNGRADES = ("risk_of_bias", "inconsistency", "indirectness", "imprecision", "publication_bias")
DOWNGRADE_STEPS = {
    **dict.fromkeys(("none", "low", "not_serious", "false"), 0),
    **dict.fromkeys(("serious", "moderate", "high", "true"), -1),
    "very_serious": -2,
}
UPGRADE_STEPS = {
    "large_effect": {"false": 0, "true": 1, "very_large": 2},
    "dose_response": {"false": 0, "true": 1},
    "confounders_adjusted": {"false": 0, "true": 1},
}
MOST_UPGRADE = 2
# The results in AIWG's `quality_assessment` block. They are shown but not used.
DECLARED_RESULTS = ("grade_baseline", "final_grade")

_SEPARATORS = re.compile(r"[\s_-]+")
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(?:\.[0-9]{1,30})?")


def fold(word: str) -> str:
    """Words ignore case, and a space or `-` equals `_`."""
    return _SEPARATORS.sub("_", word.strip().lower())


def number(text: str) -> int | float | None:
    if not _NUMBER.fullmatch(text.strip()):
        return None
    return int(value) if (value := float(text)).is_integer() else value


def figure(text: str) -> int | float | None:
    """A number from 0 to 100."""
    value = number(text)
    return value if value is not None and 0 <= value <= 100 else None


def level_named(word: str) -> str | None:
    return next((level for level in LEVELS if fold(level) == fold(word)), None)
