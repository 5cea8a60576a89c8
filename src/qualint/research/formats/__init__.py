"""Every file of research sources that people keep, read into one kind of record."""

from qualint.research.record import Reading
from qualint.workspace.files import MAX_FILE_BYTES

# The limit also holds for what a compressed file unpacks to.
TOO_LARGE = f"The file holds more than {MAX_FILE_BYTES >> 20} MiB. Split it into smaller files."


def read_records(path: str, data: bytes, *, keep_broken: bool = False) -> Reading:
    """Read one file. Its content decides the format; its name only settles what content cannot.

    Bad input is never raised: it comes back as `Reading.problems`, or as `Reading.skipped` when
    the file is no record at all. The one error is `UnreadableFileError`, for a workbook when
    openpyxl is not installed.

    With `keep_broken`, what can be saved of a malformed BibTeX entry is a record too, marked
    `malformed`, as is a RIS title that stands alone before a record. Screening wants that, since
    it must not lose a paper.
    """
    from qualint.research.formats.detection import read

    return read(path, data, keep_broken)
