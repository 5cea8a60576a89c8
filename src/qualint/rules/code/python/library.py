"""Finding the definition behind a dotted name, among the repository's Python files."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from qualint.parsing.python.preload import preload_libcst
from qualint.rules.api import Analysis, Analyzer, Run
from qualint.rules.code.declared.input_validation import CHECK
from qualint.rules.code.kinds import Kind, kind_of
from qualint.rules.code.python.facts import Definitions, Flow
from qualint.rules.code.python.names import module_name
from qualint.workspace.scope import parents

_MOST_HOPS = 6  # through re-exports and base classes


def _definitions(path: str, data: bytes, validators: tuple[str, ...]) -> Definitions:
    preload_libcst()
    from qualint.rules.code.python.definitions import definitions_in

    return definitions_in(path, data, validators)


def _analyze(path: str, data: bytes, validators: tuple[str, ...]) -> Analysis[Definitions]:
    return Analysis(facts=_definitions(path, data, validators))


_ANALYZER = Analyzer("Python helpers", CHECK, _analyze, Definitions)


class Found(NamedTuple):
    path: str
    name: str  # inside its module
    flow: Flow | None  # of a function
    bases: tuple[str, ...]  # of a class


class Library:
    """Files are read in batches: a search notes those that it lacked, and `load` reads them."""

    def __init__(self, run: Run, replaced: Mapping[str, bytes] | None = None) -> None:
        """`replaced` gives other contents for some files."""
        self._run = run
        self._loaded: dict[str, Definitions] = dict.fromkeys(run.scope.deleted, Definitions())
        for path, data in (replaced or {}).items():
            self._loaded[path] = _definitions(path, data, run.settings.code.validators)
        self._wanted: set[str] = set()
        self._places: dict[tuple[str, str], list[tuple[str, str]]] = {}
        self.consulted: list[str] = []
        self.lacked = False  # whether a search has lacked a file; the caller resets both
        everything = (*run.repository.paths, *run.scope.deleted)
        self._paths = {path for path in everything if path.endswith(".py")}
        self._by_last_name: dict[str, list[str]] = defaultdict(list)
        for path in sorted(self._paths):
            self._by_last_name[module_name(path).rpartition(".")[2]].append(path)

    def load(self) -> None:
        """Read the files that searches have lacked."""
        paths = sorted(self._wanted)
        found = self._run.analyze(_ANALYZER, paths, self._run.settings.code.validators)
        self._loaded.update({path: found.get(path, Definitions()) for path in paths})
        self._wanted.clear()

    def find(self, name: str, importer: str, hops: int = _MOST_HOPS) -> Found | None:
        if (name, importer) not in self._places:
            self._places[name, importer] = list(self._modules(name, importer))
        for path, inner in self._places[name, importer] if hops else ():
            self.consulted.append(path)
            if path not in self._loaded:
                self._wanted.add(path)
                self.lacked = True
            elif found := self._find_in(path, inner, hops):
                return found
        return None

    def _find_in(self, path: str, name: str, hops: int) -> Found | None:
        module = self._loaded[path]
        if name in module.functions or name in module.bases:
            return Found(path, name, module.functions.get(name), module.bases.get(name, ()))
        head, dot, rest = name.partition(".")
        if head in module.bases:
            elsewhere = [f"{base}.{rest}" for base in module.bases[head]]
        elif head in module.aliases:
            elsewhere = [module.aliases[head] + dot + rest]
        else:
            elsewhere = [f"{star}.{name}" for star in module.stars]
        return next(filter(None, (self.find(each, path, hops - 1) for each in elsewhere)), None)

    def _modules(self, name: str, importer: str) -> Iterator[tuple[str, str]]:
        """The file of the longest module that the name begins with, and the rest of the name."""
        parts, beside = name.split("."), set(parents(importer))
        for size in range(len(parts) - 1, 0, -1):
            module, namesakes = ".".join(parts[:size]), self._by_last_name[parts[size - 1]]
            if paths := [path for path in namesakes if module in self._importable_as(path)]:
                nearest = max(paths, key=lambda path: len(beside.intersection(parents(path))))
                yield nearest, ".".join(parts[size:])
                return

    def _importable_as(self, path: str) -> Iterator[str]:
        """Any folder that is not itself a package may be on the import path."""
        if kind_of(path) is Kind.VENDORED:
            return
        parts, folders = module_name(path).split("."), path.split("/")
        for start, first in enumerate(parts):
            is_root = "/".join([*folders[:start], "__init__.py"]) not in self._paths
            if start == 0 or (is_root and first not in sys.stdlib_module_names):
                yield ".".join(parts[start:])
