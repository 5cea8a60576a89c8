"""A record under construction. Readers map their keys to fields, and values are parsed here."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from qualint.research import identifiers
from qualint.research.formats import values
from qualint.research.formats.values import Value
from qualint.research.record import (
    Author,
    Format,
    Link,
    Problem,
    ProblemKind,
    Reading,
    Record,
    WorkType,
)
from qualint.wording import squeezed

# For each field, the format's keys for it, preferred first.
FieldKeys = Mapping[str, Sequence[str]]

# Every key adds to these fields, or is checked. For the others, the first key with a value wins.
_CUMULATIVE = frozenset(
    {"urls", "keywords", "keyword_list", "issns", "identifier", "provenance", "date"}
    | {"publication_types", "trial_numbers"}
)
_RUNNING_TEXT = frozenset({"title", "abstract"})
_NEXT_URL = re.compile(r"[;,]? (?=https?://)|;(?=https?://)")
_PAGE_RANGE = re.compile("[-\u2010-\u2015]")
_RUN_ON_TAG = re.compile(r" [A-Z][A-Z0-9] - ")  # Rayyan appends the tags that it does not know


class Draft:
    def __init__(self, path: str, origin: Format, line: int = 1) -> None:
        self.line = line
        self.fields: dict[str, Any] = {"path": path, "format": origin, "line": line}
        self.lines: dict[str, int] = {}
        self.problems: list[Problem] = []
        self._lists: dict[str, list[Any]] = {}
        self._provenance: dict[str, str] = {}
        self._implied: list[tuple[str, str, int]] = []

    def fill(self, keys: FieldKeys, find: Callable[[str], Iterable[Value] | None]) -> None:
        """Take every field in `keys`; `find` gives the values under one key."""
        for field, names in keys.items():
            for name in names:
                taken = [self.add(field, value, name) for value in find(name) or ()]
                if any(taken) and field not in _CUMULATIVE:
                    break

    def add(self, field: str, value: Value, key: str = "") -> bool:
        """Take one value, stated under `key`. False if its text says that there is none."""
        text = squeezed(value.text)
        if values.is_absent(text, running_text=field in _RUNNING_TEXT):
            return False
        if field in ("year", "date", "pmid"):
            text = values.plain_number(text)
        if field in _SETTERS:
            _SETTERS[field](self, Value(text, value.line), key or field)
        elif field in identifiers.PARSERS:
            self.set(field, identifiers.PARSERS[field](text), value.line)
        else:
            self.set(field, text, value.line)
        return True

    def set(self, field: str, value: object, line: int) -> None:
        """Set a field of the record as it is, unless it is set already."""
        if value is not None and field not in self.fields:
            self.fields[field] = value
            self.lines.setdefault(field, line)

    def append(self, field: str, item: object, line: int) -> None:
        self._lists.setdefault(field, []).append(item)
        self.lines.setdefault(field, line)

    def add_author(self, name: Value, orcid: Value | None = None) -> None:
        text = squeezed(name.text)
        if values.is_absent(text):
            return
        stated = orcid and not values.is_absent(orcid.text.strip())
        author = Author(text, orcid.text.strip(), orcid.line) if orcid and stated else Author(text)
        self.append("authors", author, name.line)

    def reject(self, field: str, value: Value, key: str, why: str) -> None:
        message = f"`{key}` cannot be `{value.text[:60]}`: {why}."
        self.problems.append(Problem(ProblemKind.BAD_VALUE, value.line, message, field=field))

    def finish(self, position: int) -> Record:
        """The record. `position` counts from 1, and is its id if it states none."""
        for scheme, identifier, line in self._implied:
            self.set(scheme, identifier, line)
        fields: dict[str, Any] = self.fields | {
            field: tuple(items if field == "authors" else dict.fromkeys(items))
            for field, items in self._lists.items()
        }
        if "id" not in fields:
            fields |= {"id": str(position), "id_is_position": True}
        fields["type"] = self._work_type()
        return Record(**fields, provenance=self._provenance, lines=self.lines)

    def _work_type(self) -> WorkType | None:
        stated: WorkType | None = self.fields.get("type")
        venue = self.fields.get("venue")
        if venue:
            return WorkType.PREPRINT if values.is_preprint_server(venue) else stated
        return stated or (WorkType.PREPRINT if "arxiv" in self.fields else None)

    def _set_author(self, value: Value, _key: str) -> None:
        self.add_author(value)

    def _set_author_list(self, value: Value, _key: str) -> None:
        for name in values.split_names(value.text):
            self.add_author(Value(name, value.line))

    def _set_year(self, value: Value, key: str) -> None:
        if error := values.year_error(value.text):
            self.reject("year", value, key, error)
        if not value.text.startswith("-"):
            self.set("year", values.year_in(value.text), value.line)

    def _set_date(self, value: Value, key: str) -> None:
        if error := values.date_error(value.text):
            self.reject("year", value, key, error)
        self.set("year", values.year_in(value.text), value.line)

    def _set_type(self, value: Value, _key: str) -> None:
        self.set("stated_type", value.text, value.line)
        self.set("type", values.work_type(value.text), value.line)
        self.lines.setdefault("type", value.line)

    def _set_doi(self, value: Value, _key: str) -> None:
        if "stated_doi" not in self.fields:
            doi = identifiers.read_doi(value.text)
            self.fields["stated_doi"] = doi
            self.lines["doi"] = value.line
            self.set("doi", doi.value, value.line)

    def _set_identifier(self, value: Value, _key: str) -> None:
        """Text that may be any kind of identifier. An identifier's own field takes precedence."""
        if found := identifiers.recognise(value.text):
            self._implied.append((*found, value.line))

    def _set_urls(self, value: Value, key: str) -> None:
        for url in _NEXT_URL.split(_RUN_ON_TAG.split(value.text, 1)[0]):
            self.append("urls", url, value.line)
            self._set_identifier(Value(re.split("[?#]", url)[0], value.line), key)

    def _set_pdf_url(self, value: Value, key: str) -> None:
        self.set("pdf_url", value.text, value.line)
        self.append("urls", value.text, value.line)
        self._set_identifier(value, key)

    def _set_issns(self, value: Value, _key: str) -> None:
        for issn in identifiers.issns(value.text):
            self.append("issns", issn, value.line)

    def _set_keyword(self, value: Value, _key: str) -> None:
        self.append("keywords", value.text, value.line)

    def _set_keyword_list(self, value: Value, _key: str) -> None:
        for keyword in values.split_keywords(value.text):
            self.add("keywords", Value(keyword, value.line))

    def _set_last_page(self, value: Value, _key: str) -> None:
        first = self.fields.get("pages")
        if first and first != value.text and not _PAGE_RANGE.search(first):
            self.fields["pages"] = f"{first}-{value.text}"

    def _set_publication_types(self, value: Value, _key: str) -> None:
        for name in filter(None, map(str.strip, value.text.split(";"))):
            self.append("publication_types", name, value.line)

    def _set_trial_numbers(self, value: Value, _key: str) -> None:
        for number in values.trial_numbers(value.text):
            self.append("trial_numbers", number, value.line)

    def _set_licence(self, value: Value, _key: str) -> None:
        self.append("licences", value.text, value.line)

    def _set_link(self, value: Value, key: str) -> None:
        self.append("links", Link(key, value.text), value.line)

    def _set_provenance(self, value: Value, key: str) -> None:
        if key not in _NOT_DATES and (error := values.date_error(value.text)):
            self.reject("provenance", value, key, error)
        self._provenance.setdefault(key, value.text)
        self.lines.setdefault("provenance", value.line)

    def _set_citations(self, value: Value, key: str) -> None:
        count = values.count_in(value.text)
        if count is not None and count >= 0:
            self.set("citations", count, value.line)
        elif count is not None:
            self.reject("citations", value, key, "a count is never negative")


