"""One run of `qualint score`: the evidence, the security scan and the verdict of `check`."""

from collections.abc import Collection
from fractions import Fraction
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from qualint.engine.check import check, new_security_errors, scan_security
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.errors import QualintError
from qualint.model import Crash, Outcome, Report, Score
from qualint.score import formula
from qualint.score.evidence import Evidence
from qualint.score.history import record_score
from qualint.settings.score import ScoreSettings


class ScoreResult(Struct, frozen=True):
    score: Score
    exact: Fraction | None  # the R-factor before rounding
    report: Report  # of `qualint check` on the whole repository
    notes: list[str]


def score_project(
    project: Project, required: Collection[str], standard_input: str | None, record: bool
) -> ScoreResult:
    """`required` names the score settings whose files must exist."""
    evidence = Evidence(project.root, project.settings.score, required, standard_input)
    readings = evidence.readings(scan_security(project), partial(new_security_errors, project))
    score, notes = formula.compose(readings), evidence.notes()
    report = _whole_check(project)
    notes += [f"`qualint check` failed: {crash.message}" for crash in report.crashes[:1]]
    if record:
        notes.append(_record(project, score, report))
    return ScoreResult(score, formula.r_factor(readings), report, notes)


def _whole_check(project: Project) -> Report:
    """A problem that only `check` has, such as a damaged baseline, does not stop the score."""
    settings = replace(project.settings, score=ScoreSettings())
    try:
        return check(replace(project, settings=settings), Request())
    except QualintError as error:
        crashes = (Crash("", "", str(error)),)
        return Report(name="", verdict=Outcome.ERROR, rows=(), findings=(), crashes=crashes)


def _record(project: Project, score: Score, report: Report) -> str:
    record = record_score(project.root, score, report.verdict)
    if record is None:
        return "Nothing was recorded, since there is no score."
    return f"Recorded for commit {record.commit[:7]}." if record.commit else "Recorded."
