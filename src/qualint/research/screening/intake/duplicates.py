"""Merges records of one work. A wrong merge loses a paper, so near matches are only listed."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec import Struct

from qualint.research.identifiers import doi_key
from qualint.research.screening.intake.papers import Paper, merge
from qualint.research.titles import (
    SHORTEST_DISTINCTIVE_KEY,
    may_be_one_work,
    title_key,
    title_words,
)

_NEAR = 0.8  # the share of their words that two titles have in common
# A key that hundreds of different works share says nothing, and comparing them all is quadratic.
_MOST_COMPARED = 100
_SIMILAR = "similar title"

_Key = tuple[str, str]  # the reason that sharing it gives, and its value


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


@dataclass(eq=False)
class _Work:
    members: list[int]
    titles: set[str]
    dois: set[str]
    years: set[int]


def deduplicate(papers: Sequence[Paper]) -> tuple[list[Paper], list[Match]]:
    works = [_work_of(index, paper) for index, paper in enumerate(papers)]
    reasons: dict[int, str] = {}
    # Identifiers go first, so that a title never joins what their DOIs keep apart.
    _join(works, [list(_identifiers(paper)) for paper in papers], _titles_agree, reasons)
    _join(works, [list(_distinctive_title(paper)) for paper in papers], _facts_agree, reasons)
    groups = [sorted(work.members) for work in dict.fromkeys(works)]
    distinct = [merge([papers[index] for index in group]) for group in groups]
    merges = [
        _match(True, reasons[index], papers[first], papers[index])
        for first, *others in groups
        for index in others
    ]
    return distinct, merges + list(_near_matches(distinct))


def _work_of(index: int, paper: Paper) -> _Work:
    record = paper.record
    return _Work(
        [index],
        {paper.title} if title_words(paper.title) else set(),
        {doi_key(record.doi)} if record.doi else set(),
        {record.year} if record.year else set(),
    )


def _identifiers(paper: Paper) -> Iterator[_Key]:
    record = paper.record
    for scheme, value in (("DOI", record.doi), ("PMID", record.pmid), ("arXiv id", record.arxiv)):
        if value:
            yield f"same {scheme}", doi_key(value)


def _distinctive_title(paper: Paper) -> Iterator[_Key]:
    if len(key := title_key(paper.title)) >= SHORTEST_DISTINCTIVE_KEY:
        yield "same title", key


def _titles_agree(first: _Work, second: _Work) -> bool:
    return all(may_be_one_work(ours, theirs) for ours in first.titles for theirs in second.titles)


def _facts_agree(first: _Work, second: _Work) -> bool:
    """Whole works are compared, so a record with no DOI or year cannot bridge two that differ."""
    years_differ = first.years and second.years and first.years.isdisjoint(second.years)
    return not years_differ and not (first.dois and second.dois and first.dois != second.dois)


def _join(
    works: list[_Work],
    keys: Sequence[Sequence[_Key]],
    agree: Callable[[_Work, _Work], bool],
    reasons: dict[int, str],
) -> None:
    """Unite the works that share a key and agree. `works[i]` is the work of record i."""
    holders: dict[_Key, list[int]] = defaultdict(list)
    for index, own_keys in enumerate(keys):
        for key in own_keys:
            earlier = (works[holder] for holder in holders[key][:_MOST_COMPARED])
            own = works[index]
            twin = next((work for work in earlier if work is own or agree(work, own)), None)
            if twin is None:
                holders[key].append(index)
            elif twin is not own:
                reasons[_unite(works, twin, own)] = key[0]


def _unite(works: list[_Work], first: _Work, second: _Work) -> int:
    """Returns the record that no longer leads a work."""
    kept, added = sorted((first, second), key=lambda work: work.members[0])
    kept.members += added.members
    kept.titles |= added.titles
    kept.dois |= added.dois
    kept.years |= added.years
    for member in added.members:
        works[member] = kept
    return added.members[0]


def _near_matches(papers: Sequence[Paper]) -> Iterator[Match]:
    """Each paper that looks like an earlier one."""
    words = [set(title_words(paper.title)) for paper in papers]
    frequency = Counter(word for title in words for word in title)
    holders: dict[_Key, list[int]] = defaultdict(list)
    for index, paper in enumerate(papers):
        rarest = _rarest(words[index], frequency)
        keys = [*_identifiers(paper), *((_SIMILAR, word) for word in rarest)]
        if found := next(_alike(index, keys, holders, words), None):
            yield _match(False, found[0], papers[found[1]], paper)
        for key in keys:
            holders[key].append(index)


def _alike(
    index: int, keys: Sequence[_Key], holders: dict[_Key, list[int]], words: Sequence[set[str]]
) -> Iterator[tuple[str, int]]:
    """Earlier papers, each with the reason."""
    for key in keys:
        for other in holders[key][:_MOST_COMPARED]:
            if key[0] != _SIMILAR or _are_near(words[index], words[other]):
                yield key[0], other


def _rarest(words: set[str], frequency: Counter[str]) -> list[str]:
    """Two titles that are alike enough must have one of these words in common."""
    by_rarity = sorted(words, key=lambda word: (frequency[word], word))
    return by_rarity[: len(words) - math.ceil(_NEAR * len(words)) + 1]


def _are_near(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= _NEAR * len(first | second)


def _match(merged: bool, reason: str, kept: Paper, other: Paper) -> Match:
    return Match(
        merged, reason, kept.id, kept.title, kept.place, other.id, other.title, other.place
    )
