"""The data that the page's script draws: findings, duplicates, and the lines that they show."""

from collections.abc import Sequence
from typing import Any

from qualint.model import Finding, Location, Report
from qualint.report.html.overview import row_key
from qualint.report.summary import place_of, worst_first
from qualint.report.terminal import plain

_LINES_AROUND = 2
_MOST_LINES_OF_A_FINDING = 6
_MOST_LINES_OF_A_COPY = 60
_LONGEST_LINE = 240
_ID_LENGTH = 12
_DUPLICATION = "code.duplication"
_Json = dict[str, Any]
_GroupKey = frozenset[tuple[object, ...]]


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


def source_line(report: Report, place: Location) -> str:
    """Empty if the report does not have that line."""
    lines = report.lines.get((place.path, place.cell), ())
    return _shortened(lines[place.line - 1].strip()) if 0 < place.line <= len(lines) else ""


def _shortened(line: str) -> str:
    ending = "…" if len(line) > _LONGEST_LINE else ""
    return plain(line[:_LONGEST_LINE].expandtabs(4)).rstrip() + ending


def payload_of(report: Report) -> _Json:
    excerpts = _Excerpts(report)
    findings = worst_first(report.findings)
    advice = {text: n for n, text in enumerate(dict.fromkeys(f.help for f in findings))}
    groups = _duplicate_groups(findings)
    largest_first = sorted(
        groups.values(), key=lambda f: (f.severity, -sum(map(_length, f.places)))
    )
    return {
        "findings": [
            _finding(f, advice[f.help], groups.get(_group_key(f)), excerpts) for f in findings
        ],
        "duplicates": [_duplicate(finding, excerpts) for finding in largest_first],
        "advice": list(map(_with_line_breaks, advice)),
        "reasons": [(plain(rule.name), _with_line_breaks(rule.reason)) for rule in report.rules],
        "sources": excerpts.sources,
    }


def _with_line_breaks(text: str) -> str:
    return "\n".join(map(plain, text.split("\n")))


def _id(finding: Finding) -> str:
    """From the fingerprint, so that a link also works in a later report."""
    return plain(finding.fingerprint[:_ID_LENGTH])


def _place(place: Finding | Location) -> _Json:
    return {"path": plain(place.path), "place": plain(place_of(place))}


def _finding(finding: Finding, advice: int, group: Finding | None, excerpts: _Excerpts) -> _Json:
    last = finding.line + min(_length(finding), _MOST_LINES_OF_A_FINDING) - 1
    excerpt = excerpts.add(finding, finding.line - _LINES_AROUND, last + _LINES_AROUND)
    return {
        "id": _id(finding),
        "severity": finding.severity,
        "rule": plain(finding.rule),
        "check": plain(row_key(finding.check, finding.scope)),
        "path": plain(finding.path),
        "place": plain(place_of(finding) if excerpt else finding.path),
        "marked": [finding.line, min(finding.line + _length(finding) - 1, last + _LINES_AROUND)],
        "cut": max(_length(finding) - _MOST_LINES_OF_A_FINDING - _LINES_AROUND, 0),
        "message": plain(finding.message),
        "advice": advice,
        "excerpt": excerpt,
        "others": list(map(_place, finding.related)),
        "flow": [_step(step, excerpts) for step in finding.flow],
        "group": group and _id(group),
    }


def _step(step: Location, excerpts: _Excerpts) -> _Json:
    excerpt = excerpts.add(step, step.line, step.line)
    return {"place": plain(place_of(step)), "note": plain(step.note), "excerpt": excerpt}


def _group_key(finding: Finding) -> _GroupKey:
    """Empty unless the finding is about copies."""
    places = finding.places if finding.check == _DUPLICATION and finding.related else ()
    return frozenset((p.path, p.cell, p.line, p.end_line) for p in places)


def _duplicate_groups(findings: Sequence[Finding]) -> dict[_GroupKey, Finding]:
    """The first finding of each group, which several may report."""
    groups: dict[_GroupKey, Finding] = {}
    for finding in findings:
        if key := _group_key(finding):
            groups.setdefault(key, finding)
    return groups


def _length(place: Finding | Location) -> int:
    return (place.end_line or place.line) - place.line + 1


def _duplicate(finding: Finding, excerpts: _Excerpts) -> _Json:
    return {
        "id": _id(finding),
        "severity": finding.severity,
        "rule": plain(finding.rule),
        "lines": _length(finding),
        "copies": [_copy(place, excerpts) for place in finding.places],
    }


def _copy(place: Location, excerpts: _Excerpts) -> _Json:
    shown = min(_length(place), _MOST_LINES_OF_A_COPY)
    excerpt = excerpts.add(place, place.line, place.line + shown - 1)
    return {**_place(place), "excerpt": excerpt, "cut": _length(place) - shown}
