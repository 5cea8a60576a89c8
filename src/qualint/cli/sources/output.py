"""Output that the `sources` commands share. The JSON fields are a stable interface."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from qualint.report.terminal import plain, print_json
from qualint.research.quality import advice, summary
from qualint.research.quality.assessment import Assessment
from qualint.research.quality.fair import Fair
from qualint.research.quality.notices import Notice
from qualint.research.quality.policy import Bands
from qualint.research.quality.reports import headline_fields
from qualint.research.source_set import SourceSet
from qualint.research.verification import Verification

FORMAT_VERSION = 1
_MOST_STEPS_SHOWN = 25


def say(*lines: str) -> None:
    for line in lines or ("",):
        sys.stdout.write(plain(line) + "\n")


def print_notices(notices: Iterable[Notice]) -> None:
    sys.stdout.flush()
    for notice in notices:
        sys.stderr.write(plain(f"{notice.severity}: {notice.message} {notice.remediation}") + "\n")


def print_document(body: dict[str, Any], notices: Iterable[Notice]) -> None:
    errors = [msgspec.structs.asdict(notice) for notice in notices]
    print_json({"version": FORMAT_VERSION, **body, "errors": errors})


def say_if_empty(found: SourceSet) -> bool:
    if not (found.sources or found.unread):
        say(f"No sources in {', '.join(found.roles.folders)}.")
        say("Name a file, or add its folder to `paths` in [tool.qualint.sources].")
    return not found.sources


def print_summary(assessments: Sequence[Assessment], bands: Bands) -> None:
    groups = summary.groups(assessments, bands)
    say("Batch Summary:", *(f"- {g}" for g in groups if g.size or g.key != "retracted"))
    steps = [f"- {one.id}: {step}" for one in assessments if (step := advice.next_step(one))]
    if steps:
        say("", "Recommendations:", *steps[:_MOST_STEPS_SHOWN])
    if len(steps) > _MOST_STEPS_SHOWN:
        say(f"- and {len(steps) - _MOST_STEPS_SHOWN:,} more, in the summary")


def summary_json(assessments: Sequence[Assessment], bands: Bands) -> dict[str, Any]:
    return {
        "total": len(assessments),
        "quality": {group.key: group.size for group in summary.groups(assessments, bands)},
        "grade": summary.grade_counts(assessments),
        "fair": summary.fair_counts(assessments),
    }


def brief_json(assessment: Assessment) -> dict[str, Any]:
    return {
        "ref_id": assessment.id,
        "title": assessment.title,
        "path": assessment.path,
        "quality_score": assessment.quality.score,
        "evidence_coverage": assessment.quality.evidence_coverage,
        "possible_range": assessment.quality.possible_range,
        "verdict": assessment.verdict,
        "verification": assessment.verification and verification_json(assessment.verification),
    }


def assessment_json(assessment: Assessment) -> dict[str, Any]:
    quality = assessment.quality
    return {
        **brief_json(assessment),
        **headline_fields(assessment),
        "assessment_date": assessment.assessed_on.isoformat(),
        "band": assessment.band,
        "earned": quality.earned,
        "best": quality.best,
        "missing_fields": quality.missing_fields,
        "dimensions": msgspec.to_builtins(quality.dimensions),
        "grade": msgspec.to_builtins(assessment.grade),
        "fair": fair_json(assessment.fair),
        "conflicts": assessment.conflicts,
        "retraction": assessment.retraction,
        "waiver": assessment.waiver,
        "lookup": _lookup_json(assessment),
    }


def verification_json(verification: Verification) -> dict[str, Any]:
    return {**msgspec.to_builtins(verification), "severity": verification.severity}


def fair_json(fair: Fair) -> dict[str, Any]:
    return {
        "principles_met": fair.met,
        "tests_decided": fair.decided,
        "tests": [msgspec.structs.asdict(test) for test in fair.tests],
    }


def _lookup_json(assessment: Assessment) -> dict[str, Any] | None:
    lookup = assessment.lookup
    if lookup is None:
        return None
    counted = lookup.counted
    return {
        "registration": lookup.registration,
        "citations": counted.citations if counted else None,
        "citations_from": counted.service if counted else None,
        "citations_date": counted.asked_on if counted else None,
        "unavailable": lookup.unavailable,
    }
