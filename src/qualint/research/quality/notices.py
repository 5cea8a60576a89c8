"""Errors and warnings of the `sources` commands, in a form that programs can read."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from qualint.research.formats.native import id_in_name
from qualint.research.quality.assessment import Assessment
from qualint.research.record import ProblemKind
from qualint.research.roles import SOURCES_FOLDER
from qualint.research.selection import Selection
from qualint.research.source import SourceFile
from qualint.wording import did_you_mean


class Notice(Struct, frozen=True):
    error_code: str
    severity: Literal["error", "warning", "info"]
    ref_id: str | None
    message: str
    remediation: str
    missing_fields: tuple[str, ...] = ()
    partial_assessment_available: bool = True


def not_found(selection: Selection) -> Iterator[Notice]:
    for argument, paths in selection.not_found.items():
        if paths:
            cause = selection.files[paths[0]].skipped if len(paths) == 1 else None
            message = f"{argument} contains no source: {cause or 'it has no record'}."
        else:
            message = f"Unknown source `{argument}`.{_nearest_id(argument, selection)}"
        remedy = f"Add it to {SOURCES_FOLDER}/, or name the file that contains it."
        yield Notice("QUALITY_SOURCE_NOT_FOUND", "error", argument, message, remedy, (), False)


def _nearest_id(argument: str, selection: Selection) -> str:
    # REF-24 is a different work from REF-25, not a misspelling of it.
    names = (one.id for one in selection.all_sources if _numbers(one.id) == _numbers(argument))
    return did_you_mean(argument, names)


def _numbers(name: str) -> list[str]:
    return [digits.lstrip("0") for digits in re.findall("[0-9]+", name)]


def of_files(files: Mapping[str, SourceFile]) -> Iterator[Notice]:
    for path, file in files.items():
        for problem in file.unread:
            ref = id_in_name(path) or problem.record_id
            message = f"{path}:{problem.line}: {problem.message}"
            remedy = "Fix it. Until then it is not checked."
            yield Notice("QUALITY_SOURCE_UNREADABLE", "error", ref, message, remedy, (), False)
        for line, message in _invalid_values(file):
            above = bisect_right(file.records, line, key=lambda record: record.line)
            ref = file.records[max(above - 1, 0)].id
            remedy = "Correct the value. Until then it counts as unknown."
            yield Notice(
                "QUALITY_METADATA_INVALID", "error", ref, f"{path}:{line}: {message}", remedy
            )


def _invalid_values(file: SourceFile) -> Iterator[tuple[int, str]]:
    yield from ((p.line, p.message) for p in file.problems if p.kind is ProblemKind.BAD_VALUE)
    yield from ((violation.line, violation.message) for violation in file.schema_violations)
    for record in file.records:
        if (doi := record.stated_doi) and doi.error:
            yield record.line_of("doi"), doi.error_message


def unread(files: Mapping[str, SourceFile]) -> list[str]:
    return [f"{path}:{p.line}: {p.message}" for path, file in files.items() for p in file.unread]


def earlier_retraction(source_id: str, retraction: str) -> Notice:
    message = f"{source_id} was found to be retracted in an earlier look-up: {retraction}."
    remedy = "Run the gate with --online to block it."
    return Notice("QUALITY_SOURCE_RETRACTED", "warning", source_id, message, remedy)


def not_written(source_id: str, message: str) -> Notice:
    return Notice("QUALITY_WRITE_FAILED", "error", source_id, message, "The file was not changed.")


def of_outages(outages: Mapping[str, str]) -> Iterator[Notice]:
    for service, cause in outages.items():
        lost = (
            "Retractions were not checked" if service == "Crossref" else "Its answers are missing"
        )
        message = f"{service} is unavailable ({cause}). {lost}; nothing is counted as zero."
        yield Notice("QUALITY_API_UNAVAILABLE", "warning", None, message, "Try again later.")


def of_assessments(assessments: Iterable[Assessment]) -> Iterator[Notice]:
    for one in assessments:
        if one.retraction:
            yield _retracted(one)
        if one.quality.missing_fields:
            yield _incomplete(one)
        for conflict in one.conflicts:
            yield Notice("QUALITY_CONFLICTING_SIGNALS", "info", one.id, conflict, "Review it.")
        yield from fair_violations(one)


def _retracted(assessment: Assessment) -> Notice:
    return Notice(
        "QUALITY_SOURCE_RETRACTED",
        "warning" if assessment.waiver else "error",
        assessment.id,
        f"The source is retracted: {assessment.retraction}.",
        "Replace it, or waive it.",
    )


def _incomplete(assessment: Assessment) -> Notice:
    quality = assessment.quality
    return Notice(
        "QUALITY_METADATA_INCOMPLETE",
        "warning",
        assessment.id,
        f"The metadata gives only {quality.evidence_coverage:.4g}% of the evidence for a score.",
        "Fill in the missing fields. They are listed by weight, highest first.",
        quality.missing_fields,
        quality.evidence_coverage > 0,
    )


def fair_violations(assessment: Assessment) -> Iterator[Notice]:
    for test in assessment.fair.failures:
        message = f"FAIR {test.id} fails. {test.evidence}"
        yield Notice("QUALITY_FAIR_VIOLATION", "warning", assessment.id, message, test.remedy or "")
