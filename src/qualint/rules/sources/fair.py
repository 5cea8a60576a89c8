"""The FAIR tests that fail, as findings. `research.quality.fair` decides them."""

from collections.abc import Callable, Iterator

from qualint.model import Finding, Rule, Severity
from qualint.research.identifiers import orcid_error
from qualint.research.quality.fair import Fair, FairTest
from qualint.research.roles import Role
from qualint.rules.sources.context import SourceContext
from qualint.rules.sources.examples import SOURCE_PATH, citation_file, one_file, source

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
    exemptions=("Only a warning for a source that is written only in prose.",),
)
NO_PERSISTENT_IDENTIFIER = Rule(
    name="no-persistent-identifier",
    check="sources.findable",
    severity=Severity.WARNING,
    summary="A work with no DOI or other persistent identifier (FAIR F1).",
    reason="URLs change, and readers then cannot find the work.",
    help=(
        "Add the DOI; for your own work, deposit a release in an archive to get one. With"
        " `require_doi = false` in [tool.qualint.sources], a URL is enough."
    ),
    bad=_WITH_URL,
    good=source(),
)
SPARSE_METADATA = Rule(
    name="sparse-metadata",
    check="sources.findable",
    severity=Severity.WARNING,
    summary="Too few of title, authors, year, type, venue, abstract and keywords (FAIR F2).",
    reason="Search engines and catalogues index a work by these fields.",
    help="Add the missing fields. `minimum_metadata_fields` sets how many are needed.",
    bad=source(venue=None),
    good=source(),
)
LOCAL_ONLY_SOURCE = Rule(
    name="local-only-source",
    check="sources.accessible",
    severity=Severity.ERROR,
    summary="A source whose only locator is a local path or a `file:` URL (FAIR A1.1).",
    reason="Nobody else can open a path on your machine.",
    help="Add a DOI, or an http, https, ftp or sftp URL.",
    bad=source(doi=None, url="file:///papers/tides.pdf"),
    good=_WITH_URL,
)
NO_PUBLIC_ADDRESS = Rule(
    name="no-public-address",
    check="sources.accessible",
    severity=Severity.WARNING,
    summary="Metadata that does not say where to get the work (FAIR A1.1).",
    reason="Someone who finds the metadata in an index has no link to the work.",
    help="Add a DOI or a public URL, such as `repository-code` in CITATION.cff.",
    bad=citation_file(),
    good=citation_file(more="license: MIT\nrepository-code: https://example.org/tides\n"),
)
UNSTRUCTURED_METADATA = Rule(
    name="unstructured-metadata",
    check="sources.interoperable",
    severity=Severity.WARNING,
    summary="A source that is only prose, or a codemeta.json without `@context` (FAIR I1).",
    reason="Programs cannot read it reliably.",
    help="Add frontmatter, or the `@context`.",
    bad=one_file(SOURCE_PATH, "# REF-001: Tide gauges\n\n**DOI**: 10.5555/tides.12\n"),
    good=source(),
)
INVALID_ORCID = Rule(
    name="invalid-orcid",
    check="sources.interoperable",
    severity=Severity.WARNING,
    summary="An ORCID that is malformed, or has a wrong check digit (FAIR I2).",
    reason="The work is not linked to its author.",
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
        "Set `license` to the SPDX id, such as CC-BY-4.0, or else to the actual terms. To make this"
        " a warning, set `require_license = false` in [tool.qualint.sources]."
    ),
    bad=source(license=None),
    good=source(license="All rights reserved"),
    exemptions=(
        "Only a warning for a source that is written only in prose.",
        "Only a warning for the project's own metadata if its folder has a licence file.",
    ),
)
NONSTANDARD_LICENCE = Rule(
    name="nonstandard-licence",
    check="sources.reusable",
    severity=Severity.WARNING,
    summary="A licence that is not an SPDX id or Creative Commons URL (FAIR R1.1).",
    reason="A program cannot tell what it allows, and it may allow no reuse.",
    help="Use the SPDX id if there is one. Otherwise check the terms before you reuse the work.",
    bad=source(license="All rights reserved"),
    good=source(license="CC BY 4.0"),
)
MISSING_PROVENANCE = Rule(
    name="missing-provenance",
    check="sources.reusable",
    severity=Severity.WARNING,
    summary="A record that does not say who made the work, or which version it is (FAIR R1.2).",
    reason="Readers cannot tell who made the work, or which version was used.",
    help="Name the authors, and record when and where the work was obtained.",
    bad=source(access_date=None),
    good=source(),
)


