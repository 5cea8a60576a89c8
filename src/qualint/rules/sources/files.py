"""Faults that one file shows by itself."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from qualint.model import Finding, Rule, Severity
from qualint.research.collection import SourceFile
from qualint.research.record import Problem, ProblemKind, Record
from qualint.research.roles import Role, can_block
from qualint.rules.sources.examples import bibliography, citation_file, one_file, source

UNREADABLE_METADATA = Rule(
    name="unreadable-metadata",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A source, citation file or bibliography that does not parse.",
    reason="No program can read it, so the work cannot be cited, found or assessed.",
    help="Mend the syntax at this place.",
    bad=source(title="Tide gauges: a survey"),
    good=source(title='"Tide gauges: a survey"'),
)
MALFORMED_ENTRY = Rule(
    name="malformed-entry",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A BibTeX or RIS entry that breaks its format's grammar.",
    reason="BibTeX, biber and reference managers drop the entry, or some of its fields.",
    help="Mend the entry. If the file is an export that was cut short, export it again.",
    bad=bibliography("@article{one2012, title = {Tide gauges} year = 2012}"),
    good=bibliography("@article{one2012, title = {Tide gauges}, year = 2012}"),
)
REPEATED_METADATA_KEY = Rule(
    name="repeated-metadata-key",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A key that stands twice in one YAML or JSON mapping.",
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
)
SIMILAR_CITATION_KEY = Rule(
    name="similar-citation-key",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="Citation keys that differ only in letter case.",
    reason="BibTeX takes them for one key, and biber for two.",
    help="Remove the copy, or make the keys differ in more than case.",
    bad=bibliography("@book{one, title = {Tides}}", "@book{One, title = {Waves}}"),
    good=REPEATED_CITATION_KEY.good,
)
REPEATED_BIBTEX_FIELD = Rule(
    name="repeated-bibtex-field",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A field that stands twice in one BibTeX entry.",
    reason="Only one of the values is used, and tools disagree on which.",
    help="Keep one of the two.",
    bad=bibliography("@book{one, title = {Tides}, year = 2012, year = 2013}"),
    good=bibliography("@book{one, title = {Tides}, year = 2012}"),
)
ENTRY_CLOSED_EARLY = Rule(
    name="entry-closed-early",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A BibTeX entry that a brace too many ends before its last field.",
    reason="BibTeX takes the remaining fields for a comment, and cites the work without them.",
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
    help="Change the value as the Citation File Format 1.2.0 asks.",
    bad=citation_file(more="license: MIT\ndoi: https://doi.org/10.5555/tides.12\n"),
    good=citation_file(more="license: MIT\ndoi: 10.5555/tides.12\n"),
)
CITATION_FILE_VERSION = Rule(
    name="citation-file-version",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A CITATION.cff of another version than 1.2.0.",
    reason="Only 1.2.0 is validated, so faults in this file go unseen.",
    help="Set `cff-version: 1.2.0`, and mend what is then reported.",
    bad=citation_file("1.1.0"),
    good=citation_file(),
)
INVALID_SOURCE_VALUE = Rule(
    name="invalid-source-value",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="An impossible date or count, or an unknown word for an appraisal or a GRADE factor.",
    reason="The value cannot be used, and guessing what was meant would invent a score.",
    help="Correct the value, or remove it if it is not known.",
    bad=(*source(appraisal="{methodology: superb}"), *source(access_date="2025-02-30")),
    good=source(appraisal="{methodology: rigorous}"),
)
UNREAD_SOURCE_FIELD = Rule(
    name="unread-source-field",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A source's field that has the wrong shape, or a misspelt appraisal or GRADE key.",
    reason="What it says does not reach the assessment.",
    help="Write it as source-metadata.schema.json describes.",
    bad=(*source(appraisal="rigorous"), *source(appraisal="{methodolgy: rigorous}")),
    good=source(appraisal="{methodology: rigorous, notes: Read twice}"),
)
INVALID_DOI = Rule(
    name="invalid-doi",
    check="sources.findable",
    severity=Severity.ERROR,
    summary="A DOI that is malformed, or a template's placeholder.",
    reason="The link that is made from it leads nowhere.",
    help="Give the DOI as `10.1234/suffix`. Another address belongs in `url`.",
    bad=(*bibliography("@book{one, doi = {tides.12}}"), *source(doi="10.xxxx/xxxxx")),
    good=bibliography(r"@book{one, doi = {https://doi.org/10.5555/tides\_12}}"),
)
TEXT_AFTER_DOI = Rule(
    name="text-after-doi",
    check="sources.findable",
    severity=Severity.WARNING,
    summary="A DOI field that holds more than the DOI.",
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
    for fault in file.schema_faults if role is Role.SOURCE else ():
        rule = INVALID_SOURCE_VALUE if fault.is_bad_value else UNREAD_SOURCE_FIELD
        yield rule.finding(path, fault.line, fault.message, subject=fault.field)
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
    if doi and doi.fault:
        yield INVALID_DOI.finding(record.path, line, doi.complaint, subject=doi.raw)
    elif doi and doi.trailing:
        message = f"The DOI {doi.value} is followed by `{doi.trailing[:_LONGEST_SHOWN]}`."
        yield TEXT_AFTER_DOI.finding(record.path, line, message, subject=doi.raw)
