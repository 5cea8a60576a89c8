"""The rules that decide whether two records are one publication."""

from enum import IntEnum
from typing import NamedTuple

from qualint.research.screening.duplicates.citation import Citation
from qualint.research.screening.duplicates.fields import (
    Comparison,
    Likeness,
    compare,
    title_likeness,
    title_numbers,
)
from qualint.research.titles import SHORTEST_DISTINCTIVE_KEY

# Letters and meeting abstracts share their pages with others. An article of this length does not.
_ARTICLE_PAGES = range(3, 60)
_FRONT_PAGES = 3
_LONGEST_COLUMN = 4  # pages
_LONGEST_ISSUE = 200  # pages; a later one shows that the journal numbers its whole volume
_LABELS = {"doi": "DOI", "pmid": "PMID", "arxiv": "arXiv id", "trials": "trial number"}
_IDENTIFIERS = ("doi", "pmid", "arxiv")


class Relation(IntEnum):
    UNRELATED = 0
    SIMILAR = 1  # they look alike, but are clearly two publications
    DOUBTFUL = 2
    DUPLICATE = 3


class PairResult(NamedTuple):
    relation: Relation
    strength: int  # how much agrees; stronger pairs are merged first
    reason: str
    contradicts: bool  # so the two must not be merged through a third record


def match(first: Citation, second: Citation) -> PairResult:
    return _Pair(first, second).result()


def may_be_related(first: Citation, second: Citation) -> bool:
    """A quick test that spares most pairs the full comparison."""
    if title_likeness(first, second) >= Likeness.CLOSE:
        return True
    if first.pages and second.pages and first.pages.first == second.pages.first:
        return True
    names = (*_IDENTIFIERS, "registration")
    return any(getattr(first, n) and getattr(first, n) == getattr(second, n) for n in names)


