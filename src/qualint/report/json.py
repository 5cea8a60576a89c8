"""The JSON report. `schemas/report.schema.json` describes it; fields are only ever added."""

from typing import Any

from msgspec import to_builtins

from qualint.model import Finding, Report, Row
from qualint.report.coverage import coverage_json
from qualint.report.score import score_json
from qualint.report.terminal import json_text

VERSION = 1


def render(report: Report) -> str:
    return json_text(
        {
            "version": VERSION,
            "verdict": report.verdict,
            "coverage": coverage_json(report.coverage),
            "checks": [_row(row) for row in report.rows],
            "findings": [_finding(finding) for finding in report.findings],
            "skipped": to_builtins(report.skipped),
            "hidden": dict(report.hidden),
            "suppressed": [_finding(s.finding) | {"reason": s.reason} for s in report.suppressed],
            "crashes": to_builtins(report.crashes),
            "notes": report.notes,
            "sources": to_builtins(report.sources),
            "score": report.score and score_json(report.score),
        }
    )


def _row(row: Row) -> dict[str, Any]:
    return {name: value for name, value in to_builtins(row).items() if value != ()}


def _finding(finding: Finding) -> dict[str, Any]:
    always = (
        "rule",
        "check",
        "severity",
        "path",
        "line",
        "column",
        "message",
        "help",
        "fingerprint",
    )
    fields = {name: getattr(finding, name) for name in always}
    optional = {
        "cell": finding.cell,
        "end_line": finding.end_line,
        "related": to_builtins(finding.related),
        "flow": to_builtins(finding.flow),
    }
    return fields | {name: value for name, value in optional.items() if value}
