"""DataCite metadata in JSON. The XML form is brought into this shape first."""

from qualint.research.formats import tree
from qualint.research.formats.draft import Draft, collect
from qualint.research.formats.tree import Part
from qualint.research.record import Format, Reading

_KEYS = {
    "doi": ["doi"],
    "year": ["publicationYear", "publication-year"],
    "venue": ["publisher", "publisher/name"],
    "type": [
        "types/resourceTypeGeneral",
        "types/resource-type-general",
        "resourceType/resourceTypeGeneral",
        "resourceTypeGeneral",
    ],
    "identifier": ["id", "identifier", "identifier/identifier", "identifiers/identifier"],
    "urls": ["url", "contentUrl"],
    "keywords": ["subjects/subject", "subjects"],
    "provenance": ["version"],
}


def works_in(top: Part) -> list[Part]:
    """The DataCite records of a document: bare, or wrapped as the registry sends them."""
    candidates = [*top.items(), *top.find("data/attributes", "attributes")]
    return [part for part in candidates if _is_work(part)]


def _is_work(part: Part) -> bool:
    # One of the two keys will do where another shows the format, so that its lack is reported.
    signs = (part.has("titles"), part.has("creators"), part.has("publicationYear"))
    return sum(signs) >= 2 and not part.has("ref_id")


def read(path: str, works: list[Part]) -> Reading:
    return collect(Format.DATACITE, (_draft(path, work) for work in works))


def _draft(path: str, work: Part) -> Draft:
    draft = tree.start_draft(path, Format.DATACITE, work)
    draft.fill(_KEYS, work.values)
    for identifier in work.find("identifier", "identifiers"):
        if identifier.text("identifierType").upper() == "DOI":
            draft.fill({"doi": ["identifier"]}, identifier.values)
    _add_main(draft, "title", work.find("titles"), "title")
    _add_main(draft, "abstract", work.find("descriptions"), "description")
    tree.add_people(draft, work.find("creators"))
    tree.add_licences(draft, work.find("rightsList"))
    tree.add_links(draft, work, "relatedIdentifiers")
    for date in work.find("dates"):
        if stated := date.first("date"):
            draft.add("provenance", stated, date.text("dateType") or "date")
    if "doi" in draft.fields:
        draft.set("id", draft.fields["doi"], draft.lines["doi"])
    return draft


def _add_main(draft: Draft, field: str, texts: list[Part], key: str) -> None:
    """The plain title before a subtitle, the abstract before other descriptions."""
    for text in sorted(texts, key=lambda part: part.text(f"{key}Type") not in ("", "Abstract")):
        if value := text.value() or text.first(key):
            draft.add(field, value)
