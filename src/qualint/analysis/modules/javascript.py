"""JS/TS module resolution: relative paths, aliases and workspace packages."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from msgspec import Struct
from msgspec.structs import replace

from qualint.analysis.modules.located import (
    UNKNOWN,
    Located,
    Status,
    Undeclared,
    first_found,
    folder_of,
    join,
    name_of,
)
from qualint.analysis.modules.manifests import known_packages, strings, table
from qualint.analysis.modules.node_files import NodeFiles
from qualint.analysis.modules.node_packages import NodePackages, split_specifier
from qualint.analysis.modules.tsconfig import Alias, TsConfigs, aliases_in
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

_PACKAGE_NAME = re.compile(r"(?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*", re.ASCII)
_CONFIG_FILES = ("package.json", "tsconfig.json", "jsconfig.json", "deno.json", "deno.jsonc")


class _Project(Struct, frozen=True):
    """The resolution settings in effect in a folder that has a config file."""

    aliases: tuple[Alias, ...] = ()
    root_dirs: tuple[str, ...] = ()
    configs: tuple[str, ...] = ()


class JavaScriptModules:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._entries = repository.snapshot.entries
        self.packages = NodePackages(repository)
        self.reader = self.packages.reader
        self._home = cache(self._find_home)
        self._project = cache(self._read_project)
        self._relative = cache(self._find_relative)
        self._bare = cache(self._find_bare)
        self._files = NodeFiles(repository, self.packages)

    def find(self, importer: str, specifier: str) -> Located:
        folder = folder_of(importer)
        if specifier.startswith(("./", "../")) or specifier in (".", ".."):
            return self._relative(folder, specifier)
        return self._bare(self._home(folder), specifier)

    def undeclared(self, importer: str, specifier: str, _own: object) -> Undeclared | None:
        name, declared = split_specifier(specifier)[0], self.packages.declared(importer)
        if self.packages.provides(declared, name):
            return None
        project = self._project(self._home(folder_of(importer)))
        targets = (target for alias in project.aliases for target in alias.expand(specifier))
        tried = tuple(p for t in targets for p in self._files.at(posixpath.normpath(t)).tried)
        is_readable = self.reader.errors.keys().isdisjoint(project.configs)
        is_node = bool(declared.manifests) and all("deno." not in m for m in declared.manifests)
        is_reportable = is_readable and is_node and not self.packages.is_aliased(importer, name)
        return Undeclared(name, declared.manifests + declared.locks, tried, is_reportable)

    def nicknames(self, path: str) -> set[str]:
        """The specifiers that reach a file without spelling its name, or that a manifest sets."""
        if name_of(path) == "package.json":
            own = strings(self.reader.json(path).get("name"))
            return {*own, *self.packages.dangling, folder_of(path)}
        names = self._nicknames.get(path, set())
        # A package's entry point is also reached by a relative path to its folder.
        return {*names, *parents(path)} if names else names

    @cached_property
    def _nicknames(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for home, specifier in self._patterns():
            if "*" not in specifier:
                located = self._bare(home, specifier)
                for path in (*located.files, *located.tried):
                    found[path].add(specifier)
        return found

    def _patterns(self) -> Iterator[tuple[str, str]]:
        """Every alias and package entry point, with a folder where it applies."""
        for home in {folder_of(p) for p in self._repository.paths if p.endswith(_CONFIG_FILES)}:
            yield from ((home, alias.pattern) for alias in self._project(home).aliases)
        for name, folders in self.packages.by_name.items():
            for folder in folders:
                subpaths = (".", *(alias.pattern for alias in self.packages.exports(folder)))
                yield from ((folder, name + subpath[1:]) for subpath in subpaths)

    def _declared(self, home: str) -> frozenset[str]:
        return self.packages.declared(join(home, "package.json")).packages

    def _find_home(self, folder: str) -> str:
        """The nearest folder with a config file. Bare specifiers resolve alike below it."""
        if not folder or any(f"{folder}/{name}" in self._entries for name in _CONFIG_FILES):
            return folder
        return self._home(folder_of(folder))

    def _read_project(self, home: str) -> _Project:
        outer = self._project(self._home(folder_of(home))) if home else _Project()
        tsconfigs = TsConfigs(home, self.reader, self._find_config)
        inherited = outer.aliases
        if tsconfigs.files:
            inherited = tuple(alias._replace(is_guess=True) for alias in inherited)
        own = [*tsconfigs.aliases, *self._package_aliases(home)]
        own.sort(key=lambda alias: alias.precedence)
        aliases = sorted((*own, *inherited), key=lambda alias: alias.is_guess)
        manifests = [path for name in _CONFIG_FILES if (path := join(home, name)) in self._entries]
        configs = dict.fromkeys((*manifests, *tsconfigs.files, *outer.configs))
        root_dirs = tuple(tsconfigs.root_dirs) if tsconfigs.files else outer.root_dirs
        return _Project(tuple(aliases), root_dirs, tuple(configs))

    def _package_aliases(self, home: str) -> Iterator[Alias]:
        path = join(home, "package.json")
        if path not in self._entries:
            return
        manifest = self.reader.json(path)
        for alias in aliases_in(home, manifest.get("imports")):
            # A target without `./` is another package.
            is_local = all(t.startswith(join(home, "./")) for t in alias.targets)
            yield alias._replace(is_guess=not is_local)
        for name, target in table(manifest.get("_moduleAliases")).items():
            yield from aliases_in(home, {name: target, f"{name}/*": f"{target}/*"})
        dependencies = self.packages.dependencies(path)
        for package, conventions in known_packages()["node"]["aliases"].items():
            if package in dependencies or package == "*":
                is_guess = package == "*"
                yield from (a._replace(is_guess=is_guess) for a in aliases_in(home, conventions))

    def _find_config(self, folder: str, name: str) -> str | None:
        bases = [posixpath.join(folder, name)]
        package, subpath = split_specifier(name)
        if package[:1] != "." and (root := self.packages.workspace(folder, package)) is not None:
            bases = [*self.packages.entry_points(root, subpath), join(root, subpath)]
        endings = ("", ".json", "/tsconfig.json")
        candidates = (posixpath.normpath(base + end) for base in bases for end in endings)
        return next((c for c in candidates if c in self._entries and c.endswith(".json")), None)

    def _find_relative(self, folder: str, specifier: str) -> Located:
        base = posixpath.join(folder, _without_query(specifier))
        is_folder = specifier.endswith(("/", "."))
        located = self._files.at(posixpath.normpath(base) + "/" * is_folder)
        if located.status is not Status.MISSING:
            return located
        project = self._project(self._home(folder))
        # SvelteKit and React Router generate these, and merge them in through `rootDirs`.
        if name_of(base) == "$types" or "+types/" in base:
            return UNKNOWN
        merged = _in_other_roots(posixpath.normpath(base), project.root_dirs)
        return replace(
            first_found([located, *map(self._files.at, merged)]), depends_on=project.configs
        )

    def _find_bare(self, home: str, specifier: str) -> Located:
        project, specifier = self._project(home), _without_query(specifier)
        package = split_specifier(specifier)[0]
        is_installed = package in self._declared(home) or is_builtin(specifier)
        # With `baseUrl`, a file called esbuild.js can still import the package esbuild.
        aliases = [each for each in project.aliases if each.pattern != "*" or not is_installed]
        aliased = self._through_aliases(aliases, specifier)
        located = aliased if aliased and aliased.path else self._find_package(home, specifier)
        if aliased and not (located.path or is_installed):
            located = aliased
        return replace(located, depends_on=(*project.configs, *located.depends_on))

    def _through_aliases(self, aliases: Iterable[Alias], specifier: str) -> Located | None:
        results = []
        for alias in aliases:
            for target in alias.expand(specifier):
                located = self._files.at(posixpath.normpath(target))
                if located.path:
                    return replace(located, status=Status.GUESSED) if alias.is_guess else located
                if not alias.is_guess and (
                    alias.pattern != "*" or self._starts_at(alias, specifier)
                ):
                    results.append(located)
        return first_found(results) if results else None

    def _starts_at(self, base_url: Alias, specifier: str) -> bool:
        """Whether a path like `components/Button` starts with a folder under `baseUrl`."""
        first, rest = split_specifier(specifier)
        return bool(rest) and any(map(self._repository.is_dir, base_url.expand(first)))

    def _find_package(self, home: str, specifier: str) -> Located:
        package, subpath = split_specifier(specifier)
        if not _PACKAGE_NAME.fullmatch(package) or "!" in specifier or is_builtin(specifier):
            return UNKNOWN
        folder = self.packages.workspace(home, package)
        if package in self.packages.dangling and package in self._declared(home):
            return Located(depends_on=(".",), status=Status.MISSING)  # it could have been anywhere
        if folder is None:
            return Located(status=Status.THIRD_PARTY)
        return self._files.in_package(folder, subpath)


def is_builtin(specifier: str) -> bool:
    return split_specifier(specifier)[0] in known_packages()["node"]["builtin"]


def _without_query(specifier: str) -> str:
    return specifier.partition("?")[0]


def _in_other_roots(base: str, roots: tuple[str, ...]) -> list[str]:
    inside = (up for up in parents(base) if (up or ".") in roots)
    rests = [base.removeprefix(join(up, "")) for up in inside]
    return [posixpath.normpath(f"{root}/{rest}") for rest in rests for root in roots]
