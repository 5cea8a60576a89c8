"""One paper to screen: a record, or several records of one work merged."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct, structs

from qualint.research.formats.values import is_absent
from qualint.research.record import FIELDS_OF_THE_FILE, Record
from qualint.research.screening.csv_files import distinct_names
from qualint.research.screening.hashing import digest


class Paper(Struct, frozen=True):
    ids: tuple[str, ...]  # one for each merged record; the first is the paper's
    record: Record
    cells: dict[str, str]  # its row in the CSV files, by column

    @property
    def id(self) -> str:
        return self.ids[0]

    @property
    def title(self) -> str:
        return self.record.title or ""

    @property
    def abstract(self) -> str:
        return self.record.abstract or ""

    @property
    def has_abstract(self) -> bool:
        text = self.abstract.strip("[](). \u200b\ufeff")
        return any(map(str.isalnum, text)) and not is_absent(text, running_text=True)

    @property
    def authors(self) -> str:
        return self.cells.get("authors") or "; ".join(self.record.author_names)

    @property
    def place(self) -> str:
        return f"{self.record.path}:{self.record.line}"


def papers_from(records: Iterable[Record], *, as_written: bool = False) -> list[Paper]:
    """One paper for each record. With `as_written`, it has only the table's own cells.

    An id is a hash of the content, so it does not depend on the record's file or position.
    """
    papers = []
    seen: Counter[str] = Counter()
    for record in records:
        name = content_digest(record)
        seen[name] += 1
        unique = name[:12] if seen[name] == 1 else f"{name[:12]}-{seen[name]}"
        cells = {} if as_written else _standard_cells(record)
        cells |= {k: v for k, v in _own_cells(record).items() if v or k not in cells}
        light = structs.replace(record, columns=(), lines={}, raw={})
        papers.append(Paper((f"p{unique}",), light, cells))  # `p`, or Excel may see a number
    return papers


def content_digest(record: Record) -> str:
    return digest(record.title, record.abstract, record.year, record.doi, record.author_names)


def _standard_cells(record: Record) -> dict[str, str]:
    values = {
        "title": record.title,
        "abstract": record.abstract,
        "authors": "; ".join(record.author_names),
        "year": record.year,
        "citations": record.citations,
        "doi": record.doi,
        "pdf_url": record.pdf_url,
        "source": record.database or record.path,
    }
    return {column: "" if value is None else str(value) for column, value in values.items()}


def _own_cells(record: Record) -> dict[str, str]:
    names = distinct_names(header for header, _ in record.columns)
    return dict(zip(names, (cell for _, cell in record.columns), strict=True))


def merge(papers: Sequence[Paper]) -> Paper:
    """The first paper, with the longest abstract, and its blanks filled from the others."""
    if len(papers) == 1:
        return papers[0]
    fullest = max(papers, key=lambda paper: (paper.has_abstract, len(paper.abstract)))
    values = structs.asdict(papers[0].record)
    cells: dict[str, str] = {}
    for paper in papers:
        for name, value in structs.asdict(paper.record).items():
            if name not in FIELDS_OF_THE_FILE and values[name] in (None, (), {}):
                values[name] = value
        cells |= {column: cell for column, cell in paper.cells.items() if not cells.get(column)}
    values["abstract"] = fullest.record.abstract
    return Paper(
        tuple(name for paper in papers for name in paper.ids),
        Record(**values),
        cells | {"abstract": fullest.cells.get("abstract", fullest.abstract)},
    )
