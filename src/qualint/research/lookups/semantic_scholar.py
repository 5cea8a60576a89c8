"""Semantic Scholar's Graph API: citation counts and h-indexes, 500 works a request."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from msgspec import Struct, field

from qualint.research.identifiers import read_doi
from qualint.research.lookups.client import BadReplyError, Client
from qualint.research.lookups.model import ARXIV_DOI_PREFIX, Query, Work
from qualint.research.lookups.rate_limit import Limits
from qualint.research.lookups.service import (
    Answers,
    Service,
    each,
    in_batches,
    one_by_one,
    searched_reference,
)
from qualint.research.matching.references import best_match
from qualint.research.matching.words import words_of

_FIELDS = "title,year,venue,publicationVenue,publicationTypes,externalIds,citationCount"
_BATCH_FIELDS = f"{_FIELDS},authors.name,authors.hIndex"


class _Venue(Struct):
    issn: str | None = None
    alternate_names: list[str] | None = None


class _Author(Struct, rename="camel"):
    name: str | None = None
    h_index: int | None = None


class _Ids(Struct):
    doi: str | None = field(default=None, name="DOI")


class _Paper(Struct, rename="camel"):
    # Peer review is never taken from here: a preprint and its article can be one record.
    title: str | None = None
    year: int | None = None
    venue: str | None = None
    publication_venue: _Venue | None = None
    citation_count: int | None = None
    publication_types: list[str] | None = None
    external_ids: _Ids | None = None
    authors: list[_Author] | None = None


class _Matches(Struct):
    data: list[_Paper] = []


def paper_id(query: Query) -> str | None:
    if query.doi and query.doi.startswith(ARXIV_DOI_PREFIX):
        number = query.doi.removeprefix(ARXIV_DOI_PREFIX)
        bare, _, version = number.rpartition("v")
        return f"ARXIV:{bare if version.isdigit() else number}"
    known = (("DOI", query.doi), ("ARXIV", query.arxiv), ("PMID", query.pmid))
    return next((f"{scheme}:{value}" for scheme, value in known if value), None)


def _ask(client: Client, ids: Sequence[str]) -> Answers:
    reply = client.request("/paper/batch", {"fields": _BATCH_FIELDS}, json={"ids": list(ids)})
    if reply.status == 400 and b"no valid paper ids" in reply.body.lower():
        return dict.fromkeys(ids)
    if reply.status == 400 and b"size" in reply.body.lower() and len(ids) > 1:
        # Long author lists can take a reply past its limit of 10 MB.
        half = len(ids) // 2
        return {**_ask(client, ids[:half]), **_ask(client, ids[half:])}
    papers = reply.decoded(list[_Paper | None])
    if len(papers) != len(ids):
        raise BadReplyError(f"{len(papers)} answers for {len(ids)} ids")
    return {
        asked: _work(paper) if paper else None for asked, paper in zip(ids, papers, strict=True)
    }


def _search(client: Client, search: str) -> Work | None:
    """It knows the conference papers and preprints that have no Crossref DOI."""
    reference = searched_reference(search)
    parameters = {
        "query": " ".join(words_of(reference.title or "")),
        "fields": f"{_FIELDS},authors",
    }
    reply = client.request("/paper/search/match", parameters)
    papers = [] if reply.status == 404 else reply.decoded(_Matches).data
    return best_match(reference, map(_work, papers))


def _work(paper: _Paper) -> Work:
    venue, authors = paper.publication_venue or _Venue(), paper.authors or []
    return Work(
        SERVICE.title,
        doi=read_doi((paper.external_ids or _Ids()).doi or "").value,
        titles=_stated([paper.title]),
        authors=_stated(author.name for author in authors),
        year=paper.year,
        publication_types=_stated(paper.publication_types),
        venue=paper.venue or None,
        other_venues=_stated(venue.alternate_names),
        issns=_stated([venue.issn]),
        citations=paper.citation_count,
        h_index=_highest_h_index(authors),
    )


def _stated(texts: Iterable[str | None] | None) -> tuple[str, ...]:
    return tuple(filter(None, texts or ()))


def _highest_h_index(authors: Iterable[_Author]) -> int | None:
    return max((one.h_index for one in authors if one.h_index is not None), default=None)


SERVICE = Service(
    name="semantic-scholar",
    title="Semantic Scholar",
    url="https://api.semanticscholar.org/graph/v1",
    limits=Limits(requests=1, seconds=1, at_once=1),
    ask=_ask,
    batches=partial(in_batches, size=500),
    key_header="x-api-key",
    key_variables=("SEMANTIC_SCHOLAR_API_KEY", "S2_API_KEY"),
)
SEARCH = replace(SERVICE, ask=each(_search), batches=one_by_one)
