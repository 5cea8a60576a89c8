"""The generator's log of how it designed a team: its scope, and its plan for the skills."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from qualint.parsing.markdown import Markdown
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.text import text_of
from qualint.rules.team.words import Names
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

_PATTERN = re.compile(
    r"(?i:\bpattern)[\s*_:：`]{1,8}([ABC](?:(?:/| or )[ABC]){0,2})(?![A-Za-z0-9])"
)
_URL = re.compile(r"https?://[!#-&+-;=?-Z_a-z~]+", re.ASCII)


class PlanEntry(NamedTuple):
    path: str
    line: int
    text: str


class DesignLog:
    """It is read even if git ignores it."""

    def __init__(self, repository: Repository, folder: str) -> None:
        self._repository, self.folder = repository, folder

    @cached_property
    def pages(self) -> list[Page]:
        inside = not self._repository.is_opaque(self.folder)
        paths = _files_below(self._repository, self.folder) if inside else []
        return [Page(self._repository, path) for path in paths if path.endswith(".md")]

    def decisions(self, phase: int) -> list[Page]:
        """`phase-1-discovery/decisions.md`, but not that of `phase-1-5-research` beside it."""
        start = f"{self.folder}/phase-{phase}-"
        found = [p for p in self.pages if p.path.startswith(start) and p.stem == "decisions"]
        return [page for page in found if not page.path[len(start)].isdigit()] or found

    def plan_entries(self, skills: Names[Page]) -> dict[Page, PlanEntry]:
        """For each skill, the Phase 2 section or table row that is most clearly about it."""
        ranked = []
        for page in self.decisions(2):
            for title, line, text in _parts(page.body):
                named = skills.named_in(title)
                lacks_details = not (patterns_in(text) or urls_in(text))
                rank = (len(named), lacks_details, len(skills.pattern.sub("", title)))
                ranked += [(rank, skill, PlanEntry(page.path, line, text)) for skill in named]
        entries: dict[Page, PlanEntry] = {}
        for _, skill, entry in sorted(ranked, key=lambda candidate: candidate[0]):
            entries.setdefault(skill, entry)
        return entries


def _parts(body: Markdown) -> Iterator[tuple[str, int, str]]:
    """Each section and table row, as (title, line, text)."""
    for heading in body.headings:
        if heading.level > 1:
            yield heading.title, heading.line, f"{heading.title}\n{text_of(body.section(heading))}"
    columns: list[str] = []
    for row in body.rows:
        if row.is_header:
            columns = [cell.plain for cell in row.cells]
        else:
            # The column's title is kept, for a bare `B` under `Pattern`.
            cells = (f"{name} {cell.text}" for name, cell in zip(columns, row.cells, strict=False))
            yield row.cells[0].plain, row.line, " | ".join(cells)


def patterns_in(text: str) -> set[str]:
    """The letters of `Pattern A`, `Pattern B` and `Pattern C`."""
    return {letter for match in _PATTERN.findall(text) for letter in match if letter in "ABC"}


def urls_in(text: str) -> set[str]:
    return {url.rstrip(".,;:!?_").rstrip("/") for url in _URL.findall(text)}


def find_design_log(
    repository: Repository, root: str, logs: str, names: Iterable[str]
) -> DesignLog | None:
    """The latest `logs/MONTH/TASK` whose task is one of the names, in the root or above it."""
    tasks = {form for name in names for form in (name, _kebab(name), _kebab(name, re.ASCII))}
    found = []
    for home in (root, *parents(root)):
        top = posixpath.join(home, logs)
        steps = (path[len(top) + 1 :].split("/") for path in _files_below(repository, top))
        found += [(s[0], f"{top}/{s[0]}/{s[1]}") for s in steps if len(s) > 2 and s[1] in tasks]
    latest = max(found, key=lambda month_and_folder: month_and_folder[0], default=None)
    return DesignLog(repository, latest[1]) if latest else None


def _kebab(name: str, flags: int = 0) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower(), flags))


def _files_below(repository: Repository, folder: str) -> list[str]:
    listed = (path for path in repository.paths if path.startswith(f"{folder}/"))
    return sorted([*listed, *repository.unlisted_files(folder)])
