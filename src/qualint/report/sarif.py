"""SARIF 2.1.0, within what GitHub code scanning requires and accepts."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from qualint import __version__
from qualint.model import SECURITY_CHECKS, Finding, Location, Report, Rule
from qualint.report.ci_locations import ci_location, ci_message
from qualint.report.coverage import coverage_json, describe
from qualint.report.summary import place_of, worst_first
from qualint.report.terminal import json_text, plain

MOST_RESULTS = 25_000  # GitHub rejects a run with more
_MOST_RELATED = 20
_MOST_FLOW_STEPS = 1000
_MOST_CWE_TAGS = 8  # GitHub shows ten tags
_LONGEST_DESCRIPTION = 1024
_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
# Not `primaryLocationLineHash`: GitHub's upload step computes that one, and warns if it differs.
_FINGERPRINT = "qualint/v1"
_Json = dict[str, Any]


def render(report: Report) -> str:
    findings = worst_first(report.findings)[:MOST_RESULTS]
    rules = _rules_of(report, findings)
    index = {rule.name: number for number, rule in enumerate(rules)}
    driver = {"name": "qualint", "version": __version__, "rules": [*map(_descriptor, rules)]}
    invocation = {
        "executionSuccessful": not report.crashes,
        "toolExecutionNotifications": list(_notifications(report)),
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(report, finding, index[finding.rule]) for finding in findings],
        "properties": {"verdict": report.verdict, "coverage": coverage_json(report.coverage)},
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rules_of(report: Report, findings: Sequence[Finding]) -> list[Rule]:
    """The rules that have findings. An undeclared plugin rule is built from its finding."""
    declared = {rule.name: rule for rule in report.rules}
    examples = {finding.rule: finding for finding in findings}
    return [declared.get(name) or _undeclared(examples[name]) for name in sorted(examples)]


def _undeclared(finding: Finding) -> Rule:
    return Rule(
        name=finding.rule,
        check=finding.check,
        severity=finding.severity,
        summary=finding.rule,
        reason="",
        help=finding.help,
        bad=(),
        good=(),
    )


def _descriptor(rule: Rule) -> _Json:
    summary = rule.summary or rule.name
    description = f"{summary} {rule.reason}".strip()
    help_text = f"{rule.reason} {rule.help}".strip() or summary
    return {
        "id": rule.name,
        "shortDescription": {"text": _text(summary[:_LONGEST_DESCRIPTION])},
        "fullDescription": {"text": _text(description[:_LONGEST_DESCRIPTION])},
        "help": {"text": "\n".join(map(_text, help_text.split("\n")))},
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": _tags(rule)},
    }


def _tags(rule: Rule) -> list[str]:
    """CWE ids are written as CodeQL writes them, which is the form that GitHub links."""
    cwe_ids = list(dict.fromkeys(rule.cwe))[:_MOST_CWE_TAGS]
    security = ["security"] if cwe_ids and rule.check in SECURITY_CHECKS else []
    return [rule.check, *security, *(f"external/cwe/cwe-{number:03}" for number in cwe_ids)]


def _result(report: Report, finding: Finding, rule_index: int) -> _Json:
    related = dict(enumerate(finding.related[:_MOST_RELATED], 1))
    links = [f"[{_text(place_of(place), is_link=True)}]({n})" for n, place in related.items()]
    message = _text(ci_message(report, finding) or finding.rule)
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": {"text": f"{message} See {', '.join(links)}." if links else message},
        "locations": [_location(report, finding, finding.column)],
        "partialFingerprints": {_FINGERPRINT: finding.fingerprint},
        "properties": {"check": finding.check, "help": _lines(finding.help)},
    }
    if related:
        result["relatedLocations"] = [
            {"id": number, **_noted_location(report, place)} for number, place in related.items()
        ]
    if finding.flow:
        result["codeFlows"] = [{"threadFlows": [{"locations": _steps(report, finding.flow)}]}]
    return result


def _steps(report: Report, flow: Sequence[Location]) -> list[_Json]:
    kept = [*flow[:-1][: _MOST_FLOW_STEPS - 1], flow[-1]]  # always with the sink
    return [{"location": _noted_location(report, step)} for step in kept]


def _noted_location(report: Report, place: Location) -> _Json:
    message = {"text": _text(place.note or place_of(place))}
    return {**_location(report, place), "message": message}


def _location(report: Report, place: Finding | Location, column: int = 1) -> _Json:
    """One line only: a pull request shows an alert only if all its lines are in the diff."""
    moved = ci_location(report, place)
    shown, column = (moved, 1) if moved else (place, column)
    lines = report.lines.get((shown.path, None), ())
    length = len(lines[shown.line - 1].rstrip()) if 0 < shown.line <= len(lines) else 0
    region = {
        "startLine": shown.line,
        "startColumn": column,
        "endLine": shown.line,
        "endColumn": max(length, column) + 1,
    }
    return {"physicalLocation": {"artifactLocation": _artifact(shown.path), "region": region}}


def _artifact(path: str) -> _Json:
    return {"uri": quote(path, errors="surrogateescape") or "."}


def _notifications(report: Report) -> Iterator[_Json]:
    """What was not checked, or is not listed."""
    if report.coverage.is_partial:
        yield {"level": "warning", "message": {"text": _text(describe(report.coverage))}}
    for crash in report.crashes:
        cause = f"{crash.path or '.'}: qualint failed in {crash.check}: {crash.message}"
        yield {"level": "error", "message": {"text": _text(cause)}}
    if len(report.findings) > MOST_RESULTS:
        cause = f"Only the worst {MOST_RESULTS:,} of {len(report.findings):,} findings are listed."
        yield {"level": "warning", "message": {"text": cause}}
    for skipped in report.skipped:
        cause = f"Skipped {skipped.path}: {skipped.reason}."
        yield {"level": "note", "message": {"text": _text(cause)}}


def _lines(text: str) -> str:
    return "\n".join(map(plain, text.split("\n")))


def _text(text: str, is_link: bool = False) -> str:
    """A SARIF message reads `{0}` as a placeholder and `[text](target)` as a link."""
    text = plain(text).replace("{", "{{").replace("}", "}}")
    if is_link or "](" in text:
        text = text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    return text
