"""Finds the paper that a stored row refers to, even if another tool wrote the row."""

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


class PaperQuery(NamedTuple):
    id: str = ""
    title: str = ""
    year: int | None = None
    doi: str | None = None
    authors: str = ""


class PaperIndex:
    def __init__(self, papers: Iterable[Paper]) -> None:
        self._by_id: dict[str, Paper] = {}
        self._by_doi: dict[str, list[Paper]] = defaultdict(list)
        self._by_title: dict[str, list[Paper]] = defaultdict(list)
        for paper in papers:
            self._by_id |= dict.fromkeys(paper.ids, paper)
            self._by_title[title_key(paper.title)].append(paper)
            if paper.record.doi:
                self._by_doi[doi_key(paper.record.doi)].append(paper)

    def find(self, query: PaperQuery) -> list[Paper]:
        """More than one paper if the row cannot tell them apart."""
        if query.id in self._by_id:
            return [self._by_id[query.id]]
        found = self._with_doi(query) or self._with_title(query)
        for narrower in (_same_title, _same_year, _same_authors):
            found = [paper for paper in found if narrower(query, paper)] or found
        return found

    def _with_doi(self, query: PaperQuery) -> list[Paper]:
        papers = self._by_doi.get(doi_key(query.doi or ""), [])
        return [paper for paper in papers if may_be_one_work(query.title, paper.title)]

    def _with_title(self, query: PaperQuery) -> list[Paper]:
        key = title_key(query.title)
        found = [paper for paper in self._by_title.get(key, []) if not _differ(query, paper)]
        if query.id and len(key) < SHORTEST_DISTINCTIVE_KEY:
            # The original record is gone, and this may be another "Editorial".
            return [paper for paper in found if _same_authors(query, paper)]
        return found if key else []


def _differ(query: PaperQuery, paper: Paper) -> bool:
    year, doi = paper.record.year, paper.record.doi
    if query.year and year and query.year != year:
        return True
    return bool(query.doi and doi and doi_key(query.doi) != doi_key(doi))


def _same_title(query: PaperQuery, paper: Paper) -> bool:
    return title_key(query.title) == title_key(paper.title)


def _same_year(query: PaperQuery, paper: Paper) -> bool:
    return query.year == paper.record.year


def _same_authors(query: PaperQuery, paper: Paper) -> bool:
    return title_key(query.authors) == title_key(paper.authors)
