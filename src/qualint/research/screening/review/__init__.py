"""Human review: decisions, ranking, stopping and validation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from qualint.research.extra import require
from qualint.research.screening.intake.papers import Paper

if TYPE_CHECKING:
    from qualint.research.screening.review.ranking import Ranker


def make_ranker(
    papers: Sequence[Paper], question: str, totals: Sequence[int | None] = ()
) -> "Ranker":
    """The ranker for both real and simulated reviews. It loads scikit-learn, which is slow."""
    require("sklearn")
    from qualint.research.screening.review.ranking import Ranker

    return Ranker(papers, question, totals)
