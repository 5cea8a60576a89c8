"""The verdicts on sources, as findings and as a row."""

from collections import Counter
from collections.abc import Iterator, Sequence

from qualint.model import Finding, Outcome, Row, Rule, Severity
from qualint.research.quality.advice import weakest
from qualint.research.quality.assessment import Assessment, Verdict
from qualint.rules.sources.context import SourceContext
from qualint.rules.sources.examples import source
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
    reason="The publisher has withdrawn its findings.",
    help=f"Replace the source, and check the claims that rely on it. {_WAIVER}",
    bad=source(retracted="true"),
    good=source(retracted="false"),
    exemptions=("Only a warning for a source with `quality_waiver`.",),
)
LOW_QUALITY_SOURCE = Rule(
    name="low-quality-source",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A source that scores under 50, and cannot reach 70 with any further evidence.",
    reason="The source is too weak to support a claim.",
    help=f"Find a better source; `qualint sources gate` suggests some. {_WAIVER}",
    bad=source(appraisal=_appraised(30)),
    good=source(appraisal=_appraised(80)),
    exemptions=(
        "A scholarly work with evidence coverage under 70%, or any source under 50%.",
        "Only a warning for a source with `quality_waiver`.",
    ),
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
    summary="Facts about a source that contradict each other.",
    reason="One of them is likely wrong, or the score hides a weakness.",
    help="Read the source again, and correct the field that is wrong.",
    bad=source(source_type="preprint", peer_reviewed="true"),
    good=source(source_type="preprint"),
)


def quality_findings(context: SourceContext, assessment: Assessment) -> Iterator[Finding]:
    name, waiver = context.name, assessment.waiver
    waived = {"severity": Severity.WARNING, "help": f"Waived: {waiver}"} if waiver else {}
    if assessment.verdict is Verdict.RETRACTED:
        message = f"{name} is retracted: {assessment.retraction}."
        yield context.finding(RETRACTED_SOURCE, _retracting_field(context), message, **waived)
    elif assessment.verdict in (Verdict.LOW, Verdict.BELOW_THRESHOLD):
        rule = LOW_QUALITY_SOURCE if assessment.verdict is Verdict.LOW else SOURCE_BELOW_THRESHOLD
        message = f"{name} scores {assessment.score_text}; approval needs {assessment.threshold:g}."
        yield context.finding(rule, "", f"{message} Weakest: {weakest(assessment)}.", **waived)
    for conflict in assessment.conflicts:
        yield context.finding(CONFLICTING_SIGNALS, "", f"{name}: {conflict}")


def _retracting_field(context: SourceContext) -> str:
    record = context.source.record
    if record.retracted:
        return "retracted"
    return "status" if (record.status or "").lower() == "retracted" else "title"


def quality_row(verdicts: Sequence[Verdict], unread: int) -> Row:
    """PASS only if every source is approved. Any other source needs a manual review."""
    counts = Counter(verdicts)
    parts = [f"{counts[v]:,} {v.replace('-', ' ')}" for v in Verdict if counts[v]]
    parts += [f"{unread:,} not read"] if unread else []
    total = len(verdicts) + unread
    evidence = f"{counted(total, 'source')}: {', '.join(parts)}"
    if counts[Verdict.APPROVED] == total:
        return Row(CHECK, Outcome.PASS, evidence)
    return Row(CHECK, Outcome.MANUAL, f"{evidence} (see `qualint sources assess --all`)")
