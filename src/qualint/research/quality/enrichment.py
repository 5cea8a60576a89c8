"""Fills a record's gaps from look-ups and publication types. A declared value always wins."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from qualint.research.formats.values import work_type
from qualint.research.lookups.model import ARXIV_DOI_PREFIX, Lookup, Work
from qualint.research.quality import rubric
from qualint.research.record import Record, WorkType

Origins = dict[str, str]  # by field, where a value that was not declared comes from

_RANDOMIZED = re.compile(r"(?<!non-)\brandomi[sz]ed\b", re.IGNORECASE)


def enriched(record: Record, lookup: Lookup | None) -> tuple[Record, Origins]:
    """The record to assess, and the origin of each value that was added."""
    fields: dict[str, Any] = {"appraisal": dict(record.appraisal), "grade": dict(record.grade)}
    origins: Origins = {}
    for name, value, origin in _candidates(record, lookup):
        block, _, key = name.rpartition(".")
        declared = getattr(record, block).get(key) if block else getattr(record, key)
        if value not in (None, ()) and declared in (None, ()) and name not in origins:
            (fields[block] if block else fields)[key] = value
            origins[name] = origin
    return replace(record, **fields), origins


def _candidates(record: Record, lookup: Lookup | None) -> Iterator[tuple[str, object, str]]:
    """Field, value and origin. The first value for a field is used."""
    yield from _from_publication_types(record.publication_types, record, "its publication type")
    if lookup is None:
        return
    if lookup.counted:
        yield "citations", lookup.counted.citations, lookup.counted.origin
    for work in filter(None, (published_record(record, lookup), lookup.indexed)):
        yield from ((name, value, work.origin) for name, value in _metadata(work).items())
        if work.data:
            yield "appraisal.data_availability", "open", f"the link to {work.data} at {work.origin}"
        if work.h_index is not None:
            word = next(word for least, word in rubric.REPUTATIONS if work.h_index >= least)
            origin = f"an author's h-index of {work.h_index} at {work.origin}"
            yield "appraisal.author_reputation", word, origin
        origin = f"its publication type at {work.origin}"
        yield from _from_publication_types(work.publication_types, record, origin)


def _metadata(work: Work) -> dict[str, object]:
    return {
        "year": work.year,
        "type": work_type(work.type or ""),
        "venue": work.venue,
        "issns": work.issns,
        "licences": (work.licence,) if work.licence else (),
        "links": work.links,
    }


def published_record(record: Record, lookup: Lookup) -> Work | None:
    """The registry's record, unless it is only the preprint of the work that is cited."""
    work = lookup.work
    is_published = record.type is not WorkType.PREPRINT and bool(record.type or record.venue)
    is_arxiv = work is not None and (work.doi or "").startswith(ARXIV_DOI_PREFIX)
    return None if is_arxiv and is_published else work


def _from_publication_types(
    stated: Sequence[str], record: Record, origin: str
) -> Iterator[tuple[str, object, str]]:
    types = [re.sub("[^a-z]", "", name.lower()) for name in stated]
    design = next((d for name, d in rubric.DESIGN_OF_TYPE if _has(types, name)), None)
    if design == "clinical_trial" and _RANDOMIZED.search(record.title or ""):
        design = "randomized_trial"
    yield "grade.study_design", design, origin
    if any(name in rubric.UNREVIEWED_TYPES for name in types):
        yield "peer_reviewed", False, origin


def _has(types: Sequence[str], name: str) -> bool:
    """PubMed has `Clinical Trial, Phase II`. A protocol reports no results."""
    return any(one.startswith(name) and not one.endswith("protocol") for one in types)