def fair_findings(context: SourceContext, fair: Fair) -> Iterator[Finding]:
    for test in fair.failures:
        # An invalid value has its own finding, and is not also reported as missing.
        report, fields = _REPORTS.get(test.id, (None, ()))
        if report and context.source.invalid_fields.isdisjoint(fields):
            yield from report(context, test)


def _message(context: SourceContext, test: FairTest) -> str:
    evidence = test.evidence[:1].lower() + test.evidence[1:].removesuffix(".")
    return f"{context.name}: {evidence} (FAIR {test.id})."


def _identifier(context: SourceContext, test: FairTest) -> Iterator[Finding]:
    record = context.source.record
    if record.stated_doi:
        return
    if record.urls or context.role is not Role.SOURCE:
        yield context.absence(NO_PERSISTENT_IDENTIFIER, _message(context, test))
    else:
        message = f"{context.name} has neither a persistent identifier nor a URL."
        yield context.absence(SOURCE_WITHOUT_LOCATOR, message)


def _description(context: SourceContext, test: FairTest) -> Iterator[Finding]:
    yield context.absence(SPARSE_METADATA, _message(context, test), help=test.remedy)


def _address(context: SourceContext, test: FairTest) -> Iterator[Finding]:
    record = context.source.record
    if not record.stated_doi:
        is_local = record.urls and context.role is Role.SOURCE
        rule = LOCAL_ONLY_SOURCE if is_local else NO_PUBLIC_ADDRESS
        yield context.finding(rule, "urls", _message(context, test))


def _structure(context: SourceContext, test: FairTest) -> Iterator[Finding]:
    yield context.absence(UNSTRUCTURED_METADATA, _message(context, test), help=test.remedy)


def _orcids(context: SourceContext, _test: FairTest) -> Iterator[Finding]:
    path, first_line = context.source.place_of("authors")
    for author in context.source.record.authors:
        if author.orcid and (error := orcid_error(author.orcid)):
            message = f"The ORCID `{author.orcid}` of {author.name} {error}."
            yield INVALID_ORCID.finding(
                path, author.line or first_line, message, subject=author.orcid
            )


def _licence(context: SourceContext, test: FairTest) -> Iterator[Finding]:
    message = f"{context.name} states no licence."
    if context.source.record.licences:
        yield context.finding(NONSTANDARD_LICENCE, "licences", _message(context, test))
    elif context.licence_file:
        advice = (
            f"Set `license` to the SPDX id of {context.licence_file}: indexes read only this file."
        )
        yield context.absence(MISSING_LICENCE, message, lenient=True, help=advice)
    else:
        if context.role is Role.OWN:
            message = f"{context.name} states no licence, and its folder has no licence file."
        yield context.absence(MISSING_LICENCE, message, lenient=not context.policy.require_license)


def _provenance(context: SourceContext, test: FairTest) -> Iterator[Finding]:
    yield context.absence(MISSING_PROVENANCE, _message(context, test), help=test.remedy)


# For each test, what reports it and the fields that it reads. F3 fails only where F1 does.
_REPORTS: dict[
    str, tuple[Callable[[SourceContext, FairTest], Iterator[Finding]], tuple[str, ...]]
] = {
    "F1": (_identifier, ("doi",)),
    "F2": (_description, ()),
    "A1.1": (_address, ("doi", "urls")),
    "I1": (_structure, ()),
    "I2": (_orcids, ("authors",)),
    "R1.1": (_licence, ("licences",)),
    "R1.2": (_provenance, ("authors", "provenance")),
}
