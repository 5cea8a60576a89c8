"""The rows of the CSV files: every input column unchanged, then the scores and decisions."""

import json
from collections.abc import Sequence

from qualint.research.screening.csv_files import Row
from qualint.research.screening.protocol.rubric import DIMENSIONS
from qualint.research.screening.review.full_text import Report
from qualint.research.screening.scoring.grounding import ungrounded
from qualint.research.screening.state import Screened

ADDED_COLUMNS = (
    *("total_score", "decision", "reasoning"),
    *(dimension.column for dimension in DIMENSIONS),
    *("screening_id", "reason", "quotes", "ungrounded_quotes", "question_rank"),
    *("final_decision", "decided_by", "human_reasoning"),
)
REPORT_COLUMNS = (
    *("screening_id", "title", "authors", "year", "journal", "doi"),
    *("full_text_decision", "exclusion_reason", "study", "human_reasoning"),
)
FINAL_DECISIONS = {True: "include", False: "exclude", None: "pending"}


class Table:
    def __init__(self, items: Sequence[Screened], ranks: dict[str, int]) -> None:
        self._ranks = ranks
        given = dict.fromkeys(column for item in items for column in item.paper.cells)
        self._names = {column: _free_name(column, given) for column in given}
        self.columns = [*self._names.values(), *ADDED_COLUMNS]

    def row(self, item: Screened) -> Row:
        paper, verdict = item.paper, item.verdict
        invented = (
            ungrounded(verdict.quotes, paper.abstract) if verdict.reason == "ungrounded" else []
        )
        return {
            **{self._names[column]: cell for column, cell in paper.cells.items()},
            **_scores(item),
            "decision": verdict.decision,
            "reasoning": verdict.reasoning,
            "screening_id": paper.id,
            "reason": verdict.reason,
            "quotes": _json_list(verdict.quotes),
            "ungrounded_quotes": _json_list(invented),
            "question_rank": str(self._ranks.get(paper.id, "")),
            "final_decision": "unread" if item.is_unread else FINAL_DECISIONS[item.included],
            "decided_by": _decider(item),
            "human_reasoning": item.vote.note if item.vote else "",
        }


def report_row(report: Report) -> Row:
    paper, vote = report.paper, report.vote
    record = paper.record
    cells = (
        *(paper.id, paper.title, paper.authors, record.year, record.venue, record.doi),
        *(report.outcome or "pending", vote and vote.exclusion_reason, report.study),
        vote and vote.note,
    )
    return {column: str(cell or "") for column, cell in zip(REPORT_COLUMNS, cells, strict=True)}


def _free_name(column: str, given: dict[str, None]) -> str:
    """Renames an input column that has the same name as an added one."""
    name = column
    while name in ADDED_COLUMNS or (name != column and name in given):
        name = f"input_{name}"
    return name


def _scores(item: Screened) -> Row:
    if (reply := item.verdict.reply) is None:
        return {}
    scores = {dimension.column: str(reply.scores[dimension.key]) for dimension in DIMENSIONS}
    return scores | {"total_score": str(reply.total)}


def _json_list(quotes: Sequence[str]) -> str:
    return json.dumps(quotes, ensure_ascii=False) if quotes else ""


def _decider(item: Screened) -> str:
    if item.human is not None:
        return "human"
    return "" if item.included is None else "automation"
