"""Finds the paper that a row written earlier, or by another tool, speaks of."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from qualint.research.identifiers import doi_key
from qualint.research.screening.intake.papers import Paper
from qualint.research.titles import (
    SHORTEST_DISTINCTIVE_KEY,
    may_be_one_work,
    title_key,
)


class Mention(NamedTuple):
    id: str = ""
    title: str = ""
    year: int | None = None
    doi: str | None = None
    authors: str = ""


class Finder:
    def __init__(self, papers: Iterable[Paper]) -> None:
        self._by_id: dict[str, Paper] = {}
        self._by_doi: dict[str, list[Paper]] = defaultdict(list)
        self._by_title: dict[str, list[Paper]] = defaultdict(list)
        for paper in papers:
            self._by_id |= dict.fromkeys(paper.ids, paper)
            self._by_title[title_key(paper.title)].append(paper)
            if paper.record.doi:
                self._by_doi[doi_key(paper.record.doi)].append(paper)

    def find(self, mention: Mention) -> list[Paper]:
        """More than one paper if the row cannot tell them apart."""
        if mention.id in self._by_id:
            return [self._by_id[mention.id]]
        found = self._with_doi(mention) or self._with_title(mention)
        for narrower in (_same_title, _same_year, _same_authors):
            found = [paper for paper in found if narrower(mention, paper)] or found
        return found

    def _with_doi(self, mention: Mention) -> list[Paper]:
        papers = self._by_doi.get(doi_key(mention.doi or ""), [])
        return [paper for paper in papers if may_be_one_work(mention.title, paper.title)]

    def _with_title(self, mention: Mention) -> list[Paper]:
        key = title_key(mention.title)
        found = [paper for paper in self._by_title.get(key, []) if not _differ(mention, paper)]
        if mention.id and len(key) < SHORTEST_DISTINCTIVE_KEY:
            # The very record is gone, and this may well be another "Editorial".
            return [paper for paper in found if _same_authors(mention, paper)]
        return found if key else []


def _differ(mention: Mention, paper: Paper) -> bool:
    year, doi = paper.record.year, paper.record.doi
    if mention.year and year and mention.year != year:
        return True
    return bool(mention.doi and doi and doi_key(mention.doi) != doi_key(doi))


def _same_title(mention: Mention, paper: Paper) -> bool:
    return title_key(mention.title) == title_key(paper.title)


def _same_year(mention: Mention, paper: Paper) -> bool:
    return mention.year == paper.record.year


def _same_authors(mention: Mention, paper: Paper) -> bool:
    return title_key(mention.authors) == title_key(paper.authors)
