"""From a path as a JS/TS import spells it to a file: extensions, index files and entry points."""

import posixpath
import re
from functools import cache

from msgspec.structs import replace

from qualint.analysis.modules.located import UNKNOWN, Located, Status, first_found, found_in, join
from qualint.analysis.modules.node_packages import NodePackages
from qualint.workspace.repository import Repository

_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
_ENDINGS = (*_EXTENSIONS, ".d.ts", ".d.mts", ".d.cts")
_OTHER_ENDINGS = (".json", ".vue", ".svelte", ".node")
_EXTENSION = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")  # TypeScript imports `a.ts` as `a.js`
_BUILD_FOLDERS = re.compile(r"(?:(?:dist|build|lib|out|es|esm|cjs|types|src)(?:/|$))*")
# Files that share a module's name and never take its place.
_COMPANION = re.compile(
    r"\.(?:test|spec|stories|story|module|cy)\.|\.(?:s?css|less|md|html|py|map|snap|bak|orig)$"
)


class NodeFiles:
    def __init__(self, repository: Repository, packages: NodePackages) -> None:
        self._repository, self._packages = repository, packages
        self._entries = repository.snapshot.entries
        self.at = cache(self._at)

    def in_package(self, folder: str, subpath: str) -> Located:
        """An entry point of a first-party package, or its source if the package is not built."""
        entries = list(map(posixpath.normpath, self._packages.entry_points(folder, subpath)))
        results = [self._without_manifest(entry) for entry in entries]
        if files := [path for result in results for path in result.files]:
            located = found_in(sorted(files, key=lambda path: ".d." in path))
        else:
            located = self._source_of(folder, entries, subpath) or first_found(results)
        return replace(located, depends_on=(join(folder, "package.json"),))

    def _source_of(self, folder: str, entries: list[str], subpath: str) -> Located | None:
        inner = [entry.removeprefix(join(folder, "")) for entry in entries]
        for name in (*(_BUILD_FOLDERS.sub("", name, count=1) for name in inner), subpath):
            for source in (join(folder, f"src/{name}"), join(folder, name)):
                if (located := self._without_manifest(posixpath.normpath(source))).path:
                    return replace(located, status=Status.GUESSED)
        return None

    def _at(self, base: str) -> Located:
        """`base` is a normalized path. It ends with a slash if it can only be a folder."""
        located, folder = self._without_manifest(base), _as_folder(base)
        if not located.path and join(folder, "package.json") in self._entries:
            return self.in_package(folder, "")
        return located

    def _without_manifest(self, base: str) -> Located:
        folder = _as_folder(base)
        stems = list(dict.fromkeys((_EXTENSION.sub("", base), base))) if base == folder else []
        stems.append(join(folder, "index"))
        for stem in stems:
            if found := [stem + ending for ending in _ENDINGS if stem + ending in self._entries]:
                return found_in(sorted(found, key=lambda path: path != base))
        return self._other_file(base, stems)

    def _other_file(self, base: str, stems: list[str]) -> Located:
        others = [base, *(stem + ending for stem in stems for ending in _OTHER_ENDINGS)]
        if found := list(filter(self._repository.is_file, self._entries.keys() & others)):
            return found_in([min(found, key=others.index)])
        if (real := self._repository.resolve(base)) not in (_as_folder(base), None):
            return self._without_manifest(real or ".")
        if self._repository.is_opaque(stems[-1]) or any(map(self._has_variant, stems)):
            return UNKNOWN
        tried = (*(stem + ending for stem in stems for ending in _ENDINGS), *others)
        tried += (join(_as_folder(base), "package.json"),)
        return Located(status=Status.MISSING, tried=tried)

    def _has_variant(self, stem: str) -> bool:
        """Whether a bundler may resolve it: `Button.ios.tsx`, `intro.mdx`, `parser.pegjs`."""
        folder, _, name = stem.rpartition("/")
        return any(
            each.startswith(f"{name}.") and not _COMPANION.search(each, len(name))
            for each in self._repository.list_dir(folder)
        )


def _as_folder(base: str) -> str:
    return "" if base in (".", "./") else base.rstrip("/")
