"""The report for a terminal: findings, the verdict table, the R-factor and the verdict."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import click
from msgspec import Struct

from qualint.model import Finding, Outcome, Report, Row, Severity
from qualint.report.score import score_summary
from qualint.report.summary import other_places, place_of, skipped_line, verdict_line, worst_first
from qualint.report.terminal import plain
from qualint.wording import counted, listed

MOST_FINDINGS_LISTED = 50
_MOST_SKIPPED_NAMED = 5
_NARROWEST_EVIDENCE = 24
_COLOURS: dict[str, str] = {
    Severity.ERROR: "red",
    Severity.WARNING: "yellow",
    Outcome.PASS: "green",
    Outcome.FAIL: "red",
    Outcome.ERROR: "magenta",
    Outcome.MANUAL: "yellow",
}


class Layout(Struct, frozen=True):
    width: int = 200
    colour: bool = False
    list_all: bool = True

    def paint(self, text: str, meaning: str = "", bold: bool = False) -> str:
        wanted = self.colour and (bold or meaning in _COLOURS)
        return click.style(text, fg=_COLOURS.get(meaning), bold=bold or None) if wanted else text

    def wrap(self, text: str, indent: int = 0) -> list[str]:
        room = max(self.width - indent, _NARROWEST_EVIDENCE)
        text = plain(text)
        # A path is never broken, so that it can still be clicked or copied.
        lines = (
            [text]
            if len(text) <= room
            else textwrap.wrap(text, room, break_long_words=False, break_on_hyphens=False)
        )
        return [" " * indent + line for line in lines]


def render(report: Report, layout: Layout | None = None) -> str:
    layout = layout or Layout()
    parts = [
        *_finding_blocks(report, layout),
        list(_tables(report.rows, layout)),
        _closing(report, layout),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def _finding_blocks(report: Report, layout: Layout) -> Iterator[list[str]]:
    shown: Sequence[Finding] = report.findings
    if len(shown) > MOST_FINDINGS_LISTED:
        yield list(_counts(shown, layout))
        yield [line for note in report.notes for line in layout.wrap(note)]
        if not layout.list_all:
            shown = worst_first(shown)[:MOST_FINDINGS_LISTED]
    for finding in shown:
        yield list(_finding(finding, layout))
    if left_out := len(report.findings) - len(shown):
        yield layout.wrap(
            f"... and {left_out:,} more. `--all` lists them, and `--select RULE` narrows them."
        )
    for crash in report.crashes:
        yield layout.wrap(f"{crash.path or '.'}: qualint failed in {crash.check}: {crash.message}")


def _counts(findings: Sequence[Finding], layout: Layout) -> Iterator[str]:
    files = counted(len({finding.path for finding in findings}), "file")
    yield layout.paint(f"{counted(len(findings), 'finding')} in {files}", bold=True)
    counts = Counter((finding.severity, finding.rule) for finding in findings)
    for (severity, rule), number in sorted(counts.items(), key=lambda c: (c[0][0], -c[1], c[0][1])):
        yield f"{number:>8,}  {layout.paint(severity.ljust(7), severity)}  {plain(rule)}"


def _finding(finding: Finding, layout: Layout) -> Iterator[str]:
    place = plain(f"{place_of(finding)}:{finding.column}")
    label, message = plain(f"{finding.severity}[{finding.rule}]"), plain(finding.message)
    gap = " " if len(place) + len(label) + 2 <= layout.width else "\n  "
    head = f"{layout.paint(place, bold=True)}:{gap}{layout.paint(label, finding.severity)}"
    if len(place) + len(label) + len(message) + 3 <= layout.width:
        yield f"{head} {message}"
    else:
        yield from (head, *layout.wrap(message, 2))
    if finding.excerpt:
        yield from _excerpt(finding, layout)
    unnamed = other_places(finding)
    if unnamed:
        yield from layout.wrap(f"also: {listed(unnamed, 5)}", 2)
    yield from layout.wrap(f"help: {finding.help}", 2)


def _excerpt(finding: Finding, layout: Layout) -> Iterator[str]:
    """The source line, cut to the width around the reported column."""
    gutter = f"  {finding.line} | "
    room = max(layout.width - len(gutter), _NARROWEST_EVIDENCE)
    before = plain(finding.excerpt[: finding.column - 1].lstrip())
    after = plain(finding.excerpt[finding.column - 1 :])
    if len(before) + len(after) > room and len(before) > room // 2:
        before = "..." + before[-(room // 2 - 3) :]
    line = before + after if before else after.lstrip()
    yield gutter + (line if len(line) <= room else line[: room - 3] + "...")
    if before and after:
        cells = sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in before)
        yield " " * (len(gutter) - 2) + "| " + " " * cells + layout.paint("^", finding.severity)


def _tables(rows: Sequence[Row], layout: Layout) -> Iterator[str]:
    """One table, with a subheading for each team that lies in a folder of its own."""
    shown = [(row, _label(row)) for row in _without_idle_families(rows)]
    if not shown:
        return
    width = max(len("Check"), *(len(label) for _row, label in shown))
    yield layout.paint(f"{'Check':<{width}}  Verdict  Evidence", bold=True)
    scope = "."
    for row, label in shown:
        if row.scope != scope:
            scope = row.scope
            yield layout.paint(plain(f"In {scope}:"), bold=True)
        start = f"{label:<{width}}  {layout.paint(row.outcome.ljust(7), row.outcome)}  "
        yield from _row(start, width + 11, row.evidence, layout)


def _row(start: str, indent: int, evidence: str, layout: Layout) -> list[str]:
    if layout.width - indent < _NARROWEST_EVIDENCE:
        return [start.rstrip(), *layout.wrap(evidence, 2)]
    first, *rest = layout.wrap(evidence, indent) or [""]
    return [start + first.lstrip(), *rest]


def _label(row: Row) -> str:
    """A number alone says nothing, so a numbered item shows its title."""
    return plain(f"{row.id} {row.title}" if row.id[-1].isdigit() else row.id).strip()


def _without_idle_families(rows: Sequence[Row]) -> Iterator[Row]:
    """A family that had nothing to check takes one row."""
    for family, grouped in groupby(rows, key=lambda row: row.id.partition(".")[0]):
        members = list(grouped)
        kinds = {(row.outcome, row.evidence) for row in members}
        if len(members) > 1 and kinds == {(Outcome.SKIP, members[0].evidence)}:
            yield Row(family, Outcome.SKIP, members[0].evidence)
        else:
            yield from members


def _closing(report: Report, layout: Layout) -> list[str]:
    sentences = [
        *_skipped(report, layout),
        *(score_summary(report.score) if report.score else ()),
        *report.notes,
    ]
    lines = [line for sentence in sentences for line in layout.wrap(sentence)]
    return lines + [
        layout.paint(line, report.verdict, bold=True) for line in layout.wrap(verdict_line(report))
    ]


def _skipped(report: Report, layout: Layout) -> list[str]:
    if len(report.skipped) > _MOST_SKIPPED_NAMED and not layout.list_all:
        return [f"{skipped_line(report)} `--all` names them."]
    return [f"Skipped {skipped.path}: {skipped.reason}." for skipped in report.skipped]
