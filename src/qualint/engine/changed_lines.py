"""Picks the findings that a passing hook shows."""

from functools import cache

from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.targets import changeset_of
from qualint.engine.weakening.rule import GATE_WEAKENED
from qualint.model import Finding, Location, Report
from qualint.workspace.changes import changed_lines


def on_changed_lines(project: Project, request: Request, report: Report) -> list[Finding]:
    """Those on a changed line, and those that the change causes elsewhere."""
    change = changeset_of(project, request) if report.findings else None
    if change is None:
        return list(report.findings)
    files, named = change.files, set(request.paths)

    @cache
    def hunks(path: str) -> list[range]:
        return changed_lines(project.root, change.sides, path, files.renamed.get(path, path))

    def is_shown(finding: Finding) -> bool:
        if finding.path not in files:
            return finding.path not in named
        if finding.rule == GATE_WEAKENED.name:
            return True
        if finding.cell or not hunks(finding.path):  # a notebook, or a file that git does not track
            return finding.path not in files.renamed
        places = (place for place in (*finding.places, *finding.flow) if place.path in files)
        return any(_overlaps(place, hunks(place.path)) for place in places)

    return list(filter(is_shown, report.findings))


def _overlaps(place: Location, hunks: list[range]) -> bool:
    last = place.end_line or place.line
    return any(hunk.start <= last and place.line < hunk.stop for hunk in hunks)
