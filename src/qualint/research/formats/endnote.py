"""EndNote's tagged format (`%T Title`), in which a blank line ends a record."""

import re
from collections.abc import Iterator

from qualint.research.formats.draft import Draft
from qualint.research.formats.tags import Tag, collect_export, read_tags, values_by_tag
from qualint.research.record import Format, Reading

_TAG = re.compile(r"%(\S)(?:\s(.*)|$)")
_KEYS = {
    "id": ["F"],
    "type": ["0"],
    "title": ["T"],
    "authors": ["A", "E"],
    "year": ["D", "8"],
    "venue": ["J", "B"],
    "volume": ["V"],
    "issue": ["N"],
    "pages": ["P"],
    "publication_types": ["9"],
    "abstract": ["X"],
    "keyword_list": ["K"],
    "doi": ["R"],
    "urls": ["U"],
    "issns": ["@"],
    "isbn": ["@"],
    "database": ["~"],
    "provenance": ["~", "["],
}
_ONCE_A_RECORD = frozenset("0T")


def read(path: str, text: str) -> Reading:
    drafts = (_draft(path, tags) for tags in _records(text))
    return collect_export(Format.ENDNOTE, drafts, "%T A title")


def _records(text: str) -> Iterator[list[Tag]]:
    tags: list[Tag] = []
    seen: set[str] = set()
    for tag in read_tags(text, _TAG):
        # Only a tag after the blank line starts a record: an abstract may have paragraphs.
        if tags and (tag.after_gap or tag.name in seen & _ONCE_A_RECORD):
            yield tags
            tags, seen = [], set()
        tags.append(tag)
        seen.add(tag.name)
    if tags:
        yield tags


def _draft(path: str, tags: list[Tag]) -> Draft:
    draft = Draft(path, Format.ENDNOTE, tags[0].line)
    draft.fill(_KEYS, values_by_tag(tags, one_a_line=("K", "U"), paragraphs=("X",)).get)
    return draft
