"""Writes every output. All can be made again from the run, the journal and the decisions."""

import json
from collections.abc import Callable, Sequence

from msgspec import structs

from qualint.research.formats.ris_writer import write_ris
from qualint.research.screening.intake.duplicates import Match
from qualint.research.screening.output.diagram import draw
from qualint.research.screening.output.prisma import count_flow
from qualint.research.screening.output.replacing import replace_outputs
from qualint.research.screening.output.summary import FILES, summarise
from qualint.research.screening.output.tables import Table
from qualint.research.screening.scoring.verdict import Decision
from qualint.research.screening.sheets import Row, sheet_text
from qualint.research.screening.stamps import digest
from qualint.research.screening.state import Screened, Screening

# Relevant, excluded and waiting papers add up to all of them.
_SHEETS: dict[str, Callable[[Screened], bool]] = {
    "all_screened": lambda _: True,
    "auto_included": lambda item: item.verdict.decision is Decision.INCLUDE,
    "auto_excluded": lambda item: item.verdict.decision is Decision.EXCLUDE,
    "relevant_papers": lambda item: item.included is True,
    "excluded_papers": lambda item: item.included is False,
    "human_review": lambda item: item.included is None,
}


def write_outputs(screening: Screening) -> None:
    items = screening.papers
    table = Table(items, screening.run.ranks)
    rows = [(item, table.row(item)) for item in items]
    texts = {
        key: sheet_text(table.columns, (row for item, row in rows if belongs(item)))
        for key, belongs in _SHEETS.items()
    }
    matches = screening.run.collection.matches
    texts |= {
        "duplicates": sheet_text(Match.__struct_fields__, map(_match_row, matches)),
        "relevant_ris": _ris([item for item in items if item.included]),
        "prisma_flow": draw(count_flow(screening)),
        "summary": json.dumps(summarise(screening), indent=2) + "\n",
    }
    replace_outputs(screening.layout.screening, {FILES[key]: text for key, text in texts.items()})


def _match_row(match: Match) -> Row:
    return structs.asdict(match) | {"merged": "yes" if match.merged else "no"}


def _ris(items: Sequence[Screened]) -> str:
    return write_ris(
        structs.replace(item.paper.record, id=_reference(item.paper.id), id_is_position=False)
        for item in items
    )


def _reference(paper_id: str) -> str:
    """`qualint sources` names a record by an id of this form, and else by its changing position."""
    return f"REF-{int(digest(paper_id), 16) % 10**12:012}"
