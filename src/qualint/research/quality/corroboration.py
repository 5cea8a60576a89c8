"""A record beside what the services say of it: the gaps they fill, and where they disagree."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from msgspec.structs import replace

from qualint.research.formats.values import work_type
from qualint.research.identifiers import doi_key
from qualint.research.lookups.answers import ARXIV_DOI_PREFIX, Lookup, Query, Registration, Work
from qualint.research.record import Record, WorkType
from qualint.research.titles import title_words

RETRACTED_TITLE = re.compile(r"\s*retracted(?: article)?\s*:", re.I)

_SAME_TITLE = 0.8  # how alike two titles must be
_COMPARED_LENGTH = 400
_FEWEST_WORDS_TO_MATCH_INSIDE = 3
_YEARS_APART = 1  # online first, in print the year after


def query_for(record: Record) -> Query:
    # A full stop after a DOI is nearly always the end of a sentence.
    return Query(doi_key(record.doi) if record.doi else None, record.arxiv, record.pmid)


def with_gaps_filled(record: Record, lookup: Lookup) -> tuple[Record, dict[str, str]]:
    """The record to assess, and for each value that was looked up, its service and date."""
    if _other_title(record, lookup):
        return record, {}  # all of it is about another work
    found: dict[str, tuple[object, Work]] = {}
    for work in filter(None, (lookup.indexed, _own_registration(record, lookup))):
        values = {
            "year": work.year,
            "type": work_type(work.type or ""),
            "venue": work.venue,
            "issns": work.issns,
        }
        found |= {k: (v, work) for k, v in values.items() if v and not getattr(record, k)}
    if lookup.counted:
        found["citations"] = (lookup.counted.citations, lookup.counted)
    filled = replace(record, **{name: value for name, (value, _) in found.items()})
    return filled, {name: f"{work.service} on {work.asked_on}" for name, (_, work) in found.items()}


def disagreements(record: Record, lookup: Lookup) -> Iterator[str]:
    if lookup.registration is Registration.NONEXISTENT:
        yield f"The DOI {query_for(record).registered_doi} does not exist."
    own = _own_registration(record, lookup)
    if other := _other_title(record, lookup):
        yield f'The identifier belongs to another title: {other.service} has "{other.titles[0]}".'
    elif own and own.year and abs(own.year - (record.year or own.year)) > _YEARS_APART:
        yield f"The year is {record.year}, but {own.service} has {own.year}."
    if work := lookup.registered:
        yield from (f"{work.service} has a notice: {notice}." for notice in work.concerns)


def _own_registration(record: Record, lookup: Lookup) -> Work | None:
    """The registry's record, unless it is only that of the preprint of a published work."""
    is_arxiv = (record.doi or ARXIV_DOI_PREFIX).startswith(ARXIV_DOI_PREFIX)
    is_published = record.type not in (None, WorkType.PREPRINT) or (
        record.venue and not record.type
    )
    return None if is_arxiv and is_published else lookup.registered


def _other_title(record: Record, lookup: Lookup) -> Work | None:
    works = [work for work in (lookup.registered, lookup.indexed) if work and work.titles]
    if not record.title or not works:
        return None
    agrees = any(same_title(record.title, title) for work in works for title in work.titles)
    return None if agrees else works[0]


def same_title(one: str, other: str) -> bool:
    """Case, accents, punctuation, a typo and a subtitle that one side lacks make no difference."""
    short, long = sorted((one, other), key=lambda title: len(_words(title)))
    few, many = _words(short), _words(long)
    if few == _words(re.split(r"[:.?—–]| - ", RETRACTED_TITLE.sub("", long))[0]):
        return True
    if len(few.split()) >= _FEWEST_WORDS_TO_MATCH_INSIDE and f" {few} " in f" {many} ":
        return True
    return SequenceMatcher(None, few, many, autojunk=False).ratio() >= _SAME_TITLE


def _words(title: str) -> str:
    return " ".join(title_words(RETRACTED_TITLE.sub("", title[:_COMPARED_LENGTH])))
