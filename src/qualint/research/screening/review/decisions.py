"""A person's decisions. The CSV file is the only copy, so it may be edited in a spreadsheet."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from qualint.errors import UnreadableFileError
from qualint.research.identifiers import read_doi
from qualint.research.screening.intake.finder import Finder, Mention
from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.scoring.verdict import Verdict
from qualint.research.screening.sheets import Row, read_sheet, sheet_text
from qualint.research.screening.stamps import now
from qualint.wording import counted
from qualint.workspace.files import read_file, write_atomically

COLUMNS = (
    *("paper_id", "title", "authors", "year", "doi", "ai_decision", "ai_total_score"),
    *("human_decision", "human_reasoning", "reviewed_at", "screening_id"),
)
_WORDS = {"include": True, "included": True, "exclude": False, "excluded": False}
_YEAR = re.compile(r"[12][0-9]{3}")


class HumanDecisions:
    """Rows for papers that are not in this run are kept, and count again when those return."""

    def __init__(self, path: Path, papers: Sequence[Paper]) -> None:
        self._path = path
        self._finder = Finder(papers)
        self._saved = b""  # the file, as it was last read or written
        self._rows: list[tuple[Row, set[str]]] = []  # each with the ids of its papers
        self.included: dict[str, bool] = {}
        self.refresh()

    def refresh(self) -> None:
        """Takes in what a spreadsheet has saved meanwhile, which the next save would undo."""
        saved = read_file(self._path) if self._path.exists() else self._saved
        if saved != self._saved:
            rows = read_sheet(saved, "human_decision", str(self._path))
            self._rows = [(row, self._papers_of(line, row)) for line, row in rows]
            self._saved, self.included = saved, self._settle()

    def _papers_of(self, line: int, row: Row) -> set[str]:
        word = row.get("human_decision", "").strip()
        if word and _includes(row) is None:
            cause = f"line {line}: `human_decision` is `{word}`, not `include` or `exclude`"
            raise UnreadableFileError(str(self._path), cause)
        return _subjects(row, self._finder) if word else set()

    @property
    def warnings(self) -> list[str]:
        unmatched = sum(not ids and _includes(row) is not None for row, ids in self._rows)
        message = (
            f"{self._path}: no single paper of this run fits {counted(unmatched, 'decision')}. "
            "They are kept, but not applied."
        )
        return [message] if unmatched else []

    def rows_of(self, paper: Paper) -> list[Row]:
        return [row for row, ids in self._rows if paper.id in ids]

    def decide(self, paper: Paper, verdict: Verdict, include: bool, reasoning: str = "") -> None:
        year = str(paper.record.year or "")
        row = {
            "paper_id": f"{paper.cells.get('title', paper.title)}_{paper.cells.get('year', year)}",
            "title": paper.title,
            "authors": paper.authors,
            "year": year,
            "doi": paper.record.doi or "",
            "ai_decision": verdict.decision,
            "ai_total_score": "" if verdict.total is None else str(verdict.total),
            "human_decision": "include" if include else "exclude",
            "human_reasoning": reasoning,
            "reviewed_at": now(),
            "screening_id": paper.id,
        }
        self.replace(paper, [row])

    def replace(self, paper: Paper, rows: Sequence[Row]) -> None:
        """Saves at once. A row that also stands for other papers stays, for them."""
        self.refresh()
        kept = [(row, ids - {paper.id}) for row, ids in self._rows if ids != {paper.id}]
        updated = [*kept, *((row, {paper.id}) for row in rows)]
        columns = dict.fromkeys([*COLUMNS, *(column for row, _ in updated for column in row)])
        text = sheet_text(list(columns), (row for row, _ in updated))
        saved = text.encode("utf-8", "backslashreplace")
        write_atomically(self._path, saved)
        self._saved, self._rows = saved, updated
        self.included = self._settle()

    def _settle(self) -> dict[str, bool]:
        """By paper id, oldest first. A later row for the same record corrects an earlier one.

        Where two records were decided differently and have since been merged, inclusion wins.
        """
        by_record: dict[str, dict[str, bool]] = defaultdict(dict)
        for row, ids in self._rows:
            for paper_id in sorted(ids):
                record, earlier = row.get("screening_id", ""), by_record[paper_id]
                if not record or "" in earlier:  # a row with no id speaks for the whole paper
                    earlier.clear()
                earlier[record] = bool(_includes(row))
        return {paper_id: any(said.values()) for paper_id, said in by_record.items()}


def _includes(row: Row) -> bool | None:
    return _WORDS.get(row.get("human_decision", "").strip().casefold())


def _subjects(row: Row, finder: Finder) -> set[str]:
    """A row that fits several different papers may include them all, but excludes none."""
    papers = finder.find(_mention(row))
    is_clear = len({(paper.abstract, paper.authors) for paper in papers}) == 1
    return {paper.id for paper in papers} if is_clear or _includes(row) else set()


def _mention(row: Row) -> Mention:
    title, _, year = row.get("paper_id", "").rpartition("_")
    stated_year = _YEAR.search(row.get("year", "").strip() or year)
    return Mention(
        row.get("screening_id", "").strip(),
        row.get("title", "").strip() or title,
        int(stated_year[0]) if stated_year else None,
        read_doi(row.get("doi", "")).value,
        row.get("authors", ""),
    )
