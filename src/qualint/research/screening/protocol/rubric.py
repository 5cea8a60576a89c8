"""The six dimensions that a model scores."""

from collections.abc import Sequence
from typing import NamedTuple


class Dimension(NamedTuple):
    key: str  # in the model's reply
    column: str  # in the CSV files
    values: Sequence[int]
    measures: str
    anchors: str

    @property
    def scale(self) -> str:
        joiner = "to" if isinstance(self.values, range) else "or"
        return f"{self.values[0]} {joiner} {self.values[-1]}"


DIMENSIONS = (
    Dimension(
        "domain",
        "domain_score",
        range(11),
        "How well the population and setting fit the question",
        "10 the very same; 7-9 largely the same; 4-6 partly; 1-3 barely; 0 not at all",
    ),
    Dimension(
        "intervention",
        "intervention_score",
        range(11),
        "How central the question's intervention, tool or technique is",
        "10 the main subject; 7-9 a large part; 4-6 named; 1-3 hinted at; 0 absent",
    ),
    Dimension(
        "method",
        "method_score",
        range(6),
        "How strong the study design is",
        "5 randomised or experimental; 4 quasi-experimental; 3 survey or mixed methods; "
        "2 qualitative; 1 descriptive; 0 theory or opinion",
    ),
    Dimension(
        "outcomes",
        "outcomes_score",
        range(11),
        "How clearly results are measured",
        "10 stated and rigorously measured; 7-9 clear; 4-6 named; 1-3 implied; 0 none",
    ),
    Dimension(
        "exclusion",
        "exclusion_score",
        range(-20, 1),
        "Penalties, which add up but stop at -20",
        "-20 wrong domain; -15 wrong population; -10 review or editorial, unless the question "
        "asks for those; -5 published only as an abstract; 0 none",
    ),
    Dimension(
        "title_bonus",
        "title_bonus",
        (0, 10),
        "Whether the title shows the topic",
        "10 if it names both the domain and the intervention; else 0",
    ),
)

LOWEST_TOTAL = sum(dimension.values[0] for dimension in DIMENSIONS)
HIGHEST_TOTAL = sum(dimension.values[-1] for dimension in DIMENSIONS)
HIGHEST_WITHOUT_TITLE = HIGHEST_TOTAL - DIMENSIONS[-1].values[-1]

DEFAULT_THRESHOLDS = {"knowledge_repository": 25, "systematic_review": 40}
