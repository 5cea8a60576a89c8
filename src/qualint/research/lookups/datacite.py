"""DataCite: the registry for arXiv, Zenodo, Dryad, figshare and most data sets."""

from collections.abc import Sequence

from msgspec import Struct

from qualint.research.licences import read_licence
from qualint.research.lookups.client import Client
from qualint.research.lookups.model import Work
from qualint.research.lookups.rate_limit import Limits
from qualint.research.lookups.service import Service, each
from qualint.research.record import Link

# arXiv, Zenodo, Dryad and figshare.
DATACITE_PREFIXES = ("10.48550/", "10.5281/", "10.5061/", "10.6084/")


class _Title(Struct):
    title: str | None = None


class _Types(Struct, rename="camel"):
    resource_type_general: str | None = None


class _Rights(Struct, rename="camel"):
    rights_identifier: str | None = None
    rights_uri: str | None = None


class _Creator(Struct):
    name: str | None = None


class _Related(Struct, rename="camel"):
    relation_type: str | None = None
    related_identifier: str | None = None
    resource_type_general: str | None = None


class _Attributes(Struct, rename="camel"):
    creators: list[_Creator] | None = None
    related_identifiers: list[_Related] | None = None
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


def _ask(client: Client, doi: str) -> Work | None:
    reply = client.request(f"/dois/{doi}")
    if reply.status == 404:
        return None
    return _work(doi, reply.decoded(_Document).data.attributes)


def _work(doi: str, found: _Attributes) -> Work:
    related = [one for one in found.related_identifiers or () if one.related_identifier]
    return Work(
        SERVICE.title,
        doi=doi,
        titles=_stated(found.titles, "title"),
        authors=_stated(found.creators, "name"),
        year=found.publication_year,
        type=found.types.resource_type_general if found.types else None,
        # It counts only the links that it knows, so 0 says nothing.
        citations=found.citation_count or None,
        url=found.url,
        licence=_licence(found.rights_list or ()),
        links=tuple(map(_link, related)),
        data=next((one.related_identifier for one in filter(_is_its_data, related)), None),
    )


def _stated(items: Sequence[Struct] | None, name: str) -> tuple[str, ...]:
    return tuple(filter(None, (getattr(item, name) for item in items or ())))


def _link(related: _Related) -> Link:
    return Link(related.relation_type or "related", related.related_identifier or "")


def _is_its_data(related: _Related) -> bool:
    is_supplement = related.relation_type in ("IsSupplementedBy", "IsDerivedFrom")
    return is_supplement and related.resource_type_general == "Dataset"


def _licence(rights: Sequence[_Rights]) -> str | None:
    stated = [item.rights_identifier for item in rights] + [item.rights_uri for item in rights]
    return next((one for one in stated if one and read_licence(one).is_standard), None)


SERVICE = Service(
    name="datacite",
    title="DataCite",
    url="https://api.datacite.org",
    # 500 in five minutes, or 1,000 with an address, spread out so that no pause is long.
    limits=Limits(requests=25, seconds=15, at_once=4),
    polite_limits=Limits(requests=50, seconds=15, at_once=4),
    ask=each(_ask),
)
