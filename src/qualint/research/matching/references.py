"""Compares a reference with a service's record, and picks its record from search results."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from qualint.research.formats.values import is_preprint_server
from qualint.research.lookups.model import Reference, Work
from qualint.research.matching.authors import Agreement, compare_authors
from qualint.research.matching.titles import Likeness, compare_titles, may_be_translation
from qualint.research.matching.venues import is_same_venue
from qualint.research.titles import SHORTEST_DISTINCTIVE_KEY, may_be_one_work, title_key

_YEARS_APART = 1  # online first, and in print the year after
_MOST_NAMES_SHOWN = 6


class Difference(Struct, frozen=True):
    field: str  # title, authors, year or venue
    cited: str
    registered: str
    is_error: bool = False  # it shows that the reference describes another work, or none


def differences(reference: Reference, work: Work) -> list[Difference]:
    authors = compare_authors(reference.authors, work.authors)
    found = list(_title(reference, work, authors is Agreement.FULL))
    if authors in (Agreement.PARTIAL, Agreement.NONE):
        names = _shown(reference.authors), _shown(work.authors)
        found.append(Difference("authors", *names, is_error=authors is Agreement.NONE))
    # A paper is often cited by its journal and year, with the identifier of its preprint.
    if not (work.is_preprint and reference.venue and not is_preprint_server(reference.venue)):
        found += _year(reference, work)
    return [*found, *_venue(reference, work)]


def is_another_work(found: Iterable[Difference]) -> bool:
    return any(one.is_error and one.field == "title" for one in found)


def _title(reference: Reference, work: Work, has_same_authors: bool) -> Iterator[Difference]:
    title = reference.title
    if title and work.titles and _likeness(title, work) is Likeness.DIFFERENT:
        # A preprint's title can change from one version to the next.
        is_retitled = work.is_preprint and may_be_one_work(title, work.titles[0])
        is_explained = is_retitled or may_be_translation(title, work.titles[0])
        yield Difference("title", title, work.titles[0], not (is_explained and has_same_authors))


def _likeness(title: str, work: Work) -> Likeness:
    return max((compare_titles(title, one) for one in work.titles), default=Likeness.DIFFERENT)


def _shown(names: tuple[str, ...]) -> str:
    more = len(names) - _MOST_NAMES_SHOWN
    return "; ".join(names[:_MOST_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def _year(reference: Reference, work: Work) -> Iterator[Difference]:
    if _years_apart(reference, work) > _YEARS_APART:
        yield Difference("year", str(reference.year), str(work.year))


def _years_apart(reference: Reference, work: Work) -> int:
    years = filter(None, (work.year, *work.other_years))
    return min((abs(year - (reference.year or year)) for year in years), default=0)


def _venue(reference: Reference, work: Work) -> Iterator[Difference]:
    venue = reference.venue
    if not (venue and work.venue) or work.is_preprint or is_preprint_server(venue):
        return
    if not any(is_same_venue(venue, name) for name in (work.venue, *work.other_venues)):
        yield Difference("venue", venue, work.venue)


def best_match(reference: Reference, candidates: Iterable[Work]) -> Work | None:
    """The candidate with this title and these authors. A search always returns something."""
    matches = [work for work in candidates if _is_match(reference, work)]
    return min(matches, key=lambda work: _distance(reference, work), default=None)


def _is_match(reference: Reference, work: Work) -> bool:
    title = reference.title or ""
    likeness = _likeness(title, work)
    authors = compare_authors(reference.authors, work.authors)
    if authors is None:
        return likeness is Likeness.SAME and len(title_key(title)) >= SHORTEST_DISTINCTIVE_KEY
    if authors is Agreement.NONE:
        return False
    # The same authors also write sequels and errata, whose titles contain this one.
    is_near = _years_apart(reference, work) <= _YEARS_APART and not work.is_notice
    return likeness is Likeness.SAME or (likeness is Likeness.SHORTENED and is_near)


def _distance(reference: Reference, work: Work) -> tuple[int, ...]:
    cites_preprint = is_preprint_server(reference.venue or "")
    return (
        work.is_notice,
        -_likeness(reference.title or "", work),
        work.is_preprint != cites_preprint,
        len(differences(reference, work)),
        _years_apart(reference, work),
    )
