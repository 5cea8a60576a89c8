"""DataCite: the registry for arXiv, Zenodo, Dryad, figshare and most data sets."""

from collections.abc import Sequence

from msgspec import Struct

from qualint.research.lookups.answers import Work
from qualint.research.lookups.client import Client
from qualint.research.lookups.pacing import Limits
from qualint.research.lookups.service import Answers, Service

# DOIs that are worth asking for even when Crossref could not say that they are not its own.
KNOWN_PREFIXES = ("10.48550/", "10.5281/", "10.5061/", "10.6084/")


class _Title(Struct):
    title: str | None = None


class _Types(Struct, rename="camel"):
    resource_type_general: str | None = None


class _Rights(Struct, rename="camel"):
    rights_identifier: str | None = None
    rights_uri: str | None = None


class _Attributes(Struct, rename="camel"):
    titles: list[_Title] | None = None
    publication_year: int | None = None
    types: _Types | None = None
    url: str | None = None
    citation_count: int | None = None
    rights_list: list[_Rights] | None = None


class _Data(Struct):
    attributes: _Attributes


class _Document(Struct):
    data: _Data


def _ask(client: Client, dois: Sequence[str]) -> Answers:
    (doi,) = dois
    reply = client.request(f"/dois/{doi}")
    return {doi: None if reply.status == 404 else _work(reply.decoded(_Document).data.attributes)}


def _work(found: _Attributes) -> Work:
    return Work(
        SERVICE.title,
        titles=tuple(filter(None, (item.title for item in found.titles or ()))),
        year=found.publication_year,
        type=found.types.resource_type_general if found.types else None,
        # It counts only the links that it knows, so 0 says nothing.
        citations=found.citation_count or None,
        url=found.url,
        licence=_licence(found.rights_list or ()),
    )


def _licence(rights: Sequence[_Rights]) -> str | None:
    stated = [item.rights_identifier for item in rights] + [item.rights_uri for item in rights]
    return next(filter(None, stated), None)


SERVICE = Service(
    name="datacite",
    title="DataCite",
    url="https://api.datacite.org",
    # 500 in five minutes, or 1,000 with an address, spread out so that no pause is long.
    limits=Limits(requests=25, seconds=15, at_once=4),
    polite_limits=Limits(requests=50, seconds=15, at_once=4),
    ask=_ask,
)
