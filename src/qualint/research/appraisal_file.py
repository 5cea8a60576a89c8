"""The file beside a bibliography that holds the answers given to `qualint sources appraise`."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from qualint.errors import QualintError
from qualint.parsing.document import ParseError
from qualint.parsing.json import parse_json
from qualint.research.formats import native
from qualint.research.formats.draft import collect, unparsed
from qualint.research.formats.tree import Part
from qualint.research.record import Format, Reading, Record
from qualint.research.titles import title_key
from qualint.workspace.files import read_file, write_atomically
from qualint.workspace.text import decode

FORMAT_VERSION = 1

_IDENTITY = ("id", "doi", "title")


def read_appraisals(path: str, data: bytes) -> Reading:
    """Each appraisal is a record with a source's own field names."""
    try:
        top = _parse(data)
    except ParseError as error:
        return unparsed(Format.JSON, f"The appraisals cannot be read: {error.cause}.", error.line)
    return collect(
        Format.JSON, (native.draft_of(path, Format.JSON, e) for e in top.find("records"))
    )


def _parse(data: bytes) -> Part:
    document = parse_json(decode(data).text)
    top = Part(document, (), document.data)
    version, entries = (
        top.data.get(key) if top.has(key) else None for key in ("version", "records")
    )
    if version != FORMAT_VERSION:
        raise ParseError(f"`version` is {version}, but this qualint reads version {FORMAT_VERSION}")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ParseError("`records` must be a list of objects")
    return top


class Appraisals:
    """Finds a record's appraisal by its key, or else by its DOI or title."""

    def __init__(self, entries: Sequence[Record]) -> None:
        self._entries = entries
        self._positions = {name: at for at, one in enumerate(entries) for name in _names(one)}

    def position_of(self, record: Record) -> int | None:
        for name in _names(record):
            at = self._positions.get(name)
            # A key or a title can be reused for another work.
            if at is not None and len({record.doi, self._entries[at].doi} - {None}) < 2:
                return at
        return None

    def answers_for(self, record: Record) -> Record | None:
        """The appraisal without the fields that only identify it."""
        at = self.position_of(record)
        if at is None:
            return None
        entry = self._entries[at]
        lines = {name: line for name, line in entry.lines.items() if name not in _IDENTITY}
        return replace(entry, title=None, doi=None, stated_doi=None, lines=lines)


def _identity(record: Record) -> dict[str, str]:
    # RIS has no keys, and a number changes with each export.
    has_key = not record.id_is_position and record.format is not Format.RIS
    key = record.id if has_key and not (record.id or "").isdigit() else None
    values = zip(_IDENTITY, (key, record.doi, record.title), strict=True)
    return {name: value for name, value in values if value}


def _names(record: Record) -> Iterable[tuple[str, str]]:
    pairs = _identity(record).items()
    return [(name, title_key(value) if name == "title" else value) for name, value in pairs]


def save_answer(file: Path, record: Record, field: str, value: object) -> None:
    """`field` is a key such as `venue_tier`, or a path such as `appraisal.methodology`."""
    if not _identity(record):
        raise QualintError(f"{record.path}:{record.line}: the record has no key, DOI or title.")
    data = read_file(file) if file.exists() else b'{"version": %d, "records": []}' % FORMAT_VERSION
    try:
        content = _parse(data).data
    except ParseError as error:
        raise QualintError(
            f"{file}:{error.line}: {error.cause}. The answer was not saved."
        ) from error
    at = Appraisals(read_appraisals(file.name, data).records).position_of(record)
    if at is None:
        content["records"].append(_identity(record))
    _set(content["records"][-1 if at is None else at], field, value)
    write_atomically(file, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def _set(entry: dict[str, Any], field: str, value: object) -> None:
    block, _, key = field.partition(".")
    earlier = entry.get(block)
    entry[block] = {**(earlier if isinstance(earlier, dict) else {}), key: value} if key else value
