"""The queries and results of look-ups. Importing this loads no HTTP client."""

from enum import StrEnum

from msgspec import Struct

from qualint.research.record import Link

ARXIV_DOI_PREFIX = "10.48550/arxiv."
_RETRACTING = frozenset({"retraction", "withdrawal", "removal"})
_CONCERNING = frozenset({"expression_of_concern", "partial_retraction"})


class Reference(Struct, frozen=True, array_like=True):
    """A work as a bibliography describes it."""

    title: str | None = None
    authors: tuple[str, ...] = ()
    year: int | None = None
    venue: str | None = None


class Query(Struct, frozen=True):
    """The identifiers of one work. The DOI is bare and in lower case."""

    doi: str | None = None
    arxiv: str | None = None
    pmid: str | None = None
    reference: Reference = Reference()  # searched for if the identifiers do not lead to it

    @property
    def registered_doi(self) -> str | None:
        """The DOI to ask the registries for. arXiv registers one for each of its papers."""
        return self.doi or (f"{ARXIV_DOI_PREFIX}{self.arxiv.lower()}" if self.arxiv else None)


class Update(Struct, frozen=True):
    """A notice about a work, such as a correction or a retraction."""

    kind: str
    notice: str = ""  # the notice's own DOI
    date: str = ""  # ISO 8601, as much of it as is known

    def __str__(self) -> str:
        details = ", ".join(filter(None, (self.notice, self.date)))
        return self.kind.replace("_", " ") + (f" ({details})" if details else "")


class Work(Struct, frozen=True, omit_defaults=True):
    """One service's record of a work."""

    service: str
    asked_on: str = ""  # ISO 8601
    doi: str | None = None
    titles: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    year: int | None = None
    other_years: tuple[int, ...] = ()  # online and in print
    type: str | None = None
    publication_types: tuple[str, ...] = ()  # such as `CaseReport`
    venue: str | None = None
    other_venues: tuple[str, ...] = ()  # abbreviations, the series, the conference
    issns: tuple[str, ...] = ()
    citations: int | None = None
    h_index: int | None = None  # the highest among its authors
    url: str | None = None
    licence: str | None = None
    links: tuple[Link, ...] = ()
    data: str | None = None  # the identifier of a data set that it is linked to
    updates: tuple[Update, ...] = ()
    is_notice: bool = False  # it is itself an erratum or a retraction notice
    agency: str | None = None  # only from doi.org

    @property
    def is_preprint(self) -> bool:
        is_arxiv = (self.doi or "").startswith(ARXIV_DOI_PREFIX)
        return is_arxiv or (self.type or "").lower() in ("posted-content", "preprint")

    @property
    def origin(self) -> str:
        return f"{self.service} on {self.asked_on}"

    @property
    def retraction(self) -> Update | None:
        """The notice that retracts the work, unless a later one reinstates it."""
        current = None
        # A reinstatement of the same day comes after what it undoes.
        for update in sorted(self.updates, key=lambda u: (u.date, u.kind == "reinstatement")):
            if update.kind in _RETRACTING:
                current = current or update
            elif update.kind == "reinstatement":
                current = None
        return current

    @property
    def concerns(self) -> list[Update]:
        return [update for update in self.updates if update.kind in _CONCERNING]

    @property
    def notes(self) -> list[Update]:
        """Corrections and similar notices, which do not affect the verdict."""
        return [u for u in self.updates if u.kind not in _RETRACTING | _CONCERNING]


class Registration(StrEnum):
    FOUND = "found"
    ELSEWHERE = "elsewhere"  # not in Crossref or DataCite; another agency may have it
    NONEXISTENT = "nonexistent"
    UNAVAILABLE = "unavailable"
    NOT_ASKED = "not-asked"  # no identifier that a registry takes


class Lookup(Struct, frozen=True):
    """All that the services said about one query."""

    registration: Registration
    registered: Work | None = None  # from Crossref or DataCite
    indexed: Work | None = None  # from Semantic Scholar
    counted: Work | None = None  # the first that had a citation count
    agency: str | None = None
    unavailable: tuple[str, ...] = ()  # the services that gave no answer for it
    match: Work | None = None  # found by title and author, or by its PMID

    @property
    def is_identified_by_search(self) -> bool:
        return self.registration is Registration.NOT_ASKED and self.match is not None

    @property
    def work(self) -> Work | None:
        """The service's record of the cited work."""
        return self.match if self.is_identified_by_search else self.registered
