"""The FAIR tests that fail, as findings. `research.quality.fair` decides them."""

from collections.abc import Callable, Iterator

from qualint.model import Finding, Rule, Severity
from qualint.research.identifiers import orcid_fault
from qualint.research.quality.fair import Fair, FairTest
from qualint.research.roles import Role
from qualint.rules.sources.examples import SOURCE_PATH, citation_file, one_file, source
from qualint.rules.sources.subject import Subject

_WITH_URL = source(doi=None, url="https://example.org/tides")

SOURCE_WITHOUT_LOCATOR = Rule(
    name="source-without-locator",
    check="sources.findable",
    severity=Severity.ERROR,
    summary="A source with neither a persistent identifier nor a URL (FAIR F1, F3).",
    reason="Nobody can find the work, or check what is claimed from it.",
    help="Add `doi`, `arxiv`, `isbn`, `pmid`, `handle` or `url`.",
    bad=source(doi=None),
    good=_WITH_URL,
)
NO_PERSISTENT_IDENTIFIER = Rule(
    name="no-persistent-identifier",
    check="sources.findable",
    severity=Severity.WARNING,
    summary="A work with no DOI or other persistent identifier (FAIR F1).",
    reason="Addresses change, and the work is then lost to its readers.",
    help=(
        "Add the DOI; for your own work, deposit a release in an archive to get one. With"
        " `require_doi = false` in [tool.qualint.sources], a URL will do."
    ),
    bad=_WITH_URL,
    good=source(),
)
SPARSE_METADATA = Rule(
    name="sparse-metadata",
    check="sources.findable",
    severity=Severity.WARNING,
    summary="Too few of title, authors, year, type, venue, abstract and keywords (FAIR F2).",
    reason="A search finds a work by these fields.",
    help="Add the fields that are named. `minimum_metadata_fields` sets how many are needed.",
    bad=source(venue=None),
    good=source(),
)
LOCAL_ONLY_SOURCE = Rule(
    name="local-only-source",
    check="sources.accessible",
    severity=Severity.ERROR,
    summary="A source whose only locator is a local path or a `file:` URL (FAIR A1.1).",
    reason="Nobody else can get the work from there.",
    help="Give a DOI, or an http, https, ftp or sftp address.",
    bad=source(doi=None, url="file:///papers/tides.pdf"),
    good=_WITH_URL,
)
NO_PUBLIC_ADDRESS = Rule(
    name="no-public-address",
    check="sources.accessible",
    severity=Severity.WARNING,
    summary="Metadata that does not say where to get the work (FAIR A1.1).",
    reason="Whoever finds the metadata in an index cannot get from there to the work.",
    help="Give a DOI or a public URL, such as `repository-code` in CITATION.cff.",
    bad=citation_file(),
    good=citation_file(more="license: MIT\nrepository-code: https://example.org/tides\n"),
)
UNSTRUCTURED_METADATA = Rule(
    name="unstructured-metadata",
    check="sources.interoperable",
    severity=Severity.WARNING,
    summary="A source that is only prose, or a codemeta.json without `@context` (FAIR I1).",
    reason="Programs can only guess at what it says.",
    help="Add frontmatter, or the `@context`.",
    bad=one_file(SOURCE_PATH, "# REF-001: Tide gauges\n\n**DOI**: 10.5555/tides.12\n"),
    good=source(),
)
INVALID_ORCID = Rule(
    name="invalid-orcid",
    check="sources.interoperable",
    severity=Severity.WARNING,
    summary="An ORCID that is malformed, or has a wrong check digit (FAIR I2).",
    reason="It names nobody, so the author gets no credit.",
    help="Copy it again from the author's ORCID page.",
    bad=source(authors="[{name: Author One, orcid: 0000-0000-0000-0002}]"),
    good=source(authors="[{name: Author One, orcid: 0000-0000-0000-0001}]"),
)
MISSING_LICENCE = Rule(
    name="missing-licence",
    check="sources.reusable",
    severity=Severity.ERROR,
    summary="A source, or the project's own metadata, that states no licence (FAIR R1.1).",
    reason="Without stated terms, nobody knows whether the work may be reused.",
    help=(
        "Set `license` to the SPDX id, such as CC-BY-4.0, or else to the true terms. To make this"
        " a warning, set `require_license = false` in [tool.qualint.sources]."
    ),
    bad=source(license=None),
    good=source(license="All rights reserved"),
)
NONSTANDARD_LICENCE = Rule(
    name="nonstandard-licence",
    check="sources.reusable",
    severity=Severity.WARNING,
    summary="A licence that is no SPDX id or Creative Commons URL (FAIR R1.1).",
    reason="A program cannot tell what it allows, and it may allow no reuse.",
    help="Use the SPDX id if there is one. Otherwise check the terms before you reuse the work.",
    bad=source(license="All rights reserved"),
    good=source(license="CC BY 4.0"),
)
MISSING_PROVENANCE = Rule(
    name="missing-provenance",
    check="sources.reusable",
    severity=Severity.WARNING,
    summary="A record that does not say who made the work, or which copy it is (FAIR R1.2).",
    reason="Others cannot tell whether they have the same version.",
    help="Name the authors, and record when and where the work was obtained.",
    bad=source(access_date=None),
    good=source(),
)


