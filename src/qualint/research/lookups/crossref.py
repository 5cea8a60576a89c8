"""Crossref: the registry of most scholarly DOIs, and the only service that knows retractions."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import Struct, field

from qualint.research.licences import read_licence
from qualint.research.lookups.client import Client
from qualint.research.lookups.datacite import DATACITE_PREFIXES
from qualint.research.lookups.model import Update, Work
from qualint.research.lookups.rate_limit import Limits, UnavailableError
from qualint.research.lookups.service import (
    Answers,
    Service,
    each,
    in_batches,
    one_by_one,
    searched_reference,
)
from qualint.research.matching.authors import family_names
from qualint.research.matching.references import best_match
from qualint.research.matching.words import words_of
from qualint.research.record import Link
from qualint.wording import squeezed

_BATCH = 50
_SEARCH_RESULTS = 5
_SELECT = (
    "DOI,title,subtitle,original-title,author,editor,container-title,short-container-title,event,"
    "issued,published-print,published-online,type,ISSN,is-referenced-by-count,license,relation,"
    "resource,updated-by,update-to"
)
_BOOK_TYPES = frozenset({"monograph", "edited-book", "reference-book", "book-part"})
_DATA_RELATIONS = frozenset({"is-supplemented-by", "based-on-data"})
_LICENSED_VERSIONS = ("vor", "unspecified", None)  # `vor` is the version of record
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


class _Person(Struct):
    family: str | None = None
    given: str | None = None
    name: str | None = None  # of a group, or a conference

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.family, self.given))) or self.name or ""


class _Related(Struct):
    id: str = ""


class _Item(Struct, rename="kebab"):
    doi: str = field(name="DOI")
    title: list[str] | None = None
    subtitle: list[str] | None = None
    original_title: list[str] | None = None
    author: list[_Person] | None = None
    editor: list[_Person] | None = None
    container_title: list[str] | None = None
    short_container_title: list[str] | None = None
    event: _Person | None = None
    issued: _Date | None = None
    published_print: _Date | None = None
    published_online: _Date | None = None
    relation: dict[str, list[_Related] | _Related] | None = None
    update_to: list[_Update] | None = None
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
        # Split the batch, so that one odd DOI or a long URL does not fail the others.
        half = len(dois) // 2
        return {**_ask(client, dois[:half]), **_ask(client, dois[half:])}
    found = {item.doi.lower(): _work(item) for item in reply.decoded(_Many).message.items}
    left_out = [doi for doi in dois if doi not in found]
    return {doi: found[doi] for doi in dois if doi in found} | _ask_for_aliases(client, left_out)


def _ask_for_aliases(client: Client, dois: Sequence[str]) -> dict[str, Work | None]:
    """A filter leaves out a DOI that is an alias of another. Only a single request redirects."""
    answers: dict[str, Work | None] = {}
    for doi in dois:
        # Without an answer, this DOI is unavailable. The rest of the batch is still good.
        with suppress(UnavailableError), client.keeping_limits():
            answers[doi] = None if doi.startswith(DATACITE_PREFIXES) else _ask_one(client, doi)
    return answers


def _ask_one(client: Client, doi: str) -> Work | None:
    reply = client.request(f"/works/{doi}")
    return None if reply.status == 404 else _work(reply.decoded(_One).message)


def _search(client: Client, search: str) -> Work | None:
    reference = searched_reference(search)
    terms = [*words_of(reference.title or ""), *family_names(reference.authors[:3])]
    text = " ".join([*terms, str(reference.year or "")]).strip()
    parameters = {"query.bibliographic": text, "rows": str(_SEARCH_RESULTS), "select": _SELECT}
    items = client.request("/works", parameters).decoded(_Many).message.items
    return best_match(reference, map(_work, items))


def _work(item: _Item) -> Work:
    years = _years(item)
    venues = _venues(item)
    links = tuple(_links(item))
    return Work(
        SERVICE.title,
        doi=item.doi.lower(),
        titles=_titles(item),
        authors=_without_markup(list(map(str, item.author or item.editor or ()))),
        year=next(iter(years), None),
        other_years=years[1:],
        type="book" if item.type in _BOOK_TYPES else item.type,
        venue=next(iter(venues), None),
        other_venues=venues[1:],
        issns=tuple(item.issn or ()),
        citations=item.is_referenced_by_count,
        url=item.resource.primary.url if item.resource else None,
        licence=_licence(item),
        links=links,
        data=next((link.target for link in links if link.relation in _DATA_RELATIONS), None),
        updates=_updates(item),
        is_notice=_is_notice(item),
    )


def _titles(item: _Item) -> tuple[str, ...]:
    titles = _without_markup(item.title)
    full = [f"{title}: {one}" for title in titles[:1] for one in _without_markup(item.subtitle)]
    return (*full, *titles, *_without_markup(item.original_title))


def _years(item: _Item) -> tuple[int, ...]:
    dates = filter(None, (item.issued, item.published_print, item.published_online))
    return tuple(dict.fromkeys(year for date in dates for year in date.parts()[:1]))


def _venues(item: _Item) -> tuple[str, ...]:
    names = [*(item.container_title or ()), *(item.short_container_title or ())]
    return _without_markup([*names, str(item.event or "")])


def _licence(item: _Item) -> str | None:
    """Publishers also list text-mining contracts, sharing policies and their own terms here."""
    urls = (link.url for link in item.license or () if link.content_version in _LICENSED_VERSIONS)
    return next((url for url in urls if url and read_licence(url).is_standard), None)


def _links(item: _Item) -> Iterator[Link]:
    for relation, related in (item.relation or {}).items():
        for one in related if isinstance(related, list) else [related]:
            yield Link(relation, one.id)


def _updates(item: _Item) -> tuple[Update, ...]:
    # The publisher and Retraction Watch can both report one notice.
    return tuple(dict.fromkeys(map(_update, item.updated_by or ())))


def _is_notice(item: _Item) -> bool:
    # A publisher can retract a paper in place, so that it updates itself.
    return any(update.doi.lower() != item.doi.lower() for update in item.update_to or ())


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
SEARCH = replace(SERVICE, ask=each(_search), batches=one_by_one)
