"""qualint's own keys, in frontmatter, YAML or JSON."""

import re
from pathlib import PurePosixPath

from qualint.research.formats import tree
from qualint.research.formats.draft import Draft
from qualint.research.formats.tree import Part
from qualint.research.formats.values import Value, is_absent, truth
from qualint.research.record import Format
from qualint.wording import squeezed

TEMPLATE = "it is a template: its `ref_id` is a placeholder"
_PLACEHOLDER_ID = re.compile(
    r"REF-(?:X+|N{2,}|[#?]+)\b|REF-[#?]|REF-[{<\[$]|\{\{|<|\$\{", re.IGNORECASE
)
_REF_ID_LINE = re.compile(r"""\bref_id"? *+: *+["']?""")
REF_ID = re.compile(r"REF-[0-9]+", re.IGNORECASE)


def _also_nested(*keys: str) -> list[str]:
    return [*keys, *(f"identifiers/{key}" for key in keys)]


_KEYS = {
    "id": ["ref_id", "id"],
    "title": ["title"],
    "year": ["year"],
    "date": ["publication_date", "date"],
    "type": ["source_type", "publication_type", "type"],
    "venue": ["venue", "venue/name", "journal", "journal/name", "venue/abbreviation"],
    "venue_abbreviation": ["venue/abbreviation"],
    "issns": [*_also_nested("issn"), "venue/issn"],
    "doi": _also_nested("doi", "DOI"),
    "arxiv": _also_nested("arxiv", "arxiv_id"),
    **{scheme: _also_nested(scheme) for scheme in ("isbn", "pmid", "handle", "ark", "swhid")},
    "identifier": ["identifier", "identifiers", "id"],
    "urls": [*_also_nested("url"), "source_url"],
    "pdf_url": ["pdf_url"],
    "abstract": ["abstract"],
    "provenance": [
        "provenance",
        "access_date",
        "acquired_at",
        "acquisition_source",
        "acquisition_timestamp",
        "checksum_sha256",
        "pdf_hash",
    ],
    "access": ["access"],
    "citations": ["citations", "citation_count", "citationCount"],
    "venue_tier": ["venue_tier"],
    "status": ["status"],
}
_LINKS = (
    "references",
    "related",
    "relatedIdentifiers",
    "preferred-citation",
    "referencePublication",
)
# `none` is a rating here, not a missing value. So it is for every GRADE factor.
_RATED_NONE = frozenset({"author_reputation"})
_DESIGNS = frozenset({"study_design", "included_design"})


def id_in_name(path: str) -> str | None:
    found = REF_ID.match(PurePosixPath(path.replace("\\", "/")).name)
    return found[0].upper() if found else None


def has_placeholder_id(source: str) -> bool:
    """For text that does not parse, as a template's often does not."""
    found = _REF_ID_LINE.search(source)
    return bool(found and _PLACEHOLDER_ID.match(source, found.end()))


def is_template(part: Part) -> bool:
    ref_id = part.document.value_span((*part.path, "ref_id"))
    written = part.document.text[ref_id.start : ref_id.end] if ref_id else ""
    return bool(_PLACEHOLDER_ID.match(written.lstrip("\"' ")))


def is_record(part: Part) -> bool:
    return part.has("ref_id", "title") or bool(part.first(*_KEYS["doi"]))


def draft_of(path: str, origin: Format, part: Part) -> Draft:
    draft = tree.start_draft(path, origin, part)
    draft.fill(_KEYS, lambda route: _scalars(part, route))
    _add_authors(draft, part)
    for key in ("keywords", "tags"):
        listed = part.has(key) and isinstance(part.data[key], list)
        draft.fill({"keywords" if listed else "keyword_list": [key]}, part.values)
    tree.add_licences(draft, part.find("license", "licence", "rights"))
    tree.add_links(draft, part, *_LINKS)
    for block in part.find("provenance"):
        draft.fill({"provenance": [key for key, _ in block.entries()]}, block.values)
    _add_ratings(draft, part)
    return draft


def _scalars(part: Part, route: str) -> list[Value]:
    # A list under `citations` holds the citing works, not their number.
    if route == "citations" and isinstance(part.data.get(route), list):
        return []
    return part.values(route)


def _add_authors(draft: Draft, part: Part) -> None:
    for key in ("authors", "author"):
        if "authors" in draft.lines or not part.has(key):
            continue
        if one_string := part.child(key).value():
            draft.add("author_list", one_string)
        else:
            tree.add_people(draft, part.find(key))


def _add_ratings(draft: Draft, part: Part) -> None:
    for key in ("peer_reviewed", "retracted"):
        for value in part.values(key):
            draft.set(key, truth(value.text.strip()), value.line)
    for reason in part.find("quality_waiver"):
        # `true` or `false` gives no reason.
        if (stated := reason.value()) and truth(stated.text) is None:
            draft.add("waiver", stated)
    for block in ("appraisal", "grade"):
        words = _words(part, block)
        draft.fields[block] = {key: value.text for key, value in words.items()}
        draft.lines |= {f"{block}.{key}": value.line for key, value in words.items()}


def _words(part: Part, block: str) -> dict[str, Value]:
    entries = [entry for found in part.find(block) for entry in found.entries()]
    if block == "grade":
        entries[:0] = [(key, part.child(key)) for key in sorted(_DESIGNS) if part.has(key)]
    return {key: word for key, entry in entries if (word := _word(block, key, entry))}


def _word(block: str, key: str, entry: Part) -> Value | None:
    value = entry.value()
    text = squeezed(value.text) if value else ""
    may_be_none = key in _RATED_NONE or (block == "grade" and key not in _DESIGNS)
    is_rating = may_be_none and text.lower() == "none"
    return Value(text, entry.line) if is_rating or not is_absent(text) else None
