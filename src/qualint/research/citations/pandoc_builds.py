"""Markdown chapters whose bibliography is given to Pandoc by a script or a YAML file.

Scripts are not run, so which files they pass to Pandoc is unknown. `Comparison` counts a chapter
only if its citations show that it was written for this bibliography.
"""

import posixpath
import re
from collections.abc import Iterable

from qualint.errors import UnreadableFileError
from qualint.research.roles import Role, Roles
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

_BUILD_FILE = re.compile(r"(?:GNU)?[Mm]akefile|[Jj]ustfile|[^_].*\.(?:mk|sh|bat|ps1|ya?ml)")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_CITATION_OPTION = re.compile(r"citeproc|--(?:bibliography|natbib|biblatex)")
_YAML_KEY = re.compile(r"^(?:metadata:(?:\n[ \t].*)*?\n[ \t]+)?bibliography:", re.MULTILINE)
_BIB_NAME = re.compile(r"(?<![\w.-])[\w-][\w.-]{0,200}\.bib\b")
_BRACKETED_CITATION = re.compile(r"[\[ ;]-?@\w[^\[\]]{0,300}\]|\\\w*cite")
_NOT_A_CHAPTER = re.compile(
    r"(?:_|readme|change|news|history|contributing|claude|agents).*", re.IGNORECASE
)


def find_builds(repository: Repository) -> dict[str, list[str]]:
    """For each file that runs or configures Pandoc, the bibliographies that it names."""
    below = _bibliographies_below(repository.files)
    builds = {}
    for path in repository.files if below else ():
        folder, name = posixpath.split(path)
        if folder in below and _BUILD_FILE.fullmatch(name):
            text = _COMMENT.sub("", _text(repository, path))
            if _cites_with_pandoc(name, text) and (named := _named_in(text, below[folder])):
                builds[path] = named
    return builds


def _bibliographies_below(files: Iterable[str]) -> dict[str, list[str]]:
    below: dict[str, list[str]] = {}
    for path in (path for path in files if path.endswith(".bib")):
        for folder in parents(path):
            below.setdefault(folder, []).append(path)
    return below


def _cites_with_pandoc(name: str, text: str) -> bool:
    if name.endswith((".yml", ".yaml")) and _YAML_KEY.search(text):
        return True
    return "pandoc" in text.lower() and _CITATION_OPTION.search(text) is not None


def _named_in(text: str, below: list[str]) -> list[str]:
    """Paths are usually built from variables, so only file names are compared."""
    names = dict.fromkeys(_BIB_NAME.findall(text))
    if not names:
        return _only_one(below)
    paths = ([one for one in below if posixpath.basename(one) == name] or [name] for name in names)
    return [path for same_name in paths for path in same_name]


def only_bibliography(repository: Repository, folder: str) -> list[str]:
    """The .bib file below a folder, if there is just one."""
    return _only_one(_bibliographies_below(repository.files).get(folder, []))


def _only_one(paths: list[str]) -> list[str]:
    roles = Roles()
    not_exports = [path for path in paths if roles.of(path) is Role.BIBLIOGRAPHY]
    return not_exports if len(not_exports) == 1 else []


def possible_chapters(repository: Repository, paths: Iterable[str]) -> list[str]:
    """A quick test, so that ordinary Markdown files are never parsed."""
    named = (path for path in paths if not _NOT_A_CHAPTER.fullmatch(posixpath.basename(path)))
    return [path for path in named if _BRACKETED_CITATION.search(_text(repository, path))]


def _text(repository: Repository, path: str) -> str:
    try:
        return repository.read_text(path)
    except UnreadableFileError:
        return ""
