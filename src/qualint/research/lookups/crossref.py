"""Crossref: the registry of most scholarly DOIs, and the only service that knows retractions."""

import html
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from qualint.research.lookups.answers import Update, Work
from qualint.research.lookups.client import Client
from qualint.research.lookups.pacing import Limits
from qualint.research.lookups.service import Answers, Service, in_batches, one_by_one
from qualint.wording import squeezed

_BATCH = 50
_SELECT = (
    "DOI,title,container-title,issued,type,ISSN,is-referenced-by-count,license,resource,updated-by"
)
_MARKUP = re.compile(r"</?[A-Za-z][^<>]*>")


class _Date(Struct, rename="kebab"):
    date_parts: list[list[int | None]] = []

    def parts(self) -> list[int]:
        return [part for parts in self.date_parts[:1] for part in parts if part is not None]


class _Update(Struct):
    type: str = ""
    doi: str = field(default="", name="DOI")
    updated: _Date = field(default_factory=_Date)


class _Link(Struct, rename="kebab"):
    url: str | None = field(default=None, name="URL")
    content_version: str | None = None


class _Resource(Struct):
    primary: _Link = field(default_factory=_Link)


class _Item(Struct, rename="kebab"):
    doi: str = field(name="DOI")
    title: list[str] | None = None
    container_title: list[str] | None = None
    issued: _Date | None = None
    type: str | None = None
    issn: list[str] | None = field(default=None, name="ISSN")
    is_referenced_by_count: int | None = None
    license: list[_Link] | None = None
    resource: _Resource | None = None
    updated_by: list[_Update] | None = None


class _Items(Struct):
    items: list[_Item]


class _One(Struct):
    message: _Item


class _Many(Struct):
    message: _Items


def _batches(dois: Sequence[str]) -> Iterator[Sequence[str]]:
    # A comma would end the DOI in a filter.
    yield from in_batches([doi for doi in dois if "," not in doi], _BATCH)
    yield from one_by_one([doi for doi in dois if "," in doi])


def _ask(client: Client, dois: Sequence[str]) -> Answers:
    if len(dois) == 1:
        return {dois[0]: _ask_one(client, dois[0])}
    wanted = ",".join(f"doi:{doi}" for doi in dois)
    reply = client.request("/works", {"filter": wanted, "rows": str(len(dois)), "select": _SELECT})
    if reply.status in (400, 414):
        # One odd DOI, or too long a URL, must not cost the others their answers.
        half = len(dois) // 2
        return {**_ask(client, dois[:half]), **_ask(client, dois[half:])}
    found = {item.doi.lower(): _work(item) for item in reply.decoded(_Many).message.items}
    return {doi: found.get(doi) for doi in dois}


def _ask_one(client: Client, doi: str) -> Work | None:
    reply = client.request(f"/works/{doi}")
    return None if reply.status == 404 else _work(reply.decoded(_One).message)


def _work(item: _Item) -> Work:
    # A text-mining contract is no licence of the work.
    licences = (link.url for link in item.license or () if link.content_version != "tdm")
    return Work(
        SERVICE.title,
        titles=_without_markup(item.title),
        year=next(iter(item.issued.parts()), None) if item.issued else None,
        type=item.type,
        venue=next(iter(_without_markup(item.container_title)), None),
        issns=tuple(item.issn or ()),
        citations=item.is_referenced_by_count,
        url=item.resource.primary.url if item.resource else None,
        licence=next(licences, None),
        # The publisher and Retraction Watch can both report one notice.
        updates=tuple(dict.fromkeys(map(_update, item.updated_by or ()))),
    )


def _without_markup(texts: list[str] | None) -> tuple[str, ...]:
    cleaned = (squeezed(_MARKUP.sub("", html.unescape(text))) for text in texts or ())
    return tuple(filter(None, cleaned))


def _update(update: _Update) -> Update:
    date = "-".join(f"{part:02}" for part in update.updated.parts())
    return Update(update.type.lower().replace("-", "_") or "update", update.doi.lower(), date)


SERVICE = Service(
    name="crossref",
    title="Crossref",
    url="https://api.crossref.org",
    # The limits for lists, which are the lower ones. Each reply then states those in force.
    limits=Limits(requests=1, seconds=1, at_once=1),
    polite_limits=Limits(requests=3, seconds=1, at_once=3),
    ask=_ask,
    batches=_batches,
)
