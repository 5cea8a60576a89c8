"""Everyone's decisions at one stage: each reviewer's own file, and the shared, final one."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from typing import Any

from qualint.research.screening.intake.paper_index import PaperIndex
from qualint.research.screening.layout import FULL_TEXT_DECISIONS, HUMAN_DECISIONS, ProjectLayout
from qualint.research.screening.review.decisions import DecisionFile, Stage, Vote

_FILE_NAMES = {Stage.TITLE_ABSTRACT: HUMAN_DECISIONS, Stage.FULL_TEXT: FULL_TEXT_DECISIONS}


class StageDecisions:
    def __init__(self, layout: ProjectLayout, index: PaperIndex, stage: Stage) -> None:
        self._layout, self._index, self._stage = layout, index, stage
        self._files: dict[str | None, DecisionFile] = {}
        for name in (None, *layout.reviewers()):
            self.file_of(name)

    def file_of(self, reviewer: str | None) -> DecisionFile:
        """None for the shared file, which has resolutions and the decisions of a sole reviewer."""
        if reviewer not in self._files:
            path = self._layout.folder_of(reviewer) / _FILE_NAMES[self._stage]
            self._files[reviewer] = DecisionFile(path, self._index, self._stage)
        return self._files[reviewer]

    @property
    def shared(self) -> dict[str, Vote]:
        return self.file_of(None).votes

    @property
    def reviewers(self) -> list[str]:
        """Those who have decided at least one paper."""
        return [name for name, file in self._files.items() if name and file.votes]

    @property
    def warnings(self) -> list[str]:
        return [text for file in self._files.values() for text in file.warnings]

    def votes_on(self, paper_id: str) -> dict[str, Vote]:
        files = self._files.items()
        return {name: f.votes[paper_id] for name, f in files if name and paper_id in f.votes}

    def disagree(self, paper_id: str) -> bool:
        votes = list(self.votes_on(paper_id).values())
        return not all(vote.agrees_with(votes[0]) for vote in votes)

    def has_conflict(self, paper_id: str) -> bool:
        return paper_id not in self.shared and self.disagree(paper_id)

    def final(self, paper_id: str, one_is_enough: bool = False) -> Vote | None:
        """Once a second reviewer has joined, a decision needs two who agree, or a resolution."""
        if paper_id in self.shared:
            return self.shared[paper_id]
        votes = list(self.votes_on(paper_id).values())
        if not votes or self.disagree(paper_id):
            return None
        if len(votes) == 1 and not one_is_enough and len(self.reviewers) > 1:
            return None
        return votes[0]._replace(note="; ".join(dict.fromkeys(v.note for v in votes if v.note)))

    def studies_of(self, paper_id: str) -> list[str]:
        """Any reviewer's grouping counts, unless a resolution replaces it."""
        resolution = self.shared.get(paper_id)
        votes = [resolution] if resolution else self.votes_on(paper_id).values()
        return [vote.study for vote in votes if vote.study]

    def agreement(self) -> Iterator[dict[str, Any]]:
        """Between each two reviewers, on the papers that both decided, before any resolution."""
        for names in combinations(self.reviewers, 2):
            ours, theirs = (self.file_of(name).votes for name in names)
            pairs = [(ours[key].outcome, theirs[key].outcome) for key in ours if key in theirs]
            if pairs:
                value = kappa(pairs)
                yield {
                    "stage": self._stage,
                    "reviewers": list(names),
                    "papers": len(pairs),
                    "agreement": round(sum(a is b for a, b in pairs) / len(pairs), 4),
                    "kappa": None if value is None else round(value, 4),
                }


def kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Cohen's kappa. It is undefined if both sides always gave the same single answer."""
    count = len(pairs)
    first, second = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    by_chance = sum(first[answer] * second[answer] for answer in first)
    if by_chance == count * count:
        return None
    agreed = sum(ours == theirs for ours, theirs in pairs)
    return (agreed * count - by_chance) / (count * count - by_chance)
