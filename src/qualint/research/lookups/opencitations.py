"""OpenCitations: the last resort for a citation count."""

from collections.abc import Sequence

from msgspec import Struct

from qualint.research.lookups.answers import Query, Work
from qualint.research.lookups.client import Client
from qualint.research.lookups.pacing import Limits
from qualint.research.lookups.service import Answers, Service


class _Count(Struct):
    count: int


def index_id(query: Query) -> str | None:
    known = (("doi", query.doi), ("pmid", query.pmid))
    return next((f"{scheme}:{value}" for scheme, value in known if value), None)


def _ask(client: Client, ids: Sequence[str]) -> Answers:
    (asked,) = ids
    reply = client.request(f"/citation-count/{asked}")
    counts = [] if reply.status == 404 else reply.decoded(list[_Count])
    # It also says 0 for a work that it does not know.
    is_known = bool(counts) and counts[0].count > 0
    return {asked: Work(SERVICE.title, citations=counts[0].count) if is_known else None}


SERVICE = Service(
    name="opencitations",
    title="OpenCitations",
    url="https://api.opencitations.net/index/v2",
    limits=Limits(requests=30, seconds=10, at_once=8),  # 180 a minute
    ask=_ask,
    key_header="authorization",
    key_variables=("OPENCITATIONS_ACCESS_TOKEN",),
)
