"""Finds what each loosening hides, by checking today's files with the old gate and the new."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from qualint.engine.check import check
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.weakening.change import Change, Loosening
from qualint.engine.weakening.generated import checking_anyway
from qualint.engine.weakening.rule import GATE_WEAKENED
from qualint.model import Finding, Location, Severity
from qualint.wording import counted, listed

_MAX_LISTED = 10


def with_hidden_findings(
    loosenings: Sequence[Loosening], change: Change, project: Project, request: Request
) -> Iterator[Finding]:
    hiding = [loosening for loosening in loosenings if loosening.explains]
    hidden = _hidden(hiding, change, project, request) if hiding else []
    for loosening in loosenings:
        explained = list(filter(loosening.can_hide, hidden))
        if explained or not loosening.needs_proof:
            yield _finding(loosening, explained)


def _request(loosenings: Sequence[Loosening], change: Change, request: Request) -> Request:
    is_local = all(loosening.affected for loosening in loosenings)
    affected = {path for loosening in loosenings for path in loosening.affected}
    # The index can differ from the disk.
    staged = (affected | {loosening.path for loosening in loosenings}) if request.staged else ()
    texts = {p: change.after.source(p).text for p in staged if p in change.scope}
    return Request(
        paths=tuple(sorted(affected)) if is_local else (),
        overlay=texts,
        jobs=request.jobs,
        cache=request.cache,
        progress=request.progress,
    )


def _hidden(
    loosenings: Sequence[Loosening], change: Change, project: Project, original: Request
) -> list[Finding]:
    """The findings that disappear or become warnings, errors first."""
    request = _request(loosenings, change, original)
    old = replace(project, settings=checking_anyway(change.before.settings, loosenings))
    new = replace(project, settings=change.after.settings)
    before = check(old, replace(request, trusted=change.scope.base)).findings
    after = {_key(f): f.severity for f in check(new, request).findings}
    hidden = [f for f in before if after.get(_key(f)) not in (f.severity, Severity.ERROR)]
    real = (finding for finding in hidden if finding.rule != "unused-suppression")
    return sorted(real, key=lambda finding: finding.severity is not Severity.ERROR)


def _key(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.path, finding.cell, finding.line, finding.column


def _finding(loosening: Loosening, hidden: Sequence[Finding]) -> Finding:
    message = loosening.message
    if hidden:
        places = [f"`{f.rule}` at {f.path}:{f.line}" for f in hidden]
        message += f" This hides {counted(len(hidden), 'finding')}: {listed(places, _MAX_LISTED)}."
    elif loosening.explains:
        message += " This hides no finding yet."
    related = (Location(f.path, f.line, cell=f.cell, note=f"Hidden: {f.rule}") for f in hidden)
    return GATE_WEAKENED.finding(
        loosening.path,
        loosening.line,
        message,
        column=loosening.column,
        cell=loosening.cell,
        related=tuple(related)[:_MAX_LISTED],
        subject=loosening.message,
    )
