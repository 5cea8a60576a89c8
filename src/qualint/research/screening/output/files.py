"""Writes every output. All can be made again from the run, the journal and the decisions."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec import structs

from qualint.research.formats.ris_writer import write_ris
from qualint.research.screening.csv_files import Row, csv_text
from qualint.research.screening.duplicates.grouping import Match
from qualint.research.screening.hashing import digest
from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.output.diagram import draw
from qualint.research.screening.output.methods import stopping_note, validation_note
from qualint.research.screening.output.prisma import Flow
from qualint.research.screening.output.safe_write import replace_outputs
from qualint.research.screening.output.summary import FILES, summarise
from qualint.research.screening.output.tables import REPORT_COLUMNS, Table, report_row
from qualint.research.screening.review.decisions import Outcome
from qualint.research.screening.review.full_text import reports
from qualint.research.screening.scoring.verdict import Decision
from qualint.research.screening.state import Screened, Screening

# Relevant, excluded, waiting and unread papers add up to all of them.
_PAPER_LISTS: dict[str, Callable[[Screened], bool]] = {
    "all_screened": lambda _: True,
    "auto_included": lambda item: item.verdict.decision is Decision.INCLUDE,
    "auto_excluded": lambda item: item.verdict.decision is Decision.EXCLUDE,
    "relevant_papers": lambda item: item.included is True,
    "excluded_papers": lambda item: item.included is False,
    "human_review": lambda item: item.is_pending,
    "unread_papers": lambda item: item.is_unread,
}


def write_outputs(screening: Screening) -> dict[str, Any]:
    """Returns the summary."""
    items, summary, sought = screening.papers, summarise(screening), reports(screening)
    table = Table(items, screening.run.ranks)
    rows = [(item, table.row(item)) for item in items]
    texts = {
        key: csv_text(table.columns, (row for item, row in rows if belongs(item)))
        for key, belongs in _PAPER_LISTS.items()
    }
    matches = screening.collection.matches
    texts |= {
        "duplicates": csv_text(Match.__struct_fields__, map(_match_row, matches)),
        "relevant_ris": _ris(report.paper for report in sought),
        "full_text_reports": csv_text(REPORT_COLUMNS, map(report_row, sought)),
        "included_ris": _ris(r.paper for r in sought if r.outcome is Outcome.INCLUDE),
        "prisma_flow": _diagram(screening, summary),
        "methods": summary["methods"] + "\n",
        "summary": json.dumps(summary, indent=2) + "\n",
    }
    replace_outputs(screening.layout.screening, {FILES[key]: text for key, text in texts.items()})
    return summary


def _diagram(screening: Screening, summary: dict[str, Any]) -> str:
    flow, validation = msgspec.convert(summary["prisma"], Flow), summary["validation"]
    notes = [*validation_note(validation), *stopping_note(list(screening.stops.values()), flow)]
    return draw(flow, notes, validation["status"] == "failed")


def _match_row(match: Match) -> Row:
    flags = {"merged": match.merged, "doubtful": match.doubtful and not match.merged}
    return structs.asdict(match) | {name: "yes" if flag else "no" for name, flag in flags.items()}


def _ris(papers: Iterable[Paper]) -> str:
    return write_ris(
        structs.replace(paper.record, id=_reference(paper.id), id_is_position=False)
        for paper in papers
    )


def _reference(paper_id: str) -> str:
    """`qualint sources` names a record by an id of this form, and else by its changing position."""
    return f"REF-{int(digest(paper_id), 16) % 10**12:012}"
