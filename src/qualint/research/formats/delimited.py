"""The rows of CSV and TSV text.

The `csv` module lets one stray quote swallow the rows after it silently, and its cell size
limit is shared by the whole process. Here a row with bad quoting affects only itself.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

_LONGEST_STRAY_CELL = 100_000


class Row(NamedTuple):
    line: int
    cells: list[str]
    error: str = ""  # completes "This row "


_Parsed = tuple[list[str], int]  # cells, and where the next row starts


class Rows:
    def __init__(self, text: str, delimiter: str, *, quoting: bool = True) -> None:
        self._text = text if text.endswith("\n") else text + "\n"
        self._delimiter = delimiter
        self._quoting = quoting
        end = f"[{re.escape(delimiter)}\\n]"
        self._bare = re.compile(f"([^{re.escape(delimiter)}\\n]*+){end}")
        self._quoted = re.compile(f' *+"((?:[^"]++|"")*+)" *+{end}')
        self._opening = re.compile(' *+"')
        self._closing = re.compile(f'"{end}')

    def after(self, start: int, width: int) -> Iterator[Row]:
        """The rows from offset `start`. `width`, the header's, guides the repair of bad quoting."""
        line = self._text.count("\n", 0, start) + 1
        while start < len(self._text):
            (cells, end), error = self._row(start, width)
            yield Row(line, cells, error)
            line += self._text.count("\n", start, end)
            start = end

    def _row(self, start: int, width: int) -> tuple[_Parsed, str]:
        line_end = self._text.index("\n", start) + 1
        line = self._text[start : line_end - 1]
        if not self._quoting or '"' not in line:
            return (line.split(self._delimiter), line_end), ""
        if strict := self._strict(start, line_end, width):
            return strict, ""
        literal = self._literal(start, line_end)
        readings = [literal, self._lenient(start, width)]
        if readings[1][1] == line_end:
            readings.reverse()
        for parsed in readings:
            if len(parsed[0]) == width:
                return parsed, ""
        return literal, "has a quotation mark that is never closed, so its cells may be misplaced"

    def _strict(self, at: int, line_end: int, width: int) -> _Parsed | None:
        """By the rules of CSV. A row of several lines must also fit the header."""
        cells: list[str] = []
        while not cells or self._text[at - 1] != "\n":
            quoted = self._opening.match(self._text, at)
            cell = (self._quoted if quoted else self._bare).match(self._text, at)
            if not cell or (cell.end() > line_end and cell[1] and len(cells) >= width):
                return None
            cells.append(cell[1].replace('""', '"') if quoted else cell[1])
            at = cell.end()
        return cells, at

    def _literal(self, at: int, line_end: int) -> _Parsed:
        """One line, in which a quote that opens no well-formed cell is text."""
        cells = []
        while at < line_end:
            quoted = self._quoted.match(self._text, at, line_end)
            cell = quoted or self._bare.match(self._text, at)
            assert cell  # the text ends in a line end
            cells.append(cell[1].replace('""', '"') if quoted else cell[1])
            at = cell.end()
        return cells, at

    def _lenient(self, at: int, width: int) -> _Parsed:
        """A quoted cell runs to the first quote before a delimiter, past any stray ones."""
        cells: list[str] = []
        while len(cells) <= width and (not cells or self._text[at - 1] != "\n"):
            if quoted := self._quoted.match(self._text, at):
                text, at = quoted[1].replace('""', '"'), quoted.end()
            elif closer := self._closer_for(at):
                text, at = self._text[at + 1 : closer].replace('""', '"'), closer + 2
            else:
                bare = self._bare.match(self._text, at)
                assert bare  # the text ends in a line end
                text, at = bare[1], bare.end()
            cells.append(text)
        return cells, at

    def _closer_for(self, at: int) -> int | None:
        following = bisect_right(self._closers, at)
        if self._text[at] != '"' or following == len(self._closers):
            return None
        closer = self._closers[following]
        return closer if closer - at < _LONGEST_STRAY_CELL else None

    @cached_property
    def _closers(self) -> list[int]:
        return [closer.start() for closer in self._closing.finditer(self._text)]
