"""Runs the items on a team, and turns their results into rows and findings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from qualint.model import Finding, Location, Outcome, Row, Severity, Skipped
from qualint.parsing.secrets import redact
from qualint.rules.api import Examined, Result, Run, guarded
from qualint.rules.team.checks import TITLES
from qualint.rules.team.decisions import Decision, read_decisions
from qualint.rules.team.discovery import decisions_path
from qualint.rules.team.item import Evidence, Item, ManualReview, NotApplicableError, Violation
from qualint.rules.team.items import (
    agent_teams,
    content,
    entry_skill,
    leftovers,
    logic,
    mandates,
    paths,
    phrasing,
    references,
    reviewers,
    settings,
    structure,
)
from qualint.rules.team.model.team import Team
from qualint.rules.team.stable_keys import stable_key
from qualint.wording import counted, listed

_MODULES = (
    *(structure, content, leftovers, paths, references, logic),
    *(mandates, entry_skill, reviewers, settings, phrasing, agent_teams),
)
_DECLARED = {
    one.number: one for module in _MODULES for one in vars(module).values() if isinstance(one, Item)
}
ITEMS = {number: _DECLARED[number] for number in TITLES}

_REVIEWS_QUOTED = 3
_FURTHER_PLACES_SHOWN = 20


@dataclass
class ItemReport:
    """The results of one item on one team."""

    item: Item
    violations: list[Violation] = field(default_factory=list)
    reviews: list[ManualReview] = field(default_factory=list)
    evidence: str = ""
    skipped_because: str = ""

    def add(self, result: Violation | ManualReview, unreadable: Mapping[str, str]) -> None:
        """A violation that depends on an unreadable file may be false, so it is dropped."""
        if isinstance(result, ManualReview):
            self.reviews.append(result._replace(message=redact(result.message)))
        elif unreadable.keys().isdisjoint(result.involves):
            self.violations.append(result)


def run_item(item: Item, team: Team) -> ItemReport:
    if item.number in team.profile.skip:
        return ItemReport(item, skipped_because="skipped by the profile")
    try:
        results = list(dict.fromkeys(item.procedure(team)))
    except NotApplicableError as reason:
        return ItemReport(item, skipped_because=str(reason))
    # Level 1 needs only file names. The other levels cannot pass while a file is unreadable.
    unreadable = {} if item.number.startswith("1.") else team.unreadable
    report = ItemReport(item)
    for result in results:
        if isinstance(result, Evidence):
            report.evidence = result.text
        elif not team.repository.is_excluded(result.path) and result.path not in unreadable:
            report.add(result, unreadable)
    for path, cause in unreadable.items():
        message = f"The file was not checked: {cause}."
        report.reviews.append(ManualReview(path, 1, message, stable_key("unreadable", cause)))
    return report


def check_team(team: Team, run: Run) -> Iterator[Result]:
    decisions = read_decisions(run.repository, decisions_path(run.settings))
    files = [page.path for page in team.all_markdown]
    # A run that includes all of a team's files also reports the files that are missing.
    causes = (team.scope,) if all(path in run.scope for path in files) else ()
    yield Examined("team", [path for path in files if path not in team.unreadable])
    yield from (Skipped(path, cause) for path, cause in team.unreadable.items())
    for item in ITEMS.values():
        if run.wants(item.rule.check):
            decision = decisions.get((team.scope, item.number))
            work = partial(_results, item, team, decision, run, causes)
            yield from guarded(item.rule.check, team.scope, work)


def _results(
    item: Item, team: Team, decision: Decision | None, run: Run, causes: tuple[str, ...]
) -> Iterator[Result]:
    report = run_item(item, team)
    violations = [*report.violations, *_rejection(report, team, decision)]
    findings = [_finding(item, v._replace(involves=v.involves + causes), team) for v in violations]
    outcome, evidence, undecided = _verdict(report, team, decision)
    # In a run on some files, a row must not look cleaner than the team is.
    if others := sum(f.severity is Severity.ERROR and not run.scope.covers(f) for f in findings):
        evidence += f" ({counted(others, 'error')} outside the files of this run)"
    yield from findings
    candidates = tuple(Location(one.path, one.line, note=one.message) for one in undecided)
    yield Row(item.rule.check, outcome, evidence, team.scope, TITLES[item.number], candidates)


def _verdict(
    report: ItemReport, team: Team, decision: Decision | None
) -> tuple[Outcome, str, list[ManualReview]]:
    """The outcome and evidence of the row if it has no errors, and the places left to review."""
    if report.skipped_because:
        return Outcome.SKIP, report.skipped_because, []
    if not report.reviews:
        return Outcome.PASS, report.evidence, []
    if decision is None:
        return Outcome.MANUAL, _summary(report), report.reviews
    if not decision.applies_to(report.reviews, team.root):
        lapsed = f"the decision of {decision.date} has lapsed because the reviewed text changed"
        return Outcome.MANUAL, f"{lapsed}; {_summary(report)}", report.reviews
    outcome = Outcome.PASS if decision.outcome == "PASS" else Outcome.MANUAL
    places = counted(len(report.reviews), "place")
    return (
        outcome,
        f"{places}, decided {decision.outcome} on {decision.date}: {decision.reason}",
        [],
    )


def _summary(report: ItemReport) -> str:
    """The places to review on one line, for formats that cannot show a list."""
    shown = [str(one).removesuffix(".") for one in report.reviews[:_REVIEWS_QUOTED]]
    if further := [f"{one.path}:{one.line}" for one in report.reviews[_REVIEWS_QUOTED:]]:
        places = listed(further, _FURTHER_PLACES_SHOWN)
        shown.append(f"also {places} (see `qualint team review {report.item.number}`)")
    return "; ".join(shown)


def _rejection(report: ItemReport, team: Team, decision: Decision | None) -> Iterator[Violation]:
    """A FAIL decision is an error at the first place that was reviewed."""
    if decision and decision.outcome == "FAIL" and decision.applies_to(report.reviews, team.root):
        message = f"Decided FAIL on {decision.date}: {decision.reason}"
        for first in report.reviews[:1]:
            yield Violation(first.path, first.line, message, "decision")


def _finding(item: Item, violation: Violation, team: Team) -> Finding:
    return item.rule.finding(
        violation.path,
        violation.line,
        violation.message,
        severity=Severity.WARNING if violation.is_warning else Severity.ERROR,
        involves=violation.involves,
        scope=team.scope,
        subject=violation.key,
        measure=violation.measure,
    )
