"""The names that a module provides, with those that it re-exports."""

from collections.abc import Callable, Mapping
from functools import cache

from qualint.analysis.modules import Located, Status
from qualint.rules.code.imports.facts import Module, submodule

_Find = Callable[[str, str], Located]


class Exports:
    def __init__(self, facts: Mapping[str, Module], find: _Find, is_python: bool) -> None:
        self._facts, self._find, self._is_python = facts, find, is_python
        self.of = cache(self._of)

    def has(self, module: Located, name: str) -> bool:
        """True when in doubt."""
        return any((names := self.of(path)) is None or name in names for path in module.files)

    def sources(self, module: Located) -> list[str]:
        """The module's files and all that they re-export. `""` is a module that we cannot see."""
        sources = list(module.files)
        for source in sources:
            for star in self._facts[source].stars if source in self._facts else ():
                target = self._find(source, star)
                files = target.files if target.status is Status.FOUND else ("",)
                sources += [file for file in files if file not in sources]
        return sources

    def submodules(self, importer: str, specifier: str, name: str) -> list[Located]:
        """The modules that a name may be instead, when it is taken from a Python package."""
        sources = self.sources(self._find(importer, specifier))
        inner = (self._find(path, f".{name}") for path in sources if path.endswith("__init__.py"))
        return [self._find(importer, submodule(specifier, name)), *inner] if self._is_python else []

    def _of(self, path: str) -> frozenset[str] | None:
        names: set[str] = set()
        for source in self.sources(Located(path)):
            own = self._facts[source].exports if source in self._facts else None
            if own is None:
                return None
            names |= own if source == path or self._is_python else own - {"default"}
        return frozenset(names)
