"""CSV files that are safe to open in a spreadsheet, and that can be read after one saved them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from qualint.errors import UnreadableFileError
from qualint.research.formats import delimited
from qualint.research.formats.columns import HEADER_WITHIN
from qualint.workspace.text import decode

Row = dict[str, str]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?")


def inert(cell: str) -> str:
    """A leading apostrophe makes a spreadsheet show the cell as text."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def column_key(name: str) -> str:
    """`Total Score` is `total_score`."""
    return "_".join(name.casefold().split())


def distinct_names(header: Iterable[str]) -> list[str]:
    """A repeated name gets a number, so that its column keeps its cells."""
    seen: Counter[str] = Counter()
    names = []
    for name in header:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def sheet_text(columns: Sequence[str], rows: Iterable[Mapping[str, str]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(inert, columns))
    writer.writerows([inert(row.get(column, "")) for column in columns] for row in rows)
    return text.getvalue()


def read_sheet(data: bytes, needed: str, name: str) -> list[tuple[int, Row]]:
    """Each row with its line. The header is the first row that has the column `needed`."""
    text = decode(data).text
    if not text.strip():
        return []
    header, rows = _table_in(text, needed, name)
    found = []
    for line, cells, fault in rows:
        # The file is saved again from what is read here, so a guess could lose a decision.
        if fault or any(cells[len(header) :]):
            cause = f"line {line} {fault or 'has more cells than the header'}"
            raise UnreadableFileError(name, cause)
        if any(cells):
            found.append((line, dict(zip(header, cells, strict=False))))
    return found


def _table_in(text: str, needed: str, name: str) -> tuple[list[str], Iterator[delimited.Row]]:
    start = 0
    for line in text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]:
        start += len(line) + 1
        for delimiter in ",;\t|":
            cells = next(delimited.Rows(line, delimiter).after(0, len(line))).cells
            header = distinct_names(map(column_key, cells))
            if needed in header:
                return header, delimited.Rows(text, delimiter).after(start, len(header))
    raise UnreadableFileError(name, f"has no column `{needed}`")
