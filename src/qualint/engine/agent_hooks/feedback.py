"""What to tell the agent and the person about a review."""

from collections.abc import Sequence

from qualint.engine.agent_hooks.replies import Feedback
from qualint.engine.agent_hooks.review import Review
from qualint.model import Finding
from qualint.wording import counted

# The agents cut a hook's text at about 10,000 bytes.
_MAX_FINDINGS = 10
_MAX_BYTES_EACH = 700
_MAX_LOOSENINGS = 3


def after_edit(review: Review) -> Feedback:
    findings = _errors(review) or _listed(review.warnings, "new warning", "to consider")
    return Feedback(_joined(findings, _to_agent(review)), _to_person(review), bool(review.blocking))


def send_back(review: Review) -> Feedback:
    return Feedback(_joined(_errors(review), _to_agent(review)), _to_person(review), blocks=True)


def let_go(review: Review) -> Feedback:
    """Anything said to the agent would keep it working, so only the person is told."""
    errors = _listed(_own(review), "new problem", "that the agent did not fix")
    findings = errors or _listed(review.warnings, "new warning", "to consider")
    return Feedback(for_person=_joined(findings, _to_person(review)))


def ask_to_tell_the_person(review: Review) -> Feedback:
    return Feedback(_to_agent(review), _to_person(review))


def _own(review: Review) -> list[Finding]:
    return [finding for finding in review.blocking if finding not in review.loosenings]


def _errors(review: Review) -> str:
    return _listed(_own(review), "new problem", "that must be fixed")


def _to_agent(review: Review) -> str:
    lead = "Loosening qualint's checks does not count as a fix. Undo this, or tell the user why:"
    return _with_lead(lead, review.loosenings, _MAX_LOOSENINGS)


def _to_person(review: Review) -> str:
    lead = "qualint's checks were loosened during the agent's work. Please review:"
    return _with_lead(lead, review.loosenings, _MAX_FINDINGS)


def _listed(findings: Sequence[Finding], noun: str, ending: str) -> str:
    lead = f"qualint found {counted(len(findings), noun)} {ending}:"
    return _with_lead(lead, findings, _MAX_FINDINGS)


def _with_lead(lead: str, findings: Sequence[Finding], most: int) -> str:
    lines = [_line(finding) for finding in findings[:most]]
    if len(findings) > most:
        lines.append(f"... and {len(findings) - most:,} more. `qualint check` lists them.")
    return "\n".join([lead, *lines]) if lines else ""


def _line(finding: Finding) -> str:
    cell = f":cell {finding.cell}" if finding.cell else ""
    advice = "" if finding.check == "gate" else finding.help
    text = f"{finding.path}{cell}:{finding.line} [{finding.rule}] {finding.message} {advice}"
    printable = "".join(c if c.isprintable() else " " for c in text).rstrip()
    return printable.encode()[:_MAX_BYTES_EACH].decode(errors="ignore")


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))
