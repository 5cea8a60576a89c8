"""Whether a reference describes a real work, according to the registries."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from qualint.model import Outcome, Severity
from qualint.research.identifiers import doi_key
from qualint.research.lookups.model import Lookup, Query, Reference, Registration, Work
from qualint.research.matching.references import Difference, differences, is_another_work
from qualint.research.matching.titles import RETRACTED_TITLE
from qualint.research.record import Record
from qualint.wording import listed

_RETRACTIONS_FROM = "Crossref"
_INDEX = "Semantic Scholar"


class Status(StrEnum):
    VERIFIED = "verified"
    MISMATCH = "mismatch"
    DOI_DOES_NOT_EXIST = "doi-does-not-exist"
    NOT_FOUND = "not-found"
    RETRACTED = "retracted"
    COULD_NOT_CHECK = "could-not-check"


class Verification(Struct, frozen=True):
    status: Status
    message: str
    service: str | None = None  # whose record it was compared with
    differences: tuple[Difference, ...] = ()
    suggested_doi: str | None = None

    @property
    def is_false(self) -> bool:
        """Whether the reference is shown to describe no work, or another work than its DOI."""
        is_wrong = any(difference.is_error for difference in self.differences)
        return is_wrong or self.status is Status.DOI_DOES_NOT_EXIST

    @property
    def is_error(self) -> bool:
        return self.is_false or self.status is Status.RETRACTED

    @property
    def severity(self) -> Severity | None:
        if self.status is Status.VERIFIED:
            return None
        return Severity.ERROR if self.is_error else Severity.WARNING


def overall_outcome(results: Sequence[Verification], has_unread: bool, strict: bool) -> Outcome:
    """What could not be checked is neither a pass nor a failure."""
    if has_unread or any(one.is_error or (strict and one.severity) for one in results):
        return Outcome.FAIL
    if any(one.status is Status.COULD_NOT_CHECK for one in results):
        return Outcome.MANUAL
    return Outcome.PASS if results else Outcome.SKIP


def query_for(record: Record) -> Query:
    # A full stop after a DOI is nearly always the end of a sentence.
    doi = doi_key(record.doi) if record.doi else None
    return Query(doi, record.arxiv, record.pmid, reference_of(record))


def reference_of(record: Record) -> Reference:
    return Reference(record.title, tuple(record.author_names), record.year, record.venue)


def registered_retraction(work: Work | None) -> str | None:
    """How the registry's record shows that the work is retracted, if it does."""
    if work is None:
        return None
    if work.retraction:
        return f"{work.service} has a notice of {work.retraction}"
    # Some publishers change only the title, and do not change it back after a reinstatement.
    is_reinstated = any(update.kind == "reinstatement" for update in work.updates)
    if not is_reinstated and any(map(RETRACTED_TITLE.match, work.titles)):
        return f"its title at {work.service} says so"
    return None


def declared_retraction(record: Record) -> str | None:
    """How the record itself shows that the work is retracted, if it does."""
    if record.retracted:
        return "it has `retracted: true`"
    if (record.status or "").strip().lower() == "retracted":
        return "it has `status: retracted`"
    if any(name.lower() == "retracted publication" for name in record.publication_types):
        return "its publication type says so"
    return "its title says so" if RETRACTED_TITLE.match(record.title or "") else None


def verify(record: Record, lookup: Lookup) -> Verification:
    result = _result(record, lookup)
    if not result.is_error and (retraction := declared_retraction(record)):
        message = f"The work is retracted: {retraction}."
        result = replace(result, status=Status.RETRACTED, message=message)
    suggestion = lookup.match.doi if lookup.match else None
    is_new = suggestion != query_for(record).registered_doi
    return replace(result, suggested_doi=suggestion) if is_new else result


def _result(record: Record, lookup: Lookup) -> Verification:
    if record.stated_doi and record.stated_doi.error and not record.doi:
        return Verification(Status.DOI_DOES_NOT_EXIST, record.stated_doi.error_message)
    if lookup.registration is Registration.NONEXISTENT:
        name = f"DOI {doi_key(record.doi)}" if record.doi else f"arXiv id {record.arxiv}"
        return Verification(Status.DOI_DOES_NOT_EXIST, f"The {name} does not exist.", "doi.org")
    is_elsewhere = lookup.registration is Registration.ELSEWHERE
    work = lookup.work or (lookup.indexed if is_elsewhere else None)
    return _compared(record, lookup, work) if work else _without_record(record, lookup)


def _compared(record: Record, lookup: Lookup, work: Work) -> Verification:
    found = _differences(record, work)
    retraction = registered_retraction(work)
    if retraction and not is_another_work(found):
        message = f"The work is retracted: {retraction}."
        return Verification(Status.RETRACTED, message, work.service, found)
    if found:
        fields = ", ".join(difference.field for difference in found)
        message = f"{work.service}'s record of {work.doi or 'the work'} differs in: {fields}."
        return Verification(Status.MISMATCH, message, work.service, found)
    if gap := _gap(record, lookup, work):
        return Verification(Status.COULD_NOT_CHECK, gap, work.service)
    but = ", which lists no authors" if record.authors and not work.authors else ""
    return Verification(Status.VERIFIED, f"It matches {work.service}'s record{but}.", work.service)


def _differences(record: Record, work: Work) -> tuple[Difference, ...]:
    found = differences(reference_of(record), work)
    if work.service == _INDEX:
        # It is not a registry: its records are parsed from PDFs, and merge a work's versions.
        return tuple(replace(one, is_error=False) for one in found if one.field != "venue")
    return tuple(found)


def _gap(record: Record, lookup: Lookup, work: Work) -> str | None:
    if not work.titles and record.title:
        return f"The DOI exists, but {work.service}'s record has no title to compare."
    if work.service == _INDEX and _RETRACTIONS_FROM in lookup.unavailable:
        return f"The work exists, but {_RETRACTIONS_FROM} could not be asked about retractions."
    return None


def _without_record(record: Record, lookup: Lookup) -> Verification:
    if lookup.registration is Registration.ELSEWHERE and lookup.agency:
        message = (
            f"The DOI exists, but its agency ({lookup.agency}) has no record that qualint reads."
        )
    elif lookup.unavailable:
        message = f"No answer from {listed(lookup.unavailable, 5)}."
    elif lookup.registration is not Registration.NOT_ASKED:
        message = "The DOI is not in Crossref or DataCite, and doi.org gave no clear answer."
    elif not record.title:
        message = "It has no DOI, and no title to search for."
    else:
        return Verification(
            Status.NOT_FOUND,
            "Crossref and Semantic Scholar have no work with this title and author.",
        )
    return Verification(Status.COULD_NOT_CHECK, message)
