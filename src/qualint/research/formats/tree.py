"""Lenient access to YAML or JSON data: any value may be missing, single or a list."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from qualint.parsing.document import Document, KeyPath
from qualint.research.formats.draft import Draft
from qualint.research.formats.values import Value, is_absent
from qualint.research.licences import read_licence
from qualint.research.record import Format

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can escape one; UTF-8 cannot hold it
_FULL_NAMES = ("name", "literal", "full_name")
_GIVEN_NAMES = ("given", "givenName", "given-names", "given_name", "first", "first_name")
_PARTICLES = ("name-particle", "dropping-particle", "non-dropping-particle")
_FAMILY_NAMES = ("family", "familyName", "family-names", "family_name", "last", "last_name")
_LICENCE_NAMES = ("spdx", "rightsIdentifier", "identifier", "id", "@id", "name", "title", "rights")
_LICENCE_ADDRESSES = ("url", "rightsUri", "rightsURI", "path")
_TARGETS = ("doi", "relatedIdentifier", "@id", "id", "ref_id", "identifier", "url", "title", "name")


@dataclass(slots=True)
class Part:
    """One value in a document."""

    document: Document
    path: KeyPath
    data: Any

    @property
    def line(self) -> int:
        return self.document.line(self.path)

    def has(self, *keys: str) -> bool:
        """Whether it is a mapping with any of these keys."""
        return isinstance(self.data, dict) and any(key in self.data for key in keys)

    def child(self, step: str | int) -> "Part":
        return Part(self.document, (*self.path, step), self.data[step])

    def entries(self) -> Iterator[tuple[str, "Part"]]:
        for key in self.data if isinstance(self.data, dict) else ():
            yield encodable(key), self.child(key)

    def items(self) -> list["Part"]:
        """The items of a list; anything else is a list of one."""
        if self.has("@list"):
            return self.child("@list").items()
        if isinstance(self.data, list):
            return [self.child(index) for index in range(len(self.data))]
        return [] if self.data is None else [self]

    def find(self, *routes: str) -> list["Part"]:
        """The values at paths such as `titles/title`, through any lists on the way."""
        found = []
        for route in routes:
            parts = [self]
            for key in route.split("/"):
                parts = [
                    item for part in parts if part.has(key) for item in part.child(key).items()
                ]
            found += parts
        return found

    def value(self) -> Value | None:
        """A scalar as it is written."""
        if self.has("@value"):
            return self.child("@value").value()
        text = self.data if isinstance(self.data, str) else self.document.written(self.path)
        return None if text is None else Value(encodable(text), self.line)

    def values(self, *routes: str) -> list[Value]:
        return [value for part in self.find(*routes) if (value := part.value())]

    def first(self, *routes: str) -> Value | None:
        """The first scalar at these routes that states something."""
        return next((v for v in self.values(*routes) if not is_absent(v.text.strip())), None)

    def text(self, *routes: str) -> str:
        found = self.first(*routes)
        return found.text if found else ""


def encodable(data: Any) -> Any:
    """Data that JSON and MessagePack can both hold, so that a record can be cached."""
    if isinstance(data, str):
        return data if data.isascii() else _LONE_SURROGATE.sub("\ufffd", data)
    if isinstance(data, dict):
        return {encodable(key): encodable(item) for key, item in data.items()}
    if isinstance(data, list):
        return [encodable(item) for item in data]
    # The comparison is also false of NaN.
    return str(data) if isinstance(data, int | float) and not abs(data) < 2**63 else data


def start_draft(path: str, origin: Format, part: Part) -> Draft:
    draft = Draft(path, origin, part.line)
    draft.fields["raw"] = encodable(part.data)
    return draft


def add_people(draft: Draft, people: Iterable[Part]) -> None:
    for person in people:
        draft.add_author(person.value() or Value(_name(person), person.line), _orcid(person))


def _name(person: Part) -> str:
    given = " ".join(value.text for value in person.values(*_GIVEN_NAMES))
    family = " ".join(value.text for value in person.values(*_PARTICLES, *_FAMILY_NAMES))
    return person.text(*_FULL_NAMES) or f"{given} {family}".strip() or person.text("alias")


def _orcid(person: Part) -> Value | None:
    if stated := person.first("orcid", "ORCID"):
        return stated
    for entry in person.find("nameIdentifiers"):
        if entry.text("nameIdentifierScheme").upper() == "ORCID":
            return entry.first("nameIdentifier")
    addresses = person.values("@id", "id", "identifier", "path")
    return next((address for address in addresses if "orcid.org/" in address.text), None)


def add_licences(draft: Draft, licences: Iterable[Part]) -> None:
    for licence in licences:
        own = licence.value()
        add_licence(draft, [own] if own else licence.values(*_LICENCE_NAMES, *_LICENCE_ADDRESSES))


def add_licence(draft: Draft, names: list[Value]) -> None:
    """One licence by the best of its names. Repositories list access rights among licences."""
    for name in names:
        if access := re.search(r"eu-repo/semantics/(open|restricted|embargoed|closed)", name.text):
            draft.set("access", access[1], name.line)
            return
    stated = [name for name in names if not is_absent(name.text.strip())]
    if stated:
        standard = (name for name in stated if len(stated) > 1 and read_licence(name.text).spdx)
        draft.add("licences", next(standard, stated[0]))


def add_links(draft: Draft, part: Part, *keys: str) -> None:
    for key in keys:
        for link in part.find(key):
            target = link.value() or link.first(*_TARGETS) or _first_scalar(link)
            if target:
                draft.add("links", target, link.text("relationType", "relation") or key)


def _first_scalar(part: Part) -> Value | None:
    return next((value for key, _ in part.entries() if (value := part.first(key))), None)
