"""JS/TS module resolution: relative paths, aliases and workspace packages."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from posixpath import basename, dirname, join, normpath

from msgspec.structs import replace

from qualint.analysis.modules import NOT_A_SOURCE, UNKNOWN, Located, Status, Undeclared, first_of
from qualint.parsing.manifests import strings
from qualint.parsing.manifests.known import NODE_BUILTIN
from qualint.parsing.manifests.node import Alias, NodePackages, split_specifier
from qualint.parsing.manifests.node_aliases import CONFIG_FILES, NodeProjects
from qualint.workspace.file_kinds import FileKind, role_of
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

_PACKAGE_NAME = re.compile(r"(?:@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*", re.ASCII)
# What SvelteKit, React Router or Ember generates, a glob or loader, an escape, or a template's gap.
_NOT_A_FILE = r"/\$(?:types|houdini)(?:\.\w+)?$|\+types/|\./config/environment$|[*<{!#%\\]"
_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
_ENDINGS = (*_EXTENSIONS, ".d.ts", ".d.mts", ".d.cts")
_OTHER_ENDINGS = (".json", ".vue", ".svelte", ".node")
_EXTENSION = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")  # TypeScript imports `a.ts` as `a.js`
_BUILD_FOLDERS = re.compile(r"(?:(?:dist|build|lib|out|es|esm|cjs|types|src)(?:/|$))*")
_BUILT_BY = {"scripts", "publishConfig", "typesVersions"}
_VARIANTS = (
    "ios|android|native|web|windows|macos|tv|rn|h5|weapp|browser|electron|node|desktop|mobile"
    "|server|client|dev|development|prod|production|example|sample|template|default|dist|d"
)
# Files that share a module's name and never take its place: `user.service.ts`, `user.css`.
_COMPANION = re.compile(rf"\.(?!(?:{_VARIANTS})\.)[\w.-]+\.[cm]?[jt]sx?$|\.py$|.*{NOT_A_SOURCE}")


class JavaScriptModules:
    def __init__(self, repository: Repository) -> None:
        self._repository, self._entries = repository, repository.snapshot.entries
        self.manifests = NodePackages(repository)
        self._project = NodeProjects(self.manifests).around
        self._find, self._bare = cache(self._find_from), cache(self._find_bare)
        self._at = cache(self._find_at)

    def find(self, importer: str, specifier: str) -> Located:
        return self._find(importer.rpartition("/")[0], specifier)

    def _find_from(self, folder: str, specifier: str) -> Located:
        specifier = specifier.partition("?")[0]
        if specifier.startswith("/"):  # a path on the server
            return UNKNOWN
        if specifier.partition("/")[0] not in (".", ".."):
            return self._bare(self._project(folder).home, specifier)
        base = normpath(join(folder, specifier))
        located = self._at(base + "/" * specifier.endswith(("/", ".")))
        if located.status is not Status.MISSING:
            return located
        if re.search(_NOT_A_FILE, specifier):
            return UNKNOWN
        _, _, roots, configs = self._project(folder)
        rests = [base.removeprefix(f"{up}/") for up in parents(base) if (up or ".") in roots]
        merged = (self._at(normpath(join(root, rest))) for rest in rests for root in roots)
        return replace(first_of([located, *merged]), depends_on=configs)

    def undeclared(self, importer: str, specifier: str, _own: object) -> Undeclared | None:
        name, folder, manifests = split_specifier(specifier)[0], dirname(importer), self.manifests
        if manifests.provides(folder, name):
            return None
        project = self._project(folder)
        targets = (target for alias in project.aliases for target in alias.expand(specifier))
        tried = tuple(path for target in targets for path in self._at(normpath(target)).tried)
        is_known = not any(path in manifests.errors or "deno." in path for path in project.configs)
        return name if is_known and not manifests.is_aliased(importer, name) else "", tried

    def alternatives(self, importer: str, specifier: str) -> list[str]:
        """Other files that it may mean: by another alias, on another platform, or as a mock."""
        project, path = self._project(dirname(importer)), self.find(importer, specifier).path or ""
        if self.manifests.is_remapped(project.home, specifier):
            return [""]  # a module that we cannot see
        bases = self._variants(stem := _EXTENSION.sub("", path))
        bases += self._variants(stem.removesuffix("/index"))
        if role_of(importer) is FileKind.TEST:
            bases.append(join(dirname(path), "__mocks__", basename(path)))
        if not specifier.startswith("."):
            bases += [target for alias in project.aliases for target in alias.expand(specifier)]
            bases += self.manifests.alias_guesses(project.home, specifier)
        return [file for base in bases for file in self._at(normpath(base)).files]

    def nicknames(self, path: str) -> set[str]:
        """The specifiers that reach a file without spelling its name, or that a manifest sets."""
        if basename(path) == "package.json":
            own = strings(self.manifests.json(path).get("name"))
            return {*own, *self.manifests.dangling, dirname(path)}
        names = {name for name, found in self._entry_points if path in found.files + found.tried}
        # A package's entry point is also reached by a relative path to its folder.
        return {*names, *parents(path)} if names else names

    @cached_property
    def _entry_points(self) -> list[tuple[str, Located]]:
        """Every exact alias and package entry point, and where it leads."""
        homes = {dirname(path) for path in self._repository.paths if path.endswith(CONFIG_FILES)}
        named = {(home, alias.pattern) for home in homes for alias in self._project(home).aliases}
        named.update(self.manifests.own_specifiers())
        return [(name, self._bare(home, name)) for home, name in named if "*" not in name]

    def _find_bare(self, home: str, specifier: str) -> Located:
        project, package = self._project(home), split_specifier(specifier)[0]
        is_installed = package in self.manifests.declared(home).packages or package in NODE_BUILTIN
        aliases = _aliases_for(project.aliases, specifier, is_installed)
        aliased = self._unless_overridden(
            home, specifier, self._through_aliases(aliases, specifier)
        )
        located = aliased if aliased and aliased.path else self._find_package(home, specifier)
        if aliased and not (located.path or is_installed or self.manifests.locks(home, package)):
            located = aliased
        return replace(located, depends_on=(*project.configs, *located.depends_on))

    def _unless_overridden(self, home: str, name: str, aliased: Located | None) -> Located | None:
        """At run time, a framework or a bundler's config decides, and not tsconfig.json."""
        if aliased and self.manifests.is_virtual(home, split_specifier(name)[0]):
            return replace(aliased, status=Status.GUESSED) if aliased.path else UNKNOWN
        if not aliased or aliased.path:
            return aliased
        found = map(self._at, map(normpath, self.manifests.alias_guesses(home, name)))
        otherwise = UNKNOWN if self.manifests.is_remapped(home, name) else aliased
        return next(
            (replace(each, status=Status.GUESSED) for each in found if each.path), otherwise
        )

    def _through_aliases(self, aliases: Iterable[Alias], specifier: str) -> Located | None:
        results, (first, _, rest) = [], specifier.partition("/")
        for alias in aliases:
            for target in alias.expand(specifier):
                if (located := self._at(normpath(target))).path:
                    return replace(located, status=Status.GUESSED) if alias.is_guess else located
                # `baseUrl` or `@*` claims a path like `ui/Button` only if it has that folder.
                is_inside = rest and any(map(self._repository.is_dir, alias.expand(first)))
                if not alias.is_guess and (
                    is_inside or not re.fullmatch(r"[@~]?\*", alias.pattern)
                ):
                    results.append(located)
        return first_of(results) if results else None

    def _find_package(self, home: str, specifier: str) -> Located:
        package, subpath = split_specifier(specifier)
        if not _PACKAGE_NAME.fullmatch(package) or "!" in specifier or package in NODE_BUILTIN:
            return UNKNOWN
        if package in self.manifests.dangling & self.manifests.declared(home).packages:
            return Located(Status.MISSING, depends_on=(".",))  # it could have been anywhere
        if (folder := self.manifests.workspace(home, package)) is None:
            return Located(Status.THIRD_PARTY)
        located = self._in_package(folder, subpath)
        # A package's build may write any file in it but its sources.
        is_source = "".join(located.tried[:1]).startswith(join(folder, "src/"))
        is_built = not is_source and self.manifests.json(located.depends_on[0]).keys() & _BUILT_BY
        is_sure = located.path or (self.manifests.is_meant(home, folder, package) and not is_built)
        return located if is_sure else replace(located, status=Status.UNKNOWN)

    def _in_package(self, folder: str, subpath: str) -> Located:
        """An entry point of a first-party package, or its source if the package is not built."""
        entries = list(map(normpath, self.manifests.entry_points(folder, subpath)))
        results = list(map(self._file_at, entries))
        if files := sorted((f for each in results for f in each.files), key=lambda f: ".d." in f):
            # A committed wrapper says nothing about the entry points that a build creates.
            has_gaps = any(each.status is Status.MISSING for each in results[:-1])
            is_partial = has_gaps and files[0].endswith("js")
            located = Located(Status.GUESSED if is_partial else Status.FOUND, tuple(files))
        else:
            located = self._source_of(folder, entries, subpath) or first_of(results)
        return replace(located, depends_on=(join(folder, "package.json"),))

    def _source_of(self, folder: str, entries: list[str], subpath: str) -> Located | None:
        inner = [entry.removeprefix(join(folder, "")) for entry in entries]
        for name in (*(_BUILD_FOLDERS.sub("", name, count=1) for name in inner), subpath):
            for source in (join(folder, f"src/{name}"), join(folder, name)):
                if (located := self._file_at(normpath(source))).path:
                    return replace(located, status=Status.GUESSED)
        return None

    def _find_at(self, base: str) -> Located:
        """`base` is a normalized path. It ends with a slash if it can only be a folder."""
        located, folder = self._file_at(base), _as_folder(base)
        is_package = not located.path and join(folder, "package.json") in self._entries
        return self._in_package(folder, "") if is_package else located

    def _file_at(self, base: str) -> Located:
        folder = _as_folder(base)
        stems = list(dict.fromkeys((_EXTENSION.sub("", base), base))) if base == folder else []
        stems.append(join(folder, "index"))
        is_other = base in self._entries and not _EXTENSION.search(base)  # beside `a.svelte.ts`
        for stem in () if is_other else stems:
            if found := [stem + ending for ending in _ENDINGS if stem + ending in self._entries]:
                return Located(Status.FOUND, tuple(sorted(found, key=base.__ne__)))
        return self._other_file(base, stems)

    def _other_file(self, base: str, stems: list[str]) -> Located:
        others = [base, *(stem + ending for stem in stems for ending in _OTHER_ENDINGS)]
        if found := list(filter(self._repository.is_file, self.manifests.present("", others))):
            return Located(Status.FOUND, (found[0],))
        if (real := self._repository.resolve(base)) not in (_as_folder(base), None):
            return self._file_at(real or ".")
        if self._repository.is_opaque(stems[-1]) or any(map(self._variants, stems)):
            return UNKNOWN
        tried = (*(stem + ending for stem in stems for ending in _ENDINGS), *others)
        tried += (join(_as_folder(base), "package.json"),)
        return Located(Status.MISSING, tried=tried)

    def _variants(self, stem: str) -> list[str]:
        """What a bundler may resolve it to: `Button.ios.tsx`, `intro.mdx`, `parser.pegjs`."""
        folder, _, name = stem.rpartition("/")
        starts = (f"{name}.", *(name.partition(".")[0] + mark for mark in ("@2x.", "@3x.", ".d.")))
        others = (each for each in self._repository.list_dir(folder) if each.startswith(starts))
        return [join(folder, each) for each in others if not _COMPANION.match(each, len(name))]


def _as_folder(base: str) -> str:
    return "" if base in (".", "./") else base.rstrip("/")


def _aliases_for(aliases: Sequence[Alias], specifier: str, is_installed: bool) -> list[Alias]:
    """`baseUrl` applies neither to an installed package nor to a name that `paths` lists.

    So a file called esbuild.js can still import the package esbuild.
    """
    is_taken = is_installed or any(each.pattern == specifier for each in aliases)
    return [each for each in aliases if each.pattern != "*" or not is_taken]
