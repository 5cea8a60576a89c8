"""package.json files: declared dependencies, workspace packages and their entry points."""

import re
from collections import defaultdict
from functools import cache, cached_property

from qualint.analysis.modules.located import folder_of, join
from qualint.analysis.modules.locator import NODE_LOCKS
from qualint.analysis.modules.manifests import Declared, ManifestReader, strings, table
from qualint.analysis.modules.tsconfig import Alias, aliases_in
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_ENTRY_FIELDS = ("source", "main", "module", "types", "typings", "browser")
_LOCAL_VERSIONS = ("workspace:", "file:", "link:", "portal:", "*")
_WORKSPACE_FILES = ("pnpm-workspace.yaml", "lerna.json", "rush.json", "nx.json")
_PACKAGE = re.compile(r"(@[^/]+/[^/]+|[^/]*)/?(.*)", re.DOTALL)


def split_specifier(specifier: str) -> tuple[str, str]:
    """The package and the path inside it."""
    found = _PACKAGE.match(specifier)
    assert found
    return found[1], found[2]


class NodePackages:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._entries = repository.snapshot.entries
        self.reader = ManifestReader(repository)
        self._declared = cache(self._declared_in)

    def declared(self, path: str) -> Declared:
        return self._declared(folder_of(path))

    def dependencies(self, manifest: str) -> dict[str, object]:
        """Each package with its version range."""
        document = self.reader.json(manifest)
        fields = ("imports",) if "deno.json" in manifest else _DEPENDENCIES
        listed = (table(document.get(field)).items() for field in fields)
        return {name.rstrip("/"): version for items in listed for name, version in items}

    def is_locked(self, lock: str, package: str) -> bool:
        """A search of the text: parsing a large lock file would take most of the hook's time."""
        text = self.reader.read(lock, str) or ""
        entry = re.compile(rf"""{re.escape(package)}(?:@|["']?: |/\d)""")
        return any(text[found.start() - 1] in "\"'/ \n" for found in entry.finditer(text))

    def workspace(self, importer_folder: str, package: str) -> str | None:
        """The folder of the first-party package that this name refers to."""
        above = {importer_folder, *parents(importer_folder)}
        folders = self.by_name.get(package, ())
        linked = [f for f in folders if f in above or self._is_linked(importer_folder, f, package)]
        return max(linked, key=lambda f: len(above.intersection((f, *parents(f)))), default=None)

    def entry_points(self, folder: str, subpath: str) -> list[str]:
        """The files that a package's manifest gives for a subpath. They may be build output."""
        manifest = self.reader.json(join(folder, "package.json"))
        wanted = f"./{subpath}".rstrip("/")
        for alias in sorted(self.exports(folder), key=lambda alias: alias.precedence):
            if targets := alias.expand(wanted):
                return targets
        if subpath:
            return [join(folder, subpath)]
        named = (manifest.get(field) for field in _ENTRY_FIELDS)
        return [join(folder, name) for name in (*named, "index") if isinstance(name, str)]

    def exports(self, folder: str) -> list[Alias]:
        exports = self.reader.json(join(folder, "package.json")).get("exports")
        has_subpaths = any(key.startswith(".") for key in table(exports))
        return list(aliases_in(folder, exports if has_subpaths else {".": exports}))

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """The folders of the repository's own packages."""
        found = defaultdict(list)
        for path in self._repository.paths:
            if f"/{path}".endswith("/package.json") and "node_modules/" not in path:
                for name in strings(self.reader.json(path).get("name")):
                    found[name].append(folder_of(path))
        return found

    def _is_linked(self, importer_folder: str, folder: str, package: str) -> bool:
        """Whether the package manager links the folder, and does not download its namesake."""
        manifests = self._declared(importer_folder).manifests
        versions = (self.dependencies(manifest).get(package) for manifest in manifests)
        version = next((each for each in versions if isinstance(each, str)), None)
        if version is None or version.startswith(_LOCAL_VERSIONS):
            return True
        own = self.reader.json(join(folder, "package.json")).get("version")
        return version.lstrip("^~>=") == own and any(map(self._has_workspaces, parents(folder)))

    def _has_workspaces(self, folder: str) -> bool:
        has_file = any(join(folder, name) in self._entries for name in _WORKSPACE_FILES)
        return has_file or "workspaces" in self.reader.json(join(folder, "package.json"))

    def _declared_in(self, folder: str) -> Declared:
        manifests = self._present(folder, ("package.json", "deno.json", "deno.jsonc"))
        packages = frozenset(name for path in manifests for name in self.dependencies(path))
        outer = self._declared(folder_of(folder)) if folder else Declared()
        return Declared(packages, manifests, self._present(folder, NODE_LOCKS)).inside(outer)

    def _present(self, folder: str, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(path for name in names if (path := join(folder, name)) in self._entries)
