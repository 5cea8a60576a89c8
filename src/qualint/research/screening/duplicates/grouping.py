"""Finds the pairs worth comparing, and groups the duplicates among them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from qualint.research.extra import require
from qualint.research.screening.duplicates.citation import Citation, citation_of
from qualint.research.screening.intake.papers import Paper, merge

if TYPE_CHECKING:
    from qualint.research.screening.duplicates.matching import PairResult

# Comparing all the records that share a common key would take quadratic time.
_MAX_COMPARED_PER_KEY = 30
_MAX_LISTED_PER_PAPER = 3
_SHARED_WORDS = 0.8  # titles with this share of their words in common are always compared
_TITLE_END = 24  # letters

IdPair = frozenset[str]


class Match(Struct, frozen=True):
    """Two records that were merged, or that only look alike."""

    merged: bool
    reason: str
    kept_id: str
    kept_title: str
    kept_at: str
    other_id: str
    other_title: str
    other_at: str
    doubtful: bool = True  # not merged, but not clearly different either
    decided_by: str = ""  # `human` once a person has merged or split them

    @classmethod
    def of(cls, kept: Paper, other: Paper, reason: str, *, merged: bool, doubtful: bool) -> "Match":
        sides = (kept.id, kept.title, kept.place, other.id, other.title, other.place)
        return cls(merged, reason, *sides, doubtful)

    @property
    def ids(self) -> IdPair:
        return frozenset((self.kept_id, self.other_id))


class _Edge(NamedTuple):
    first: int
    second: int
    result: "PairResult"


def deduplicate(
    records: Sequence[Paper], kept_apart: Collection[IdPair] = ()
) -> tuple[list[Paper], list[Match]]:
    """The distinct papers in input order, then the merges and the near matches."""
    require("rapidfuzz")
    groups = _Groups(records, kept_apart)
    members = [groups.members[i] for i in range(len(records)) if groups.members[i][0] == i]
    merges = [
        Match.of(records[first], records[index], groups.reasons[index], merged=True, doubtful=False)
        for first, *others in members
        for index in others
    ]
    papers = [merge([records[index] for index in group]) for group in members]
    return papers, merges + list(groups.near_matches())


class _Groups:
    """Merges the strongest pairs first, and never two groups that contradict each other."""

    def __init__(self, records: Sequence[Paper], kept_apart: Collection[IdPair]) -> None:
        from qualint.research.screening.duplicates import matching

        self._matching = matching
        self._records = records
        self._kept_apart = kept_apart
        self._citations = [citation_of(record) for record in records]
        self.members = [[index] for index in range(len(records))]  # each record's group, sorted
        self.reasons: dict[int, str] = {}  # by each record that was merged into an earlier one
        self._edges = sorted(self._related(), key=lambda edge: -edge.result.strength)
        for first, second, result in self._edges:
            ours, theirs = self.members[first], self.members[second]
            is_new = result.relation is matching.Relation.DUPLICATE and ours is not theirs
            if is_new and not self._contradict(ours, theirs):
                self._join(ours, theirs, result.reason)

    def _related(self) -> Iterator[_Edge]:
        for first, second in _candidates(self._citations):
            ours, theirs = self._citations[first], self._citations[second]
            if self._matching.may_be_related(ours, theirs):
                result = self._matching.match(ours, theirs)
                if result.relation:
                    yield _Edge(first, second, result)

    def _contradict(self, ours: list[int], theirs: list[int]) -> bool:
        if self._kept_apart and self._were_split(ours, theirs):
            return True
        if len(ours) == len(theirs) == 1:
            return False
        firsts, seconds = (
            {self._citations[index] for index in group[:_MAX_COMPARED_PER_KEY]}
            for group in (ours, theirs)
        )
        return any(self._matching.match(a, b).contradicts for a in firsts for b in seconds)

    def _were_split(self, ours: list[int], theirs: list[int]) -> bool:
        left, right = ({self._records[index].id for index in group} for group in (ours, theirs))
        return any(pair & left and pair & right for pair in self._kept_apart)

    def _join(self, ours: list[int], theirs: list[int], reason: str) -> None:
        self.reasons[max(ours[0], theirs[0])] = reason
        smaller, larger = sorted((ours, theirs), key=len)
        larger += smaller
        larger.sort()
        for index in smaller:
            self.members[index] = larger

    def near_matches(self) -> Iterator[Match]:
        """The strongest pair between each two groups, doubtful ones first."""
        seen: set[tuple[int, int]] = set()
        listed: Counter[int] = Counter()
        doubtful = self._matching.Relation.DOUBTFUL
        for first, second, result in sorted(self._edges, key=lambda e: -e.result.relation):
            kept, other = sorted((self.members[first][0], self.members[second][0]))
            if kept == other or (kept, other) in seen or listed[other] >= _MAX_LISTED_PER_PAPER:
                continue
            seen.add((kept, other))
            listed[other] += 1
            pair = (self._records[kept], self._records[other])
            yield Match.of(*pair, result.reason, merged=False, doubtful=result.relation >= doubtful)


def _candidates(citations: Sequence[Citation]) -> Iterator[tuple[int, int]]:
    """Each record with the earlier ones that share a blocking key with it."""
    frequency = Counter(word for citation in citations for word in citation.words)
    blocks: dict[Hashable, list[int]] = defaultdict(list)
    for index, citation in enumerate(citations):
        earlier: set[int] = set()
        for key in _blocking_keys(citation, frequency):
            earlier.update(blocks[key][-_MAX_COMPARED_PER_KEY:])
            blocks[key].append(index)
        yield from ((other, index) for other in sorted(earlier))


def _blocking_keys(citation: Citation, frequency: Counter[str]) -> set[Hashable]:
    title, page = citation.title_key, citation.pages and citation.pages.first
    keys = [
        *((name, getattr(citation, name)) for name in ("doi", "pmid", "arxiv", "registration")),
        ("title", title),
        ("title start", title[:_TITLE_END]),
        ("title end", title[-_TITLE_END:]),
        ("title and year", title, citation.year),
        ("title and page", title, page),
        ("place", citation.volume or citation.year, page),
        ("place and year", citation.volume, citation.year, page),
        *(("word", word) for word in _rarest(citation.words, frequency)),
    ]
    return {key for key in keys if all(key)}


def _rarest(words: frozenset[str], frequency: Counter[str]) -> list[str]:
    """Two titles that share enough words have one of these in common (prefix filtering)."""
    by_rarity = sorted(words, key=lambda word: (frequency[word], word))
    return by_rarity[: len(words) - math.ceil(_SHARED_WORDS * len(words)) + 1]
