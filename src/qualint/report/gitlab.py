"""GitLab's Code Quality report."""

from typing import Any

from qualint.model import Finding, Report, Severity
from qualint.report.ci_locations import ci_location, ci_message
from qualint.report.summary import worst_first
from qualint.report.terminal import json_text

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor"}


def render(report: Report) -> str:
    return json_text([_issue(report, finding) for finding in worst_first(report.findings)])


def _issue(report: Report, finding: Finding) -> dict[str, Any]:
    place = ci_location(report, finding) or finding
    # A name that is not UTF-8 holds lone surrogates, which strict JSON readers refuse.
    path = place.path.encode("utf-8", "backslashreplace").decode("utf-8")
    return {
        "description": ci_message(report, finding),
        "check_name": finding.rule,
        "fingerprint": finding.fingerprint,
        "severity": _SEVERITIES[finding.severity],
        "location": {"path": path, "lines": {"begin": place.line}},
    }
