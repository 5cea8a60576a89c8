"""`qualint sources fair`: the fifteen FAIR tests, with evidence and remedies."""

from typing import Any

import click

from qualint.cli.sources import output
from qualint.cli.sources.options import Request, opened, with_request
from qualint.cli.sources.output import say
from qualint.model import Outcome
from qualint.research.quality import notices
from qualint.research.quality.assessment import Assessment
from qualint.research.quality.fair import PRINCIPLES, FairTest
from qualint.wording import counted

_MARKS = {Outcome.PASS: "OK"}
_MOST_SHOWN_WHOLE = 3  # with more sources than this, only failures are shown
_INDENT = " " * 16


@click.command("fair")
@with_request
@click.option("--strict", is_flag=True, help="Exit 1 unless every principle is met.")
def command(request: Request, strict: bool) -> None:
    """Test sources for the FAIR principles. It writes no report.

    Name sources by id or DOI, or name files, such as CITATION.cff. Default: every source.
    """
    with opened(request) as found:
        assessments = found.assess(found.sources, found.assessor())
    if request.as_json:
        violations = (notice for one in assessments for notice in notices.fair_violations(one))
        body = {"sources": list(map(_as_json, assessments))}
        output.print_document(body, [*found.notices, *violations])
    elif not output.say_if_empty(found):
        _print_all(assessments)
    output.print_notices(found.notices)
    if found.unread or (strict and not all(one.fair.is_compliant for one in assessments)):
        raise SystemExit(1)


def _as_json(assessment: Assessment) -> dict[str, Any]:
    return {
        "ref_id": assessment.id,
        "title": assessment.title,
        "path": assessment.path,
        "fair_compliant": assessment.fair.is_compliant,
        "fair_details": assessment.fair.principles,
        "fair": output.fair_json(assessment.fair),
    }


def _print_all(assessments: list[Assessment]) -> None:
    for assessment in assessments:
        if len(assessments) <= _MOST_SHOWN_WHOLE:
            _print_whole(assessment)
            continue
        say(f"{assessment.id}: {assessment.fair}")
        for test in assessment.fair.failures:
            _print_test(test)
    if len(assessments) > 1:
        compliant = sum(one.fair.is_compliant for one in assessments)
        say("", f"Fully compliant: {compliant:,} of {counted(len(assessments), 'source')}.")
    if len(assessments) > _MOST_SHOWN_WHOLE:
        say("Name a source to see all fifteen tests.")


def _print_whole(assessment: Assessment) -> None:
    say(f"FAIR Validation for {assessment.id}")
    for letter, name in PRINCIPLES.items():
        say("", f"{name.capitalize()}: {'met' if assessment.fair.principles[name] else 'not met'}")
        for test in assessment.fair.tests:
            if test.id.startswith(letter):
                _print_test(test)
    say("", f"FAIR Compliance: {assessment.fair}", "")


def _print_test(test: FairTest) -> None:
    mark = f"[{_MARKS.get(test.outcome, test.outcome)}]"
    say(f"  {mark:<8} {test.id:<4} {test.evidence}")
    if test.remedy:
        say(*(_INDENT + line for line in f"Remedy: {test.remedy}".split("\n")))
