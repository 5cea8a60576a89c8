"""The sources that a command works on: the project's own, and files named on the command line."""

import logging
import os
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from qualint.errors import UnreadableFileError
from qualint.research.cache import TypedCache
from qualint.research.citations.discovery import CitedFiles
from qualint.research.formats import read_records
from qualint.research.formats.native import id_in_name
from qualint.research.identifiers import read_doi
from qualint.research.lookups.options import Progress
from qualint.research.record import Problem, Reading
from qualint.research.roles import APPRAISALS_SUFFIX, REPORTS_FOLDER, Role, Roles, may_hold_sources
from qualint.research.source import Source, SourceFile, collect, read_source_file
from qualint.workspace.cache import Cache, content_id
from qualint.workspace.files import MAX_FILE_BYTES, name_in, read_file
from qualint.workspace.repository import Repository
from qualint.workspace.walk import walk

Item = TypeVar("Item")

log = logging.getLogger("qualint")


class SourceReader:
    """Reads source files, but parses only those that changed."""

    def __init__(self, repository: Repository, cache: Cache) -> None:
        self.repository = repository
        self._cache = TypedCache(cache, "source files", SourceFile)

    def read_all(self, paths: Sequence[str], progress: Progress) -> dict[str, SourceFile]:
        files = {}
        with progress("Reading sources", len(paths)) as advance:
            for path in paths:
                files[path] = self._read(path)
                advance(1)
        return files

    def read_named(self, paths: Iterable[str], known: Container[str]) -> dict[str, SourceFile]:
        """Files anywhere on disk, each with its saved appraisals."""
        wanted = list(paths)
        saved = (path + APPRAISALS_SUFFIX for path in list(wanted))
        wanted += (path for path in saved if os.path.isfile(self.repository.root / path))  # noqa: PTH113 (never raises)
        return {path: self._read(path, is_named=True) for path in wanted if path not in known}

    def _read(self, path: str, *, is_named: bool = False) -> SourceFile:
        try:
            if is_named:  # the user may name a file anywhere
                data = read_file(self.repository.root / path, shown_as=path)
            else:
                data = self.repository.read_bytes(path, MAX_FILE_BYTES)
            return self._parsed(path, data)
        except UnreadableFileError as error:
            return SourceFile(problems=(Problem.of_unread(error),))

    def save(self) -> None:
        self._cache.save()

    def _parsed(self, path: str, data: bytes) -> SourceFile:
        key = f"{content_id(data)} {path}"
        file = self._cache.get(key)
        if file is None:
            file = read_source_file(path, data)
            self._cache.put(key, file)
        if file.skipped:
            log.info("%s contains no source: %s", path, file.skipped)
        return file


@dataclass(frozen=True)
class Selection:
    """The sources and files that a command's arguments select."""

    sources: list[Source]
    files: dict[str, SourceFile]  # their files, and named files that did not parse
    not_found: dict[str, list[str]]  # arguments that give no source, each with its files
    # The project's own, and those that were named.
    all_sources: list[Source]
    all_files: dict[str, SourceFile]


def source_paths(repository: Repository, roles: Roles) -> list[str]:
    """Ignored files count here, though not for `check`: .aiwg is often kept out of git."""
    unlisted = (path for f in roles.folders if f != "." for path in repository.unlisted_files(f))
    paths = {*repository.files, *(path for path in unlisted if not repository.is_excluded(path))}
    return sorted(path for path in paths if roles.of(path) is Role.SOURCE)


def select(
    arguments: Sequence[str],
    roles: Roles,
    reader: SourceReader,
    progress: Progress,
    with_cited: bool,
) -> Selection:
    """Each argument is an id, a DOI, a file or a folder.

    With no argument it is every source. The manuscripts' bibliographies count as sources if the
    project has no others, or `with_cited` is set.
    """
    repository, cited = reader.repository, CitedFiles(reader.repository)
    files = reader.read_all(source_paths(repository, roles), progress)
    named = {argument: _named_files(argument, roles, cited) for argument in arguments}
    files |= reader.read_named([path for paths in named.values() for path in paths], files)
    if not arguments and (with_cited or not _holds_sources(files)):
        files |= reader.read_named(cited.of_all_manuscripts(), files)
    selection = _selection(named, files)
    if any(not paths for paths in selection.not_found.values()):
        # A citation key can be named without its file.
        others = cited.of_all_manuscripts() or roles.sort(repository.files)[Role.BIBLIOGRAPHY]
        selection = _selection(named, files | reader.read_named(others, files))
    reader.save()
    return selection


