"""The counts and tables of the audit page."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from qualint.model import Finding, Outcome, Report, Row, Severity, SourceScore
from qualint.report.summary import by_team

_MOST_FOLDERS = 300


@dataclass
class Tally:
    name: str
    errors: int = 0
    warnings: int = 0

    @property
    def total(self) -> int:
        return self.errors + self.warnings


@dataclass(frozen=True)
class Team:
    scope: str
    rows: list[Row]

    @property
    def outcome(self) -> Outcome:
        """As for the whole run, a MANUAL item does not keep the team from passing."""
        found = {row.outcome for row in self.rows}
        order = (Outcome.ERROR, Outcome.FAIL, Outcome.PASS, Outcome.MANUAL)
        return next((outcome for outcome in order if outcome in found), Outcome.SKIP)

    @property
    def evidence(self) -> str:
        counts = Counter(row.outcome for row in self.rows)
        return ", ".join(f"{counts[outcome]} {outcome}" for outcome in Outcome if counts[outcome])


def row_key(check: str, scope: str) -> str:
    """What the filter calls a row of the verdict table."""
    return check if scope == "." else f"{check} in {scope}"


class Overview:
    def __init__(self, report: Report) -> None:
        self._report = report
        teams, self.rows = by_team(report.rows)  # a team's items have a table of their own
        self.teams = [Team(scope, rows) for scope, rows in teams.items()]
        self.errors = sum(finding.severity is Severity.ERROR for finding in report.findings)
        self.warnings = len(report.findings) - self.errors
        self.outcomes = Counter(row.outcome.value for row in report.rows)
        self.files = self._tallies(attrgetter("path"))
        self.rules = self._tallies(attrgetter("rule"))
        self.checks = Counter(row_key(finding.check, finding.scope) for finding in report.findings)

    @cached_property
    def folders(self) -> list[tuple[str, int]]:
        """Those with the most findings, counting all that lies below them, in the tree's order."""
        counts: Counter[str] = Counter()
        for file in self.files:
            counts.update(dict.fromkeys(_folders_of(file.name), file.total))
        return sorted(counts.most_common(_MOST_FOLDERS), key=lambda pair: pair[0].split("/"))

    @cached_property
    def sources(self) -> list[SourceScore]:
        """The weakest first. A source with no score has not been shown to be weak."""
        return sorted(
            self._report.sources,
            key=lambda s: (s.verdict != "retracted", s.score is None, s.score or 0, s.id),
        )

    @cached_property
    def source_verdicts(self) -> list[tuple[str, int]]:
        return Counter(source.verdict for source in self._report.sources).most_common()

    def _tallies(self, name_of: Callable[[Finding], str]) -> list[Tally]:
        """The worst first."""
        tallies: dict[str, Tally] = {}
        for finding in self._report.findings:
            tally = tallies.setdefault(name_of(finding), Tally(name_of(finding)))
            if finding.severity is Severity.ERROR:
                tally.errors += 1
            else:
                tally.warnings += 1
        return sorted(tallies.values(), key=lambda t: (-t.errors, -t.warnings, t.name))


def _folders_of(path: str) -> Iterable[str]:
    return (path[:end] for end, letter in enumerate(path) if letter == "/")
