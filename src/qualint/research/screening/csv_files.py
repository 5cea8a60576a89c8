"""CSV files that are safe to open in a spreadsheet, and that can be read after one saved them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from qualint.errors import UnreadableFileError, require_known_format
from qualint.research.formats import delimited
from qualint.research.formats.columns import HEADER_WITHIN
from qualint.wording import listed
from qualint.workspace.files import read_file, write_atomically
from qualint.workspace.text import decode

Row = dict[str, str]

VERSION = 1  # of the files of decisions
VERSION_CELL = {"format_version": str(VERSION)}

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_CONFLICT_MARKER = re.compile(r"""["']*(?:(?:<{7}|>{7}|\|{7})(?: |$)|={7}\W*$)""")
_NUMBER = re.compile(r"[-+]?[0-9]+(?:\.[0-9]+)?")


def escape_formula(cell: str) -> str:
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


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, str]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(escape_formula, columns))
    writer.writerows([escape_formula(row.get(column, "")) for column in columns] for row in rows)
    return text.getvalue()


def read_csv(data: bytes, needed: str, name: str) -> list[tuple[int, Row]]:
    """Each row with its line. The header is the first row that has the column `needed`."""
    text = decode(data).text
    if not text.strip():
        return []
    _refuse_git_conflict(text, name)
    header, rows = _table_in(text, needed, name)
    found = []
    for line, cells, problem in rows:
        # The file is saved again from what is read here, so a guess could lose a decision.
        if problem or any(cells[len(header) :]):
            cause = f"line {line} {problem or 'has more cells than the header'}"
            raise UnreadableFileError(name, cause)
        if any(map(str.strip, cells)):
            row = dict(zip(header, cells, strict=False))
            _require_known_version(row, name)
            found.append((line, row))
    return found


def _require_known_version(row: Row, name: str) -> None:
    version = row.get("format_version", "").strip()[:9]
    require_known_format(name, int(version) if version.isdecimal() else VERSION, VERSION)


def _refuse_git_conflict(text: str, name: str) -> None:
    lines = [n for n, line in enumerate(text.split("\n"), 1) if _CONFLICT_MARKER.match(line)]
    if lines:
        where = f"lines {listed(list(map(str, lines)), 12)}" if lines[1:] else f"line {lines[0]}"
        cause = (
            f"has an unresolved git conflict, with markers on {where}. Keep the right rows and "
            "delete the markers. Reviewers who use --reviewer NAME write to separate files"
        )
        raise UnreadableFileError(name, cause, lines[0])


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


class LogFile:
    """A CSV file that grows by one row at a time. Columns that a person has added are kept."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self.path = path
        self._columns = columns

    def read(self) -> list[tuple[int, Row]]:
        data = read_file(self.path) if self.path.exists() else b""
        rows = read_csv(data, self._columns[0], str(self.path))
        return [(line, {name: cell.strip() for name, cell in row.items()}) for line, row in rows]

    def append(self, row: Row) -> None:
        self._write([*(earlier for _, earlier in self.read()), row | VERSION_CELL])

    def remove_last(self) -> None:
        self._write([row for _, row in self.read()[:-1]])

    def _write(self, rows: list[Row]) -> None:
        columns = dict.fromkeys([*self._columns, *(column for row in rows for column in row)])
        text = csv_text(list(columns), rows)
        write_atomically(self.path, text.encode("utf-8", "backslashreplace"))
