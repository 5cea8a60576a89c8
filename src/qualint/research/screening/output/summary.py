"""The summary object: what `run` and `report` print as JSON, which is also in summary.json."""

from collections import Counter
from typing import Any

import msgspec

from qualint.research.screening.output.methods import methods_paragraph
from qualint.research.screening.output.prisma import count_flow
from qualint.research.screening.providers.catalogue import Model, dollars
from qualint.research.screening.review.validation import validation_summary
from qualint.research.screening.scoring.journal import EntryKind
from qualint.research.screening.scoring.throttle import Usage
from qualint.research.screening.scoring.verdict import Decision
from qualint.research.screening.state import Screening

VERSION = 1

FILES = {
    "relevant_papers": "relevant_papers.csv",
    "excluded_papers": "excluded_papers.csv",
    "human_review": "human_review_queue.csv",
    "all_screened": "all_screened_papers.csv",
    "auto_included": "auto_included.csv",
    "auto_excluded": "auto_excluded.csv",
    "relevant_ris": "relevant_papers.ris",
    "duplicates": "duplicates.csv",
    "prisma_flow": "prisma_flow.svg",
    "summary": "summary.json",
    "unread_papers": "unread_papers.csv",
    "full_text_reports": "full_text_reports.csv",
    "included_ris": "included_reports.ris",
    "methods": "methods.txt",
}


def summarise(screening: Screening) -> dict[str, Any]:
    run, folder = screening.run, screening.layout.screening
    flow, validation = count_flow(screening), validation_summary(screening)
    return {
        "version": VERSION,
        "stage": "prisma_screening",
        "project_type": run.criteria.project_type,
        "threshold": run.criteria.auto_include,
        "llm_provider": run.model.provider,
        "model": run.model.name,
        "research_question": run.criteria.question,
        "results": _results(screening),
        "cost": _total_cost(screening),
        "sources": msgspec.to_builtins(run.collection.sources),
        "duplicates": _duplicates(screening),
        "prisma": msgspec.to_builtins(flow),
        "validation": validation,
        "agreement": [*screening.decisions.agreement(), *screening.full_texts.agreement()],
        "stops": msgspec.to_builtins(list(screening.stops.values())),
        "methods": methods_paragraph(screening, flow, validation),
        "output_files": {key: (folder / name).as_posix() for key, name in FILES.items()},
    }


def _duplicates(screening: Screening) -> dict[str, int]:
    matches = screening.collection.matches
    near = [match for match in matches if not match.merged]
    doubtful = sum(match.doubtful for match in near)
    return {"merged": len(matches) - len(near), "near": len(near), "doubtful": doubtful}


def _results(screening: Screening) -> dict[str, Any]:
    """The first number is the sum of the next four. They are from before any person's decision."""
    items = screening.papers
    decisions = Counter(item.verdict.decision for item in items)
    reasons = Counter(item.verdict.reason for item in items if item.verdict.reason)
    return {
        "total_screened": len(items),
        "auto_included": decisions[Decision.INCLUDE],
        "auto_excluded": decisions[Decision.EXCLUDE],
        "human_review": decisions[Decision.REVIEW],
        "errors": decisions[Decision.ERROR],
        "reasons": dict(sorted(reasons.items())),
    }


def _total_cost(screening: Screening) -> dict[str, Any]:
    """The cost of all the replies that these results use, from any run."""
    usage = Usage()
    replies = [entry for entry in screening.entries() if entry.kind == EntryKind.REPLY]
    for entry in replies:
        usage.add(entry.input_tokens, entry.output_tokens)
    estimated = any(entry.estimated for entry in replies)
    return cost_object(usage, screening.run.model) | {"estimated": estimated}


def cost_object(usage: Usage, model: Model) -> dict[str, Any]:
    cost = usage.cost(model)
    return {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "total_cost": dollars(cost),
        "usd": None if cost is None else round(cost, 8),
        "replies": usage.replies,
    }
