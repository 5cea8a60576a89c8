"""Excel workbooks (xlsx). Every worksheet with a title column is read."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec.structs import replace

from qualint.errors import UnreadableFileError
from qualint.research.extra import how_to_get
from qualint.research.formats import TOO_LARGE, table
from qualint.research.formats.columns import HEADER_WITHIN, layout_of
from qualint.research.formats.delimited import Row
from qualint.research.formats.draft import unparsed
from qualint.research.record import Format, Reading, Record
from qualint.workspace.files import MAX_FILE_BYTES

_MOST_ROWS = 1_048_576  # Excel's own limit


def read(path: str, data: bytes) -> Reading:
    try:
        import openpyxl
    except ImportError:
        raise UnreadableFileError(path, f"a workbook needs {how_to_get('openpyxl')}") from None
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                return unparsed(Format.XLSX, TOO_LARGE)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = [list(_rows(sheet)) for sheet in book.worksheets]
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        return unparsed(Format.XLSX, f"The workbook is damaged ({error}). Export it again.")
    return _joined([found for rows in sheets if (found := _read_sheet(path, rows))])


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some exporters state a size of one cell
    for number, cells in enumerate(islice(sheet.iter_rows(values_only=True), _MOST_ROWS), 1):
        texts = [_text(cell) for cell in cells]
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            yield Row(number, texts)


def _text(cell: object) -> str:
    """What the cell shows, as near as a CSV export of it would."""
    if isinstance(cell, str):
        return cell.replace("_x000D_", "")  # Excel's escape for a carriage return
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)


def _read_sheet(path: str, rows: list[Row]) -> Reading | None:
    layouts = [(layout_of(row.cells), at) for at, row in enumerate(rows[:HEADER_WITHIN])]
    found = [(layout, at) for layout, at in layouts if layout]
    if not found:
        return None
    # A banner may have a lone `Title` cell above the true header.
    layout, at = next((pair for pair in found if len(pair[0].places) > 1), found[0])
    # A sheet's cells cannot shift, so one beyond the header is in a column with no name.
    unnamed = max(len(row.cells) for row in rows[at:]) - len(layout.header)
    layout = layout._replace(header=[*layout.header, *[""] * unnamed])
    return table.read_rows(path, Format.XLSX, layout, rows[at + 1 :])


def _joined(sheets: list[Reading]) -> Reading:
    filled = [sheet for sheet in sheets if sheet.records]
    if not filled:
        return sheets[0] if sheets else Reading(Format.XLSX, skipped=table.NO_TITLE_COLUMN)
    records = (record for sheet in filled for record in sheet.records)
    return replace(
        filled[0],
        records=tuple(_numbered(record, position) for position, record in enumerate(records, 1)),
        problems=tuple(problem for sheet in filled for problem in sheet.problems),
    )


def _numbered(record: Record, position: int) -> Record:
    return replace(record, id=str(position)) if record.id_is_position else record
