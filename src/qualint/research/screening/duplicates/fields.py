"""Compares two citations field by field: True (agree), False (differ) or None (unknown)."""

import re
from collections import Counter
from enum import IntEnum
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from qualint.research.screening.duplicates.citation import Citation, Pages

_TYPO_RATIO = 0.9  # of letters in common, for titles that may differ only by typing errors
_SHORTEST_MAIN_TITLE = 25  # letters, before a subtitle that one database leaves out
_SHORTEST_ABSTRACT = 150  # characters; a shorter text may be a summary that the database wrote
_MOST_PARTS = 12  # of one volume
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7", "viii": "8"}
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SPELLED = {word: str(number) for number, word in enumerate(_NUMBER_WORDS, 1)}
_SOCIETIES = {"ieee", "acm"}  # some databases leave these out of a journal's name
_MEETING_WORDS = {"proceedings", "conference", "congress", "symposium", "meeting", "annual"}
_FILLERS = frozenset({"the", "a", "an", "and", "s"})
_DIGITS = re.compile(r"[0-9]+")


class Likeness(IntEnum):
    DIFFERENT = 0
    UNKNOWN = 1  # a title is missing
    RELATED = 2  # half the words of the shorter title are in the other
    CLOSE = 3  # a few words differ, or one has a subtitle
    SAME = 4  # but for typing errors and spelling


class Comparison(NamedTuple):
    title: Likeness
    authors: bool | None
    year: bool | None
    journal: bool | None
    volume: bool | None
    issue: bool | None
    pages: bool | None
    abstract: bool | None
    doi: bool | None
    pmid: bool | None
    arxiv: bool | None
    trials: bool | None

    @property
    def differences(self) -> set[str]:
        return {name for name, value in zip(self._fields, self, strict=True) if value is False}


def compare(first: Citation, second: Citation) -> Comparison:
    return Comparison(
        title=title_likeness(first, second),
        authors=_same_authors(first.authors, second.authors),
        year=_equal(first.year, second.year),
        journal=_same_journal(first, second),
        volume=_equal(first.volume, second.volume),
        issue=_equal(first.issue, second.issue),
        pages=_same_pages(first.pages, second.pages),
        abstract=_same_abstract(first.abstract, second.abstract),
        doi=_equal(first.doi, second.doi),
        pmid=_equal(first.pmid, second.pmid),
        arxiv=_equal(first.arxiv, second.arxiv),
        trials=_same_trials(first, second),
    )


def _equal(first: object, second: object) -> bool | None:
    return first == second if first and second else None


def title_likeness(first: Citation, second: Citation) -> Likeness:
    shorter, longer = sorted((first.title_key, second.title_key), key=len)
    if not shorter:
        return Likeness.UNKNOWN
    if shorter == longer:
        return Likeness.SAME
    ours, theirs = first.words, second.words
    if Indel.normalized_similarity(shorter, longer, score_cutoff=_TYPO_RATIO):
        return Likeness.SAME if _only_typos(first.title, second.title) else Likeness.CLOSE
    shared = len(ours & theirs)
    has_subtitle = len(shorter) >= _SHORTEST_MAIN_TITLE and shorter in longer
    if has_subtitle or shared >= 0.8 * len(ours | theirs):
        return Likeness.CLOSE
    return Likeness.RELATED if 2 * shared >= min(len(ours), len(theirs)) else Likeness.DIFFERENT


def _only_typos(first: str, second: str) -> bool:
    """Not `in rats` for `in mice`, or `part 1` for `part 2`."""
    ours, theirs = (Counter(map(_as_number, title.split())) for title in (first, second))
    changed = [
        "".join(word for word in (words - others).elements() if word not in _FILLERS)
        for words, others in ((ours, theirs), (theirs, ours))
    ]
    is_slight = Indel.distance(*changed) <= max(map(len, changed)) // 4
    return is_slight and title_numbers(first) == title_numbers(second)


def _as_number(word: str) -> str:
    return _ROMAN.get(word) or _SPELLED.get(word, word)


def title_numbers(title: str) -> str:
    return "".join(_DIGITS.findall(" ".join(map(_as_number, title.split()))))


