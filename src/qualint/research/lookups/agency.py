"""doi.org: which agency holds a DOI. Only this can show that a DOI does not exist."""

from msgspec import Struct, field

from qualint.research.lookups.client import BadReplyError, Client
from qualint.research.lookups.model import Work
from qualint.research.lookups.rate_limit import Limits
from qualint.research.lookups.service import Service, each


class _Entry(Struct):
    agency: str | None = field(default=None, name="RA")
    status: str = ""


def _ask(client: Client, doi: str) -> Work | None:
    if "," in doi:  # it would be read as two DOIs, neither of which exists
        return Work(SERVICE.title)
    entries = client.request(f"/ra/{doi}").decoded(list[_Entry])
    if not entries:
        raise BadReplyError("an empty reply")
    entry = entries[0]
    is_missing = entry.agency is None and entry.status.lower() == "doi does not exist"
    return None if is_missing else Work(SERVICE.title, agency=entry.agency)


SERVICE = Service(
    name="doi",
    title="doi.org",
    url="https://doi.org",
    limits=Limits(requests=5, seconds=1, at_once=2),  # it publishes no limit
    ask=each(_ask),
)
