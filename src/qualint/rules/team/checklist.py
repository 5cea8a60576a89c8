"""Runs the items on a team, and turns what they say into rows and findings."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from qualint.model import Crash, Finding, Outcome, Row, Severity, Skipped
from qualint.rules.api import Examined, Result, Run, guarded
from qualint.rules.team import (
    level1_structure,
    level2_content,
    level3_references,
    level4_logic,
    level5_mandates,
)
from qualint.rules.team.checks import TITLES
from qualint.rules.team.decisions import Decision, evidence_id, read_decisions
from qualint.rules.team.item import Counted, Doubt, Fault, Item, NotApplicableError
from qualint.rules.team.team import Team
from qualint.wording import counted

_LEVELS = (level1_structure, level2_content, level3_references, level4_logic, level5_mandates)
_DECLARED = {
    one.number: one for level in _LEVELS for one in vars(level).values() if isinstance(one, Item)
}
ITEMS = {number: _DECLARED[number] for number in TITLES}

_CANDIDATES_SHOWN = 5


@dataclass
class Answer:
    """All that one item says about one team."""

    item: Item
    faults: list[Fault] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    examined: str = ""
    skipped_because: str = ""


def answer(item: Item, team: Team) -> Answer:
    if item.number in team.profile.skip:
        return Answer(item, skipped_because="the profile leaves it out")
    try:
        notes = list(dict.fromkeys(item.procedure(team)))
    except NotApplicableError as reason:
        return Answer(item, skipped_because=str(reason))
    found = Answer(item, examined="; ".join(n.text for n in notes if isinstance(n, Counted)))
    unread = {} if item.number.startswith("1.") else team.unread
    for note in notes:
        if isinstance(note, Counted) or team.repository.is_excluded(note.path):
            continue
        if isinstance(note, Doubt):
            found.doubts.append(note)
        elif unread.keys().isdisjoint((note.path, *note.involves)):
            found.faults.append(note)
    found.doubts += [
        Doubt(path, 1, f"It was not checked: {cause}.") for path, cause in unread.items()
    ]
    return found


def judge(team: Team, run: Run) -> Iterator[Result]:
    decisions = read_decisions(run.repository, run.settings.team.decisions)
    paths = [page.path for page in team.all_markdown]
    # When all of a team is named, the run also answers for the files that it lacks.
    is_all_named = all(path in run.scope for path in paths)
    causes = (team.scope,) if is_all_named else ()
    yield Examined("team", [path for path in paths if path not in team.unread])
    yield from (Skipped(path, cause) for path, cause in team.unread.items())
    for item in ITEMS.values():
        if run.wants(item.rule.check):
            decision = decisions.get((team.scope, item.number))
            yield from _results(item, team, decision, causes)


def _results(
    item: Item, team: Team, decision: Decision | None, causes: tuple[str, ...]
) -> Iterator[Result]:
    (found,) = guarded(item.rule.check, team.scope, lambda: [answer(item, team)])
    if isinstance(found, Crash):
        yield found
        outcome, evidence = Outcome.ERROR, found.message
    else:
        outcome, evidence = _verdict(found, team, decision)
        for fault in [*found.faults, *_rejection(found, team, decision)]:
            yield _finding(item, fault._replace(involves=fault.involves + causes), team)
    yield Row(item.rule.check, outcome, evidence, team.scope, TITLES[item.number])


def stands(decision: Decision | None, found: Answer, team: Team) -> bool:
    """Whether the decision was made on the evidence as it is now."""
    return decision is not None and decision.evidence == evidence_id(found.doubts, team.root)


def _verdict(found: Answer, team: Team, decision: Decision | None) -> tuple[Outcome, str]:
    """The row as it is if no error stands."""
    if found.skipped_because:
        return Outcome.SKIP, found.skipped_because
    if not found.doubts:
        return Outcome.PASS, found.examined
    if decision and stands(decision, found, team):
        outcome = Outcome.PASS if decision.outcome == "PASS" else Outcome.MANUAL
        judged = counted(len(found.doubts), "candidate")
        return (
            outcome,
            f"{judged}, decided {decision.outcome} on {decision.date}: {decision.reason}",
        )
    shown = [str(doubt) for doubt in found.doubts[:_CANDIDATES_SHOWN]]
    if (more := len(found.doubts) - len(shown)) > 0:
        shown.append(f"and {more:,} more (qualint team review {found.item.number})")
    if decision:
        shown.insert(0, f"the decision of {decision.date} has lapsed, as the evidence changed")
    return Outcome.MANUAL, "; ".join(shown)


def _rejection(found: Answer, team: Team, decision: Decision | None) -> list[Fault]:
    if not (
        found.doubts and decision and decision.outcome == "FAIL" and stands(decision, found, team)
    ):
        return []
    first = found.doubts[0]
    message = f"Decided FAIL on {decision.date}: {decision.reason}"
    return [Fault(first.path, first.line, message, subject="decision")]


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