def fair_findings(subject: Subject, fair: Fair) -> Iterator[Finding]:
    for test in fair.failures:
        # A value that is stated wrongly has its own finding, and is not also called absent.
        report, fields = _REPORTS.get(test.id, (None, ()))
        if report and subject.source.spoiled.isdisjoint(fields):
            yield from report(subject, test)


def _said(subject: Subject, test: FairTest) -> str:
    evidence = test.evidence[:1].lower() + test.evidence[1:].removesuffix(".")
    return f"{subject.name}: {evidence} (FAIR {test.id})."


def _identifier(subject: Subject, test: FairTest) -> Iterator[Finding]:
    record = subject.source.record
    if record.stated_doi:
        return
    if record.urls or subject.role is not Role.SOURCE:
        yield subject.absence(NO_PERSISTENT_IDENTIFIER, _said(subject, test))
    else:
        message = f"{subject.name} has neither a persistent identifier nor a URL."
        yield subject.absence(SOURCE_WITHOUT_LOCATOR, message)


def _description(subject: Subject, test: FairTest) -> Iterator[Finding]:
    yield subject.absence(SPARSE_METADATA, _said(subject, test), help=test.remedy)


def _address(subject: Subject, test: FairTest) -> Iterator[Finding]:
    record = subject.source.record
    if not record.stated_doi:
        is_local = record.urls and subject.role is Role.SOURCE
        rule = LOCAL_ONLY_SOURCE if is_local else NO_PUBLIC_ADDRESS
        yield subject.finding(rule, "urls", _said(subject, test))


def _structure(subject: Subject, test: FairTest) -> Iterator[Finding]:
    yield subject.absence(UNSTRUCTURED_METADATA, _said(subject, test), help=test.remedy)


def _orcids(subject: Subject, _test: FairTest) -> Iterator[Finding]:
    path, first_line = subject.source.place_of("authors")
    for author in subject.source.record.authors:
        if author.orcid and (fault := orcid_fault(author.orcid)):
            message = f"The ORCID `{author.orcid}` of {author.name} {fault}."
            yield INVALID_ORCID.finding(
                path, author.line or first_line, message, subject=author.orcid
            )


def _licence(subject: Subject, test: FairTest) -> Iterator[Finding]:
    message = f"{subject.name} states no licence."
    if subject.source.record.licences:
        yield subject.finding(NONSTANDARD_LICENCE, "licences", _said(subject, test))
    elif subject.licence_file:
        advice = (
            f"Set `license` to the SPDX id of {subject.licence_file}: indexes read only this file."
        )
        yield subject.absence(MISSING_LICENCE, message, lenient=True, help=advice)
    else:
        if subject.role is Role.OWN:
            message = f"{subject.name} states no licence, and there is no licence file beside it."
        yield subject.absence(MISSING_LICENCE, message, lenient=not subject.policy.require_license)


def _provenance(subject: Subject, test: FairTest) -> Iterator[Finding]:
    yield subject.absence(MISSING_PROVENANCE, _said(subject, test), help=test.remedy)


# For each test, what reports it and the fields that it reads. F3 fails only where F1 does.
_REPORTS: dict[str, tuple[Callable[[Subject, FairTest], Iterator[Finding]], tuple[str, ...]]] = {
    "F1": (_identifier, ("doi",)),
    "F2": (_description, ()),
    "A1.1": (_address, ("doi", "urls")),
    "I1": (_structure, ()),
    "I2": (_orcids, ("authors",)),
    "R1.1": (_licence, ("licences",)),
    "R1.2": (_provenance, ("authors", "provenance")),
}
