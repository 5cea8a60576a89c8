"""doi.org: which agency holds a DOI. Only this can show that a DOI does not exist."""

from collections.abc import Sequence

from msgspec import Struct, field

from qualint.research.lookups.answers import Work
from qualint.research.lookups.client import BadReplyError, Client
from qualint.research.lookups.pacing import Limits
from qualint.research.lookups.service import Answers, Service


class _Entry(Struct):
    agency: str | None = field(default=None, name="RA")
    status: str = ""


def _ask(client: Client, dois: Sequence[str]) -> Answers:
    (doi,) = dois
    if "," in doi:  # it would be read as two DOIs, neither of which exists
        return {doi: Work(SERVICE.title)}
    entries = client.request(f"/ra/{doi}").decoded(list[_Entry])
    if not entries:
        raise BadReplyError("an empty reply")
    entry = entries[0]
    is_missing = entry.agency is None and entry.status.lower() == "doi does not exist"
    return {doi: None if is_missing else Work(SERVICE.title, agency=entry.agency)}


SERVICE = Service(
    name="doi",
    title="doi.org",
    url="https://doi.org",
    limits=Limits(requests=5, seconds=1, at_once=2),  # it publishes no limit
    ask=_ask,
)
