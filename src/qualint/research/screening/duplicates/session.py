"""A walk through pairs of records, each to be merged or split. Decisions are saved at once."""

from collections.abc import Callable
from typing import NamedTuple

from qualint.research.screening.answers import InvalidAnswerError
from qualint.research.screening.duplicates.decisions import decision_file, decision_row
from qualint.research.screening.duplicates.grouping import Match
from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.state import Screening
from qualint.research.titles import title_key
from qualint.wording import listed

QUEUES: dict[str, Callable[[Match], bool]] = {
    "doubtful": lambda match: not match.merged and match.doubtful,
    "similar": lambda match: not (match.merged or match.doubtful or match.decided_by),
    "merged": lambda match: match.merged and not match.decided_by,
    "decided": lambda match: bool(match.decided_by),
}


class Pair(NamedTuple):
    first: Paper
    second: Paper
    reason: str
    merged: bool


class PairSession:
    def __init__(self, screening: Screening, matches: list[Match], reviewer: str | None) -> None:
        self._screening = screening
        self._file = decision_file(screening.layout, reviewer)
        self._matches = matches
        self._saved: list[bool] = []  # for each pair so far, whether it was decided or skipped

    @classmethod
    def of_queue(cls, screening: Screening, queue: str, reviewer: str | None) -> "PairSession":
        return cls(screening, list(filter(QUEUES[queue], screening.collection.matches)), reviewer)

    @classmethod
    def of_pair(
        cls, screening: Screening, names: tuple[str, str], reviewer: str | None
    ) -> "PairSession":
        """Each name is a screening id, or words of a title."""
        first = find_record(screening, names[0])
        second = find_record(screening, names[1], other_than=first.id)
        match = Match.of(first, second, "chosen by you", merged=False, doubtful=True)
        return cls(screening, [match], reviewer)

    @property
    def queue(self) -> list[Match]:
        return self._matches[len(self._saved) :]

    @property
    def next(self) -> Pair | None:
        if not self.queue:
            return None
        match, collection = self.queue[0], self._screening.collection
        records = collection.records_by_id()
        if not match.ids <= records.keys():
            raise InvalidAnswerError(
                "run.json does not hold the separate records of merged papers, because an earlier "
                "version wrote it. Run `qualint screen run` to write it again."
            )
        merged = any(match.ids <= set(paper.ids) for paper in collection.papers)
        return Pair(records[match.kept_id], records[match.other_id], match.reason, merged)

    def decide(self, merge: bool) -> None:
        if pair := self.next:
            self._file.append(decision_row(pair.first, pair.second, merge))
            self._saved.append(True)
            self._screening.reload()

    def skip(self) -> None:
        self._saved.append(False)

    def undo(self) -> bool:
        """False if there is nothing to undo."""
        if not self._saved:
            return False
        if self._saved.pop():
            self._file.remove_last()
            self._screening.reload()
        return True


def matches_of(screening: Screening, paper: Paper) -> list[Match]:
    """The paper's merges and near matches, doubtful ones first."""
    found = [match for match in screening.collection.matches if not match.ids.isdisjoint(paper.ids)]
    return sorted(found, key=lambda match: not QUEUES["doubtful"](match))


def find_record(screening: Screening, name: str, other_than: str = "") -> Paper:
    collection = screening.collection
    record = collection.records_by_id().get(name.strip())
    if record and record.id != other_than:
        return record
    key = title_key(name)
    found = [
        p for p in collection.papers if key and key in title_key(p.title) and p.id != other_than
    ]
    if len(found) == 1:
        return found[0]
    if not found:
        raise InvalidAnswerError(f"No other record has the screening id or title `{name}`.")
    ids = listed([paper.id for paper in found], 5)
    raise InvalidAnswerError(f"`{name}` is in {len(found):,} titles ({ids}). Give a screening id.")
