"""EndNote's tagged format (`%T Title`), in which a blank line ends a record."""

import re
from collections.abc import Iterator

from qualint.research.formats.draft import Draft
from qualint.research.formats.tags import Tag, collect_export, numbered_lines, values_by_tag
from qualint.research.record import Format, Reading

_TAG = re.compile(r"%(\S)(?: (.*)|$)")
_KEYS = {
    "id": ["F"],
    "type": ["0"],
    "title": ["T"],
    "authors": ["A", "E"],
    "year": ["D", "8"],
    "venue": ["J", "B"],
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
    after_gap = False
    for number, line in numbered_lines(text):
        # Only a tag after the blank line starts a record: an abstract may have paragraphs.
        if found := _TAG.match(line):
            if tags and (after_gap or found[1] in seen & _ONCE_A_RECORD):
                yield tags
                tags, seen = [], set()
            tags.append(Tag(found[1], number, [found[2] or ""]))
            seen.add(found[1])
        elif tags and line:
            tags[-1].parts.append(line)
        after_gap = not line
    if tags:
        yield tags


def _draft(path: str, tags: list[Tag]) -> Draft:
    draft = Draft(path, Format.ENDNOTE, tags[0].line)
    draft.fill(_KEYS, values_by_tag(tags, one_a_line=("K", "U"), paragraphs=("X",)).get)
    return draft
