"""PubMed's own format, also called MEDLINE. It looks like RIS, but no tag ends a record."""

import re
from collections.abc import Iterator

from qualint.research.formats.draft import Draft
from qualint.research.formats.tags import Tag, collect_export, read_tags, values_by_tag
from qualint.research.formats.values import Value
from qualint.research.record import Format, Reading

_TAG = re.compile(r"(?=.{4}[-–])([A-Z][A-Z0-9]{1,3})\s*[-–](?:\s(.*)|$)")
_KEYS = {
    "id": ["PMID"],
    "pmid": ["PMID"],
    "title": ["TI", "BTI", "TT"],
    "authors": ["FAU", "AU", "CN", "FED"],
    "year": ["DP"],
    "type": ["PT"],
    "venue": ["JT", "TA"],
    "venue_abbreviation": ["TA"],
    "volume": ["VI"],
    "issue": ["IP"],
    "pages": ["PG"],
    "publication_types": ["PT"],
    "trial_numbers": ["SI"],
    "abstract": ["AB", "OAB"],
    "keywords": ["OT", "MH"],
    "issns": ["IS"],
    "isbn": ["ISBN"],
}


def read(path: str, text: str) -> Reading:
    drafts = (_draft(path, tags) for tags in _records(text))
    return collect_export(Format.NBIB, drafts, "PMID- 12345678")


def _records(text: str) -> Iterator[list[Tag]]:
    tags: list[Tag] = []
    titled = False
    for tag in read_tags(text, _TAG):
        # A record that has lost its PMID must not vanish into the one before it.
        restarts = titled and tag.after_gap and tag.name in ("OWN", "TI")
        if tags and (tag.name == "PMID" or restarts):
            yield tags
            tags, titled = [], False
        tags.append(tag)
        titled |= tag.name == "TI"
    if tags:
        yield tags


def _draft(path: str, tags: list[Tag]) -> Draft:
    found = values_by_tag(tags, paragraphs=("AB",))
    draft = Draft(path, Format.NBIB, tags[0].line)
    draft.fill(_KEYS, found.get)
    for value in found.get("LID", []) + found.get("AID", []):
        if value.text.endswith("[doi]"):
            # A long DOI is wrapped like any other value.
            draft.add("doi", Value("".join(value.text.removesuffix("[doi]").split()), value.line))
    draft.set("database", "PubMed", draft.line)
    return draft
