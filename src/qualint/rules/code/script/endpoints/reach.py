"""The files in which a change can make a difference: those that import it, at any remove."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from qualint.rules.code.script.endpoints.imports import Imports
from qualint.workspace.scope import Scope


class Files(NamedTuple):
    serving: Sequence[str]  # with routes, handlers, mounts or pipes
    wiring: Sequence[str]  # of those, the ones that can cover the routes of other files
    reached: Sequence[str]  # of the first, the ones that are changed or import a change
    scope: Scope

    def to_judge(self, shared: Iterable[str]) -> Sequence[str]:
        """`shared` are files on which any route may rest without importing them."""
        is_narrow = len(self.reached) < len(self.serving)
        return self.serving if is_narrow and any(map(self.scope.touches, shared)) else self.reached


def reached_by(
    changed: Iterable[str], specifiers: Mapping[str, Iterable[str]], imports: Imports
) -> set[str]:
    """Resolving every import is slow, so only those that end in a fitting name are tried."""
    by_ending = _by_ending(specifiers)
    reached = set(changed)
    pending = list(reached)
    while pending:
        path = pending.pop()
        for name in _endings(path, imports):
            for importer, specifier in by_ending.get(name, ()):
                if importer not in reached and imports.target(importer, specifier).path == path:
                    reached.add(importer)
                    pending.append(importer)
    return reached


def _by_ending(specifiers: Mapping[str, Iterable[str]]) -> dict[str, list[tuple[str, str]]]:
    found = defaultdict(list)
    for importer, imported in specifiers.items():
        for specifier in imported:
            ending = _ending(specifier) or _ending(posixpath.normpath(f"{importer}/../{specifier}"))
            found[ending].append((importer, specifier))
    return found


def _endings(path: str, imports: Imports) -> set[str]:
    """Its own name, its folders' (for `index`, and an alias such as `libs/*/src`), and aliases."""
    return {"", *map(_ending, (*path.split("/"), *imports.nicknames.get(path, ())))}


def _ending(specifier: str) -> str:
    return specifier.rpartition("/")[2].partition(".")[0]
