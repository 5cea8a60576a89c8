"""Where the CI formats show a finding, since they can only point at a line of a real file."""

from qualint.model import Finding, Location, Report
from qualint.report.summary import place_of
from qualint.report.terminal import plain


def ci_location(report: Report, place: Finding | Location) -> Location | None:
    """The line to show in place of this one. None if it can be shown as it is."""
    moved = report.pins.get((place.path, place.cell, place.line))
    return moved or (Location(place.path) if place.cell else None)


def ci_message(report: Report, finding: Finding) -> str:
    """The message on one line. It names the real place if it is shown elsewhere."""
    if not ci_location(report, finding):
        return plain(finding.message)
    return plain(f"{place_of(finding) if finding.cell else finding.path}: {finding.message}")
