"""What a look-up asks and what it brings back. Importing this loads no HTTP client."""

from enum import StrEnum

from msgspec import Struct

ARXIV_DOI_PREFIX = "10.48550/arxiv."
_RETRACTING = frozenset({"retraction", "withdrawal", "removal"})
_CONCERNING = frozenset({"expression_of_concern", "partial_retraction"})


class Query(Struct, frozen=True):
    """The identifiers of one work. The DOI is bare and in lower case."""

    doi: str | None = None
    arxiv: str | None = None
    pmid: str | None = None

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
    titles: tuple[str, ...] = ()
    year: int | None = None
    type: str | None = None
    venue: str | None = None
    issns: tuple[str, ...] = ()
    citations: int | None = None
    url: str | None = None
    licence: str | None = None
    updates: tuple[Update, ...] = ()
    agency: str | None = None  # only from doi.org

    @property
    def retraction(self) -> Update | None:
        """The notice that retracts the work, unless a later one reinstates it."""
        standing = None
        # A reinstatement of the same day comes after what it undoes.
        for update in sorted(self.updates, key=lambda u: (u.date, u.kind == "reinstatement")):
            if update.kind in _RETRACTING:
                standing = standing or update
            elif update.kind == "reinstatement":
                standing = None
        return standing

    @property
    def concerns(self) -> list[Update]:
        return [update for update in self.updates if update.kind in _CONCERNING]

    @property
    def notes(self) -> list[Update]:
        """Corrections and the like, which weigh on nothing."""
        return [u for u in self.updates if u.kind not in _RETRACTING | _CONCERNING]


class Registration(StrEnum):
    FOUND = "found"
    ELSEWHERE = "elsewhere"  # in neither Crossref nor DataCite, but it may well exist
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
