"""Runs the items on a team, and turns what they say into rows and findings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from qualint.model import Finding, Outcome, Row, Severity, Skipped
from qualint.rules.api import Examined, Result, Run, guarded
from qualint.rules.team import (
    level1_structure,
    level2_content,
    level3_references,
    level4_logic,
    level5_mandates,
)
from qualint.rules.team.checks import TITLES
from qualint.rules.team.decisions import Decision, read_decisions
from qualint.rules.team.discovery import decisions_path
from qualint.rules.team.item import Counted, Doubt, Fault, Item, NotApplicableError
from qualint.rules.team.reading.team import Team
from qualint.wording import counted, listed

_LEVELS = (level1_structure, level2_content, level3_references, level4_logic, level5_mandates)
_DECLARED = {
    one.number: one for level in _LEVELS for one in vars(level).values() if isinstance(one, Item)
}
ITEMS = {number: _DECLARED[number] for number in TITLES}

_CANDIDATES_QUOTED = 3
_FURTHER_PLACES_SHOWN = 20


@dataclass
class Answer:
    """All that one item says about one team."""

    item: Item
    faults: list[Fault] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    examined: str = ""
    skipped_because: str = ""

    def add(self, note: Fault | Doubt, unread: Mapping[str, str]) -> None:
        """A fault that rests on an unread file is not known to be one."""
        if isinstance(note, Doubt):
            self.doubts.append(note)
        elif unread.keys().isdisjoint(note.involves):
            self.faults.append(note)


def answer(item: Item, team: Team) -> Answer:
    if item.number in team.profile.skip:
        return Answer(item, skipped_because="the profile leaves it out")
    try:
        notes = list(dict.fromkeys(item.procedure(team)))
    except NotApplicableError as reason:
        return Answer(item, skipped_because=str(reason))
    # Level 1 needs only the names of the files. For the others, an unread one leaves a gap.
    unread = {} if item.number.startswith("1.") else team.unread
    found = Answer(item)
    for note in notes:
        if isinstance(note, Counted):
            found.examined = note.text
        elif not team.repository.is_excluded(note.path) and note.path not in unread:
            found.add(note, unread)
    found.doubts += [Doubt(path, 1, f"It was not checked: {why}.") for path, why in unread.items()]
    return found


def judge(team: Team, run: Run) -> Iterator[Result]:
    decisions = read_decisions(run.repository, decisions_path(run.settings))
    paths = [page.path for page in team.all_markdown]
    # When all of a team is named, the run also answers for the files that it lacks.
    causes = (team.scope,) if all(path in run.scope for path in paths) else ()
    yield Examined("team", [path for path in paths if path not in team.unread])
    yield from (Skipped(path, cause) for path, cause in team.unread.items())
    for item in ITEMS.values():
        if run.wants(item.rule.check):
            decision = decisions.get((team.scope, item.number))
            work = partial(_results, item, team, decision, run, causes)
            yield from guarded(item.rule.check, team.scope, work)


def _results(
    item: Item, team: Team, decision: Decision | None, run: Run, causes: tuple[str, ...]
) -> Iterator[Result]:
    found = answer(item, team)
    faults = [*found.faults, *_rejection(found, team, decision)]
    findings = [_finding(item, f._replace(involves=f.involves + causes), team) for f in faults]
    outcome, evidence = _verdict(found, team, decision)
    # In a run on some files, a row must not look cleaner than the team is.
    if others := sum(f.severity is Severity.ERROR and not run.scope.covers(f) for f in findings):
        evidence += f" ({counted(others, 'error')} outside the files of this run)"
    yield from findings
    yield Row(item.rule.check, outcome, evidence, team.scope, TITLES[item.number])


def _verdict(found: Answer, team: Team, decision: Decision | None) -> tuple[Outcome, str]:
    """The row as it is if no error stands."""
    if found.skipped_because:
        return Outcome.SKIP, found.skipped_because
    if not found.doubts:
        return Outcome.PASS, found.examined
    if decision is None:
        return Outcome.MANUAL, _candidates(found)
    if not decision.is_about(found.doubts, team.root):
        lapsed = f"the decision of {decision.date} has lapsed, as the evidence changed"
        return Outcome.MANUAL, f"{lapsed}; {_candidates(found)}"
    outcome = Outcome.PASS if decision.outcome == "PASS" else Outcome.MANUAL
    judged = counted(len(found.doubts), "candidate")
    return outcome, f"{judged}, decided {decision.outcome} on {decision.date}: {decision.reason}"


def _candidates(found: Answer) -> str:
    shown = [str(doubt).removesuffix(".") for doubt in found.doubts[:_CANDIDATES_QUOTED]]
    if further := [f"{doubt.path}:{doubt.line}" for doubt in found.doubts[_CANDIDATES_QUOTED:]]:
        places = listed(further, _FURTHER_PLACES_SHOWN)
        shown.append(f"also {places} (see `qualint team review {found.item.number}`)")
    return "; ".join(shown)


def _rejection(found: Answer, team: Team, decision: Decision | None) -> Iterator[Fault]:
    """A decision of FAIL is an error at the first candidate."""
    if decision and decision.outcome == "FAIL" and decision.is_about(found.doubts, team.root):
        message = f"Decided FAIL on {decision.date}: {decision.reason}"
        for first in found.doubts[:1]:
            yield Fault(first.path, first.line, message, subject="decision")


def _finding(item: Item, fault: Fault, team: Team) -> Finding:
    return item.rule.finding(
        fault.path,
        fault.line,
        fault.message,
        severity=Severity.WARNING if fault.is_advice else Severity.ERROR,
        involves=fault.involves,
        scope=team.scope,
        subject=fault.subject or fault.message,
        measure=fault.measure,
    )
