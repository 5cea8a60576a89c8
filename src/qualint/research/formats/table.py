"""A table's rows as records, whether it was CSV, TSV or a worksheet."""

import re
from collections.abc import Iterable
from itertools import zip_longest

from msgspec.structs import replace

from qualint.research.formats.columns import Header, TableLayout
from qualint.research.formats.delimited import Row, Rows
from qualint.research.formats.draft import Draft, collect
from qualint.research.formats.values import Value
from qualint.research.record import Format, Problem, ProblemKind, Reading

NO_TITLE_COLUMN = "it has no title column (such as `Title` or `Article Title`)"
_EMPTY_CELLS = frozenset({"NA", "nan", "NaN", "#N/A"})  # as R, pandas and Excel write them
_QUOTED_NAMES = re.compile(r'"[^",]*,[^"]*"')


def read(path: str, text: str, header: Header) -> Reading:
    layout = header.layout
    origin = Format.TSV if header.delimiter == "\t" else Format.CSV
    if origin is Format.TSV and layout.wos_tags:
        origin = Format.WOS_TAB
    # With one column there is no delimiter, and a comma in a title is text.
    delimiter = header.delimiter if len(layout.header) > 1 else "\0"
    quoting = origin is not Format.WOS_TAB or _was_saved_again(text, header)
    rows = Rows(text, delimiter, quoting=quoting).after(header.end, len(layout.header))
    return read_rows(path, origin, layout, rows)


def _was_saved_again(text: str, header: Header) -> bool:
    """Web of Science quotes no cell. A spreadsheet quotes those with a comma, as authors have."""
    layout = header.layout
    authors = [at for name in layout.keys["author_list"] for at in layout.places.get(name, ())]
    rows = Rows(text, header.delimiter, quoting=False).after(header.end, len(layout.header))
    cells = (row.cells[at] for row in rows for at in authors if at < len(row.cells))
    return text.startswith('"', header.start) or any(map(_QUOTED_NAMES.fullmatch, cells))


def read_rows(path: str, origin: Format, layout: TableLayout, rows: Iterable[Row]) -> Reading:
    drafts = (_draft(path, origin, layout, row) for row in rows if _is_record(row, layout))
    reading = collect(origin, drafts, header=layout.header)
    if reading.records:
        return reading
    empty = Problem(ProblemKind.NO_RECORDS, 1, "The table has a header but no rows.")
    return replace(reading, problems=(empty,))


def _is_record(row: Row, layout: TableLayout) -> bool:
    """Not blank, a closing code fence, or the header again (as in two joined exports)."""
    repeats_header = len(row.cells) > 1 and row.cells[1:] == list(layout.header[1:])
    return not repeats_header and any(cell.strip().strip("`") for cell in row.cells)


def _draft(path: str, origin: Format, layout: TableLayout, row: Row) -> Draft:
    columns = tuple(zip_longest(layout.header, row.cells[: len(layout.header)], fillvalue=""))
    draft = Draft(path, origin, row.line)
    draft.fields["columns"] = columns
    draft.set("database", layout.database, row.line)
    found = {
        name: [Value(columns[i][1], row.line) for i in places if columns[i][1] not in _EMPTY_CELLS]
        for name, places in layout.places.items()
    }
    draft.fill(layout.keys, found.get)
    if error := row.error or _width_error(origin, row.cells, len(layout.header)):
        draft.fields["malformed"] = True
        draft.problems.append(Problem(ProblemKind.MALFORMED_ENTRY, row.line, f"This row {error}."))
    return draft


def _width_error(origin: Format, cells: list[str], width: int) -> str | None:
    if surplus := next((cell for cell in cells[width:] if cell.strip()), None):
        return (
            f"has more cells than the header's {width}, so they may be misplaced; "
            f"`{surplus[:40]}` is in no column"
        )
    # People leave out empty cells at the end of a row, but this export never does.
    if origin is Format.WOS_TAB and len(cells) < width:
        return f"has only {len(cells)} of the header's {width} cells, so it may be truncated"
    return None
