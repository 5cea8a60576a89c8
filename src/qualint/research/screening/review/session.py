"""A walk through a queue of papers, with skip and undo. Each decision is saved at once."""

from typing import NamedTuple

from qualint.research.screening.csv_files import Row
from qualint.research.screening.review import make_ranker
from qualint.research.screening.review.consensus import StageDecisions
from qualint.research.screening.review.decisions import DecisionFile, Vote
from qualint.research.screening.review.full_text import study_names
from qualint.research.screening.review.queues import Assignment, queue_members
from qualint.research.screening.state import Screened, Screening


class _Step(NamedTuple):
    paper_id: str
    before: list[Row] | None  # the paper's earlier decisions; None if the step changed nothing


class Session:
    def __init__(self, screening: Screening, assignment: Assignment) -> None:
        self.screening, self.assignment = screening, assignment
        self._items = {item.paper.id: item for item in screening.papers}
        self._left = self._members()
        # Undo reaches back into earlier sessions, in case the last key of one was a slip. It only
        # shows such a paper again: a stray key must not erase an earlier decision.
        self._steps = [_Step(name, None) for name in self._file.votes if self._can_reopen(name)]
        self._ranked_ids = list(self._items)
        self._ranker = None
        if self._left and assignment.is_ranked:
            papers, verdicts, *_ = zip(*self._items.values(), strict=True)
            totals = [verdict.total for verdict in verdicts]
            self._ranker = make_ranker(papers, screening.run.criteria.query, totals)
        self._reorder()

    @property
    def decisions(self) -> StageDecisions:
        return self.assignment.decisions(self.screening)

    @property
    def _file(self) -> DecisionFile:
        return self.assignment.file(self.screening)

    @property
    def queue(self) -> list[Screened]:
        """What is left, likeliest first."""
        return [self._items[name] for name in self._left]

    @property
    def left(self) -> int:
        return len(self._left)

    @property
    def next_is_decided(self) -> bool:
        return not self._file.votes.keys().isdisjoint(self._left[:1])

    @property
    def warnings(self) -> list[str]:
        _, queue, reviewer = self.assignment
        names = ", ".join(self.decisions.reviewers)
        final = (
            f"This review has named reviewers ({names}). Without --reviewer, your decisions are "
            "final and overrule theirs."
        )
        return self.screening.warnings + [final] * bool(
            names and not reviewer and queue != "conflicts"
        )

    @property
    def next(self) -> Screened | None:
        return self._items[self._left[0]] if self._left else None

    def visible_votes(self, paper_id: str) -> dict[str, Vote]:
        """By who gave them. An independent reviewer sees only their own."""
        own = self._file.votes.get(paper_id)
        if self.assignment.is_independent:
            return {"You": own} if own else {}
        return self.decisions.votes_on(paper_id) | ({"A person": own} if own else {})

    def decide(self, vote: Vote) -> None:
        item = self._items[self._left[0]]
        before = self._file.rows_of(item.paper)
        resolver = "" if self.assignment.is_independent else self.assignment.reviewer or ""
        self._file.decide(item.paper, item.verdict, vote, resolver)
        self._steps.append(_Step(self._left.pop(0), before))
        self._reorder()

    def skip(self) -> None:
        """The paper comes up again in the next session."""
        self._steps.append(_Step(self._left.pop(0), None))

    def undo(self) -> bool:
        """Takes back the last step and shows its paper again. False if there is none."""
        if not self._steps:
            return False
        name, before = self._steps.pop()
        if before is not None:
            self._file.replace(self._items[name].paper, before)
            self._reorder()
        self._left = [name, *(other for other in self._left if other != name)]
        return True

    def reload(self) -> None:
        """After a merge or split. The current paper stays first, unless it is now decided."""
        earlier, passed = self._left, set(self._items) - set(self._left)
        self._items = {item.paper.id: item for item in self.screening.papers}
        self._steps = [step for step in self._steps if step.paper_id in self._items]
        members = set(self._members()) - passed
        in_order = dict.fromkeys([*earlier[:1], *sorted(members - set(earlier)), *earlier])
        self._left = [name for name in in_order if name in members]

    def studies(self) -> dict[str, str]:
        """The studies included so far, each with the title of its first report."""
        votes = self.decisions.shared | self._file.votes
        included = [name for name in votes if votes[name].includes and name not in self._left[:1]]
        links = [(self._items[n].paper, list(filter(None, [votes[n].study]))) for n in included]
        titles: dict[str, str] = {}
        for paper_id, study in study_names(links).items():
            titles.setdefault(study, self._items[paper_id].paper.title)
        return titles

    def _can_reopen(self, paper_id: str) -> bool:
        return self.assignment.queue != "conflicts" or self.decisions.disagree(paper_id)

    def _members(self) -> list[str]:
        return [item.paper.id for item in queue_members(self.screening, self.assignment)]

    def _reorder(self) -> None:
        if self._ranker and self._left:
            # Only these: another reviewer's decisions would show through the order.
            votes = self._file.votes
            ids = self._ranked_ids
            decided = {i: votes[name].includes for i, name in enumerate(ids) if name in votes}
            rank = {ids[index]: place for place, index in enumerate(self._ranker.order(decided))}
            self._left.sort(key=lambda name: rank.get(name, -1))
