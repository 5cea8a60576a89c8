"""A checklist item, and the results that it can yield."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from qualint.model import Example, Rule, Severity
from qualint.rules import policy
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.roster import Agent
from qualint.rules.team.model.team import Team
from qualint.rules.team.stable_keys import stable_key
from qualint.rules.team.words import is_translated

Required = TypeVar("Required")


class Violation(NamedTuple):
    """Makes the row FAIL, unless it is a warning."""

    path: str
    line: int
    message: str
    key: str  # identifies it in baselines: a name or path, or a `stable_key`
    involves: tuple[str, ...] = ()  # other files whose change or deletion can cause it
    measure: int | None = None
    is_warning: bool = False


class ManualReview(NamedTuple):
    """Makes the row MANUAL: a place that a person should look at.

    A decision lapses when `key` or `basis` changes, so neither may contain a line number.
    """

    path: str
    line: int
    message: str
    key: str  # a `stable_key`
    basis: str = ""  # the text under review, if the key does not contain all of it

    def __str__(self) -> str:
        return f"{self.path}:{self.line} {self.message}"


class Evidence(NamedTuple):
    """What was checked, in words that are true whether or not there are violations."""

    text: str


ItemResults = Iterator[Violation | ManualReview | Evidence]
Procedure = Callable[[Team], ItemResults]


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
    summary: str,
    reason: str,
    help: str,
    bad: Mapping[str, str],
    good: Mapping[str, str],
) -> Callable[[Procedure], Item]:
    """Declares an item and its rule. In an example, `+path` means `.claude/path`."""
    bad_and_good = [(Example(_placed(files), 'profile = "a-team"\n'),) for files in (bad, good)]
    rule = Rule(
        name=f"team-{name}",
        check=f"team.{number}",
        severity=Severity.ERROR,
        summary=summary,
        reason=reason,
        help=help,
        bad=bad_and_good[0],
        good=bad_and_good[1],
    )
    return lambda procedure: Item(number, rule, procedure)


def _placed(files: Mapping[str, str]) -> dict[str, str]:
    return {path.replace("+", ".claude/"): text for path, text in files.items()}


def require(value: Required | None, reason: str) -> Required:
    """The value, or SKIP with this reason if it is missing or empty."""
    if not value:
        raise NotApplicableError(reason)
    return value


def agents_of(team: Team) -> list[Agent]:
    return require(team.agents, "the team has no agents")


def rules_of(team: Team) -> list[Page]:
    return require(team.rules, "the team has no rules")


def skills_of(team: Team) -> list[Page]:
    return require(team.skills, "the team has no skills")


def coordinator_of(team: Team) -> Agent:
    return require(team.roster.coordinator, "the coordinator cannot be identified (see 1.2)")


def claude_md_of(team: Team) -> Page:
    return require(team.claude_md, f"{team.profile.files.charter} is missing (see 1.1)")


def design_phase(team: Team, phase: int) -> list[Page]:
    pages = team.design_log.decisions(phase) if team.design_log else []
    return require(pages, f"there is no design log with a Phase {phase}")


def from_policy(page: Page, violations: Iterable[policy.Violation]) -> Iterator[Violation]:
    for found in violations:
        measure = len(page.body.lines) if found.subject == "lines" else None
        yield Violation(page.path, found.line, found.message, found.subject, measure=measure)


def unless_translated(violation: Violation, searched: str) -> Violation | ManualReview:
    """An English keyword that is missing from Chinese or Japanese text proves little."""
    if not is_translated(searched):
        return violation
    message = f"{violation.message} The text is not in English, so it may use other words."
    key = stable_key("translated", violation.key)
    return ManualReview(violation.path, violation.line, message, key, searched)
