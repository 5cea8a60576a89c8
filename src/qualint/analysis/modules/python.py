"""Python module resolution. `sys.path` is not known, so the roots are inferred from the layout."""

import re
import sys
from collections import defaultdict
from functools import cache
from itertools import chain
from posixpath import basename, dirname, join

from msgspec.structs import replace

from qualint.analysis.modules.located import UNKNOWN, Located, Status, Undeclared
from qualint.parsing.manifests import known_packages
from qualint.parsing.manifests.python import PythonProjects, normalized, provides
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

_VENDORED = re.compile(r"(?:^|/)(?:node_modules|site-packages|\.?venv|_?vendor(?:ed)?)(?:/|$)")
_SOURCE_FOLDERS = ("src", "lib", "python")
_MODULE_FILES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")
# A module may be built from a file of the same name: `_speedups.pyx`, `version.py.in`.
_NOT_SOURCES = (".md", ".rst", ".txt", ".json", ".html", ".yaml", ".yml", ".toml", ".sql", ".csv")


class PythonModules:
    def __init__(self, repository: Repository) -> None:
        self._repository, self._entries = repository, repository.snapshot.entries
        self.manifests, self._known = PythonProjects(repository), known_packages()["python"]
        self._folders = {""}  # those with Python files at any depth
        self._roots: dict[str, list[str]] = defaultdict(list)  # where each name could be top-level
        for path in repository.paths:
            if path.endswith((".py", ".pyi", ".pyx")):
                self._add(path)
        self._find, self._below = cache(self._find_from), cache(self._find_below)

    def _add(self, path: str) -> None:
        folder, _, name = path.rpartition("/")
        self._roots[name.rpartition(".")[0]].append(folder)
        while folder not in self._folders:
            self._folders.add(folder)
            folder, _, name = folder.rpartition("/")
            self._roots[name].append(folder)

    def find(self, importer: str, specifier: str) -> Located:
        located = self._find(dirname(importer), specifier)
        # `from celery import Celery` in a file called celery.py means the other one.
        is_itself = located.path == importer and "." not in specifier
        return UNKNOWN if is_itself and basename(importer) != "__init__.py" else located

    def undeclared(self, importer: str, module: str, own: frozenset[str]) -> Undeclared | None:
        """`own` are the packages in the importer's inline script metadata."""
        top, folder = module.partition(".")[0], dirname(importer)
        packages = self.manifests.declared(folder).packages | own
        if (
            provides(packages, top)
            or any(name.endswith(f"-{normalized(top)}") for name in packages)
            or top in self._known["ambient"]
            or self.manifests.is_locked(folder, top)
        ):
            return None
        # A module of this name in any folder may be on the path through a setting that we miss.
        is_reportable = self._is_well_known(top) or top not in self._roots
        tried = _visible_files(importer, module)
        return Undeclared(top, tried, is_reportable, self._is_well_known(top))

    def nicknames(self, _path: str) -> set[str]:
        return set()  # an import always spells a Python module's name

    def _is_well_known(self, top: str) -> bool:
        return top in self._known["popular"] or top in self._known["distributions"]

    def _find_from(self, folder: str, specifier: str) -> Located:
        module = specifier.lstrip(".")
        if module == specifier:
            return self._find_absolute(folder, module)
        level, above = len(specifier) - len(module), [folder, *parents(folder)]
        return self._below(above[level - 1], module) if level <= len(above) else UNKNOWN

    def _find_below(self, root: str, module: str) -> Located:
        base = join(root, module.replace(".", "/")).rstrip("/")
        endings = _MODULE_FILES if module else _MODULE_FILES[::2]
        tried = tuple((base + ending).lstrip("/") for ending in endings)
        found = [path for path in tried if path in self._entries]
        if found or base in self._folders:
            return replace(Located.of(found), tried=() if found else tried)
        if self._may_exist(base):
            return UNKNOWN
        return Located(status=Status.MISSING, tried=tried)

    def _may_exist(self, base: str) -> bool:
        repository, (folder, _, name) = self._repository, base.rpartition("/")
        if repository.resolve(base) != base or repository.is_opaque(base):
            return True
        stem = name.removesuffix("_grpc").removesuffix("_pb2")
        prefixes = (f"{stem}.", f"{name.lstrip('_')}.c")
        others = (each for each in repository.list_dir(folder) if each.startswith(prefixes))
        return repository.is_dir(base) or any(not each.endswith(_NOT_SOURCES) for each in others)

    def _find_absolute(self, folder: str, module: str) -> Located:
        top = module.partition(".")[0]
        roots = self._ranked_roots(folder, top)
        if top in sys.stdlib_module_names or top in self._known["standard"]:
            shadowing = self._below("", module) if "" in roots else UNKNOWN
            return replace(shadowing, status=Status.GUESSED) if shadowing.path else UNKNOWN
        if roots:
            return self._find_under(folder, roots, module)
        # A submodule or a symlink above the importer may have this name.
        paths = self._entries.keys() & {join(up, top) for up in (folder, *parents(folder))}
        is_outside = all(map(self._repository.is_file, paths))
        return Located(status=Status.THIRD_PARTY) if is_outside else UNKNOWN

    def _find_under(self, folder: str, roots: list[str], module: str) -> Located:
        declared, top = self.manifests.declared(folder), module.partition(".")[0]
        if self._is_well_known(top) or provides(declared.packages, top):
            roots = [root for root in roots if self._overrides_package(folder, root, top)]
        if not roots:
            return Located(None, declared.manifests, Status.THIRD_PARTY)
        return replace(self._among(folder, roots, module), depends_on=declared.manifests)

    def _ranked_roots(self, folder: str, top: str) -> list[str]:
        """The folders that may be on `sys.path` and hold this name, most likely first."""
        above = {folder, *parents(folder)}
        roots = [
            root
            for root in dict.fromkeys(self._roots.get(top, ()))
            if root in above or not (self._is_package(root) or _VENDORED.search(root))
        ]

        def rank(root: str) -> tuple[bool, bool, int]:
            shared = len(above.intersection((root, *parents(root))))
            return self._is_package(root), not _is_visible(folder, root), -shared

        return sorted(roots, key=rank)

    def _among(self, folder: str, roots: list[str], module: str) -> Located:
        results = [self._below(root, module) for root in roots]
        statuses = {result.status for result in results}
        is_certain = any(self._is_certain(folder, root, module) for root in roots)
        if Status.FOUND not in statuses:
            return Located.first(results) if is_certain else UNKNOWN
        files = list(chain.from_iterable(result.files for result in results))
        status = Status.FOUND if is_certain and Status.UNKNOWN not in statuses else Status.GUESSED
        name = basename("".join(files[:1]).removesuffix("/__init__.py")).removesuffix(".py")
        is_unique = 1 in {len(set(self._roots.get(n, ()))) for n in (name, module.split(".")[0])}
        return replace(
            Located.of(files), status=status, tried=results[0].tried, is_unique=is_unique
        )

    def _is_package(self, folder: str) -> bool:
        has_init = f"{folder}/__init__.py" in self._entries
        return has_init and basename(folder) != "src" and not self.manifests.is_project(folder)

    def _is_certain(self, folder: str, root: str, module: str) -> bool:
        """Whether this root is on `sys.path` in any ordinary way of running the importer."""
        top = module.partition(".")[0]
        if self._builds(root, top):
            return True
        is_hidden = self._is_package(root) or not _is_visible(folder, root)
        if is_hidden or self.manifests.is_locked(folder, top):
            return False
        # A plain folder may only be named after a package that it uses: examples/langgraph/.
        is_regular = bool(self._below(root, top).path or self._below(root, module).path)
        is_main = bool(self.manifests.declared(folder).manifests) and self._is_main_root(root)
        return is_regular or is_main or top in self._known["first_party"]

    def _is_main_root(self, root: str) -> bool:
        return not _project_of(root) or self.manifests.is_project(_project_of(root))

    def _builds(self, root: str, top: str) -> bool:
        """Whether the project at this root is the distribution that provides the module."""
        is_regular = self._below(root, top).path is not None
        return is_regular and provides(self.manifests.names(_project_of(root)), top)

    def _overrides_package(self, folder: str, root: str, top: str) -> bool:
        """Whether a first-party module is meant, though a third-party one has the same name."""
        is_near = self._is_main_root(root) and _is_visible(folder, root)
        return self._builds(root, top) or (is_near and self._below(root, top).path is not None)


def _is_visible(folder: str, root: str) -> bool:
    """Whether the root is above the importer, or is the source folder of a folder above it."""
    return not {root, _project_of(root)}.isdisjoint((folder, *parents(folder)))


def _visible_files(importer: str, module: str) -> tuple[str, ...]:
    """Where a first-party module of this name would be."""
    roots = [
        join(up, name).rstrip("/") for up in parents(importer) for name in ("", *_SOURCE_FOLDERS)
    ]
    bases = dict.fromkeys((module.partition(".")[0], module.replace(".", "/")))
    return tuple(join(r, base + end) for base in bases for end in _MODULE_FILES[:2] for r in roots)


def _project_of(root: str) -> str:
    return dirname(root) if basename(root) in _SOURCE_FOLDERS else root
