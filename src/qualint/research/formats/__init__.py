"""Readers for research file formats. Each gives the same `Record` type."""

from qualint.research.record import Reading
from qualint.workspace.files import MAX_FILE_BYTES

# The limit also applies to a compressed file's unpacked size.
TOO_LARGE = f"The file is larger than {MAX_FILE_BYTES >> 20} MiB. Split it into smaller files."


def read_records(path: str, data: bytes, *, keep_broken: bool = False) -> Reading:
    """Read one file. Its content decides the format; its name only breaks ties.

    Bad input is never raised: it comes back as `Reading.problems`, or as `Reading.skipped` when
    the file has no records at all. The one error is `UnreadableFileError`, for a workbook when
    openpyxl is not installed.

    With `keep_broken`, what can be read of a malformed BibTeX entry is a record too, marked
    `malformed`, as is a RIS title on its own before a record. Screening needs that, since
    it must not lose a paper.
    """
    from qualint.research.formats.detection import read

    return read(path, data, keep_broken)
