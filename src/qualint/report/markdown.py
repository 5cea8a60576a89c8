"""The report as Markdown: one part for each team, in the checklist's form, and one for the rest."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from qualint.model import Finding, Outcome, Report, Row, Score, is_under
from qualint.report.coverage import date_text, describe, revision_text
from qualint.report.score import headline_with_verdict, input_cells, score_summary
from qualint.report.summary import (
    by_team,
    other_places,
    place_of,
    skipped_line,
    verdict_line,
    worst_first,
)
from qualint.report.terminal import plain
from qualint.wording import counted, listed, squeezed

_TEAM = "team"
_MOST_SKIPPED_NAMED = 50
# Code spans that no renderer can close early are kept. Other markup is escaped, as is what
# GitHub would turn into a link, a mention, an emoji or a formula.
_MARK = re.compile(
    r"(?P<code>(?<!`)`[^`|\\\s](?:[^`|\\]{0,300}[^`|\\\s])?`(?!`))"
    r"|[\\`*\[\]|~#$@<>&]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[a-z+_-]{1,40}:)|(?<=www)\.",
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def escaped(text: str) -> str:
    """Text that stays text in a heading, a table cell or the rest of a line."""
    return _MARK.sub(lambda m: m["code"] or _ENTITIES.get(m[0], f"\\{m[0]}"), plain(text))


def render(report: Report) -> str:
    teams, others = by_team(report.rows)
    checklists = chain.from_iterable(_team(report, *team) for team in teams.items())
    findings = [finding for finding in report.findings if not is_under(finding.check, _TEAM)]
    outcomes, general = {row.outcome for row in others}, _general(report, others, findings)
    if teams and not findings and outcomes <= {Outcome.SKIP}:
        return _joined([*checklists, _coverage(report), *_remarks(report)])
    # A checklist that passes must not head a report that fails.
    fails = not outcomes.isdisjoint({Outcome.FAIL, Outcome.ERROR})
    return _joined([*general, *checklists] if fails else [*checklists, *general])


def render_score(score: Score, report: Report, notes: Sequence[str]) -> str:
    """`qualint score` as a pull request comment."""
    headline = f"**{escaped(headline_with_verdict(score, report))}**"
    revision = revision_text(report.coverage)
    footer = [f"Scored {revision}."] if revision else []
    return _joined(
        ["## qualint R-factor", headline, _inputs(score), *map(escaped, [*footer, *notes])]
    )


def _inputs(score: Score) -> str:
    return _table(("Input", "Value", "Weight", "Origin"), map(input_cells, score.details))


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _general(report: Report, rows: Sequence[Row], findings: Sequence[Finding]) -> Iterator[str]:
    yield f"# qualint report: {escaped(report.name)}"
    yield f"**{escaped(verdict_line(report))}**"
    yield _coverage(report)
    yield _table(("Check", "Verdict", "Evidence"), ((r.id, r.outcome, r.evidence) for r in rows))
    if report.score and report.score.band:
        yield escaped(headline_with_verdict(report.score, report))
        yield _inputs(report.score)
    elif report.score:
        yield from map(escaped, score_summary(report.score))
    yield from _findings(findings)
    yield from _remarks(report)


def _coverage(report: Report) -> str:
    date = f" Checked {date_text(report.coverage.date)}." if report.coverage.date else ""
    return escaped(describe(report.coverage) + date)


def _team(report: Report, scope: str, rows: Sequence[Row]) -> Iterator[str]:
    name = report.name if scope == "." else posixpath.basename(scope)
    yield f"# Quality Validation Report: {escaped(name)}"
    if scope != ".":
        yield f"Folder: {escaped(scope)}"
    cells = ((row.id.removeprefix(f"{_TEAM}."), row.outcome, row.evidence) for row in rows)
    yield _table(("Item", "Verdict", "Evidence"), cells)
    yield from _overall(rows)
    yield from _findings(
        [f for f in report.findings if is_under(f.check, _TEAM) and f.scope == scope]
    )


def _overall(rows: Sequence[Row]) -> Iterator[str]:
    outcomes = [row.outcome for row in rows]
    worst = next((one for one in (Outcome.ERROR, Outcome.FAIL) if one in outcomes), Outcome.PASS)
    yield f"Overall: {worst} ({counted(outcomes.count(Outcome.FAIL), 'failure')} listed above)"
    if manual := [r.id.removeprefix(f"{_TEAM}.") for r in rows if r.outcome is Outcome.MANUAL]:
        yield f"{counted(len(manual), 'MANUAL item')} to review: {', '.join(manual)}"


def _findings(findings: Sequence[Finding]) -> Iterator[str]:
    """Advice is given once for each rule, below the table."""
    if not findings:
        return
    ordered = worst_first(findings)
    yield "## Findings"
    cells = ((f.severity, place_of(f), f.rule, _with_related(f)) for f in ordered)
    yield _table(("Severity", "Place", "Rule", "Message"), cells)
    advice = dict.fromkeys((finding.rule, squeezed(finding.help)) for finding in ordered)
    yield _table(("Rule", "How to fix it"), advice)
    if with_flows := [finding for finding in ordered if finding.flow]:
        yield "### Data flows"
        yield from map(_flow, with_flows)


def _flow(finding: Finding) -> str:
    steps = (": ".join(filter(None, (place_of(step), step.note))) for step in finding.flow)
    items = "\n".join(f"{number}. {_item(step)}" for number, step in enumerate(steps, 1))
    return f"**{escaped(f'{finding.rule} at {place_of(finding)}')}**\n\n{items}"


def _item(text: str) -> str:
    """Text at the start of a list item, where `-`, `+` and `1.` would open a nested list."""
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", escaped(text.lstrip()))


def _with_related(finding: Finding) -> str:
    others = other_places(finding)
    return f"{finding.message} Also: {listed(others, 5)}" if others else finding.message


def _remarks(report: Report) -> Iterator[str]:
    """What was not checked, or is not shown."""
    if report.crashes:
        yield "## Checks that could not run"
        yield _table(
            ("Check", "File", "Cause"), ((c.check, c.path, c.message) for c in report.crashes)
        )
    if report.skipped:
        yield escaped(skipped_line(report))
    if len(report.skipped) <= _MOST_SKIPPED_NAMED:
        yield _table(("Skipped", "Reason"), ((one.path, one.reason) for one in report.skipped))
    yield from _suppressed(report)
    if report.hidden:
        yield escaped(
            f"Not shown: {', '.join(f'{n:,} {cause}' for cause, n in report.hidden.items())}."
        )
    yield from map(escaped, report.notes)


def _suppressed(report: Report) -> Iterator[str]:
    if report.suppressed:
        yield "## Suppressed findings"
        cells = (
            (place_of(s.finding), s.finding.rule, s.reason or "none given")
            for s in report.suppressed
        )
        yield _table(("Place", "Rule", "Reason"), cells)


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Empty if there are no rows."""
    body = [[escaped(cell) for cell in row] for row in rows]
    lines = [headers, ["---"] * len(headers), *body] if body else []
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
