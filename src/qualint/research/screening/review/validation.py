"""A person's check of the automatic decisions, on a fixed sample."""

from itertools import chain, zip_longest
from typing import Any

from qualint.research.screening.hashing import digest
from qualint.research.screening.review.consensus import kappa
from qualint.research.screening.scoring.verdict import Decision
from qualint.research.screening.state import Screened, Screening


def validation_sample(screening: Screening) -> list[Screened]:
    """As many automatic includes as excludes where there are enough, in shuffled order."""
    shuffled = sorted(screening.papers, key=lambda item: item.paper.id)  # ids are hashes
    sides = [
        [item for item in shuffled if item.verdict.decision is decision]
        for decision in (Decision.EXCLUDE, Decision.INCLUDE)
    ]
    alternating = [item for item in chain.from_iterable(zip_longest(*sides)) if item]
    chosen = alternating[: screening.run.validation.sample_size]
    return sorted(chosen, key=lambda item: digest(item.paper.id))


def validation_summary(screening: Screening) -> dict[str, Any]:
    rules = screening.run.validation
    sample = validation_sample(screening)
    pairs = [
        (item.verdict.decision is Decision.INCLUDE, item.human)
        for item in sample
        if item.human is not None
    ]
    agreement = kappa(pairs)
    if not sample:
        status = "not-applicable"
    elif len(pairs) < len(sample):
        status = "incomplete"
    elif agreement is None:
        status = "undefined"
    else:
        status = "passed" if agreement >= rules.kappa_threshold else "failed"
    return {
        "required": rules.required,
        "status": status,
        "sample_size": len(sample),
        "reviewed": len(pairs),
        "kappa": None if agreement is None else round(agreement, 4),
        "kappa_threshold": rules.kappa_threshold,
    }
