"""RIS, as databases and reference managers write it."""

import re
from collections.abc import Iterator

from qualint.research.formats.draft import Draft
from qualint.research.formats.tags import (
    Tag,
    collect_export,
    mark_unended,
    numbered_lines,
    values_by_tag,
)
from qualint.research.formats.values import Value
from qualint.research.record import Format, Reading

# Text pasted from a web page or a word processor has no-break spaces and longer dashes, and may
# be indented. An indented line needs both spaces to be a tag, since it may continue an abstract.
_TAG = re.compile(r"(?:\s++(?=..  -))?([A-Z][A-Z0-9])(?:\s{1,2}-|\s{2}[–—])(?:\s(.*)|$)")
_KEYS = {
    "id": ["ID"],
    "type": ["TY"],
    "title": ["TI", "T1"],
    "authors": ["AU", "A1"],
    "year": ["PY", "Y1", "DA"],
    "venue": ["JF", "T2", "JO", "JA"],
    "venue_abbreviation": ["J2", "JA"],
    "volume": ["VL"],
    "issue": ["IS"],
    "pages": ["SP", "C7"],
    "last_page": ["EP"],
    "trial_numbers": ["AN", "C4"],
    "abstract": ["AB", "N2"],
    "keywords": ["KW"],
    "doi": ["DO"],
    "urls": ["UR"],
    "identifier": ["AN", "L2"],
    "issns": ["SN"],
    "isbn": ["SN"],
    "provenance": ["DB", "Y2"],
}
_ONE_A_LINE = frozenset({"KW", "AU", "A1", "UR", "SN", "TY", "M3", "PT"})
_TITLES = frozenset({"TI", "T1"})
_SIGNS_OF_A_WORK = _TITLES | {"TY", "AU", "A1", "AB", "N2", "DO"}
# Where each database puts the PMID: the tag, and the text before the number.
_PMID_TAGS = {
    "embase": ("C5", ""),
    "medline": ("C5", ""),
    "scopus": ("C2", ""),
    "pubmed": ("AN", ""),
    "cochrane central": ("C3", "PUBMED "),
}
_SUBJECT_CODE = re.compile(r"\[[0-9]{4}\]")  # PsycINFO has subjects in `M3`, not types
_ACCESSION_PREFIXES = {"WOS:": "Web of Science", "CN-": "Cochrane CENTRAL"}


def read(path: str, text: str, keep_broken: bool = False) -> Reading:
    drafts = (_draft(path, tags, ended) for tags, ended in _Splitter(keep_broken).records(text))
    return collect_export(Format.RIS, drafts, "TY  - JOUR")


class _Splitter:
    """Groups tags into records, each with whether an `ER` ended it."""

    def __init__(self, keep_lone_titles: bool) -> None:
        self._keep_lone_titles = keep_lone_titles  # they are usually a banner's
        self._tags: list[Tag] = []
        self._type_at: int | None = None  # where `TY` is in `_tags`
        self._last_gap = 0  # how many of `_tags` come before the last blank line
        self._loose = 0  # how many are in a separate block before `TY`, if a title is among them

    def records(self, text: str) -> Iterator[tuple[list[Tag], bool]]:
        for number, line in numbered_lines(text):
            if found := _TAG.match(line):
                yield from self._take(found, number)
            elif not line:
                self._last_gap = len(self._tags)
            elif self._tags:
                self._tags[-1].parts.append(line)
        if _has(self._tags, _SIGNS_OF_A_WORK):
            yield self._tags, False

    def _take(self, found: re.Match[str], line: int) -> Iterator[tuple[list[Tag], bool]]:
        name, value = found[1], found[2] or ""
        if name == "ER":
            yield from self._end(value, line)
            return
        if name == "TY":
            yield from self._start()
        elif name in _TITLES and self._loose:
            loose = self._cut_loose()
            if self._keep_lone_titles or _has(loose, _SIGNS_OF_A_WORK - _TITLES):
                yield loose, False
        self._tags.append(Tag(name, line, [value]))

    def _end(self, rest: str, line: int) -> Iterator[tuple[list[Tag], bool]]:
        if self._tags:
            yield self._cut(len(self._tags)), True
        # Joined exports: the first had no line end after its last `ER`.
        if (joined := _TAG.match(rest.lstrip("\ufeff "))) and joined[1] != "ER":
            yield from self._take(joined, line)

    def _start(self) -> Iterator[tuple[list[Tag], bool]]:
        if self._type_at is None:
            if _has(self._tags[: self._last_gap], _TITLES):
                self._loose = self._last_gap
            else:
                self._cut(self._last_gap)  # a banner's tags
        else:
            # If this export puts tags before `TY`, those since the blank line are the next's.
            shared = 0 < self._type_at < self._last_gap
            yield self._cut(self._last_gap if shared else len(self._tags)), False
        self._type_at = len(self._tags)

    def _cut_loose(self) -> list[Tag]:
        """A second title shows that they are a record of their own, which has no `TY`."""
        type_at = (self._type_at or 0) - self._loose
        taken = self._cut(self._loose)
        self._type_at = type_at
        return taken

    def _cut(self, count: int) -> list[Tag]:
        taken, self._tags = self._tags[:count], self._tags[count:]
        self._type_at, self._last_gap, self._loose = None, 0, 0
        return taken


def _has(tags: list[Tag], names: frozenset[str]) -> bool:
    return any(tag.name in names for tag in tags)


def _draft(path: str, tags: list[Tag], ended: bool) -> Draft:
    found = values_by_tag(tags, _ONE_A_LINE, paragraphs=("AB", "N2"))
    draft = Draft(path, Format.RIS, tags[0].line)
    draft.fill(_KEYS, found.get)
    draft.fill({"title": ["CT", "BT", "ST"], "venue": ["BT"] if "TI" in found else []}, found.get)
    for value in (*found.get("M3", ()), *found.get("PT", ())):
        if not _SUBJECT_CODE.search(value.text):
            draft.add("publication_types", value)
    if database := _database(found):
        draft.add("database", database)
        tag, label = _PMID_TAGS.get(database.text.lower(), ("", ""))
        for value in found.get(tag, ()):
            if value.text.strip().startswith(label):
                draft.add("pmid", Value(value.text.strip().removeprefix(label), value.line))
    if not ended:
        mark_unended(draft)
    return draft


def _database(found: dict[str, list[Value]]) -> Value | None:
    for name in found.get("DB", ()):
        if name.text.strip():
            # Ovid appends the segment that was searched: `ERIC <1992 to June 2024>`.
            return Value(name.text.partition(" <")[0].strip(), name.line)
    for accession in found.get("AN", ()):
        for prefix, database in _ACCESSION_PREFIXES.items():
            if accession.text.strip().startswith(prefix):
                return Value(database, accession.line)
    return None
