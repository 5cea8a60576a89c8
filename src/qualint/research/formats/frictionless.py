"""A Frictionless data package (`datapackage.json`). Its resources are not records."""

from qualint.research.formats import tree
from qualint.research.formats.draft import collect
from qualint.research.formats.tree import Part
from qualint.research.record import Format, Reading, WorkType

_KEYS = {
    "id": ["id", "name"],
    "title": ["title", "name"],
    "identifier": ["id"],
    "date": ["created"],
    "urls": ["homepage", "homepage/path"],
    "abstract": ["description"],
    "keywords": ["keywords"],
    "provenance": ["version", "sources/title", "sources/path"],
}


def is_package(top: Part) -> bool:
    # Keys that only qualint's own records have show that `resources` is just a list of links.
    own = top.has("ref_id", "doi", "authors")
    return top.has("resources") and not own and top.has("title", "name", "id", "licenses")


def read(path: str, top: Part) -> Reading:
    draft = tree.start_draft(path, Format.FRICTIONLESS, top)
    draft.fill(_KEYS, top.values)
    draft.set("type", WorkType.DATASET, 1)
    for person in top.find("contributors"):
        if title := person.first("title"):
            draft.add_author(title)
        else:
            tree.add_people(draft, [person])
    tree.add_licences(draft, top.find("licenses", "license"))
    return collect(Format.FRICTIONLESS, [draft])
