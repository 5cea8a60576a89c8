"""Records as RIS, for reference managers and for `qualint sources`."""

import re
from collections.abc import Iterable, Iterator

from qualint.research.record import Record, WorkType
from qualint.wording import squeezed

_TYPES = {
    WorkType.JOURNAL: "JOUR",
    WorkType.CONFERENCE: "CPAPER",
    WorkType.PREPRINT: "UNPB",
    WorkType.BOOK: "BOOK",
    WorkType.THESIS: "THES",
    WorkType.REPORT: "RPRT",
    WorkType.STANDARD: "STAND",
    WorkType.WEB: "ELEC",
    WorkType.DATASET: "DATA",
    WorkType.SOFTWARE: "COMP",
}
# RIS has no tag for these schemes, so each is an accession number that names its own.
_LABELS = {"pmid": "PMID:", "arxiv": "arXiv:", "handle": "hdl:", "ark": "", "swhid": ""}
_PAGE_RANGE = re.compile(r"(\w+) ?[-\u2010-\u2015]{1,2} ?(\w+)")


def write_ris(records: Iterable[Record]) -> str:
    """The text of a RIS file, with the CRLF line ends that the format asks for.

    Each value takes one line, so no text in it can pass for a tag.
    """
    lines = []
    for record in records:
        lines += [f"{tag}  - {squeezed(str(value))}" for tag, value in _tags(record) if value]
        lines += ["ER  - ", ""]
    return "".join(f"{line}\r\n" for line in lines)


def _tags(record: Record) -> Iterator[tuple[str, object]]:
    yield "TY", _TYPES[record.type] if record.type else "GEN"
    yield "ID", None if record.id_is_position else record.id
    yield "TI", record.title
    yield from (("AU", name) for name in record.author_names)
    yield "PY", record.year and f"{record.year:04}"
    yield "T2", record.venue
    yield "J2", record.venue_abbreviation
    yield from _place_tags(record)
    yield "M3", "; ".join(record.publication_types)
    yield "AB", record.abstract
    yield from (("KW", keyword) for keyword in record.keywords)
    yield "DO", record.doi
    yield from (("SN", number) for number in (*record.issns, record.isbn))
    yield from (("AN", label + known) for label, known in _accessions(record))
    yield from (("C4", number) for number in record.trial_numbers)
    yield from (("UR", url) for url in record.urls)
    yield "DB", record.database
    yield "Y2", record.provenance.get("Y2")


def _place_tags(record: Record) -> list[tuple[str, str | None]]:
    found = _PAGE_RANGE.fullmatch(record.pages or "")
    first, last = found.groups() if found else (record.pages, None)
    return [("VL", record.volume), ("IS", record.issue), ("SP", first), ("EP", last)]


def _accessions(record: Record) -> list[tuple[str, str]]:
    return [(_LABELS[name], value) for name, value in record.identifiers.items() if name in _LABELS]
