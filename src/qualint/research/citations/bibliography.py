"""The keys of a bibliography file: all that the citation checks need from it."""

from collections.abc import Iterator

from msgspec import Struct

from qualint.research.identifiers import doi_key
from qualint.research.record import Format, ProblemKind, Record, WorkType
from qualint.research.source import SourceFile
from qualint.research.titles import title_key

_KEYED_FORMATS = (Format.BIBTEX, Format.CSL, Format.YAML, Format.JSON, Format.RIS)


class Entry(Struct, frozen=True, array_like=True):
    key: str
    line: int
    # Two entries with the same value describe one work. Chapters may share their book's DOI.
    work: tuple[str, str] | None = None  # the DOI and, for a chapter, its title


class BibliographyKeys(Struct, frozen=True):
    entries: tuple[Entry, ...] = ()
    is_complete: bool = True  # False if it did not parse, or if Pandoc makes up its keys


def keys_of(file: SourceFile) -> BibliographyKeys:
    entries = [entry for record in file.records for entry in _entries(record)]
    # A malformed entry has its own finding. Citing it is not a second error.
    entries += (Entry(p.record_id, p.line) for p in file.unread if p.record_id)
    has_parsed = all(problem.kind is not ProblemKind.SYNTAX for problem in file.problems)
    has_keys = not any(record.id_is_position for record in file.records)
    is_complete = has_parsed and has_keys and file.format in _KEYED_FORMATS
    return BibliographyKeys(tuple(entries), is_complete)


def _entries(record: Record) -> Iterator[Entry]:
    if record.id and not record.id_is_position:
        work = None
        if record.doi and record.stated_doi and record.format is not Format.RIS:
            is_part = record.venue and record.type in (WorkType.BOOK, WorkType.CONFERENCE)
            work = (doi_key(record.doi), title_key(record.title or "") if is_part else "")
        yield Entry(record.id, record.line, work)
        yield from (Entry(alias, record.line) for alias in record.aliases)
