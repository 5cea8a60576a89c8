"""Semantic Scholar's Graph API: citation counts, 500 works a request."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from qualint.research.lookups.answers import ARXIV_DOI_PREFIX, Query, Work
from qualint.research.lookups.client import BadReplyError, Client
from qualint.research.lookups.pacing import Limits
from qualint.research.lookups.service import Answers, Service, in_batches

_FIELDS = "title,year,venue,publicationVenue,citationCount"


class _Venue(Struct):
    issn: str | None = None


class _Paper(Struct, rename="camel"):
    # No type is read: a preprint and its published version can be one record here.
    title: str | None = None
    year: int | None = None
    venue: str | None = None
    publication_venue: _Venue | None = None
    citation_count: int | None = None


def paper_id(query: Query) -> str | None:
    if query.doi and query.doi.startswith(ARXIV_DOI_PREFIX):
        number = query.doi.removeprefix(ARXIV_DOI_PREFIX)
        bare, _, version = number.rpartition("v")
        return f"ARXIV:{bare if version.isdigit() else number}"
    known = (("DOI", query.doi), ("ARXIV", query.arxiv), ("PMID", query.pmid))
    return next((f"{scheme}:{value}" for scheme, value in known if value), None)


def _ask(client: Client, ids: Sequence[str]) -> Answers:
    reply = client.request("/paper/batch", {"fields": _FIELDS}, json={"ids": list(ids)})
    if reply.status == 400 and b"no valid paper ids" in reply.body.lower():
        return dict.fromkeys(ids)
    papers = reply.decoded(list[_Paper | None])
    if len(papers) != len(ids):
        raise BadReplyError(f"{len(papers)} answers for {len(ids)} ids")
    return {
        asked: _work(paper) if paper else None for asked, paper in zip(ids, papers, strict=True)
    }


def _work(paper: _Paper) -> Work:
    issn = paper.publication_venue.issn if paper.publication_venue else None
    return Work(
        SERVICE.title,
        titles=(paper.title,) if paper.title else (),
        year=paper.year,
        venue=paper.venue or None,
        issns=(issn,) if issn else (),
        citations=paper.citation_count,
    )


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