def _holds_sources(files: dict[str, SourceFile]) -> bool:
    return any(file.records or file.unread for file in files.values())


def _named_files(argument: str, roles: Roles, cited: CitedFiles) -> list[str]:
    """Naming a manuscript selects its bibliographies."""
    paths = _files_at(argument, cited.repository.root)
    is_one_file = len(paths) == 1 and roles.of(paths[0]) is None
    return (cited.of_manuscript(paths[0]) if is_one_file else []) or paths


def _selection(named: dict[str, list[str]], files: dict[str, SourceFile]) -> Selection:
    sources = collect(files)
    return (
        _chosen(named, sources, files) if named else Selection(sources, files, {}, sources, files)
    )


def _chosen(
    named: dict[str, list[str]], sources: list[Source], files: dict[str, SourceFile]
) -> Selection:
    by_key = _index((key, source) for source in sources for key in _keys(source))
    broken = _index(_broken_files(files))
    chosen: dict[str, Source] = {}
    paths: list[str] = []
    not_found = {}
    for argument, its_files in named.items():
        keys = _keys_of_argument(argument, its_files)
        found, unreadable = _under(keys, by_key), _under(keys, broken)
        chosen |= {source.id: source for source in found}
        paths += [*its_files, *unreadable, *(path for source in found for path in source.paths)]
        if not found and not unreadable:
            not_found[argument] = its_files
    return Selection(
        list(chosen.values()), _with_appraisals(paths, files), not_found, sources, files
    )


def _with_appraisals(paths: list[str], files: dict[str, SourceFile]) -> dict[str, SourceFile]:
    names = (name for path in paths for name in (path, path + APPRAISALS_SUFFIX))
    return {name: files[name] for name in names if name in files}


def _broken_files(files: dict[str, SourceFile]) -> Iterator[tuple[str, str]]:
    for path in (path for path, file in files.items() if file.unread):
        yield f"/{path}", path
        if ref := id_in_name(path):
            yield ref.casefold(), path


def _keys_of_argument(argument: str, paths: list[str]) -> list[str]:
    return [f"/{path}" for path in paths] or [read_doi(argument).value or argument.casefold()]


def _under(keys: list[str], index: dict[str, list[Item]]) -> list[Item]:
    return [item for key in keys for item in index.get(key, ())]


def _keys(source: Source) -> list[str]:
    return [
        source.id.casefold(),
        *filter(None, [source.record.doi]),
        *(f"/{p}" for p in source.paths),
    ]


def _index(pairs: Iterable[tuple[str, Item]]) -> dict[str, list[Item]]:
    index: dict[str, list[Item]] = {}
    for key, item in pairs:
        index.setdefault(key, []).append(item)
    return index


def _files_at(argument: str, root: Path) -> list[str]:
    """Relative to the root if they are inside it."""
    if not argument or not os.path.exists(argument):  # noqa: PTH110 (never raises)
        return []
    place = Path(os.path.realpath(argument))
    files = [place]
    if place.is_dir():
        files = [file for file in files_below(place) if may_hold_sources(file.name)]
    paths = (name_in(root, file) for file in files)
    return [path for path in paths if not path.startswith(f"{REPORTS_FOLDER}/")]


def files_below(folder: Path) -> list[Path]:
    """The files in a folder that was named on the command line, including ignored ones."""
    return sorted(filter(Path.is_file, (folder / path for path in walk(folder, ""))))


def read_files(paths: Iterable[Path]) -> dict[str, Reading]:
    """Each file, and each file below a folder, with all its records."""
    files = (file for path in paths for file in (files_below(path) if path.is_dir() else [path]))
    return {file.as_posix(): _reading_of(file) for file in files}


def _reading_of(path: Path) -> Reading:
    try:
        return read_records(path.as_posix(), read_file(path))
    except UnreadableFileError as error:
        return Reading(None, problems=(Problem.of_unread(error),))
