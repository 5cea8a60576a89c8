"""Groups the files of a repository into manuscripts."""

import os
import posixpath
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from qualint.errors import UnreadableFileError
from qualint.research.citations.facts import FileFacts, Mention
from qualint.research.citations.filenames import (
    LATEX_DOCUMENTS,
    MAX_MANUSCRIPT_BYTES,
    NOTEBOOK_MARKDOWN,
    PLAIN_MARKDOWN,
    is_build_output,
    is_plain_markdown,
    is_project_file,
    starting_files,
)
from qualint.research.citations.locations import Locator
from qualint.research.citations.manuscript import Availability, Manuscript, NamedBibliography
from qualint.research.citations.pandoc_builds import (
    find_builds,
    only_bibliography,
    possible_chapters,
)
from qualint.research.roles import is_sample
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents
from qualint.workspace.text import decode

# Gives the facts of those paths that it could read.
Loader = Callable[[Sequence[str]], Mapping[str, FileFacts]]


def read_facts(path: str, data: bytes) -> FileFacts:
    """Each reader is imported only when a file needs it."""
    text, lowered = decode(data).text, path.lower()
    if lowered.endswith((".yml", ".yaml")):
        from qualint.research.citations.projects import read_project_file

        return read_project_file(text)
    if lowered.endswith((*NOTEBOOK_MARKDOWN, *PLAIN_MARKDOWN)):
        from qualint.research.citations.pandoc import read_markdown

        return read_markdown(text)
    from qualint.research.citations.latex import read_latex

    return read_latex(text)


def find_manuscripts(
    repository: Repository, starts: Sequence[str], load: Loader
) -> list[Manuscript]:
    """`starts` comes from `starting_files`."""
    return _Finder(repository, load).find(starts)


