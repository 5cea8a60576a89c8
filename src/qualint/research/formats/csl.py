"""CSL-JSON. Its schema is not applied, since real exports add keys."""

import re

from qualint.research.formats import tree
from qualint.research.formats.draft import Draft, collect, repeated_ids
from qualint.research.formats.tree import Part
from qualint.research.formats.values import Value
from qualint.research.record import Format, Problem, ProblemKind, Reading, WorkType

_KEYS = {
    "id": ["id"],
    "title": ["title"],
    "type": ["type"],
    "venue": ["container-title"],
    "venue_abbreviation": ["container-title-short", "journalAbbreviation"],
    "volume": ["volume"],
    "issue": ["issue"],
    "pages": ["page"],
    "doi": ["DOI", "doi"],
    "isbn": ["ISBN"],
    "issns": ["ISSN"],
    "pmid": ["PMID"],
    "urls": ["URL", "url"],
    "abstract": ["abstract"],
    "keyword_list": ["keyword"],
    "provenance": ["source"],
    "database": ["source"],
}
_ISO_PARTS = re.compile(r"[0-9]{4}(?:-[0-9]{1,2}){0,2}")
_SEASONS = range(13, 17)  # CSL writes a season as such a month


def is_item(part: Part) -> bool:
    if part.has("issued", "container-title", "DOI"):
        return True
    return part.has("type") and bool(part.find("URL", "author/family", "author/literal"))


def read(path: str, items: list[Part]) -> Reading:
    works = [item for item in items if isinstance(item.data, dict)]
    problems = [
        Problem(ProblemKind.MALFORMED_ENTRY, item.line, "This item of the list is not an object.")
        for item in items
        if not isinstance(item.data, dict)
    ]
    problems += repeated_ids(filter(None, (work.first("id") for work in works)), "id")
    return collect(Format.CSL, (_draft(path, work) for work in works), problems)


def _draft(path: str, item: Part) -> Draft:
    draft = tree.start_draft(path, Format.CSL, item)
    if (
        item.text("type").lower() == "article"
    ):  # CSL's type for a work that no journal has published
        draft.set("type", WorkType.PREPRINT, item.child("type").line)
    draft.fill(_KEYS, item.values)
    draft.fill({"date": ["issued"], "provenance": ["accessed"]}, lambda key: _dates(item, key))
    tree.add_people(draft, item.find("author") or item.find("editor"))
    tree.add_licences(draft, item.find("license", "rights"))
    return draft


def _dates(item: Part, key: str) -> list[Value]:
    ranges = item.find(f"{key}/date-parts")
    start = ranges[0].items() if ranges and isinstance(ranges[0].data, list) else ranges
    parts = [
        value.text.removesuffix(".0")
        for part in start[:3]
        if (value := part.value()) and value.text
    ]
    if len(parts) == 2 and parts[1] in map(str, _SEASONS):
        del parts[1]
    if _ISO_PARTS.fullmatch("-".join(parts)):
        return [Value("-".join(parts), start[0].line)]
    return item.values(f"{key}/date-parts", f"{key}/raw", f"{key}/literal", f"{key}/year", key)[:1]