_NOT_DATES = frozenset({"version", "softwareVersion", "commit"})
# Fields that need more than their text. A `_list` is several values in one string, and an
# `identifier` is of any scheme, or none.
_SETTERS: dict[str, Callable[[Draft, Value, str], None]] = {
    "authors": Draft._set_author,
    "author_list": Draft._set_author_list,
    "year": Draft._set_year,
    "date": Draft._set_date,
    "type": Draft._set_type,
    "doi": Draft._set_doi,
    "identifier": Draft._set_identifier,
    "urls": Draft._set_urls,
    "pdf_url": Draft._set_pdf_url,
    "issns": Draft._set_issns,
    "keywords": Draft._set_keyword,
    "keyword_list": Draft._set_keyword_list,
    "last_page": Draft._set_last_page,
    "publication_types": Draft._set_publication_types,
    "trial_numbers": Draft._set_trial_numbers,
    "licences": Draft._set_licence,
    "links": Draft._set_link,
    "provenance": Draft._set_provenance,
    "citations": Draft._set_citations,
}


def collect(
    origin: Format,
    drafts: Iterable[Draft],
    problems: Iterable[Problem] = (),
    header: Sequence[str] = (),
) -> Reading:
    """Finish a file's drafts. `problems` is read last, so `drafts` may still be adding to it."""
    records, found = [], []
    for position, draft in enumerate(drafts, 1):
        record = draft.finish(position)
        records.append(record)
        found += [replace(problem, record_id=record.id) for problem in draft.problems]
    in_order = sorted([*problems, *found], key=lambda problem: problem.line)
    return Reading(origin, tuple(records), tuple(in_order), header=tuple(header))


def unparsed(origin: Format | None, message: str, line: int = 1, column: int = 1) -> Reading:
    return Reading(origin, problems=(Problem(ProblemKind.SYNTAX, line, message, column),))


def repeated_ids(ids: Iterable[Value], noun: str) -> list[Problem]:
    """Ids that a citation could not tell apart."""
    exact: dict[str, Value] = {}
    folded: dict[str, Value] = {}
    problems = []
    for used in ids:
        if first := exact.get(used.text):
            kind, what = ProblemKind.REPEATED_ID, "is already used"
        elif first := folded.get(used.text.casefold()):
            kind, what = ProblemKind.SIMILAR_ID, f"differs only in case from `{first.text}`"
        if first:
            message = f"The {noun} `{used.text}` {what} on line {first.line}."
            problems.append(Problem(kind, used.line, message, field="id", record_id=used.text))
        exact.setdefault(used.text, used)
        folded.setdefault(used.text.casefold(), used)
    return problems
