"""The counts and tables of the audit page."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from qualint.model import Finding, Outcome, Report, Row, Severity, SourceScore
from qualint.report.summary import by_team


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
    """A row's value in the check filter."""
    return check if scope == "." else f"{check} in {scope}"


class Overview:
    def __init__(self, report: Report) -> None:
        self._report = report
        teams, self.rows = by_team(report.rows)  # a team's items have a table of their own
        self.teams = [Team(scope, rows) for scope, rows in teams.items()]
        # As in the table of checks, where a team is one line.
        self.outcomes = Counter(row.outcome.value for row in self.rows)
        self.outcomes.update(team.outcome.value for team in self.teams)
        self.files = self._tallies(lambda finding: {place.path for place in finding.places})
        self.rules = self._tallies(lambda finding: [finding.rule])
        self.checks = Counter(row_key(finding.check, finding.scope) for finding in report.findings)

    @cached_property
    def folders(self) -> list[Tally]:
        """A folder whose findings are all in one subfolder is left out in favour of that one."""
        tallies = self._tallies(_folders_of)
        repeats = {(tally.name.rpartition("/")[0], tally.total) for tally in tallies}
        return [tally for tally in tallies if (tally.name, tally.total) not in repeats]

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

    def _tallies(self, names_of: Callable[[Finding], Iterable[str]]) -> list[Tally]:
        """The worst first."""
        tallies: dict[str, Tally] = {}
        for finding in self._report.findings:
            for name in names_of(finding):
                tally = tallies.setdefault(name, Tally(name))
                if finding.severity is Severity.ERROR:
                    tally.errors += 1
                else:
                    tally.warnings += 1
        return sorted(tallies.values(), key=lambda t: (-t.errors, -t.warnings, t.name))


def _folders_of(finding: Finding) -> set[str]:
    paths = {place.path for place in finding.places}
    return {
        path[:end] for path in paths for end, letter in enumerate(path) if end and letter == "/"
    }
