"""Lists the MANUAL rows of a project's teams, and records decisions on them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from qualint.engine.project import Project
from qualint.errors import QualintError
from qualint.rules.team.checklist import ITEMS, run_item
from qualint.rules.team.checks import TITLES
from qualint.rules.team.decisions import (
    Decision,
    Decisions,
    decisions_text,
    evidence_id,
    read_decisions,
)
from qualint.rules.team.discovery import decisions_path, find_teams
from qualint.rules.team.item import ManualReview
from qualint.rules.team.model.team import Team
from qualint.wording import listed
from qualint.workspace.files import write_atomically
from qualint.workspace.scope import Scope, parents

_LOCK_SECONDS = 30


@dataclass(frozen=True)
class ManualRow:
    team: Team
    item: str
    reviews: list[ManualReview]
    decision: Decision | None

    @property
    def title(self) -> str:
        return TITLES[self.item]

    @property
    def status(self) -> Literal["open", "decided", "lapsed"]:
        if self.decision is None:
            return "open"
        return "decided" if self.decision.applies_to(self.reviews, self.team.root) else "lapsed"


class TeamReview:
    def __init__(self, project: Project, folder: str | None, profile: str | None) -> None:
        settings = replace(project.settings, profile=profile or project.settings.profile)
        self._project, self.file_name = project, decisions_path(settings)
        repository = project.repository_with([], [folder or "."])
        if repository.is_opaque(self.file_name) or Path(self.file_name).anchor:
            raise QualintError(f"team.decisions: `{self.file_name}` is outside the repository.")
        teams = list(find_teams(repository, settings, Scope(folders=(folder or ".",))))
        self._teams = _chosen(teams, folder) if folder else teams
        if not self._teams:
            raise QualintError(
                "No team was found. Add `--profile a-team` to check this folder as one."
            )

    def manual_rows(self, items: Sequence[str]) -> list[ManualRow]:
        numbers, decisions = [_number(item) for item in items] or list(ITEMS), self._decisions()
        rows = (
            ManualRow(team, n, run_item(ITEMS[n], team).reviews, decisions.get((team.scope, n)))
            for team in self._teams
            for n in numbers
        )
        return [row for row in rows if row.reviews]

    def decide(self, item: str, outcome: Literal["PASS", "FAIL"], reason: str) -> ManualRow:
        team, number = self._only_team(), _number(item)
        if not reason.strip():
            raise QualintError("--reason must not be empty. It is shown in the report.")
        reviews = run_item(ITEMS[number], team).reviews
        if not reviews:
            raise QualintError(f"Item {number} of {team.name} is not MANUAL: nothing to decide.")
        evidence, today = evidence_id(reviews, team.root), date.today().isoformat()
        decision = Decision(team.scope, number, outcome, reason.strip(), today, evidence)
        with self._editing() as decisions:
            decisions[team.scope, number] = decision
        return ManualRow(team, number, reviews, decision)

    def reopen(self, item: str) -> None:
        key = (self._only_team().scope, _number(item))
        with self._editing() as decisions:
            if decisions.pop(key, None) is None:
                raise QualintError(f"{self.file_name} has no decision on {key[1]}.")

    def _only_team(self) -> Team:
        if len(self._teams) > 1:
            folders = listed([team.scope for team in self._teams], 10)
            raise QualintError(f"There are several teams. Choose one with --team: {folders}")
        return self._teams[0]

    def _decisions(self) -> Decisions:
        there = [self.file_name] if (self._project.root / self.file_name).exists() else []
        return read_decisions(self._project.repository(there), self.file_name)

    @contextmanager
    def _editing(self) -> Iterator[Decisions]:
        """Takes a lock, so that concurrent commands do not overwrite each other."""
        from filelock import SoftFileLock, Timeout

        file = self._project.root / self.file_name
        lock = file.with_name(f".{file.name}.lock")
        try:
            with SoftFileLock(lock, timeout=_LOCK_SECONDS):
                decisions = self._decisions()
                yield decisions
                write_atomically(file, decisions_text(list(decisions.values())))
        except Timeout as error:
            raise QualintError(
                f"{lock}: locked by another command. If none is running, delete this file."
            ) from error


def _chosen(teams: list[Team], folder: str) -> list[Team]:
    """The team in that folder, or else those below it."""
    below = [team for team in teams if folder == "." or folder in parents(team.root)]
    return [team for team in teams if team.scope == folder] or below


def _number(item: str) -> str:
    number = item.removeprefix("team.")
    if number not in TITLES:
        raise QualintError(f"Unknown checklist item: `{item}`. Items run from 1.1 to 5.12.")
    return number
