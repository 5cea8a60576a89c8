"""Which service is asked what, in which order, and how the answers add up."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import httpx
from msgspec.structs import replace

from qualint.research.lookups import agency, crossref, datacite, opencitations, semantic_scholar
from qualint.research.lookups.model import Lookup, Query, Registration, Work
from qualint.research.lookups.options import LookupOptions, Progress
from qualint.research.lookups.service import Service, search_id
from qualint.research.lookups.session import AnswerCache, Session
from qualint.research.matching.references import differences, is_another_work
from qualint.research.matching.words import words_of
from qualint.workspace.cache import Cache

_LONGEST_DOI = 1000


@dataclass
class _PendingLookup:
    """One query, while the answers come in."""

    query: Query
    answers: dict[str, Work | None] = field(default_factory=dict)  # by the service's name
    unavailable: list[str] = field(default_factory=list)
    counted: Work | None = None
    match: Work | None = None

    def is_unknown_to(self, *services: Service) -> bool:
        """Whether each of them answered, and with "not found"."""
        return all(self.answers.get(service.name, True) is None for service in services)

    @property
    def registered(self) -> Work | None:
        return self.answers.get(crossref.SERVICE.name) or self.answers.get(datacite.SERVICE.name)

    def adopt(self, match: Work, by_doi: "_PendingLookup") -> None:
        """Takes over the answers for the DOI of a work that was found without one."""
        self.match = by_doi.registered or match
        self.counted = self.counted or by_doi.counted or (match if match.citations else None)
        self.unavailable += by_doi.unavailable
        if indexed := by_doi.answers.get(semantic_scholar.SERVICE.name):
            self.answers[semantic_scholar.SERVICE.name] = indexed


def look_up(
    queries: Collection[Query],
    options: LookupOptions,
    environment: Mapping[str, str],
    store: Cache,
    progress: Progress,
) -> tuple[dict[Query, Lookup], dict[str, str]]:
    """What is known of each query, and for each service that was down, why."""
    cases = {query: _PendingLookup(_without_unsafe_doi(query)) for query in queries}
    cache = AnswerCache(store, options.cache_ttl_hours)
    with httpx.Client(timeout=options.timeout_seconds) as http:
        session = Session(http, options, environment, cache, progress)
        try:
            _ask_by_identifier(session, options, list(cases.values()))
            _search(session, list(filter(_needs_search, cases.values())))
            _complete_matches(session, options, cases.values())
        finally:
            cache.save()
    return {query: _conclude(case) for query, case in cases.items()}, session.outages


def _without_unsafe_doi(query: Query) -> Query:
    """Without a DOI that no service takes: a short one, or one with a `..` segment."""
    doi = query.doi or ""
    is_safe = doi.isprintable() and not {".", ".."} & set(doi.split("/"))
    if is_safe and doi.startswith("10.") and len(doi) <= _LONGEST_DOI:
        return query
    return replace(query, doi=None)


def _ask_by_identifier(
    session: Session, options: LookupOptions, cases: list[_PendingLookup]
) -> None:
    for name in options.count_order:
        _STEPS[name](session, cases)
    for case in cases:
        if case.query.pmid and not case.query.registered_doi:
            case.match = case.answers.get(semantic_scholar.SERVICE.name)


def _needs_search(case: _PendingLookup) -> bool:
    """Whether it has no identifier, or a wrong one, for which the right DOI can be suggested."""
    reference = case.query.reference
    if case.match or not words_of(reference.title or ""):
        return False
    if case.registered:
        return is_another_work(differences(reference, case.registered))
    return _registration(case) in (Registration.NOT_ASKED, Registration.NONEXISTENT)


def _search(session: Session, cases: list[_PendingLookup]) -> None:
    for service in (crossref.SEARCH, semantic_scholar.SEARCH):
        asked = [(case, search_id(case.query.reference)) for case in cases if not case.match]
        answers = session.ask(service, (search for _, search in asked))
        for case, search in asked:
            case.match = answers.get(search)
            if search not in answers:
                case.unavailable.append(service.title)


def _complete_matches(
    session: Session, options: LookupOptions, cases: Iterable[_PendingLookup]
) -> None:
    """A work that was found without its DOI still needs its count, and a check for retraction."""
    found = [(case, case.match) for case in cases if case.match and not case.query.registered_doi]
    by_doi = [_PendingLookup(_without_unsafe_doi(Query(match.doi))) for _, match in found]
    _ask_by_identifier(session, options, by_doi)
    for (case, match), again in zip(found, by_doi, strict=True):
        case.adopt(match, again)


def _ask(
    session: Session, service: Service, wanted: list[tuple[_PendingLookup, str | None]]
) -> None:
    asked = [(case, identifier) for case, identifier in wanted if identifier]
    answers = session.ask(service, (identifier for _, identifier in asked))
    for case, identifier in asked:
        if identifier not in answers:
            case.unavailable.append(service.title)
            continue
        work = case.answers[service.name] = answers[identifier]
        if case.counted is None and work and work.citations is not None and work.citations >= 0:
            case.counted = work


def _ask_semantic_scholar(session: Session, cases: list[_PendingLookup]) -> None:
    wanted = [(case, semantic_scholar.paper_id(case.query)) for case in cases if not case.counted]
    _ask(session, semantic_scholar.SERVICE, wanted)


def _ask_opencitations(session: Session, cases: list[_PendingLookup]) -> None:
    worth_asking = (case for case in cases if not case.is_unknown_to(agency.SERVICE))
    wanted = [
        (case, opencitations.index_id(case.query)) for case in worth_asking if not case.counted
    ]
    _ask(session, opencitations.SERVICE, wanted)


def _ask_registries(session: Session, cases: list[_PendingLookup]) -> None:
    # Crossref is asked even where a count is known: only it knows of retractions.
    _ask(session, crossref.SERVICE, [(case, case.query.doi) for case in cases])
    others = [(case, case.query.registered_doi) for case in cases if _may_be_in_datacite(case)]
    _ask(session, datacite.SERVICE, others)
    lost = [(case, doi) for case, doi in others if case.is_unknown_to(datacite.SERVICE)]
    _ask(session, agency.SERVICE, lost)


def _may_be_in_datacite(case: _PendingLookup) -> bool:
    has_its_prefix = (case.query.registered_doi or "").startswith(datacite.DATACITE_PREFIXES)
    return case.is_unknown_to(crossref.SERVICE) or (has_its_prefix and not case.registered)


_STEPS = {
    semantic_scholar.SERVICE.name: _ask_semantic_scholar,
    crossref.SERVICE.name: _ask_registries,
    opencitations.SERVICE.name: _ask_opencitations,
}


def _conclude(case: _PendingLookup) -> Lookup:
    holder = case.answers.get(agency.SERVICE.name)
    return Lookup(
        _registration(case),
        registered=case.registered,
        indexed=case.answers.get(semantic_scholar.SERVICE.name),
        counted=case.counted,
        agency=holder.agency if holder else None,
        unavailable=tuple(dict.fromkeys(case.unavailable)),
        match=case.match,
    )


def _registration(case: _PendingLookup) -> Registration:
    if case.registered:
        return Registration.FOUND
    if case.is_unknown_to(agency.SERVICE):
        return Registration.NONEXISTENT
    if case.is_unknown_to(datacite.SERVICE):
        return Registration.ELSEWHERE
    return Registration.UNAVAILABLE if case.query.registered_doi else Registration.NOT_ASKED
