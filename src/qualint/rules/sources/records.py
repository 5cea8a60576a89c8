"""Problems in a source after all of its files are merged."""

from collections.abc import Iterator
from itertools import pairwise

from qualint.model import Example, Finding, Location, Rule, Severity
from qualint.research.identifiers import doi_key
from qualint.research.quality import rubric
from qualint.research.quality.grade import grade
from qualint.research.roles import Role
from qualint.rules.sources.context import SourceContext
from qualint.rules.sources.examples import source
from qualint.rules.sources.files import INVALID_SOURCE_VALUE


def _with_data_file(doi: str) -> tuple[Example]:
    data = {".aiwg/research/sources/REF-001.json": f'{{"ref_id": "REF-001", "doi": "{doi}"}}\n'}
    return (Example({**source()[0].files, **data}),)


UNTITLED_RECORD = Rule(
    name="untitled-record",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="A source, or the project's own metadata, with no title.",
    reason="A work without a title cannot be cited or identified.",
    help="Add `title` (in codemeta.json, `name`).",
    bad=source(title=None),
    good=source(),
    exemptions=("Only a warning for a source that is written only in prose.",),
)
INCOMPLETE_SOURCE = Rule(
    name="incomplete-source",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A source without authors, a year or a type.",
    reason="A citation needs them, and the score lacks evidence without them.",
    help=(
        "Add `authors`, `year` and `source_type`. The types are journal, conference, preprint,"
        " book, thesis, report, standard, web, dataset and software."
    ),
    bad=source(year=None),
    good=source(),
)
CONFLICTING_DOIS = Rule(
    name="conflicting-dois",
    check="sources.metadata",
    severity=Severity.ERROR,
    summary="Records that share an id but give different DOIs.",
    reason="They are merged into one source, although they describe two works.",
    help="Correct one of the DOIs, or give the other work an id of its own.",
    bad=_with_data_file("10.5555/waves.7"),
    good=_with_data_file("10.5555/TIDES.12"),
)
UNKNOWN_STUDY_DESIGN = Rule(
    name="unknown-study-design",
    check="sources.metadata",
    severity=Severity.WARNING,
    summary="A study design that GRADE has no starting level for.",
    reason="The source gets no GRADE rating.",
    help="Use a design that GRADE knows, or give this one a level in `grade.starting_level`.",
    bad=source(grade="{study_design: simulation}"),
    good=source(grade="{study_design: cohort}"),
)


def record_findings(context: SourceContext) -> Iterator[Finding]:
    if _lacks(context, "title"):
        yield context.absence(UNTITLED_RECORD, f"{context.name} has no title.")
    if context.role is Role.SOURCE:
        yield from _incomplete(context)
        yield from _conflicting_dois(context)
        yield from _unknown_design(context)
        yield from _custom_figures(context)


def _lacks(context: SourceContext, field: str) -> bool:
    return not getattr(context.source.record, field) and field not in context.source.invalid_fields


def _incomplete(context: SourceContext) -> Iterator[Finding]:
    lacking = [field for field in ("authors", "year", "type") if _lacks(context, field)]
    stated = context.source.record.stated_type
    if lacking:
        hint = f" `{stated}` is not a known type." if stated and "type" in lacking else ""
        message = f"{context.name} has no {' and no '.join(lacking)}.{hint}"
        yield context.absence(INCOMPLETE_SOURCE, message)


def _conflicting_dois(context: SourceContext) -> Iterator[Finding]:
    # A short DOI is another name for a long one, and only doi.org knows for which.
    stating = [p for p in context.source.parts if p.stated_doi and (p.doi or "").startswith("10.")]
    for first, part in pairwise(stating):
        if doi_key(part.doi or "") != doi_key(first.doi or ""):
            other = Location(first.path, first.line_of("doi"), note="the other DOI")
            message = (
                f"{context.name} has the DOI {part.doi} here, but {first.doi} in {first.path}."
            )
            yield CONFLICTING_DOIS.finding(
                part.path, part.line_of("doi"), message, related=(other,), subject=context.name
            )


def _unknown_design(context: SourceContext) -> Iterator[Finding]:
    block = context.source.record.grade
    if block and (warning := grade(block, context.policy.grade).warning):
        yield context.finding(UNKNOWN_STUDY_DESIGN, "grade.study_design", warning)


def _custom_figures(context: SourceContext) -> Iterator[Finding]:
    """The schema cannot check these: only the config says which keys are dimensions."""
    for name, stated in context.source.record.appraisal.items():
        is_custom = name in context.policy.weights and name not in rubric.DEFAULT_WEIGHTS
        if is_custom and rubric.figure(stated) is None:
            message = f"`appraisal.{name}` is `{stated[:60]}`, but must be a number from 0 to 100."
            yield context.finding(INVALID_SOURCE_VALUE, f"appraisal.{name}", message)
