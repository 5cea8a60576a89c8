"""The names that a module provides, with those that it re-exports."""

from collections.abc import Mapping
from functools import cache

from qualint.analysis.modules import Located, Locator, Status, is_python
from qualint.rules.code.imports.facts import Module, submodule


class Exports:
    def __init__(self, facts: Mapping[str, Module], locator: Locator) -> None:
        self._facts, self._locator = facts, locator
        self.of = cache(self._of)

    def has(self, module: Located, name: str) -> bool:
        """True when in doubt."""
        return any((names := self.of(path)) is None or name in names for path in module.files)

    def sources(self, module: Located) -> list[str]:
        """The module's files and all that they re-export. `""` is a module that we cannot see."""
        sources = list(module.files)
        for source in sources:
            for star in self._facts[source].stars if source in self._facts else ():
                target = self._locator.find(source, star)
                files = target.files if target.status is Status.FOUND else ("",)
                sources += [file for file in files if file not in sources]
        return sources

    def submodules(self, importer: str, specifier: str, name: str) -> list[Located]:
        """The modules that a name may be instead, when it is taken from a Python package."""
        if not is_python(importer):
            return []
        find = self._locator.find
        packages = (p for p in self.sources(find(importer, specifier)) if p.endswith("__init__.py"))
        return [
            find(importer, submodule(specifier, name)),
            *(find(p, f".{name}") for p in packages),
        ]

    def _of(self, path: str) -> frozenset[str] | None:
        names: set[str] = set()
        for source in self.sources(Located(path)):
            own = self._facts[source].exports if source in self._facts else None
            if own is None:
                return None
            names |= own if source == path or is_python(path) else own - {"default"}
        return frozenset(names)
