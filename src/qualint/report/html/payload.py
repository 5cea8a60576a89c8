"""The data that the page's script draws: findings, duplicates, and the lines that they show."""

from collections.abc import Sequence
from typing import Any

from qualint.model import Finding, Location, Report
from qualint.report.html.overview import row_key
from qualint.report.summary import other_places, place_of, worst_first
from qualint.report.terminal import plain

_LINES_AROUND = 2
_MOST_LINES_OF_A_FINDING = 6
_MOST_LINES_OF_A_COPY = 60
_MOST_COPIES = 20
_MOST_RELATED = 5
_LONGEST_LINE = 240
_DUPLICATION = "code.duplication"
_Json = dict[str, Any]


class _Excerpts:
    """Each source line is stored once, however many findings show it."""

    def __init__(self, report: Report) -> None:
        self._lines = report.lines
        self._numbers: dict[tuple[str, int | None], int] = {}
        self.sources: list[dict[int, str]] = []

    def add(self, place: Finding | Location, first: int, last: int) -> list[int] | None:
        """`[source, first line, last line]`. None if the place has no text."""
        key = (place.path, place.cell)
        lines = self._lines.get(key, ())
        shown = [n for n in range(max(first, 1), min(last, len(lines)) + 1) if lines[n - 1].strip()]
        if not shown:
            return None
        if key not in self._numbers:
            self._numbers[key] = len(self.sources)
            self.sources.append({})
        self.sources[self._numbers[key]].update((n, _shortened(lines[n - 1])) for n in shown)
        return [self._numbers[key], shown[0], shown[-1]]


def _shortened(line: str) -> str:
    ending = "…" if len(line) > _LONGEST_LINE else ""
    return plain(line[:_LONGEST_LINE].expandtabs(4)).rstrip() + ending


def payload_of(report: Report) -> _Json:
    excerpts = _Excerpts(report)
    findings = worst_first(report.findings)
    advice = {text: n for n, text in enumerate(dict.fromkeys(f.help for f in findings))}
    return {
        "findings": [_finding(f, advice[f.help], excerpts) for f in findings],
        "duplicates": [_duplicate(finding, excerpts) for finding in _duplicate_groups(findings)],
        "advice": [plain(text) for text in advice],
        "reasons": [(plain(rule.name), plain(rule.reason)) for rule in report.rules],
        "sources": excerpts.sources,
    }


def _finding(finding: Finding, advice: int, excerpts: _Excerpts) -> _Json:
    last = min(finding.end_line or finding.line, finding.line + _MOST_LINES_OF_A_FINDING - 1)
    unnamed = other_places(finding)
    return {
        "severity": finding.severity,
        "rule": plain(finding.rule),
        "check": plain(row_key(finding.check, finding.scope)),
        "path": plain(finding.path),
        "position": place_of(finding).removeprefix(finding.path),
        "marked": [finding.line, last],
        "message": plain(finding.message),
        "advice": advice,
        "also": [plain(place) for place in unnamed[:_MOST_RELATED]],
        "excerpt": excerpts.add(finding, finding.line - _LINES_AROUND, last + _LINES_AROUND),
    }


def _duplicate_groups(findings: Sequence[Finding]) -> list[Finding]:
    """One finding for each group, which several may report. Errors lead, then the most lines."""
    groups: dict[frozenset[tuple[object, ...]], Finding] = {}
    for finding in findings:
        if finding.check == _DUPLICATION and finding.related:
            key = frozenset((p.path, p.cell, p.line, p.end_line) for p in finding.places)
            groups.setdefault(key, finding)
    return sorted(groups.values(), key=lambda f: (f.severity, -sum(map(_length, f.places))))


def _length(place: Finding | Location) -> int:
    return (place.end_line or place.line) - place.line + 1


def _duplicate(finding: Finding, excerpts: _Excerpts) -> _Json:
    copies = [
        {
            "place": plain(place_of(place)),
            "excerpt": excerpts.add(
                place, place.line, place.line + min(_length(place), _MOST_LINES_OF_A_COPY) - 1
            ),
            "cut": max(_length(place) - _MOST_LINES_OF_A_COPY, 0),
        }
        for place in finding.places[:_MOST_COPIES]
    ]
    return {
        "severity": finding.severity,
        "rule": plain(finding.rule),
        "lines": _length(finding),
        "count": len(finding.places),
        "copies": copies,
    }
