"""Who imports a file, and whether it runs, found without decoding the facts of every file."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from posixpath import basename, dirname, join, normpath

from qualint.analysis.modules import Status, modules_of
from qualint.parsing.manifests import is_manifest
from qualint.rules.code.checker import Project
from qualint.rules.code.imports import Import, Module, submodule
from qualint.rules.code.index import index_of
from qualint.rules.code.samples import Area, area_of, is_named_like_test
from qualint.workspace.git import stored_file
from qualint.workspace.scope import parents
from qualint.workspace.text import decode

_PACKAGE = re.compile(r"(?:@[^/]+/)?[^./][^/]*")
_SOURCE_FOLDERS = ("src/", "app/", "pages/")
_RUNNER_SETUP = r"(?i)(?:(?:jest|vitest|playwright|cypress)\.conf|setup|teardown)[^/]*[jt]sx?$"
_USES_RUNNER = r"""(?m)^[ \t]*(?:describe|it|Deno|test|suite)(?:\.\w+)*\(\s*["'`].*(?:=>|func)"""


@cache
def key_of(path: str) -> str:
    """The word that a file's path and the specifiers that reach it have in common."""
    parts = [part for part in path.split("/") if part not in ("", ".")] or [""]
    stems = [part.lstrip(".").partition(".")[0].partition("?")[0] for part in parts[-2:]]
    return stems[-1] if stems[-1] not in ("index", "__init__") else "".join(stems[:-1])


class Importers:
    """An index from the key of a module (see `key_of`) to the files that may import it."""

    def __init__(self, project: Project[Module]) -> None:
        self._scope, self._facts = project.run.scope, project.facts
        self._modules = modules_of(project.run.repository, project.language)
        self._project, self._is_python = project, project.language == "python"
        self.settings = tuple(sorted(filter(self._is_setting, self._scope.changed)))
        self.evidence, self._targets = cache(self._find_evidence), cache(self._resolve_imports)
        self.has_old_breaks = cache(self._has_old_breaks)

    @cached_property
    def _index(self) -> dict[str, bytes]:
        return index_of(self._project, "importers", self._index_entry)

    def affected(self) -> Iterator[tuple[str, list[Import]]]:
        """Each file to check, with those of its imports that need it."""
        facts, folders = self._facts, tuple(map(self._reach, self.settings))
        whole = {path for path in facts.paths if path in self._scope or path.startswith(folders)}
        if len(whole) < len(facts.paths):
            whole, keys = self._with_helpers(whole), self._changed_keys()
            for path in sorted(self.mentioning(keys) - whole):
                yield path, [each for each in facts[path].imports if keys & self._keys(path, each)]
        for path in filter(facts.__contains__, sorted(whole)):
            yield path, facts[path].imports

    def _with_helpers(self, paths: set[str]) -> set[str]:
        """A new import can show that a file runs."""
        pending = list(paths)
        for path in pending:
            new = [p for p in self._targets(path) - paths if p in self._facts and not self._runs(p)]
            paths.update(new)
            pending += new
        return paths

    def mentioning(self, keys: Iterable[str]) -> set[str]:
        words = [f" {key} ".encode("utf-8", "replace") for key in keys]
        return {path for word in words for path, entry in self._index.items() if word in entry}

    def _find_evidence(self, path: str) -> tuple[str, ...]:
        """The file and its importers, as far as one that is known to run. Empty if none is."""
        files = [path]
        for file in files:
            if self._runs(file):
                return tuple(files)
            others = sorted(self.mentioning(self._keys_of_file(file)).difference(files))
            files += [other for other in others if file in self._targets(other)]
        return ()

    def _runs(self, path: str) -> bool:
        if (area := self.area(path)) is Area.DATA or is_named_like_test(path):
            return area is not Area.DATA
        if area is Area.SOURCE:
            return self._is_in_project(path) or self._mostly_resolves(path)
        if area is Area.EXAMPLES:
            return Area.SOURCE in map(self.area, self._targets(path))
        text = self._project.run.repository.read_text(path)
        return bool(re.search(_RUNNER_SETUP, path) or re.search(_USES_RUNNER, text))

    def _is_in_project(self, path: str) -> bool:
        """Whether it is in a Python package or a source folder, or its manifest names it."""
        repository = self._project.run.repository
        manifest = "".join(self._modules.manifests.declared(dirname(path)).manifests[:1])
        name = path.removeprefix(join(dirname(manifest), ""))
        if name.startswith(_SOURCE_FOLDERS) or join(dirname(path), "__init__.py") in self._facts:
            return True
        return bool(manifest) and name.encode() in repository.bytes_or_nothing(manifest)

    def _mostly_resolves(self, path: str) -> bool:
        """In a copy that the build leaves out, aliases still resolve, and so prove nothing."""
        is_excluded = self._modules.manifests.is_excluded(path)
        return not is_excluded and len(self._targets(path)) > len(self._broken(path))

    def _broken(self, path: str) -> set[str]:
        imports, find = self._facts[path].imports if path in self._facts else [], self._modules.find
        return {i.specifier for i in imports if find(path, i.specifier).status is Status.MISSING}

    def _has_old_breaks(self, folder: str) -> bool:
        """Unused files with old broken imports suggest a folder that runs in some other way."""
        repository, base = self._project.run.repository, self._scope.base
        paths = filter(self._broken, (join(folder, name) for name in repository.list_dir(folder)))
        unused = (path for path in paths if not self.evidence(path))
        old = ((p, decode(stored_file(repository.root, base, p)).text) for p in unused)
        return any(self._broken(p).intersection(re.split(r"""[\s"']""", text)) for p, text in old)

    def area(self, path: str) -> Area:
        return area_of(path, self._modules.manifests.declared(dirname(path)).manifests)

    def _resolve_imports(self, path: str) -> set[str]:
        imports = self._facts[path].imports if path in self._facts else []
        specifiers = {each.specifier for each in imports}
        if self._is_python:
            specifiers |= {submodule(i.specifier, name) for i in imports for name, _, _ in i.names}
        return {file for each in specifiers for file in self._modules.find(path, each).files}

    def _is_setting(self, path: str) -> bool:
        """Whether the file can affect imports that do not name it."""
        if path.endswith((".gitignore", "conftest.py")) or ".config." in path or ".d.ts" in path:
            return self._is_python == path.endswith(".py") or path.endswith(".gitignore")
        is_node = path.endswith((".json", ".jsonc", "yarn.lock", "bun.lock", "lock.yaml"))
        return is_manifest(path) and is_node != self._is_python

    def _reach(self, setting: str) -> str:
        """The prefix of the paths that a setting applies to. Any project may extend a tsconfig."""
        is_shared = "sconfig" in setting or setting.endswith((".txt", ".in"))
        return "" if is_shared else join(dirname(setting), "")

    def _changed_keys(self) -> set[str]:
        """The keys of the changed files, and of the modules that re-export them with a star."""
        keys: set[str] = set()
        pending = set(self._scope.changed)
        while new := {key for path in pending for key in self._keys_of_file(path)} - keys:
            keys |= new
            pending = self.mentioning(f"*{key}" for key in new)
        return keys

    def _keys_of_file(self, path: str) -> Iterator[str]:
        gone = parents(path) if path in self._scope.deleted else ()  # its folders may be gone too
        for each in (path, *gone, *self._modules.nicknames(path)):
            if self._is_python:
                outer = basename(dirname(each.partition("/__init__.")[0]))
                yield from (f"/{key_of(each)}", f"{outer}/{key_of(each)}")
            else:
                yield key_of(each)

    def _keys(self, path: str, imported: Import) -> set[str]:
        key = self._key(path, imported.specifier)
        if self._is_python:  # an imported name or an attribute may be a submodule
            paths = (f"{basename(key)}.{name}".split(".") for name, _, _ in imported.names if name)
            return {key, *("/".join(parts[-2:]) for parts in paths)}
        package = _PACKAGE.match(imported.specifier)
        return {key, key_of(package[0])} if package else {key}

    def _key(self, path: str, specifier: str) -> str:
        """For Python it has the parent too, since many packages have a `models`: `db/models`."""
        if not self._is_python:
            has_name = specifier[:1] != "." or key_of(specifier)  # `..` and `./index` have none
            return key_of(specifier if has_name else normpath(join(dirname(path), specifier)))
        module = specifier.lstrip(".")
        level = len(specifier) - len(module)
        parts = [*path.split("/")[:-level], *module.split(".")]  # no folders if it is absolute
        return "/".join(["", "", *filter(None, parts)][-2:])

    def _index_entry(self, path: str, module: Module) -> bytes:
        keys = {key for imported in module.imports for key in self._keys(path, imported)}
        keys.update(f"*{self._key(path, star)}" for star in module.stars)
        keys.update(f"={name}" for name in module.assigned)
        return f" {' '.join(keys)} ".encode("utf-8", "replace")
