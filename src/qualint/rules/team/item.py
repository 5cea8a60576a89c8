"""What an item of the checklist is, and what it can say about a team."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from qualint.model import Example, Rule, Severity
from qualint.rules.policy import Violation
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.roster import Agent
from qualint.rules.team.reading.team import Team
from qualint.rules.team.words import is_translated

Needed = TypeVar("Needed")


class Fault(NamedTuple):
    """Makes the row FAIL, unless it is only advice."""

    path: str
    line: int
    message: str
    involves: tuple[str, ...] = ()  # other files whose change or deletion can cause it
    subject: str = ""  # for the baseline; the message, unless that holds a line or a size
    measure: int | None = None
    is_advice: bool = False


class Doubt(NamedTuple):
    """Makes the row MANUAL: a place that a person should look at.

    A decision lapses when a message or a `basis` changes, so neither may hold a line number.
    """

    path: str
    line: int
    message: str
    basis: str = ""  # the text that the person judges, if the message does not give it whole
    other: tuple[str, int] | None = None  # a second place, shown after the message

    @property
    def text(self) -> str:
        return f"{self.message} {self.other[0]}:{self.other[1]}" if self.other else self.message

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.text}"


class Counted(NamedTuple):
    """What was examined. It is worded to hold whether or not there are faults."""

    text: str


Note = Fault | Doubt | Counted
Notes = Iterator[Note]
Procedure = Callable[[Team], Notes]


class NotApplicableError(Exception):
    """Makes the row SKIP. The message is the reason."""


@dataclass(frozen=True)
class Item:
    number: str
    rule: Rule
    procedure: Procedure


def item(
    number: str,
    name: str,
    *,
    finds: str,
    why: str,
    mend: str,
    bad: Mapping[str, str],
    good: Mapping[str, str],
) -> Callable[[Procedure], Item]:
    """Declares an item and its rule. In an example, `+path` adds to `.claude/`."""
    bad_and_good = [(Example(_placed(files), 'profile = "a-team"\n'),) for files in (bad, good)]
    rule = Rule(
        name=f"team-{name}",
        check=f"team.{number}",
        severity=Severity.ERROR,
        summary=finds,
        reason=why,
        help=mend,
        bad=bad_and_good[0],
        good=bad_and_good[1],
    )
    return lambda procedure: Item(number, rule, procedure)


def _placed(files: Mapping[str, str]) -> dict[str, str]:
    return {path.replace("+", ".claude/"): text for path, text in files.items()}


def needed(value: Needed | None, reason: str) -> Needed:
    """The value, or SKIP with this reason if it is missing or empty."""
    if not value:
        raise NotApplicableError(reason)
    return value


def agents_of(team: Team) -> list[Agent]:
    return needed(team.agents, "the team has no agents")


def rules_of(team: Team) -> list[Page]:
    return needed(team.rules, "the team has no rules")


def skills_of(team: Team) -> list[Page]:
    return needed(team.skills, "the team has no skills")


def coordinator_of(team: Team) -> Agent:
    return needed(team.roster.coordinator, "no one agent is the coordinator (see 1.2)")


def charter_of(team: Team) -> Page:
    return needed(team.charter, f"{team.profile.files.charter} is missing (see 1.1)")


def design_phase(team: Team, phase: int) -> list[Page]:
    pages = team.design_log.decisions(phase) if team.design_log else []
    return needed(pages, f"there is no design log with a Phase {phase}")


def faults(page: Page, violations: Iterable[Violation]) -> Iterator[Fault]:
    for found in violations:
        measure = len(page.body.lines) if found.subject == "lines" else None
        yield Fault(page.path, found.line, found.message, subject=found.subject, measure=measure)


def unless_translated(fault: Fault, searched: str) -> Fault | Doubt:
    """A keyword that is missing from Chinese or Japanese text proves little."""
    if not is_translated(searched):
        return fault
    return Doubt(fault.path, fault.line, f"{fault.message} It may be in other words.", searched)