def _same_authors(
    first: tuple[frozenset[str], ...], second: tuple[frozenset[str], ...]
) -> bool | None:
    """Databases cut long lists, so only the shorter list has to be found in the other."""
    shorter, longer = sorted((first, second), key=len)
    if not shorter:
        return None
    others = frozenset().union(*longer)
    found = [_is_among(name, others) for name in shorter[:10]]
    return 2 * sum(found) > len(found) or (2 * sum(found) == len(found) and found[0])


def _is_among(name: frozenset[str], others: frozenset[str]) -> bool:
    if name & others:
        return True
    # `Müller` is also written `Mueller`, and loses its letter in a bad encoding.
    return any(len(word) > 3 and fuzz.ratio(word, other) >= 80 for word in name for other in others)


def _same_journal(first: Citation, second: Citation) -> bool | None:
    if first.issns & second.issns:
        return True
    if not (first.journals and second.journals):
        return None
    if first.is_from_meeting and second.is_from_meeting and _same_meeting(first, second):
        return True
    return any(_same_name(ours, theirs) for ours in first.journals for theirs in second.journals)


def _same_meeting(first: Citation, second: Citation) -> bool:
    """One name has all of the other's subject words, with any number, date or organiser."""
    ours, theirs = (
        {word for word in each.journals[0] if word.isalpha()} - _MEETING_WORDS - _SOCIETIES
        for each in (first, second)
    )
    return min(len(ours), len(theirs)) > 1 and (ours <= theirs or theirs <= ours)


def _same_name(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    shorter, longer = sorted((first, second), key=len)
    if longer[0] in _SOCIETIES and shorter[0] not in _SOCIETIES and len(longer) > len(shorter) > 1:
        longer = longer[1:]
    if len(shorter) == len(longer) and all(map(_abbreviates, shorter, longer)):
        return True
    is_acronym = len(longer) > 2 and shorter == ("".join(word[0] for word in longer),)
    return is_acronym or fuzz.ratio("".join(first), "".join(second)) >= 95


def _abbreviates(first: str, second: str) -> bool:
    """By cutting (`Neurol`) or by contraction (`Natl`)."""
    shorter, longer = sorted((first, second), key=len)
    letters = iter(longer)
    is_contraction = shorter[0] + shorter[-1] == longer[0] + longer[-1]
    return longer.startswith(shorter) or (is_contraction and all(c in letters for c in shorter))


def _same_pages(first: Pages | None, second: Pages | None) -> bool | None:
    if not (first and second):
        return None
    if first.first == second.first:
        return True
    return None if _may_be_numbered(first, second) or _may_be_numbered(second, first) else False


def _may_be_numbered(printed: Pages, other: Pages) -> bool:
    """Whether `other` is an article number, ends on the same page, or counts the same from 1."""
    if printed.is_long and _ends_alike(printed, other):
        return True
    if "s" in (printed.prefix, other.prefix):
        return False
    if other.is_article_number:
        return not (printed.prefix or printed.is_article_number) or printed.counts_from_one
    return printed.counts_from_one and other.length in (None, printed.length)


def _ends_alike(printed: Pages, other: Pages) -> bool:
    """Ovid writes `2-8` for `Pt 2: 125-8`: the part of the volume replaces the first page."""
    if other.is_long and printed.last and other.last and not other.prefix:
        is_part = int(other.first) <= _MOST_PARTS and len(printed.last) > len(other.last)
        if is_part and printed.last.endswith(other.last):
            return True
    return printed.last == (other.last or other.first)


def _same_abstract(first: str, second: str) -> bool | None:
    length = min(len(first), len(second))
    if length < _SHORTEST_ABSTRACT:
        return True if first and first == second else None
    ratio = fuzz.ratio(first[:length], second[:length])
    return True if ratio >= 90 else False if ratio < 70 else None


def _same_trials(first: Citation, second: Citation) -> bool | None:
    if first.registration and second.registration:
        return first.registration == second.registration
    return bool(first.trials & second.trials) if first.trials and second.trials else None
