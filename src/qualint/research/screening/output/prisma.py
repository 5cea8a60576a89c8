"""The counts of the PRISMA 2020 flow. What is not known is None, never 0."""

from collections import Counter

from msgspec import Struct

from qualint.research.screening.state import Screening


class Flow(Struct, frozen=True, kw_only=True):
    """identified - removed = screened = excluded + sought_for_retrieval + pending."""

    identified: int | None
    identified_by_source: dict[str, int]
    duplicates_removed: int | None
    # No record is removed unscreened: an automatic exclusion was screened, and counts there.
    removed_by_automation: int = 0
    removed_for_other_reasons: int = 0
    screened: int
    excluded: int
    excluded_by_human: int
    excluded_by_automation: int
    sought_for_retrieval: int
    pending: int
    status: str  # `complete`, or `incomplete` while anything is pending
    # The full-text stages come after screening by title and abstract.
    not_retrieved: None = None
    assessed_for_eligibility: None = None
    reports_excluded: None = None
    studies_included: None = None
    provider: str
    model: str
    date: str
    auto_include: int
    auto_exclude: int
    prompt_hash: str | None


def count_flow(screening: Screening) -> Flow:
    run, items = screening.run, screening.papers
    identified = run.collection.identified
    outcomes = Counter(item.included for item in items)
    by_human = sum(item.human is False for item in items)
    return Flow(
        identified=sum(identified.values()) if identified else None,
        identified_by_source=identified or {},
        duplicates_removed=run.collection.duplicates,
        screened=len(items),
        excluded=outcomes[False],
        excluded_by_human=by_human,
        excluded_by_automation=outcomes[False] - by_human,
        sought_for_retrieval=outcomes[True],
        pending=outcomes[None],
        status="incomplete" if outcomes[None] else "complete",
        provider=run.model.provider,
        model=run.model.name,
        date=max((entry.time for entry in screening.entries()), default=run.started)[:10],
        auto_include=run.criteria.auto_include,
        auto_exclude=run.criteria.auto_exclude,
        prompt_hash=run.prompt_hash[:12] if run.model.name else None,
    )


def shown(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def method_note(flow: Flow) -> str:
    if not flow.model:
        return f"No model was used, and every decision is a person's. Date: {flow.date}."
    return (
        f"Model: {flow.model} ({flow.provider}). Date: {flow.date}. Included at a score of "
        f"{flow.auto_include} or more, excluded below {flow.auto_exclude}. "
        f"Prompt hash: {flow.prompt_hash}."
    )
