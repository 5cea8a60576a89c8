"""OpenCitations: the last resort for a citation count."""

from msgspec import Struct

from qualint.research.lookups.client import Client
from qualint.research.lookups.model import Query, Work
from qualint.research.lookups.rate_limit import Limits
from qualint.research.lookups.service import Service, each


class _Count(Struct):
    count: int


def index_id(query: Query) -> str | None:
    known = (("doi", query.doi), ("pmid", query.pmid))
    return next((f"{scheme}:{value}" for scheme, value in known if value), None)


def _ask(client: Client, asked: str) -> Work | None:
    reply = client.request(f"/citation-count/{asked}")
    counts = [] if reply.status == 404 else reply.decoded(list[_Count])
    # It also says 0 for a work that it does not know.
    is_known = bool(counts) and counts[0].count > 0
    return Work(SERVICE.title, citations=counts[0].count) if is_known else None


SERVICE = Service(
    name="opencitations",
    title="OpenCitations",
    url="https://api.opencitations.net/index/v2",
    limits=Limits(requests=30, seconds=10, at_once=8),  # 180 a minute
    ask=each(_ask),
    key_header="authorization",
    key_variables=("OPENCITATIONS_ACCESS_TOKEN",),
)
