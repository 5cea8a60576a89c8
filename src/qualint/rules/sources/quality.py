"""The verdicts on sources, as findings and as a row."""

from collections import Counter
from collections.abc import Iterator, Sequence

from qualint.model import Finding, Outcome, Row, Rule, Severity
from qualint.research.quality.advice import weakest
from qualint.research.quality.assessment import Assessment, Verdict
from qualint.rules.sources.examples import source
from qualint.rules.sources.subject import Subject
from qualint.wording import counted

CHECK = "sources.quality"

_WAIVER = "To keep it, give the reason in `quality_waiver`."


def _appraised(points: int) -> str:
    dimensions = ("authority", "currency", "accuracy", "coverage", "objectivity")
    return "".join(f"\n  {name}: {points}" for name in dimensions)


RETRACTED_SOURCE = Rule(
    name="retracted-source",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A source that is marked as retracted.",
    reason="Its publisher no longer stands by its findings.",
    help=f"Replace the source, and check what rests on it. {_WAIVER}",
    bad=source(retracted="true"),
    good=source(retracted="false"),
)
LOW_QUALITY_SOURCE = Rule(
    name="low-quality-source",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A source that scores under 50, and could not reach 70 whatever is still unknown.",
    reason="It is too weak to carry a claim. Metadata alone never puts a scholarly work here.",
    help=f"Find a better source; `qualint sources gate` suggests some. {_WAIVER}",
    bad=source(appraisal=_appraised(30)),
    good=source(appraisal=_appraised(80)),
)
SOURCE_BELOW_THRESHOLD = Rule(
    name="source-below-threshold",
    check=CHECK,
    severity=Severity.WARNING,
    summary="A source that cannot reach the score needed for approval.",
    reason="`qualint sources gate` blocks it.",
    help=f"Back it up with a stronger source, or replace it. {_WAIVER}",
    bad=source(appraisal=_appraised(60)),
    good=source(appraisal=_appraised(80)),
)
CONFLICTING_SIGNALS = Rule(
    name="conflicting-signals",
    check=CHECK,
    severity=Severity.WARNING,
    summary="Facts about a source that do not fit together.",
    reason="One of them is likely wrong, or the score hides a weakness.",
    help="Read the source again, and correct the field that is wrong.",
    bad=source(source_type="preprint", peer_reviewed="true"),
    good=source(source_type="preprint"),
)


def quality_findings(subject: Subject, assessment: Assessment) -> Iterator[Finding]:
    name, waiver = subject.name, assessment.waiver
    waived = {"severity": Severity.WARNING, "help": f"Waived: {waiver}"} if waiver else {}
    if assessment.verdict is Verdict.RETRACTED:
        message = f"{name} is retracted: {assessment.retraction}."
        yield subject.finding(RETRACTED_SOURCE, _retracting_field(subject), message, **waived)
    elif assessment.verdict in (Verdict.LOW, Verdict.BELOW_THRESHOLD):
        rule = LOW_QUALITY_SOURCE if assessment.verdict is Verdict.LOW else SOURCE_BELOW_THRESHOLD
        message = f"{name} scores {assessment.score_text}; approval needs {assessment.threshold:g}."
        yield subject.finding(rule, "", f"{message} Weakest: {weakest(assessment)}.", **waived)
    for conflict in assessment.conflicts:
        yield subject.finding(CONFLICTING_SIGNALS, "", f"{name}: {conflict}")


def _retracting_field(subject: Subject) -> str:
    record = subject.source.record
    if record.retracted:
        return "retracted"
    return "status" if (record.status or "").lower() == "retracted" else "title"


def quality_row(verdicts: Sequence[Verdict], unread: int) -> Row:
    """PASS only if every source is approved: the others need a person."""
    counts = Counter(verdicts)
    parts = [f"{counts[v]:,} {v.replace('-', ' ')}" for v in Verdict if counts[v]]
    parts += [f"{unread:,} not read"] if unread else []
    total = len(verdicts) + unread
    evidence = f"{counted(total, 'source')}: {', '.join(parts)}"
    if counts[Verdict.APPROVED] == total:
        return Row(CHECK, Outcome.PASS, evidence)
    return Row(CHECK, Outcome.MANUAL, f"{evidence} (see `qualint sources assess --all`)")