class CitedFiles:
    """The bibliographies that a repository's manuscripts load, git-ignored ones included."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def of_all_manuscripts(self) -> list[str]:
        return self._of(one for one in self._manuscripts if not is_sample(one.main))

    def of_manuscript(self, path: str) -> list[str]:
        """Empty if the file is not part of a manuscript."""
        if not starting_files(self.repository, [path]):
            return []
        return self._of(one for one in self._manuscripts if path in one.files)

    def _of(self, manuscripts: Iterable[Manuscript]) -> list[str]:
        paths = (named.path for one in manuscripts for named in one.bibliographies)
        # A manuscript comes with the repository, so it may not point outside it.
        inside = (path for path in paths if self.repository.resolve(path))
        return sorted({path for path in inside if os.path.isfile(self.repository.root / path)})  # noqa: PTH113 (never raises)

    @cached_property
    def _manuscripts(self) -> list[Manuscript]:
        starts = starting_files(self.repository, self.repository.files)
        return find_manuscripts(self.repository, starts, self._load)

    def _load(self, paths: Sequence[str]) -> dict[str, FileFacts]:
        found = {}
        for path in paths:
            try:
                data = self.repository.read_bytes(path, MAX_MANUSCRIPT_BYTES)
                found[path] = read_facts(path, data)
            except UnreadableFileError as error:
                found[path] = FileFacts(error=error.cause)
        return found


class _Finder:
    def __init__(self, repository: Repository, load: Loader) -> None:
        self._repository = repository
        self._load = load
        self._locator = Locator(repository)
        self._facts: dict[str, FileFacts] = {}

    def find(self, starts: Sequence[str]) -> list[Manuscript]:
        self._read(starts)
        configs = list(filter(is_project_file, starts))
        manuscripts = [*self._quarto_projects(configs), *self._bookdown_projects(starts)]
        taken = {path for manuscript in manuscripts for path in manuscript.files}
        mains = (path for path in starts if path not in taken and self._facts[path].is_main)
        manuscripts += (self._manuscript(path) for path in mains)
        found = list(map(self._with_bibliographies, _outermost(manuscripts)))
        return [*found, *self._pandoc_builds({path for one in found for path in one.files})]

    def _read(self, paths: Iterable[str]) -> None:
        if new := [path for path in dict.fromkeys(paths) if path not in self._facts]:
            found = self._load(new)
            self._facts |= {p: found.get(p) or FileFacts(error="it could not be read") for p in new}

    def _quarto_projects(self, configs: Sequence[str]) -> Iterator[Manuscript]:
        projects = {posixpath.dirname(p): p for p in configs if "/_quarto." in f"/{p}"}
        for folder, path in projects.items():
            from qualint.research.citations.projects import quarto_documents

            rendered = quarto_documents(folder, self._facts[path], self._repository.files)
            documents = [one for one in rendered if _nearest(projects, one) == folder]
            documents += self._linked_chapters(folder, self._facts[path].chapters)
            yield from self._quarto_manuscripts(path, documents, configs)

    def _linked_chapters(self, folder: str, names: Sequence[str]) -> Iterator[str]:
        """A book needs an index.qmd, which is sometimes a link to its first chapter."""
        for path in (posixpath.normpath(posixpath.join(folder, name)) for name in names):
            if self._repository.is_file(path) and path != (real := self._repository.resolve(path)):
                yield real or path

    def _quarto_manuscripts(
        self, project: str, documents: list[str], configs: Sequence[str]
    ) -> Iterator[Manuscript]:
        self._read(documents)
        if documents and self._facts[project].is_book:
            yield self._manuscript(*documents, *_configs_for(documents, project, configs))
            return
        for path in documents:
            manuscript = self._manuscript(path, *_configs_for([path], project, configs))
            # Quarto also renders files such as NEWS.md, which thank people by their handles.
            manuscript.has_handles = (
                is_plain_markdown(path) and not self._facts[path].bibliographies
            )
            yield manuscript

    def _bookdown_projects(self, starts: Sequence[str]) -> Iterator[Manuscript]:
        configs = {posixpath.dirname(p): p for p in starts if "/_bookdown." in f"/{p}"}
        for index in starts:
            folder, name = posixpath.split(index)
            if name.lower() == "index.rmd" and (folder in configs or self._facts[index].is_book):
                from qualint.research.citations.projects import bookdown_chapters

                config = self._facts[configs[folder]] if folder in configs else FileFacts()
                chapters = bookdown_chapters(folder, config, self._repository.files)
                yield self._manuscript(index, *chapters, *filter(None, [configs.get(folder)]))

    def _pandoc_builds(self, taken: Container[str]) -> Iterator[Manuscript]:
        builds = find_builds(self._repository)
        by_folder: dict[str, Manuscript] = {}
        for path, bibliographies in builds.items():
            manuscript = by_folder.setdefault(posixpath.dirname(path), Manuscript(path))
            manuscript.is_guessed = True
            manuscript.files[path] = FileFacts()
            manuscript.bibliographies += (self._named_by_build(path, one) for one in bibliographies)
        for path in self._unclaimed_markdown(by_folder, taken) if builds else ():
            by_folder[_nearest(by_folder, path)].files[path] = self._facts[path]
        return (one for one in by_folder.values() if not one.files.keys() <= builds.keys())

    def _guess_bibliography(self, manuscript: Manuscript) -> None:
        """A template or an output format can name it, and those are not read."""
        if not manuscript.is_latex and manuscript.lacks_bibliography:
            for path in only_bibliography(self._repository, posixpath.dirname(manuscript.main)):
                manuscript.is_guessed = True
                manuscript.bibliographies.append(self._named_by_build(manuscript.main, path))

    def _named_by_build(self, build: str, path: str) -> NamedBibliography:
        exists = self._repository.is_file(path)
        availability = Availability.FOUND if exists else Availability.EXTERNAL
        return NamedBibliography(build, Mention(path, 1), path, path, availability)

    def _unclaimed_markdown(self, folders: Container[str], taken: Container[str]) -> list[str]:
        repository = self._repository
        markdown = (
            path for path in filter(is_plain_markdown, repository.files) if path not in taken
        )
        inside = (path for path in markdown if any(up in folders for up in parents(path)))
        paths = possible_chapters(
            repository, (p for p in inside if not is_build_output(repository, p))
        )
        self._read(paths)
        return [path for path in paths if not self._facts[path].bibliographies]

    def _manuscript(self, main: str, *others: str) -> Manuscript:
        manuscript = Manuscript(main)
        # By path, whether a conditional includes it.
        pending = dict.fromkeys((main, *others), False)
        while pending:
            self._read(pending)
            manuscript.files |= {path: self._facts[path] for path in pending}
            manuscript.conditional_files |= {path for path in pending if pending[path]}
            found = [pair for path in pending for pair in self._includes(manuscript, path)]
            # Sorted so that a file which is also included unconditionally counts as such.
            pending = dict(sorted(found, key=lambda pair: not pair[1]))
        return manuscript

    def _includes(self, manuscript: Manuscript, path: str) -> Iterator[tuple[str, bool]]:
        for mention in manuscript.in_effect(self._facts[path].includes):
            target, exists = self._locator.include(manuscript, path, mention)
            if not exists:
                manuscript.missing_includes[target] = mention
            elif target not in manuscript.files:
                yield target, not manuscript.is_certain(path, mention)

    def _with_bibliographies(self, manuscript: Manuscript) -> Manuscript:
        manuscript.bibliographies = [
            self._locator.bibliography(manuscript, path, mention)
            for path, facts in manuscript.files.items()
            for mention in manuscript.in_effect(facts.bibliographies)
            # A class or package passes on its argument: the manuscript names the real file.
            if path.lower().endswith(LATEX_DOCUMENTS) or "#" not in mention.text
        ]
        self._guess_bibliography(manuscript)
        return manuscript


def _nearest(folders: Container[str], path: str) -> str:
    return next(up for up in parents(path) if up in folders)


def _configs_for(documents: Sequence[str], project: str, configs: Sequence[str]) -> list[str]:
    """The project's config and profiles, and each `_metadata.yml` above a document."""
    top = posixpath.dirname(project)
    folders = {up for path in documents for up in parents(path) if len(up) >= len(top)}
    return [p for p in configs if posixpath.dirname(p) in folders and "_bookdown." not in p]


def _outermost(manuscripts: list[Manuscript]) -> list[Manuscript]:
    """Without subfiles and child documents, which are checked as part of their parent."""
    by_main = {one.main: one for one in manuscripts}
    included = {
        path
        for one in manuscripts
        for path in one.files
        if path in by_main and one.main not in by_main[path].files
    }
    return [one for one in manuscripts if one.main not in included]
