"""Which imports a change can break, found without decoding the facts of every file."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

import msgspec

from qualint.analysis.modules import Locator, is_manifest
from qualint.analysis.modules.located import folder_of
from qualint.rules.code.checker import Project
from qualint.rules.code.imports.facts import Import, Module, key_of

_Index = dict[str, tuple[str | None, str]]  # by path: git's id of the content, and its keys
_STALE_ENTRIES = 20  # with fewer, decoding them again costs less than saving the index


class Importers:
    """An index from the key of a module (see `key_of`) to the files that may import it."""

    def __init__(self, project: Project[Module], locator: Locator) -> None:
        self._project, self._locator = project, locator
        self._is_python = project.language == "python"
        self.settings = tuple(sorted(filter(self._is_setting, project.run.scope.changed)))

    def affected(self) -> Iterator[tuple[str, list[Import]]]:
        """Each file to check, with those of its imports that need it."""
        scope, facts = self._project.run.scope, self._project.facts
        if scope.is_whole:
            self.mentioning(())  # prepares the index for the next commit
        folders = tuple(map(self._reach, self.settings))
        whole = {path for path in facts.paths if path in scope or path.startswith(folders)}
        yield from ((path, facts[path].imports) for path in sorted(whole) if path in facts)
        if len(whole) < len(facts.paths):
            yield from (
                pair for pair in self._importing(self._changed_keys()) if pair[0] not in whole
            )

    def _importing(self, keys: set[str]) -> Iterator[tuple[str, list[Import]]]:
        for path in self.mentioning(keys):
            imports = self._project.facts[path].imports
            yield path, [each for each in imports if not keys.isdisjoint(self._keys(path, each))]

    def mentioning(self, keys: Iterable[str]) -> list[str]:
        index, words = self._index, [f" {key} " for key in keys]
        return sorted({p for word in words for p, (_, text) in index.items() if word in text})

    def _is_setting(self, path: str) -> bool:
        """Whether the file can affect imports that do not name it."""
        if path.endswith((".gitignore", "conftest.py")) or ".config." in path or ".d.ts" in path:
            return self._is_python == path.endswith(".py") or path.endswith(".gitignore")
        is_node = path.endswith((".json", ".jsonc", "yarn.lock", "bun.lock", "lock.yaml"))
        return is_manifest(path) and is_node != self._is_python

    def _reach(self, setting: str) -> str:
        """The prefix of the paths that a setting applies to. Any project may extend a tsconfig."""
        is_shared = "sconfig" in setting or setting.endswith((".txt", ".in"))
        return "" if is_shared else posixpath.join(folder_of(setting), "")

    def _changed_keys(self) -> set[str]:
        """The keys of the changed files, and of the modules that re-export them with a star."""
        keys: set[str] = set()
        pending = set(self._project.run.scope.changed)
        while new := {key for path in pending for key in self._keys_of_file(path)} - keys:
            keys |= new
            pending = set(self.mentioning(f"*{key}" for key in new))
        return keys

    def _keys_of_file(self, path: str) -> Iterator[str]:
        yield key_of(path)
        if path in self._project.run.scope.deleted:  # its folders may be gone with it
            yield from map(key_of, folder_of(path).split("/"))
        if not self._is_python:
            modules = self._locator.javascript
            yield from map(key_of, modules.nicknames(path))

    def _keys(self, path: str, imported: Import) -> list[str]:
        key = self._key(path, imported.specifier)
        if self._is_python:  # an imported name or an attribute may be a submodule
            return [key, *(name for name, _ in imported.names), *(m[1] for m in imported.members)]
        package = re.match(r"(?:@[^/]+/)?[^./][^/]*", imported.specifier)
        return [key, key_of(package[0])] if package else [key]

    def _key(self, path: str, specifier: str) -> str:
        if self._is_python:
            module = specifier.lstrip(".")
            level = len(specifier) - len(module)
            specifier = module.replace(".", "/") or "./" + "../" * (level - 1)
        if specifier.startswith("."):
            specifier = posixpath.normpath(posixpath.join(folder_of(path), specifier))
        return key_of(specifier)

    @cached_property
    def _index(self) -> _Index:
        run, name = self._project.run, f"importers-{self._project.language}"
        known: _Index = {}
        with suppress(msgspec.DecodeError):  # there is none yet
            known = msgspec.msgpack.decode(run.recall(name), type=_Index)
        entries, index, stale = run.repository.snapshot.entries, {}, 0
        for path in self._project.facts.paths:
            entry, content = known.get(path), entries[path][1]
            if not (content and entry and entry[0] == content) or path in run.scope.changed:
                entry, stale = (content, self._text(path)), stale + bool(content)
            index[path] = entry
        if stale > _STALE_ENTRIES:
            run.remember(name, msgspec.msgpack.encode(index))
        return index

    def _text(self, path: str) -> str:
        module = self._project.facts.get(path) or Module([], None, [])
        keys = {key for imported in module.imports for key in self._keys(path, imported)}
        keys.update(f"*{self._key(path, star)}" for star in module.stars)
        keys.update(f"={name}" for name in module.assigned)
        return f" {' '.join(keys)} "