class _Pair:
    def __init__(self, first: Citation, second: Citation) -> None:
        self.first, self.second = first, second
        self.same: Comparison = compare(first, second)
        self.differences = self.same.differences
        self.identifier = next((name for name in _IDENTIFIERS if getattr(self.same, name)), None)

    def result(self) -> PairResult:
        agreed = sum(value is True for value in self.same) - len(self.differences)
        strength = 10 * bool(self.identifier) + 2 * self.same.title + agreed
        if self._is_duplicate():
            return PairResult(Relation.DUPLICATE, strength, self._in_common(), False)
        differing = [_LABELS.get(name, name) for name in sorted(self.differences)]
        differing += ["kind of record"] * self.kinds_differ
        reason = self._in_common() + (f"; different {', '.join(differing)}" if differing else "")
        contradicts = bool(differing) or self.same.title is Likeness.DIFFERENT
        return PairResult(self._unmerged_relation(), strength, reason, contradicts)

    def _in_common(self) -> str:
        if self.identifier:
            return f"same {_LABELS[self.identifier]}"
        if self.first.registration and self.first.registration == self.second.registration:
            return "same trial number"
        if self.same.title >= Likeness.CLOSE:
            return "same title" if self.same.title is Likeness.SAME else "similar title"
        return "same volume and pages"

    def _unmerged_relation(self) -> Relation:
        same = self.same
        has_like_title = same.title >= Likeness.CLOSE
        if not (self.identifier or (has_like_title and same.authors is not False)):
            is_alike = self.same_place and (has_like_title or same.authors)
            if not is_alike:
                return Relation.UNRELATED
        telling = self.differences & {"authors", "journal", "volume", "pages", "doi", "pmid"}
        clues = len(telling) + (same.title in (Likeness.DIFFERENT, Likeness.RELATED))
        is_distinct = clues > 1 or self.kinds_differ or same.trials is False
        return Relation.SIMILAR if is_distinct else Relation.DOUBTFUL

    def _is_duplicate(self) -> bool:
        if self.first.registration and self.second.registration:
            return bool(self.same.trials)
        if self.identifier:
            return self._identifier_is_enough()
        if self.same.trials is False or self._only_one("registration"):
            return False
        if self.differences.intersection(_IDENTIFIERS):
            return self._has_second_doi()
        return self._place_is_enough() if self.same_place else self._title_is_enough()

    def _has_second_doi(self) -> bool:
        """An archive such as JSTOR gives an article another DOI. All else must then agree."""
        same_pages = self.same_article_pages and self.first.pages == self.second.pages
        others = self.differences - {*_IDENTIFIERS, "journal"}
        return all((same_pages, self.same_title, self.same.authors, not others))

    def _identifier_is_enough(self) -> bool:
        """Chapters share a book's DOI, letters a column's, and abstracts a supplement's."""
        same = self.same
        if same.title is Likeness.DIFFERENT:  # perhaps a translation
            return bool(same.authors and (self.same_article_pages or same.pmid or same.abstract))
        if same.pmid or same.arxiv:
            return True
        return not (
            self._is_another_letter() if self.same_title else self._shared_doi_is_doubtful()
        )

    def _is_another_letter(self) -> bool:
        """Or an erratum, or another trial, with the same DOI and title."""
        same = self.same
        if same.trials is False or (self._only_one("is_notice") and same.pages is False):
            return True
        is_short = self._has_pages() and not (self.same_article_pages or same.abstract)
        return same.authors is False and is_short

    def _shared_doi_is_doubtful(self) -> bool:
        if self.same_article_pages and self.same.authors is not False:
            return False
        in_supplement = self.first.is_supplement or self.second.is_supplement
        return bool(
            self.differences & {"authors", "pages", "pmid", "trials", "abstract"}
            or (self._only_one("is_notice") and not self.same.pages)
            or (in_supplement and not self._title_is_extended())
        )

    def _place_is_enough(self) -> bool:
        same = self.same
        if self.same_title:
            return self._title_and_place_are_enough()
        if not same.authors:
            return False
        if same.title <= Likeness.UNKNOWN:
            return self._is_translation()
        if self._starts_an_issue():
            return self._title_is_enough()
        if self.same_article_pages:
            return not self.differences & {"volume", "abstract"}
        if self.first.is_notice and self.second.is_notice:  # each database words these its own way
            return same.title is Likeness.CLOSE
        return same.title is Likeness.CLOSE and bool(same.abstract or self._title_is_extended())

    def _is_translation(self) -> bool:
        """Two articles cannot fill the same pages. Letters and meeting abstracts can."""
        same = self.same
        is_article = self._same_full_range() and self.same_article_pages
        has_titles = same.title is not Likeness.UNKNOWN
        return all((has_titles, is_article, same.journal, same.volume, same.year)) and not (
            self._is_from_a_meeting() or self.kinds_differ or self.differences - {"abstract"}
        )

    def _title_and_place_are_enough(self) -> bool:
        same = self.same
        if same.authors is False:  # one may name a study group, and the other its members
            return self.has_long_title and bool(self.same_article_pages or same.abstract)
        if self._starts_an_issue():
            return self._front_pages_are_enough()
        if self._is_in_another_issue():
            return False
        return bool(self.has_long_title and same.authors) or self._differences_are_minor()

    def _front_pages_are_enough(self) -> bool:
        """Every issue may have its "From the editor in chief" there."""
        same = self.same
        is_article = all((self.has_long_title, same.authors, self._same_full_range()))
        allowed = {"issue"} if is_article and same.issue is False else {"journal", "year"}
        return self.differences <= allowed and not self.kinds_differ

    def _differences_are_minor(self) -> bool:
        """For a short title or unknown authors. A column returns on the same page of each issue."""
        if not self.differences:
            return True
        same = self.same
        is_own_place = self._same_full_range() or self._is_late_in_volume()
        is_named = same.authors or self.has_long_title
        return all((is_own_place, is_named, same.journal, same.volume)) and (
            self.differences in ({"issue"}, {"year"}, {"abstract"}) and not self.kinds_differ
        )

    def _is_in_another_issue(self) -> bool:
        """A wrong issue number is common, but not together with a different last page."""
        ends = {each.pages.last for each in (self.first, self.second) if each.pages}
        return self.same.issue is False and len(ends - {None}) > 1 and not self._is_late_in_volume()

    def _title_is_enough(self) -> bool:
        """For records whose volume or pages are unknown, or differ."""
        same = self.same
        if self.kinds_differ or self.differences - self._excused_differences():
            return False
        if not self.has_long_title:
            return self.same_title and bool(same.abstract or (same.authors and self._is_copy()))
        if self._may_be_a_column():
            return False
        return self.first.title_key == self.second.title_key or self._inexact_title_is_confirmed()

    def _may_be_a_column(self) -> bool:
        """Unsigned front matter, such as "Information for authors", returns in each issue."""
        same = self.same
        is_unsigned = not (self.first.authors or self.second.authors)
        return bool(is_unsigned and same.journal and not (self._is_copy() or same.abstract))

    def _inexact_title_is_confirmed(self) -> bool:
        same = self.same
        if self.same_title:
            return bool(same.authors and any((same.journal, same.volume, same.abstract)))
        is_extended = same.title is Likeness.CLOSE and self._title_is_extended()
        in_one_issue = same.issue and same.pages is None and not self._is_from_a_meeting()
        same_text = same.abstract or (
            same.volume and same.year and (in_one_issue or self._pages_overlap())
        )
        return all((is_extended, same.authors, same.journal, same_text))

    def _excused_differences(self) -> set[str]:
        """What databases often get wrong or state differently, if enough else agrees."""
        same = self.same
        if not (same.authors and self.has_long_title):
            return set()
        same_volume = all((same.journal, same.volume, not self._only_one("is_supplement")))
        excused = {
            "year": self._may_be_online_first(),
            "journal": same.volume and same.year,
            "issue": same_volume and same.year and same.abstract and same.pages is None,
            "volume": all((same.journal, same.year, same.issue, same.pages)),
            "pages" if self._pages_are_wrong() else "abstract": same_volume,
        }
        return {name for name, is_excused in excused.items() if is_excused}

    def _may_be_online_first(self) -> bool:
        """Not for a yearly conference, to which people bring a study again when it is finished."""
        is_from_meeting = self.first.is_from_meeting or self.second.is_from_meeting
        got_a_volume = self._only_one("volume") and not is_from_meeting
        return (
            bool(self.same.journal and (self.same.volume or got_a_volume))
            and self._years_apart() <= 1
        )

    def _pages_are_wrong(self) -> bool:
        if self.first.abstract and self.second.abstract:
            return bool(self.same.abstract)
        return bool(self.same.issue) or self._pages_overlap()

    def _pages_overlap(self) -> bool:
        """Only within one issue, since some journals number each issue from page 1."""
        ours, theirs = self.first.pages, self.second.pages
        if not (ours and theirs) or self.same.issue is False or self._starts_an_issue():
            return False
        return ours.overlaps(theirs)

    @property
    def same_title(self) -> bool:
        return self.same.title is Likeness.SAME

    @property
    def has_long_title(self) -> bool:
        lengths = (len(self.first.title_key), len(self.second.title_key))
        return min(lengths) >= SHORTEST_DISTINCTIVE_KEY

    @property
    def same_place(self) -> bool:
        """The same first page, and two of journal, volume and year."""
        same = self.same
        agreed = [same.journal, same.volume, same.year].count(True)
        is_enough = agreed >= 2 or self._same_title_and_page_range()
        return bool(same.pages) and is_enough and (same.volume is not False or self._is_article())

    def _same_title_and_page_range(self) -> bool:
        """Databases name and date proceedings differently, but give the same pages."""
        pages = self.first.pages
        is_same_range = pages == self.second.pages and pages is not None and (pages.length or 0) > 1
        return (
            all((self.same_title, is_same_range, self._years_apart() <= 1))
            and not self._starts_an_issue()
        )

    @property
    def same_article_pages(self) -> bool:
        return self.same_place and self._is_article()

    @property
    def kinds_differ(self) -> bool:
        """Such as a paper and its erratum, its registry entry, or its meeting abstract."""
        first, second, same = self.first, self.second, self.same
        if self._only_one("registration") or self._only_one("is_notice"):
            return True
        if same.volume or same.pages:
            return False
        if same.journal is None:
            return self._types_differ()
        papers = [each for each in (first, second) if not each.is_meeting_item]
        # Some databases mark a meeting abstract only by its single page.
        return len(papers) == 1 and not (papers[0].pages and papers[0].pages.length == 1)

    def _types_differ(self) -> bool:
        return bool(self.first.type and self.second.type and self.first.type != self.second.type)

    def _is_article(self) -> bool:
        ours, theirs = self.first.pages, self.second.pages
        if not (ours and theirs) or self._starts_an_issue():
            return False
        counts = {pages.length for pages in (ours, theirs) if pages.length}
        return bool(counts) and all(count in _ARTICLE_PAGES for count in counts)

    def _starts_an_issue(self) -> bool:
        """Front matter does, and so does every article of many online journals and proceedings."""
        first = self.first.pages.first if self.first.pages else "0"
        return not first.isdecimal() or 0 < int(first) <= _FRONT_PAGES

    def _is_late_in_volume(self) -> bool:
        pages = self.first.pages
        is_late = bool(pages and pages.first.isdecimal() and int(pages.first) > _LONGEST_ISSUE)
        return is_late and not self._is_from_a_meeting()

    def _same_full_range(self) -> bool:
        """The same first and last page, and more pages than a column or a set of letters has."""
        pages = self.first.pages
        return bool(pages and pages == self.second.pages and (pages.length or 0) > _LONGEST_COLUMN)

    def _is_from_a_meeting(self) -> bool:
        return self.first.is_meeting_item or self.second.is_meeting_item

    def _has_pages(self) -> bool:
        return bool(self.first.pages and self.second.pages)

    def _title_is_extended(self) -> bool:
        """One title is the other with words added, such as a subtitle, but not `part 2`."""
        shorter, longer = sorted((self.first, self.second), key=lambda c: len(c.title_key))
        return (
            (shorter.title_key in longer.title_key or shorter.words <= longer.words)
            and title_numbers(shorter.title) == title_numbers(longer.title)
            and shorter.is_notice == longer.is_notice
        )

    def _is_copy(self) -> bool:
        fields = ("year", "volume", "issue", "pages")
        return all(getattr(self.first, name) == getattr(self.second, name) for name in fields)

    def _years_apart(self) -> int:
        return abs((self.first.year or 0) - (self.second.year or 0))

    def _only_one(self, field: str) -> bool:
        return bool(getattr(self.first, field)) != bool(getattr(self.second, field))
