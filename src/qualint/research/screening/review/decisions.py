"""One file of people's decisions. It is the only copy, so it may be edited in a spreadsheet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from qualint.errors import UnreadableFileError
from qualint.research.identifiers import read_doi
from qualint.research.screening.csv_files import VERSION_CELL, Row, csv_text, read_csv
from qualint.research.screening.hashing import now
from qualint.research.screening.intake.paper_index import PaperIndex, PaperQuery
from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.scoring.verdict import Verdict
from qualint.wording import counted, squeezed
from qualint.workspace.files import read_file, write_atomically

COLUMNS = (
    *("paper_id", "title", "authors", "year", "doi", "ai_decision", "ai_total_score"),
    *("human_decision", "human_reasoning", "reviewed_at", "screening_id"),
)
_YEAR = re.compile(r"[12][0-9]{3}")


class Stage(StrEnum):
    TITLE_ABSTRACT = "title-abstract"
    FULL_TEXT = "full-text"


class Outcome(StrEnum):
    """The first wins when records with different outcomes are merged."""

    INCLUDE = "include"
    EXCLUDE = "exclude"
    NOT_RETRIEVED = "not-retrieved"  # at the full-text stage only


_OUTCOMES = {outcome.value: outcome for outcome in Outcome} | {
    "included": Outcome.INCLUDE,
    "excluded": Outcome.EXCLUDE,
}


class Vote(NamedTuple):
    """One person's decision on one paper."""

    outcome: Outcome
    note: str = ""
    exclusion_reason: str = ""  # at the full-text stage, from the review's list
    study: str = ""  # included reports with the same name here are one study
    first_read: str = ""

    @property
    def includes(self) -> bool:
        return self.outcome is Outcome.INCLUDE

    def agrees_with(self, other: "Vote") -> bool:
        same_reason = self.exclusion_reason.casefold() == other.exclusion_reason.casefold()
        return self.outcome is other.outcome and same_reason


class DecisionFile:
    """Rows for papers that are not in this run are kept, and count again when those return."""

    def __init__(self, path: Path, index: PaperIndex, stage: Stage) -> None:
        self._path = path
        self._index = index
        self._stage = stage
        self._saved = b""  # the file, as it was last read or written
        self._rows: list[tuple[Row, set[str]]] = []  # each with the ids of its papers
        self.votes: dict[str, Vote] = {}  # by paper id, oldest first
        self.refresh()

    def refresh(self) -> None:
        """Reads what a spreadsheet has saved meanwhile, which the next save would overwrite."""
        saved = read_file(self._path) if self._path.exists() else self._saved
        if saved != self._saved:
            rows = read_csv(saved, "human_decision", str(self._path))
            self._rows = [(row, self._papers_of(line, row)) for line, row in rows]
            self._saved, self.votes = saved, self._latest_votes()

    def _papers_of(self, line: int, row: Row) -> set[str]:
        word = row.get("human_decision", "").strip()
        allowed = list(Outcome)[: None if self._stage is Stage.FULL_TEXT else 2]
        if word and _outcome(row) not in allowed:
            choices = " or ".join(f"`{outcome}`" for outcome in allowed)
            cause = f"line {line}: `human_decision` is `{word}`, not {choices}"
            raise UnreadableFileError(str(self._path), cause, line)
        return _matching_papers(row, self._index) if word else set()

    @property
    def warnings(self) -> list[str]:
        unmatched = sum(not ids and _outcome(row) is not None for row, ids in self._rows)
        message = (
            f"{self._path}: no single paper of this run fits {counted(unmatched, 'decision')}. "
            "They are kept, but not applied."
        )
        return [message] if unmatched else []

    def rows_of(self, paper: Paper) -> list[Row]:
        return [row for row, ids in self._rows if paper.id in ids]

    def decide(self, paper: Paper, verdict: Verdict, vote: Vote, resolved_by: str = "") -> None:
        year, earlier = str(paper.record.year or ""), self.votes.get(paper.id)
        row = {
            "paper_id": f"{paper.cells.get('title', paper.title)}_{paper.cells.get('year', year)}",
            "title": paper.title,
            "authors": paper.authors,
            "year": year,
            "doi": paper.record.doi or "",
            "ai_decision": verdict.decision,
            "ai_total_score": "" if verdict.total is None else str(verdict.total),
            "human_decision": vote.outcome,
            "human_reasoning": vote.note,
            "reviewed_at": now(),
            "screening_id": paper.id,
        }
        if self._stage is Stage.FULL_TEXT:
            row |= {"exclusion_reason": vote.exclusion_reason, "study": vote.study, **VERSION_CELL}
        # The stopping test needs the order in which papers were first read.
        optional = {"first_read_at": earlier and earlier.first_read, "resolved_by": resolved_by}
        self.replace(paper, [row | {column: cell for column, cell in optional.items() if cell}])

    def replace(self, paper: Paper, rows: Sequence[Row]) -> None:
        """Saves at once. A row that also applies to other papers is kept for them."""
        self.refresh()
        kept = [(row, ids - {paper.id}) for row, ids in self._rows if ids != {paper.id}]
        updated = [*kept, *((row, {paper.id}) for row in rows)]
        columns = dict.fromkeys([*COLUMNS, *(column for row, _ in updated for column in row)])
        text = csv_text(list(columns), (row for row, _ in updated))
        saved = text.encode("utf-8", "backslashreplace")
        write_atomically(self._path, saved)
        self._saved, self._rows = saved, updated
        self.votes = self._latest_votes()

    def _latest_votes(self) -> dict[str, Vote]:
        """A later row for the same record corrects an earlier one."""
        by_record: dict[str, dict[str, Vote]] = defaultdict(dict)
        for row, ids in self._rows:
            for paper_id in sorted(ids):
                record, earlier = row.get("screening_id", ""), by_record[paper_id]
                if not record or "" in earlier:  # a row with no id applies to the whole paper
                    earlier.clear()
                earlier[record] = self._vote(row)
        order = list(Outcome)
        return {
            paper_id: min(votes.values(), key=lambda vote: order.index(vote.outcome))
            for paper_id, votes in by_record.items()
        }

    def _vote(self, row: Row) -> Vote:
        outcome = _outcome(row) or Outcome.INCLUDE
        has_reason = self._stage is Stage.FULL_TEXT and outcome is Outcome.EXCLUDE
        return Vote(
            outcome,
            row.get("human_reasoning", ""),
            squeezed(row.get("exclusion_reason", "")) if has_reason else "",
            squeezed(row.get("study", "")),
            row.get("first_read_at") or row.get("reviewed_at", ""),
        )


def _outcome(row: Row) -> Outcome | None:
    return _OUTCOMES.get(re.sub("[ _]", "-", row.get("human_decision", "").strip().casefold()))


def _matching_papers(row: Row, index: PaperIndex) -> set[str]:
    """A row that fits several different papers may include them all, but excludes none."""
    papers = index.find(_query(row))
    is_clear = len({(paper.abstract, paper.authors) for paper in papers}) == 1
    return {paper.id for paper in papers} if is_clear or _outcome(row) is Outcome.INCLUDE else set()


def _query(row: Row) -> PaperQuery:
    title, _, year = row.get("paper_id", "").rpartition("_")
    stated_year = _YEAR.search(row.get("year", "").strip() or year)
    return PaperQuery(
        row.get("screening_id", "").strip(),
        row.get("title", "").strip() or title,
        int(stated_year[0]) if stated_year else None,
        read_doi(row.get("doi", "")).value,
        row.get("authors", ""),
    )
