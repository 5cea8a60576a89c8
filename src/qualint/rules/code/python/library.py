"""Finding the definition behind a dotted name, among the repository's Python files."""

from collections.abc import Mapping
from typing import NamedTuple

from qualint.parsing.python.preload import preload_libcst
from qualint.rules.api import Analysis, Analyzer, Run
from qualint.rules.code.declared.input_validation import CHECK
from qualint.rules.code.python.facts import Definitions, Flow
from qualint.rules.code.python.importing import ModuleIndex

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

    def __init__(
        self, run: Run, index: ModuleIndex, replaced: Mapping[str, bytes] | None = None
    ) -> None:
        """`replaced` gives other contents for some files."""
        self._run, self._index = run, index
        self._loaded: dict[str, Definitions] = dict.fromkeys(run.scope.deleted, Definitions())
        for path, data in (replaced or {}).items():
            self._loaded[path] = _definitions(path, data, run.settings.code.validators)
        self._wanted: set[str] = set()
        self.consulted: list[str] = []
        self.lacked = False  # whether a search has lacked a file; the caller resets both

    def load(self) -> None:
        """Read the files that searches have lacked."""
        paths = sorted(self._wanted)
        found = self._run.analyze(_ANALYZER, paths, self._run.settings.code.validators)
        self._loaded.update({path: found.get(path, Definitions()) for path in paths})
        self._wanted.clear()

    def find(self, name: str, importer: str, hops: int = _MOST_HOPS) -> Found | None:
        place = self._index.locate(name, importer) if hops else None
        if place is None:
            return None
        path, inner = place
        self.consulted.append(path)
        if path in self._loaded:
            return self._find_in(path, inner, hops)
        self._wanted.add(path)
        self.lacked = True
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
