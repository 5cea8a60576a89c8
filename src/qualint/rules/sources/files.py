"""Problems that can be found in a single file."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from qualint.model import Finding, Rule, Severity
from qualint.research.record import Problem, ProblemKind, Record
from qualint.research.roles import Role, can_block
from qualint.research.source import SourceFile
from qualint.rules.sources.examples import bibliography, citation_file, one_file, source

_IN_TEST_DATA = "Only a warning for a bibliography in a folder such as `tests` or `fixtures`."
_BELOW_THE_ROOT = "Only a warning for a CITATION.cff, codemeta.json or data package in a subfolder."
_IN_EXPORTS = "A database export that no manuscript loads."

UNREADABLE_METADATA = Rule(
    name="unreadable-metadata",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A source, citation file or bibliography that does not parse.",
    reason="No program can read it, so the work cannot be cited, found or assessed.",
    help="Fix the syntax error.",
    bad=source(title="Tide gauges: a survey"),
    good=source(title='"Tide gauges: a survey"'),
    exemptions=(
        _IN_TEST_DATA,
        _BELOW_THE_ROOT,
    ),
)
MALFORMED_ENTRY = Rule(
    name="malformed-entry",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A BibTeX or RIS entry that breaks its format's grammar.",
    reason="BibTeX, biber and reference managers drop the entry, or some of its fields.",
    help="Fix the entry. If the file is a truncated export, export it again.",
    bad=bibliography("@article{one2012, title = {Tide gauges} year = 2012}"),
    good=bibliography("@article{one2012, title = {Tide gauges}, year = 2012}"),
    exemptions=(
        "An entry that either BibTeX or biber accepts.",
        _IN_TEST_DATA,
    ),
)
REPEATED_METADATA_KEY = Rule(
    name="repeated-metadata-key",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A key that appears twice in one YAML or JSON mapping.",
    reason="Some parsers keep the last value, some the first, and some refuse the file.",
    help="Keep one of the two.",
    bad=source(year="2012\nyear: 2013"),
    good=source(),
)
REPEATED_CITATION_KEY = Rule(
    name="repeated-citation-key",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A BibTeX key or CSL id that two entries of one file share.",
    reason="Only one of the two entries can be cited.",
    help="Remove the copy, or give one of the works another key.",
    bad=bibliography("@book{one, title = {Tides}}", "@book{one, title = {Waves}}"),
    good=bibliography("@book{one, title = {Tides}}", "@book{two, title = {Waves}}"),
    exemptions=(
        _IN_EXPORTS,
        _IN_TEST_DATA,
    ),
)
SIMILAR_CITATION_KEY = Rule(
    name="similar-citation-key",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="Citation keys that differ only in letter case.",
    reason="BibTeX treats them as one key, and biber as two.",
    help="Remove the copy, or make the keys differ in more than case.",
    bad=bibliography("@book{one, title = {Tides}}", "@book{One, title = {Waves}}"),
    good=REPEATED_CITATION_KEY.good,
    exemptions=(_IN_EXPORTS,),
)
REPEATED_BIBTEX_FIELD = Rule(
    name="repeated-bibtex-field",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A field that appears twice in one BibTeX entry.",
    reason="Only one of the values is used, and tools disagree on which.",
    help="Keep one of the two.",
    bad=bibliography("@book{one, title = {Tides}, year = 2012, year = 2013}"),
    good=bibliography("@book{one, title = {Tides}, year = 2012}"),
)
ENTRY_CLOSED_EARLY = Rule(
    name="entry-closed-early",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A BibTeX entry with an extra closing brace before its last field.",
    reason="BibTeX treats the remaining fields as a comment, and cites the work without them.",
    help="Remove the extra closing brace.",
    bad=bibliography("@book{one, title = {Tides}}, year = 2012}"),
    good=REPEATED_BIBTEX_FIELD.good,
)
COMMA_SEPARATED_AUTHORS = Rule(
    name="comma-separated-authors",
    check="sources.citations",
    severity=Severity.WARNING,
    summary="A BibTeX author or editor list with commas between the names.",
    reason="BibTeX reads the list as one person's name, and biber can drop the whole entry.",
    help="Put `and` between the names. Put an organization's name in braces.",
    bad=bibliography("@book{one, author = {Author One, Author Two, Author Three}}"),
    good=bibliography("@book{one, author = {One, Author and Two, Author}}"),
    exemptions=("`Family, Jr., Given`, and commas inside braces.",),
)
EMPTY_EXPORT = Rule(
    name="empty-export",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A .ris file with no record.",
    reason="The export most likely failed, or is in another format.",
    help="Export the records again as RIS, or remove the file.",
    bad=one_file("search.ris", "Your session has expired.\n"),
    good=one_file("search.ris", "TY  - JOUR\nTI  - Tide gauges\nER  - \n"),
)
CITATION_FILE_SCHEMA = Rule(
    name="citation-file-schema",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A CITATION.cff that breaks the Citation File Format 1.2.0 schema.",
    reason="GitHub, Zenodo and reference managers may refuse a citation file that is not valid.",
    help="Change the value to match the Citation File Format 1.2.0.",
    bad=citation_file(more="license: MIT\ndoi: https://doi.org/10.5555/tides.12\n"),
    good=citation_file(more="license: MIT\ndoi: 10.5555/tides.12\n"),
    exemptions=(_BELOW_THE_ROOT,),
)
CITATION_FILE_VERSION = Rule(
    name="citation-file-version",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A CITATION.cff whose version is not 1.2.0.",
    reason="Only 1.2.0 is validated, so errors in this file are not reported.",
    help="Set `cff-version: 1.2.0`, and fix any errors that are then reported.",
    bad=citation_file("1.1.0"),
    good=citation_file(),
)
INVALID_SOURCE_VALUE = Rule(
    name="invalid-source-value",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="An impossible date or count, or an unknown appraisal or GRADE rating.",
    reason="The value cannot be used for the score.",
    help="Correct the value, or remove it if it is not known.",
    bad=(*source(appraisal="{methodology: superb}"), *source(access_date="2025-02-30")),
    good=source(appraisal="{methodology: rigorous}"),
)
UNREAD_SOURCE_FIELD = Rule(
    name="unread-source-field",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A field of a source that has the wrong type, or a misspelt appraisal or GRADE key.",
    reason="The assessment ignores the field.",
    help="Write it as source-metadata.schema.json describes.",
    bad=(*source(appraisal="rigorous"), *source(appraisal="{methodolgy: rigorous}")),
    good=source(appraisal="{methodology: rigorous, notes: Read twice}"),
)
INVALID_DOI = Rule(
    name="invalid-doi",
    check="sources.findable",
    severity=Severity.ERROR,
    summary="A DOI that is malformed, or a template's placeholder.",
    reason="The link that citation styles make from it is broken.",
    help="Write the DOI as `10.1234/suffix`. Put any other link in `url`.",
    bad=(*bibliography("@book{one, doi = {tides.12}}"), *source(doi="10.xxxx/xxxxx")),
    good=bibliography(r"@book{one, doi = {https://doi.org/10.5555/tides\_12}}"),
    exemptions=(
        "A `doi:` label, a doi.org URL and TeX escapes.",
        _IN_TEST_DATA,
        _BELOW_THE_ROOT,
    ),
)
TEXT_AFTER_DOI = Rule(
    name="text-after-doi",
    check="sources.findable",
    severity=Severity.WARNING,
    summary="A DOI field with extra text after the DOI.",
    reason="Citation styles put the whole field into the link.",
    help="Keep only the DOI in this field. If the text is part of the DOI, remove the spaces.",
    bad=bibliography("@book{one, doi = {10.5555/tides.12 Epub 2012}}"),
    good=bibliography("@book{one, doi = {10.5555/tides.12}, note = {Epub 2012}}"),
)

_BY_KIND = {
    ProblemKind.SYNTAX: UNREADABLE_METADATA.finding,
    ProblemKind.MALFORMED_ENTRY: MALFORMED_ENTRY.finding,
    ProblemKind.REPEATED_KEY: REPEATED_METADATA_KEY.finding,
    ProblemKind.REPEATED_ID: REPEATED_CITATION_KEY.finding,
    ProblemKind.SIMILAR_ID: SIMILAR_CITATION_KEY.finding,
    ProblemKind.REPEATED_FIELD: REPEATED_BIBTEX_FIELD.finding,
    ProblemKind.CLOSED_EARLY: ENTRY_CLOSED_EARLY.finding,
    ProblemKind.AUTHOR_COMMAS: COMMA_SEPARATED_AUTHORS.finding,
    ProblemKind.CFF_SCHEMA: CITATION_FILE_SCHEMA.finding,
    ProblemKind.CFF_VERSION: CITATION_FILE_VERSION.finding,
    ProblemKind.BAD_VALUE: INVALID_SOURCE_VALUE.finding,
    ProblemKind.NO_RECORDS: EMPTY_EXPORT.finding,
}
_LONGEST_SHOWN = 80


def file_findings(path: str, file: SourceFile, role: Role) -> Iterator[Finding]:
    for problem in file.problems:
        yield from _reader_finding(path, problem, role)
    for violation in file.schema_violations if role is Role.SOURCE else ():
        rule = INVALID_SOURCE_VALUE if violation.is_bad_value else UNREAD_SOURCE_FIELD
        yield rule.finding(path, violation.line, violation.message, subject=violation.field)
    rejected = {problem.line for problem in file.problems if problem.kind is ProblemKind.CFF_SCHEMA}
    for record in file.records:
        if not record.malformed and record.line_of("doi") not in rejected:
            yield from _doi_findings(record)


def with_severity_for(path: str, role: Role, findings: Iterable[Finding]) -> Iterable[Finding]:
    """In templates, vendored code and test data, errors are only warnings."""
    if can_block(path, role):
        return findings
    return (replace(finding, severity=Severity.WARNING) for finding in findings)


def _reader_finding(path: str, problem: Problem, role: Role) -> Iterator[Finding]:
    details: dict[str, object] = {"column": problem.column, "subject": problem.record_id or ""}
    if problem.kind is ProblemKind.NO_RECORDS and not path.lower().endswith(".ris"):
        return
    if problem.kind is ProblemKind.BAD_VALUE and role is not Role.SOURCE:
        # Nothing is computed from the values of these files.
        if role is Role.BIBLIOGRAPHY:
            return
        details["severity"] = Severity.WARNING
    yield _BY_KIND[problem.kind](path, problem.line, problem.message, **details)


def _doi_findings(record: Record) -> Iterator[Finding]:
    doi, line = record.stated_doi, record.line_of("doi")
    if doi and doi.error:
        yield INVALID_DOI.finding(record.path, line, doi.error_message, subject=doi.raw)
    elif doi and doi.trailing:
        message = f"The DOI {doi.value} is followed by `{doi.trailing[:_LONGEST_SHOWN]}`."
        yield TEXT_AFTER_DOI.finding(record.path, line, message, subject=doi.raw)
