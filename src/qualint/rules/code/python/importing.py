"""Which of the repository's Python files an import leads to."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from qualint.rules.code.python.names import module_name
from qualint.workspace.file_kinds import FileKind as Kind
from qualint.workspace.file_kinds import kind_of
from qualint.workspace.scope import parents


class ModuleIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {path for path in paths if path.endswith(".py")}
        self._by_last_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self._paths):
            self._by_last_name[module_name(path).rpartition(".")[2]].append(path)
        # The handlers of an application ask for the same few names again and again.
        self.locate = cache(self._locate)
        self._files_of = cache(self._search)

    def _locate(self, name: str, importer: str) -> tuple[str, str] | None:
        """The file of the longest module that the name begins with, and the rest of the name."""
        for module in _prefixes(name):
            if paths := self._files_of(module):
                beside = set(parents(importer))
                nearest = max(paths, key=lambda path: len(beside.intersection(parents(path))))
                return nearest, name[len(module) + 1 :]
        return None

    def _search(self, module: str) -> list[str]:
        namesakes = self._by_last_name.get(module.rpartition(".")[2], ())
        return [path for path in namesakes if module in self._importable_as(path)]

    def _importable_as(self, path: str) -> Iterator[str]:
        """Any folder that is not itself a package may be on the import path."""
        if kind_of(path) is Kind.VENDORED:
            return
        parts, folders = module_name(path).split("."), path.split("/")
        for start, first in enumerate(parts):
            is_root = "/".join([*folders[:start], "__init__.py"]) not in self._paths
            if start == 0 or (is_root and first not in sys.stdlib_module_names):
                yield ".".join(parts[start:])


def _prefixes(name: str) -> Iterator[str]:
    """`a.b` and `a` for `a.b.c`."""
    while name := name.rpartition(".")[0]:
        yield name
