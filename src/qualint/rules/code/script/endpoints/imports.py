"""Which file an import names: relative, through tsconfig `paths`, or a workspace package."""

import json
import logging
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from qualint.errors import UnreadableFileError
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
_COMPILED = re.compile(r"\.[cm]?jsx?$")  # TypeScript imports `a.ts` as `a.js`
_LOCAL = (".", "@/", "~", "#", "$", "/", "src/")
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])")
_CONFIGS = ("tsconfig.json", "jsconfig.json", "package.json")
_MAX_CONFIGS = 16


class Target(NamedTuple):
    path: str = ""  # empty if there is no such file here
    is_local: bool = False  # whether there should be one
    config: str = ""  # the file whose alias led to it


class _Alias(NamedTuple):
    pattern: str
    targets: list[str]
    config: str


class Imports:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._files = frozenset(repository.paths)
        self._aliases: dict[str, list[_Alias]] = {}
        self._targets: dict[tuple[str, str], Target] = {}
        self._parsed: dict[str, dict[str, Any]] = {}

    def target(self, importer: str, specifier: str) -> Target:
        key = (posixpath.dirname(importer), specifier)
        if key not in self._targets:
            self._targets[key] = self._find(*key)
        return self._targets[key]

    @cached_property
    def nicknames(self) -> dict[str, list[str]]:
        """For each file, the aliases and package entries that name it without a `*`."""
        configs = (path for path in self._files if path.endswith(_CONFIGS))
        folders = {posixpath.dirname(path) for path in configs if "node_modules/" not in path}
        names = {(at, alias.pattern) for at in folders for alias in self._aliases_for(at)}
        names.update(("", name) for name in self._package_entries())
        found = defaultdict(list)
        for folder, name in names:
            if "*" not in name:
                found[self._find(folder, name).path].append(name)
        return found

    def _package_entries(self) -> Iterator[str]:
        for name, folder in self._workspaces.items():
            exported = _table(self._json(f"{folder}/package.json").get("exports"))
            yield from (name, *(name + key[1:] for key in exported if key.startswith("./")))

    def _find(self, folder: str, specifier: str) -> Target:
        if specifier.startswith("."):
            return Target(self._file(posixpath.join(folder, specifier)), is_local=True)
        is_local = specifier.startswith(_LOCAL)
        for alias in self._aliases_for(folder):
            for candidate in _expanded(alias, specifier):
                is_local = is_local or alias.pattern != "*"
                if path := self._file(candidate):
                    return Target(path, True, alias.config)
        return self._in_workspace(specifier) or Target(is_local=is_local)

    def _file(self, base: str) -> str:
        base = posixpath.normpath(base)
        stems = (base, _COMPILED.sub("", base), posixpath.normpath(f"{base}/index"))
        candidates = (base, *(stem + extension for stem in stems for extension in _EXTENSIONS))
        return next((path for path in candidates if path in self._files), "")

    def _aliases_for(self, folder: str) -> list[_Alias]:
        """Those of the configs in this folder and above it, nearest and longest first."""
        if folder not in self._aliases:
            names = (posixpath.join(folder, name) for name in ("tsconfig.json", "jsconfig.json"))
            own = [alias for name in names for alias in self._from_config(name)]
            own += self._from_package(posixpath.join(folder, "package.json"))
            own.sort(key=lambda alias: -len(alias.pattern))
            above = self._aliases_for(next(parents(folder))) if folder else []
            self._aliases[folder] = own + above
        return self._aliases[folder]

    def _from_config(self, path: str) -> Iterator[_Alias]:
        pending, seen = [path], set[str]()
        while pending and len(seen) < _MAX_CONFIGS:
            seen.add(path := pending.pop(0))
            config, folder = self._json(path), posixpath.dirname(path)
            options = _table(config.get("compilerOptions"))
            base = posixpath.join(folder, str(options.get("baseUrl", ".")))
            everything = {"*": ["*"]} if "baseUrl" in options else {}
            for pattern, targets in (everything | _table(options.get("paths"))).items():
                yield _Alias(pattern, [posixpath.join(base, t) for t in _strings(targets)], path)
            linked = _strings([config.get("extends"), config.get("references")])
            pending += [
                found for each in linked if (found := self._config(folder, each)) not in seen
            ]

    def _config(self, folder: str, name: str) -> str:
        base = posixpath.normpath(posixpath.join(folder, name))
        candidates = (base, f"{base}.json", f"{base}/tsconfig.json")
        return next((path for path in candidates if path in self._files), "")

    def _from_package(self, path: str) -> Iterator[_Alias]:
        """Node's `imports`, and the `_moduleAliases` of module-alias."""
        manifest, folder = self._json(path), posixpath.dirname(path)
        for pattern, targets in _table(manifest.get("imports")).items():
            yield _Alias(pattern, [posixpath.join(folder, t) for t in _strings(targets)], "")
        for name, target in _table(manifest.get("_moduleAliases")).items():
            yield _Alias(f"{name}/*", [posixpath.join(folder, f"{target}/*")], "")

    def _in_workspace(self, specifier: str) -> Target | None:
        words = specifier.split("/")
        size = 2 if specifier.startswith("@") else 1
        folder = self._workspaces.get("/".join(words[:size]))
        if folder is None:
            return None
        inner = "/".join(words[size:])
        manifest = self._json(f"{folder}/package.json")
        exported = _table(manifest.get("exports")).get(f"./{inner}".rstrip("/"))
        entries = [*_strings([exported, not inner and manifest.get("main")]), f"src/{inner}", inner]
        found = (self._file(posixpath.join(folder, entry)) for entry in entries)
        return Target(next(filter(None, found), ""), is_local=True)

    @cached_property
    def _workspaces(self) -> dict[str, str]:
        paths = (p for p in self._repository.paths if p.endswith("/package.json"))
        own = (path for path in paths if "node_modules/" not in path)
        return {str(self._json(path).get("name")): posixpath.dirname(path) for path in own}

    def _json(self, path: str) -> dict[str, Any]:
        if path in self._files and path not in self._parsed:
            self._parsed[path] = self._parse(path)
        return self._parsed.get(path, {})

    def _parse(self, path: str) -> dict[str, Any]:
        """With the comments and trailing commas that tsconfig allows. A broken file is empty."""
        try:
            text = _COMMENT.sub(r"\1", self._repository.read_text(path))
            return _table(json.loads(_LAST_COMMA.sub(r"\1", text)))
        except (UnreadableFileError, ValueError, RecursionError) as error:
            logging.getLogger("qualint").info("No aliases from %s: %s", path, error)
            return {}


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    """Every string in a JSON value."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in _strings(each)]
    return [value] if isinstance(value, str) else []


def _expanded(alias: _Alias, specifier: str) -> list[str]:
    prefix, star, suffix = alias.pattern.partition("*")
    if not star:
        return alias.targets if specifier == prefix else []
    if not (specifier.startswith(prefix) and specifier.endswith(suffix)):
        return []
    matched = specifier[len(prefix) : len(specifier) - len(suffix)]
    return [target.replace("*", matched) for target in alias.targets]
