"""What the formats for CI systems share: they can only point at a line of a real file."""

from qualint.model import Finding, Location, Report
from qualint.report.summary import place_of
from qualint.report.terminal import plain


def pin_of(report: Report, place: Finding | Location) -> Location | None:
    """The line that stands for a place. None if the place can be shown as it is."""
    pin = report.pins.get((place.path, place.cell, place.line))
    return pin or (Location(place.path) if place.cell else None)


def pinned_message(report: Report, finding: Finding) -> str:
    """The message on one line. It names the true place if it is shown at another."""
    if not pin_of(report, finding):
        return plain(finding.message)
    return plain(f"{place_of(finding) if finding.cell else finding.path}: {finding.message}")
