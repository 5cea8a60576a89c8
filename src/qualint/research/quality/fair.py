"""The fifteen FAIR tests. Each gives its evidence, and a remedy unless it passes."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from qualint.model import Outcome
from qualint.research.identifiers import is_public_url, orcid_error
from qualint.research.licences import Licence, read_licence
from qualint.research.lookups.model import Lookup, Registration
from qualint.research.quality.policy import Policy
from qualint.research.quality.rubric import fold
from qualint.research.quality.score import Evidence
from qualint.research.record import NATIVE_FORMATS, Format, Record
from qualint.research.source import Source
from qualint.wording import listed

PRINCIPLES = {"F": "findable", "A": "accessible", "I": "interoperable", "R": "reusable"}
DESCRIPTIVE_FIELDS = ("title", "authors", "year", "type", "venue", "abstract", "keywords")

_REQUIRED_FIELDS = ("id", "title", "authors", "year", "type")
_ACCESS_WORDS = frozenset({"open", "restricted", "embargoed", "closed"})
_OFFLINE = "Not looked up: that needs --online."


class FairTest(Struct, frozen=True, array_like=True):
    id: str
    outcome: Outcome
    evidence: str
    remedy: str | None = None


class Fair(Struct, frozen=True):
    tests: tuple[FairTest, ...]

    @property
    def failures(self) -> list[FairTest]:
        return [test for test in self.tests if test.outcome is Outcome.FAIL]

    @property
    def principles(self) -> dict[str, bool]:
        """Whether each is met, which it is when none of its tests fails."""
        failed = {test.id[0] for test in self.failures}
        return {name: letter not in failed for letter, name in PRINCIPLES.items()}

    @property
    def met(self) -> int:
        return sum(self.principles.values())

    @property
    def is_compliant(self) -> bool:
        return not self.failures

    @property
    def decided(self) -> int:
        return sum(test.outcome in (Outcome.PASS, Outcome.FAIL) for test in self.tests)

    def __str__(self) -> str:
        level = {4: "Fully", 3: "Partially", 2: "Partially"}.get(self.met, "Not")
        decided = f"{self.decided} of {len(self.tests)} tests decided"
        return f"{self.met}/4 principles met ({level} Compliant; {decided})"


@dataclass(frozen=True)
class _Context:
    source: Source
    record: Record
    policy: Policy
    lookup: Lookup | None
    licences: list[Licence]
    origins: Mapping[str, str]

    def origin(self, field: str) -> str:
        return f" (from {self.origins[field]})" if field in self.origins else ""

    @property
    def identifier(self) -> str | None:
        return next(
            (f"{scheme} {value}" for scheme, value in self.record.identifiers.items()), None
        )

    @property
    def public_url(self) -> str | None:
        return next(filter(is_public_url, self.record.urls), None)

    @property
    def standard_licence(self) -> str | None:
        return next((one.spdx or one.stated for one in self.licences if one.is_standard), None)

    def lacking(self, *names: str) -> list[str]:
        return [name for name in names if not getattr(self.record, name)]


class _Result(NamedTuple):
    outcome: Outcome
    evidence: str
    remedy: str | None = None


def fair(
    source: Source, policy: Policy, lookup: Lookup | None = None, evidence: Evidence | None = None
) -> Fair:
    """A licence and links that were looked up count too, if `evidence` has them."""
    record, origins = source.record, evidence.origins if evidence else {}
    if evidence:
        record = replace(record, licences=evidence.record.licences, links=evidence.record.links)
    licences = list(map(read_licence, record.licences))
    context = _Context(source, record, policy, lookup, licences, origins)
    return Fair(tuple(FairTest(name, *test(context)) for name, test in _TESTS.items()))


def _persistent_identifier(context: _Context) -> _Result:
    if context.identifier:
        return _Result(Outcome.PASS, f"Persistent identifier: {context.identifier}.")
    if context.public_url and not context.policy.require_doi:
        return _Result(Outcome.PASS, f"URL, with `require_doi` off: {context.public_url}")
    remedy = "Add the DOI. For your own work, deposit a release in an archive to get one."
    return _Result(Outcome.FAIL, "There is no DOI or other persistent identifier.", remedy)


def _rich_metadata(context: _Context) -> _Result:
    lacking = context.lacking(*DESCRIPTIVE_FIELDS)
    present = [name for name in DESCRIPTIVE_FIELDS if name not in lacking]
    needed = context.policy.minimum_metadata_fields
    if len(present) >= needed:
        return _Result(Outcome.PASS, f"Described by {', '.join(present) or 'no field'}.")
    evidence = f"Only {len(present)} of the {needed} required descriptive fields are present."
    return _Result(Outcome.FAIL, evidence, f"Add {needed - len(present)} of: {', '.join(lacking)}.")


def _names_the_work(context: _Context) -> _Result:
    if locator := context.identifier or next(iter(context.record.urls), None):
        return _Result(Outcome.PASS, f"The record points to the work: {locator}")
    evidence = "The record has no identifier or URL for the work."
    return _Result(Outcome.FAIL, evidence, "Add `doi` or `url`.")


def _registered(context: _Context) -> _Result:
    lookup, remedy = context.lookup, "Correct the identifier, or register it."
    if lookup is None:
        return _Result(Outcome.SKIP, _OFFLINE)
    if lookup.registered:
        return _Result(Outcome.PASS, f"{lookup.registered.service} knows the identifier.")
    if lookup.registration is Registration.NONEXISTENT:
        evidence = f"doi.org says that {context.identifier} does not exist."
        return _Result(Outcome.FAIL, evidence, remedy)
    if lookup.registration is Registration.ELSEWHERE:
        holder = f"; its agency is {lookup.agency}" if lookup.agency else ""
        evidence = f"The DOI is not in Crossref or DataCite{holder}."
        return _Result(Outcome.MANUAL, evidence, "Check that it resolves to this work.")
    if lookup.registration is Registration.UNAVAILABLE:
        return _Result(Outcome.SKIP, f"No answer from {listed(lookup.unavailable, 5)}.")
    return _Result(Outcome.SKIP, "There is no full DOI or arXiv id to look up.")


def _retrievable(context: _Context) -> _Result:
    work = context.lookup.registered if context.lookup else None
    if work is None:
        return _Result(Outcome.SKIP, "No registry gave a record." if context.lookup else _OFFLINE)
    if work.url:
        return _Result(Outcome.PASS, f"{work.service} has the landing page {work.url}")
    evidence = f"{work.service} has no landing page for it."
    return _Result(Outcome.FAIL, evidence, "Ask the publisher to update the URL.")


def _open_protocol(context: _Context) -> _Result:
    if locator := context.identifier or context.public_url:
        return _Result(Outcome.PASS, f"Reached by an open protocol: {locator}")
    evidence = "There is no identifier or URL for retrieving the work."
    if context.record.urls:
        url = context.record.urls[0]
        error = "lacks `https://`" if url.startswith("www.") else "is not a public URL"
        evidence = f"The only locator, `{url}`, {error}."
    return _Result(Outcome.FAIL, evidence, "Add a DOI, or an http, https, ftp or sftp URL.")


def _access_terms(context: _Context) -> _Result:
    if fold(context.record.access or "") in _ACCESS_WORDS:
        return _Result(Outcome.PASS, f"Access is {context.record.access}.")
    if context.standard_licence:
        return _Result(Outcome.PASS, f"Access follows the licence {context.standard_licence}.")
    remedy = "Say how to get access: set `access` to open, restricted, embargoed or closed."
    return _Result(Outcome.MANUAL, "No access terms are stated.", remedy)


def _metadata_persists(_context: _Context) -> _Result:
    evidence = "Whether the metadata outlives the work depends on the archive's policy."
    return _Result(Outcome.MANUAL, evidence, "Use an archive that guarantees it.")


def _structured(context: _Context) -> _Result:
    record = context.record
    if context.source.is_prose:
        remedy = f"Start the file with this frontmatter, and check it:\n{_frontmatter(record)}"
        return _Result(
            Outcome.FAIL, "The metadata is prose, which programs cannot read reliably.", remedy
        )
    if record.format is Format.CODEMETA and "@context" not in record.raw:
        remedy = 'Add `"@context": "https://w3id.org/codemeta/3.0"`.'
        return _Result(
            Outcome.FAIL, "Without `@context`, the keys have no defined meaning.", remedy
        )
    return _Result(Outcome.PASS, f"The metadata is structured ({record.format}).")


def _frontmatter(record: Record) -> str:
    fields = {
        "ref_id": record.id,
        "title": record.title,
        "authors": record.author_names,
        "year": record.year,
        "source_type": record.type,
        "venue": record.venue,
        **record.identifiers,
        "url": next(iter(record.urls), None),
        "license": next(iter(record.licences), None),
        "citations": record.citations,
    }
    # JSON values are YAML too.
    lines = (f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in fields.items() if v or v == 0)
    return "\n".join(("---", *lines, "---"))


def _vocabularies(context: _Context) -> _Result:
    for author in context.record.authors:
        if author.orcid and (error := orcid_error(author.orcid)):
            evidence = f"The ORCID `{author.orcid}` of {author.name} {error}."
            return _Result(Outcome.FAIL, evidence, "Copy it again from the author's ORCID page.")
    terms = {"type": context.record.type, "licence": context.standard_licence}
    if lacking := [name for name, term in terms.items() if not term]:
        evidence = f"There is no standard term for the {' or the '.join(lacking)}."
        return _Result(Outcome.MANUAL, evidence, "Use the closest source type and SPDX id.")
    return _Result(Outcome.PASS, f"Standard terms: {terms['type']}, {terms['licence']}.")


def _typed_links(context: _Context) -> _Result:
    if relations := list(dict.fromkeys(link.relation for link in context.record.links)):
        return _Result(Outcome.PASS, f"Typed links: {listed(relations)}{context.origin('links')}.")
    remedy = "Link related works by identifier, in `references` or `related`."
    return _Result(Outcome.MANUAL, "There is no typed link to another work.", remedy)


def _described(context: _Context) -> _Result:
    if lacking := context.lacking("abstract", "keywords"):
        remedy = f"Add the {' and '.join(lacking)}."
        return _Result(Outcome.MANUAL, f"It has no {' or '.join(lacking)}.", remedy)
    return _Result(Outcome.PASS, "It has an abstract and keywords.")


def _licensed(context: _Context) -> _Result:
    if context.standard_licence:
        return _Result(
            Outcome.PASS, f"Licence: {context.standard_licence}{context.origin('licences')}"
        )
    remedy = "Set `license` to the SPDX id, such as CC-BY-4.0, or else to the actual terms."
    if context.licences:
        evidence = f"The licence `{context.licences[0].stated[:80]}` is not an SPDX id."
        return _Result(
            Outcome.FAIL,
            evidence,
            "Use the SPDX id if there is one. Otherwise check the terms before reuse.",
        )
    return _Result(Outcome.FAIL, "No licence is stated.", remedy)


def _provenance(context: _Context) -> _Result:
    lacking = context.lacking("authors", "provenance")
    if not lacking:
        return _Result(
            Outcome.PASS, f"Provenance: authors, {', '.join(context.record.provenance)}."
        )
    where = _PROVENANCE_FIELDS.get(context.record.format, "`access_date` or `acquisition_source`")
    steps = {"authors": "Name the authors.", "provenance": f"Record its origin in {where}."}
    remedy = " ".join(steps[name] for name in lacking)
    return _Result(Outcome.FAIL, f"It has no {' and no '.join(lacking)}.", remedy)


def _community_standard(context: _Context) -> _Result:
    informal = {*NATIVE_FORMATS, Format.PROSE}
    if standard := next((p.format for p in context.source.parts if p.format not in informal), None):
        return _Result(Outcome.PASS, f"The format is a community standard ({standard}).")
    lacking = context.lacking(*_REQUIRED_FIELDS)
    if context.record.id_is_position:
        lacking.insert(0, "id")
    if lacking:
        names = ", ".join(lacking)
        return _Result(Outcome.MANUAL, f"Required fields are missing: {names}.", f"Add {names}.")
    return _Result(Outcome.PASS, f"It has the required fields: {', '.join(_REQUIRED_FIELDS)}.")


_PROVENANCE_FIELDS = {
    Format.BIBTEX: "`urldate`",
    Format.RIS: "`DB` or `Y2`",
    Format.CSL: "`accessed` or `source`",
    Format.CFF: "`version` or `commit`",
    **dict.fromkeys((Format.CODEMETA, Format.RO_CRATE, Format.DATACITE), "`version`"),
}
_TESTS: dict[str, Callable[[_Context], _Result]] = {
    "F1": _persistent_identifier,
    "F2": _rich_metadata,
    "F3": _names_the_work,
    "F4": _registered,
    "A1": _retrievable,
    "A1.1": _open_protocol,
    "A1.2": _access_terms,
    "A2": _metadata_persists,
    "I1": _structured,
    "I2": _vocabularies,
    "I3": _typed_links,
    "R1": _described,
    "R1.1": _licensed,
    "R1.2": _provenance,
    "R1.3": _community_standard,
}
