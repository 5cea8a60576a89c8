"""The counts of the PRISMA 2020 flow. An unknown count is None, never 0."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from qualint.research.screening.intake.collection import Collection
from qualint.research.screening.review.decisions import Outcome
from qualint.research.screening.review.full_text import Report, count_reasons, reports
from qualint.research.screening.state import Screened, Screening


class Flow(Struct, frozen=True, kw_only=True):
    """The counts add up:

    identified - removed = screened = excluded + sought_for_retrieval + pending
    sought_for_retrieval = not_retrieved + assessed_for_eligibility + full_text_pending
    assessed_for_eligibility = reports_excluded + reports_included
    """

    identified: int | None
    identified_by_source: dict[str, int]
    identified_from_databases: int | None
    identified_from_registers: int | None
    registers: list[str]  # which keys of `identified_by_source` are registers
    duplicates_removed: int | None
    removed_by_automation: int = 0  # an automatic exclusion was screened, and is counted there
    removed_for_other_reasons: int  # the unread records
    unread: int
    screened: int
    excluded: int
    excluded_by_human: int
    excluded_by_automation: int
    sought_for_retrieval: int
    pending: int
    conflicts: int  # among the pending
    status: str  # `complete`, or `incomplete` while anything is pending
    # These are unknown until the full-text stage has begun.
    not_retrieved: int | None = None
    assessed_for_eligibility: int | None = None
    reports_excluded: int | None = None
    reports_excluded_by_reason: dict[str, int] = {}
    reports_included: int | None = None
    studies_included: int | None = None
    full_text_pending: int | None = None
    full_text_conflicts: int | None = None
    provider: str
    model: str
    date: str
    auto_include: int
    auto_exclude: int
    prompt_hash: str | None

    @property
    def waiting(self) -> int:
        return self.pending + (self.full_text_pending or 0)


def count_flow(screening: Screening) -> Flow:
    run = screening.run
    counts = _screening_counts(screening, screening.papers)
    counts |= _full_text_counts(screening, reports(screening), counts["pending"])
    return Flow(
        **_identification_counts(screening.collection),
        **counts,
        status="incomplete" if counts["pending"] or counts.get("full_text_pending") else "complete",
        provider=run.model.provider,
        model=run.model.name,
        date=max((entry.time for entry in screening.entries()), default=run.started)[:10],
        auto_include=run.criteria.auto_include,
        auto_exclude=run.criteria.auto_exclude,
        prompt_hash=run.prompt_hash[:12] if run.model.name else None,
    )


def _identification_counts(collection: Collection) -> dict[str, Any]:
    by_source = collection.identified or {}
    registers = [name for name in by_source if name in collection.registers]
    total, in_registers = sum(by_source.values()), sum(by_source[name] for name in registers)
    return {
        "identified": total if by_source else None,
        "identified_by_source": by_source,
        "identified_from_databases": total - in_registers if by_source else None,
        "identified_from_registers": in_registers if by_source else None,
        "registers": registers,
        "duplicates_removed": collection.duplicates,
    }


def _screening_counts(screening: Screening, items: Sequence[Screened]) -> dict[str, Any]:
    outcomes = Counter(item.included for item in items)
    unread = sum(item.is_unread for item in items)
    by_human = sum(item.human is False for item in items)
    return {
        "removed_for_other_reasons": unread,
        "unread": unread,
        "screened": len(items) - unread,
        "excluded": outcomes[False],
        "excluded_by_human": by_human,
        "excluded_by_automation": outcomes[False] - by_human,
        "sought_for_retrieval": outcomes[True],
        "pending": outcomes[None] - unread,
        "conflicts": sum(screening.decisions.has_conflict(item.paper.id) for item in items),
    }


def _full_text_counts(
    screening: Screening, found: Sequence[Report], pending: int
) -> dict[str, Any]:
    decisions = screening.full_texts
    is_empty_review = not found and not pending
    if not (decisions.shared or decisions.reviewers or is_empty_review):
        return {}
    outcomes = Counter(report.outcome for report in found)
    return {
        "not_retrieved": outcomes[Outcome.NOT_RETRIEVED],
        "assessed_for_eligibility": outcomes[Outcome.INCLUDE] + outcomes[Outcome.EXCLUDE],
        "reports_excluded": outcomes[Outcome.EXCLUDE],
        "reports_excluded_by_reason": count_reasons(found),
        "reports_included": outcomes[Outcome.INCLUDE],
        "studies_included": len({report.study for report in found if report.study}),
        "full_text_pending": outcomes[None],
        "full_text_conflicts": sum(decisions.has_conflict(report.paper.id) for report in found),
    }


def shown(count: int | None) -> str:
    return "unknown" if count is None else f"{count:,}"


def method_note(flow: Flow) -> str:
    if not flow.model:
        return f"No model was used. Date: {flow.date}."
    return (
        f"Model: {flow.model} ({flow.provider}). Date: {flow.date}. Included at a score of "
        f"{flow.auto_include} or more, excluded below {flow.auto_exclude}. "
        f"Prompt hash: {flow.prompt_hash}."
    )
