"""CI systems show a finding only on a line of a real file. This picks one if a finding has none."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from qualint.engine.source_text import SourceText, source_of
from qualint.model import Finding, Location
from qualint.workspace.repository import Repository

_Key = tuple[str, int | None, int]  # path, cell, line
_FRONT_PAGES = ("SKILL.md", "CLAUDE.md", "AGENTS.md", "README.md")
_CELL_TYPE = re.compile(r'([ \t]+)"cell_type":')


def pins_for(findings: Sequence[Finding], repository: Repository) -> dict[_Key, Location]:
    by_path: defaultdict[str, set[_Key]] = defaultdict(set)
    for finding in findings:
        for place in (*finding.places, *finding.flow):
            by_path[place.path].add((place.path, place.cell, place.line))
    return dict(pin for path, keys in by_path.items() for pin in _pins(repository, path, keys))


def _pins(repository: Repository, path: str, keys: set[_Key]) -> Iterable[tuple[_Key, Location]]:
    real = repository.resolve(path)
    if real is None or not repository.is_file(real):
        nearby = _file_near(repository, path) or path
        return ((key, Location(nearby)) for key in keys)
    if any(cell for _path, cell, _line in keys):
        return _in_notebook(source_of(repository, real), keys)
    return ((key, Location(real, key[2])) for key in keys if real != path)


def _file_near(repository: Repository, path: str) -> str | None:
    """A file of the nearest folder that has any, preferably the one that people open first."""
    folder = path.rstrip("/")
    while True:
        names = sorted(repository.list_dir(folder), key=lambda name: name not in _FRONT_PAGES)
        paths = (posixpath.join(folder, name) for name in names)
        if found := next(filter(repository.is_file, paths), None):
            return repository.resolve(found)
        if folder == posixpath.dirname(folder):
            return next(iter(repository.files), None)
        folder = posixpath.dirname(folder)


def _in_notebook(source: SourceText, keys: set[_Key]) -> Iterator[tuple[_Key, Location]]:
    """Jupyter saves each line of a cell on a line of its own. For other layouts it is a guess."""
    lines = source.lines()
    indent = next((found[1] for found in map(_CELL_TYPE.match, lines) if found), "")
    starts = [n for n, line in enumerate(lines, 1) if line.startswith(f'{indent}"source":')]
    for key in keys:
        _path, cell, line = key
        if cell and cell <= len(starts):
            start = starts[cell - 1]
            line = min(start + line, len(lines)) if lines[start - 1].endswith("[") else start
        elif cell:
            line = 1
        yield key, Location(source.path, line)
