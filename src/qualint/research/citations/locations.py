"""Finds the files that a manuscript names, as LaTeX, Pandoc and Quarto would."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from qualint.errors import UnreadableFileError
from qualint.research.citations.facts import Mention
from qualint.research.citations.filenames import NOTEBOOK_MARKDOWN, is_project_file
from qualint.research.citations.manuscript import Availability, Manuscript, NamedBibliography
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

# A macro, inline code, a template variable, a URL, or a path outside the project.
_NOT_A_PATH = re.compile(r"[\\#`${}<*]|^(?:r |~|[A-Za-z]+:)|\(.*[\"'].*\)")
_IN_TEX_DISTRIBUTIONS = re.compile(r"(?:xampl|biblatex-examples|IEEEexample|tugboat)\.bib")
_ABBREVIATIONS = re.compile(r"(?:IEEE(?:abrv|full)|mrabbrev|texnique)\.bib")
_BUILD_FILE = re.compile(r"(?:^|/)(?:\.?latexmkrc|(?:GNU)?[Mm]akefile|[^/]+\.(?:mk|sh))$")
_SUFFIXES = {
    **dict.fromkeys(("documentclass", "LoadClass"), ".cls"),
    **dict.fromkeys(("usepackage", "RequirePackage"), ".sty"),
}


class Locator:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def include(self, manuscript: Manuscript, named_in: str, mention: Mention) -> tuple[str, bool]:
        """The included file's path, and whether it exists."""
        name = manuscript.expanded(mention.text)
        names = [name]
        if manuscript.is_latex:
            suffix = _SUFFIXES.get(mention.command, ".tex")
            # A build can convert a Markdown chapter to the .tex file that is included.
            markdown = re.sub(r"\.(?:la)?tex$", "", name) + ".md"
            names = [name + suffix, *([name, markdown] if suffix == ".tex" else [])]
        folders = _search_path(manuscript, named_in, name)
        folders += parents(named_in)  # knitr can be set to work from the project's folder
        if mention.command.startswith("sub"):
            folders.insert(0, posixpath.dirname(named_in))
        candidates = [_joined(folder, one) for folder in folders for one in names]
        found = self._first_file(candidates)
        return found or candidates[0], found is not None

    def bibliography(
        self, manuscript: Manuscript, named_in: str, mention: Mention
    ) -> NamedBibliography:
        name = _with_suffix(manuscript, mention)
        candidates = [_joined(folder, name) for folder in _search_path(manuscript, named_in, name)]
        embedded = (one for facts in manuscript.files.values() for one in facts.embedded_files)
        if found := self._first_file(candidates):
            path, availability = found, Availability.FOUND
        elif name in map(manuscript.expanded, embedded) or _ABBREVIATIONS.fullmatch(name):
            path, availability = candidates[0], Availability.NO_ENTRIES
        elif self._is_external(manuscript, name, candidates[0]):
            path, availability = candidates[0], Availability.EXTERNAL
        else:
            path, availability = self._elsewhere(manuscript, name, candidates[0])
        return NamedBibliography(named_in, mention, candidates[0], path, availability)

    def _first_file(self, candidates: Sequence[str]) -> str | None:
        found = next(filter(self._repository.is_file, candidates), None)
        return found and self._repository.resolve(found)

    def _is_external(self, manuscript: Manuscript, name: str, path: str) -> bool:
        if _NOT_A_PATH.search(name) or _IN_TEX_DISTRIBUTIONS.fullmatch(name):
            return True
        if name.startswith("/") and not _project_folder(manuscript):
            return True
        is_generated = posixpath.basename(name) in manuscript.generated_files or self._is_built(
            name
        )
        return is_generated or self._repository.is_opaque(path) or self._is_ignored(path)

    def _is_ignored(self, path: str) -> bool:
        return bool(self._repository.ignored([path]))

    def _elsewhere(self, manuscript: Manuscript, name: str, path: str) -> tuple[str, Availability]:
        if other := self._repository.in_other_case(path):
            return other, Availability.WRONG_CASE
        namesakes = [one for one in self._repository.paths if one.endswith(f"/{name}")]
        if len(namesakes) == 1 and not manuscript.main.lower().endswith(NOTEBOOK_MARKDOWN):
            if re.search("BIBINPUTS|--resource-path", self._build_scripts):
                return namesakes[0], Availability.FOUND
            return namesakes[0], Availability.MISPLACED
        return path, Availability.MISSING

    def _is_built(self, name: str) -> bool:
        """Whether a build script writes the file, or takes it from a submodule."""
        file = re.escape(posixpath.basename(name))
        folder = r"(?:[\w.-]++/)*+"
        written = rf"^{folder}{file}[ \t]*+:(?!=)|(?:>|-[oO])[ \t]*+{folder}{file}\b"
        copied = re.findall(rf"(?<![\w./-])(?:[\w.-]++/)++{file}\b", self._build_scripts)
        is_written = re.search(written, self._build_scripts, re.MULTILINE) is not None
        return is_written or any(map(self._repository.is_opaque, copied))

    @cached_property
    def _build_scripts(self) -> str:
        texts = []
        for path in filter(_BUILD_FILE.search, self._repository.files):
            with suppress(UnreadableFileError):
                texts.append(self._repository.read_text(path))
        return "\n".join(texts)


def _with_suffix(manuscript: Manuscript, mention: Mention) -> str:
    name = manuscript.expanded(mention.text)
    needs_suffix = mention.command and not mention.command.startswith("add")
    return f"{name}.bib" if needs_suffix and not name.endswith(".bib") else name


def _search_path(manuscript: Manuscript, named_in: str, name: str) -> list[str]:
    own, main = posixpath.dirname(named_in), posixpath.dirname(manuscript.main)
    if name.startswith("/"):  # in Quarto, relative to the project
        return _project_folder(manuscript) or [own]
    if is_project_file(named_in) or manuscript.main.lower().endswith(NOTEBOOK_MARKDOWN):
        return [own, main, *_project_folder(manuscript)]
    # LaTeX and Pandoc look in the working directory, which can be any folder above the file.
    return [main, own, *parents(main)]


def _project_folder(manuscript: Manuscript) -> list[str]:
    configs = (path for path in manuscript.files if "_quarto." in posixpath.basename(path))
    return [posixpath.dirname(path) for path in configs]


def _joined(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name.lstrip("/")))
