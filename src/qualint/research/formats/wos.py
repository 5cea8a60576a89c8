"""Web of Science plain text: two-letter tags with no dash, from `PT` to `ER`."""

import re
from collections.abc import Iterator

from qualint.research.formats.draft import Draft
from qualint.research.formats.tags import (
    Tag,
    collect_export,
    mark_unended,
    read_tags,
    values_by_tag,
)
from qualint.research.record import Format, Reading

# The tab-delimited export has the same tags as its column names.
KEYS = {
    "id": ["UT"],
    "title": ["TI"],
    "author_list": ["AF", "AU", "CA", "BE"],
    "year": ["PY", "EA"],
    "type": ["DT"],
    "venue": ["SO"],
    "venue_abbreviation": ["JI", "J9"],
    "volume": ["VL"],
    "issue": ["IS"],
    "pages": ["BP", "AR"],
    "last_page": ["EP"],
    "publication_types": ["DT"],
    "abstract": ["AB"],
    "keyword_list": ["DE", "ID"],
    "doi": ["DI"],
    "pmid": ["PM"],
    "issns": ["SN", "EI"],
    "isbn": ["BN"],
}
DATABASE = "Web of Science"
_PLAIN_KEYS = {field.replace("author_list", "authors"): tags for field, tags in KEYS.items()}
_TAG = re.compile(r"([A-Z][A-Z0-9])(?:\s(.*)|$)")
_FILE_TAGS = ("FN", "VR", "EF")


def read(path: str, text: str) -> Reading:
    drafts = (_draft(path, tags, ended) for tags, ended in _records(text))
    return collect_export(Format.WOS_PLAIN, drafts, "PT J")


def _records(text: str) -> Iterator[tuple[list[Tag], bool]]:
    tags: list[Tag] = []
    for tag in read_tags(text, _TAG):
        if tags and tag.name in ("PT", "ER"):
            yield tags, tag.name == "ER"
            tags = []
        if tag.name not in ("ER", *_FILE_TAGS):
            tags.append(tag)
    if tags:
        yield tags, False


def _draft(path: str, tags: list[Tag], ended: bool) -> Draft:
    draft = Draft(path, Format.WOS_PLAIN, tags[0].line)
    draft.fill(_PLAIN_KEYS, values_by_tag(tags, one_a_line=KEYS["author_list"]).get)
    draft.set("database", DATABASE, draft.line)
    if not ended:
        mark_unended(draft)
    return draft
