"""Python module resolution. `sys.path` is not known, so the roots are inferred from the layout."""

import re
from collections import defaultdict
from functools import cache
from posixpath import basename, dirname, join

from msgspec.structs import replace

from qualint.analysis.modules import NOT_A_SOURCE, UNKNOWN, Located, Status, Undeclared, first_of
from qualint.parsing.manifests import known
from qualint.parsing.manifests.python import PythonProjects, normalized, provides
from qualint.workspace.file_kinds import FileKind, role_of
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

_VENDORED = r"(?:^|/)(?:node_modules|site-packages|\.?venv|_?vendor(?:ed)?|build/lib)(?:/|$)"
_SOURCE_FOLDERS = ("src", "lib", "python")
_MODULE_FILES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")

_Paths = tuple[str, ...]


class PythonModules:
    def __init__(self, repository: Repository) -> None:
        self._repository, self._entries = repository, repository.snapshot.entries
        self.manifests = PythonProjects(repository)
        self._folders = {""}  # those with Python files at any depth
        # For each name, the folders in which it could be a top-level module.
        self._roots: dict[str, dict[str, None]] = defaultdict(dict)
        for path in [path for path in repository.paths if path.endswith((".py", ".pyi", ".pyx"))]:
            folder, _, name = path.rpartition("/")
            self._roots[name.rpartition(".")[0]][folder] = None
            while folder not in self._folders:
                self._folders.add(folder)
                folder, _, name = folder.rpartition("/")
                self._roots[name][folder] = None
        self._find, self._below = cache(self._find_from), cache(self._find_below)
        self._roots_for, self._among = cache(self._ranked_roots), cache(self._find_among)
        self._is_certain = cache(self._is_on_path)

    def find(self, importer: str, specifier: str) -> Located:
        # `from celery import Celery` in a file called celery.py means the other one.
        folder, top = importer.rpartition("/")[0], specifier.partition(".")[0]
        is_itself = (
            top and importer.endswith(f"{top}.py") and self._find(folder, top).path == importer
        )
        return UNKNOWN if is_itself else self._find(folder, specifier)

    def undeclared(self, importer: str, module: str, own: frozenset[str]) -> Undeclared | None:
        """`own` are the packages in the importer's inline script metadata."""
        top, folder = module.partition(".")[0], dirname(importer)
        packages = self.manifests.declared(folder).packages | own
        if (
            provides(packages, top)
            or any(name.endswith(f"-{normalized(top)}") for name in packages)
            or top in known.PYTHON_AMBIENT
            or self.manifests.is_locked(folder, top)
        ):
            return None
        # A module of this name in any folder may be on the path through a setting that we miss.
        is_reportable = top in known.PYTHON_WELL_KNOWN or top not in self._roots
        return top if is_reportable else "", _visible_files(importer, module)

    def alternatives(self, importer: str, specifier: str) -> list[str]:
        """Its Cython twin, and for a test, the namesakes that pytest's `pythonpath` may select."""
        located, is_test = self.find(importer, specifier), role_of(importer) is FileKind.TEST
        roots = self._roots.get(specifier.partition(".")[0], ()) if is_test else ()
        others = (self._below(root, specifier) for root in roots if not re.search(_VENDORED, root))
        twins = self.manifests.present("", (f"{path}x" for path in located.files or located.tried))
        return twins + [file for each in others for file in each.files]

    def nicknames(self, _path: str) -> set[str]:
        return set()  # an import always spells a Python module's name

    def _find_from(self, folder: str, specifier: str) -> Located:
        module = specifier.lstrip(".")
        if module == specifier:
            return self._find_absolute(folder, module)
        level, above = len(specifier) - len(module), [folder, *parents(folder)]
        return self._below(above[level - 1], module) if level <= len(above) else UNKNOWN

    def _find_below(self, root: str, module: str) -> Located:
        base = join(root, module.replace(".", "/")).rstrip("/")
        endings = _MODULE_FILES if module else _MODULE_FILES[::2]
        tried = tuple([(base + ending).lstrip("/") for ending in endings])
        if found := tuple([path for path in tried if path in self._entries]):
            return Located(Status.FOUND, found)
        if base in self._folders:  # a namespace package
            return Located(Status.FOUND, tried=tried)
        outer = module.rpartition(".")[0]  # a compiled module may have submodules
        if self._may_exist(base) or (outer and self._below(root, outer) is UNKNOWN):
            return UNKNOWN
        return Located(self._status_of_absent(base), tried=tried)

    def _status_of_absent(self, base: str) -> Status:
        """A data folder can be imported, and others may add to `acme/` in `acme-billing`."""
        folder = next(filter(self._folders.__contains__, parents(base)), "")
        names = self.manifests.names(_project_of(dirname(folder)))
        is_part = any(name.startswith(f"{normalized(basename(folder))}-") for name in names)
        is_open = is_part and not any(n.endswith(".py") for n in self._repository.list_dir(folder))
        return Status.UNKNOWN if is_open or self._repository.is_dir(base) else Status.MISSING

    def _may_exist(self, base: str) -> bool:
        repository, (folder, _, name) = self._repository, base.rpartition("/")
        if repository.resolve(base) != base or repository.is_opaque(base):
            return True
        stem = name.removesuffix("_grpc").removesuffix("_pb2")
        prefixes = (f"{stem}.", f"{name.lstrip('_')}.c")
        others = (each for each in repository.list_dir(folder) if each.startswith(prefixes))
        return any(not re.search(NOT_A_SOURCE, each) for each in others)

    def _find_absolute(self, folder: str, module: str) -> Located:
        top = module.partition(".")[0]
        if top in known.PYTHON_STANDARD:
            own = self._below("", module) if "" in self._roots.get(top, ()) else UNKNOWN
            return replace(own, status=Status.GUESSED) if own.files else UNKNOWN
        manifests = self.manifests.declared(folder).manifests
        if roots := self._roots_for(folder, top):
            is_certain = self._is_certain(folder, top, top) or self._is_certain(folder, top, module)
            return self._among(roots, module, is_certain, manifests)
        # A submodule or a symlink above the importer may have this name.
        paths = self._entries.keys() & {join(up, top) for up in _upward(folder)}
        is_outside = all(map(self._repository.is_file, paths))
        return Located(Status.THIRD_PARTY, depends_on=manifests) if is_outside else UNKNOWN

    def _ranked_roots(self, folder: str, top: str) -> _Paths:
        """The folders that may be on `sys.path` and hold this name, most likely first."""
        above, roots, ranks = _upward(folder), self._roots.get(top, ()), {}
        packages = self.manifests.declared(folder).packages
        is_package = roots and (top in known.PYTHON_WELL_KNOWN or provides(packages, top))
        for root in roots:
            is_inner, distance = self._is_package(root), -len(above & _upward(root))
            is_reachable = root in above or not (is_inner or re.search(_VENDORED, root))
            if is_reachable and (not is_package or self._overrides_package(folder, root, top)):
                ranks[root] = is_inner, not _is_visible(folder, root), distance
        return tuple(sorted(ranks, key=ranks.__getitem__))

    def _is_on_path(self, folder: str, top: str, module: str) -> bool:
        """Whether one of the roots is on `sys.path` however the importer is run."""
        roots, declared = self._roots_for(folder, top), self.manifests.declared(folder)
        if any(self._builds(root, top) for root in roots):
            return True
        if self.manifests.installs(folder, top) or top in known.PYTHON_WELL_KNOWN:
            return False
        # A plain folder may only be named after a package that it uses: examples/langgraph/.
        return any(
            self._below(root, module).files
            or (declared.manifests and self._is_main_root(root))
            or top in known.PYTHON_FIRST_PARTY
            for root in roots
            if self._is_searched(folder, root, top)
        )

    def _is_searched(self, folder: str, root: str, top: str) -> bool:
        """Code in `asr/` cannot be a part of `asr.py` beside it, so it means some other `asr`."""
        is_beside = join(root, top) in _upward(folder) and join(root, f"{top}.py") in self._entries
        return _is_visible(folder, root) and not (is_beside or self._is_package(root))

    def _find_among(self, roots: _Paths, module: str, is_certain: bool, read: _Paths) -> Located:
        results = [self._below(root, module) for root in roots]
        statuses = [result.status for result in results]
        if Status.FOUND not in statuses:
            return replace(
                first_of(results if is_certain else [*results, UNKNOWN]), depends_on=read
            )
        files = tuple(file for result in results for file in result.files)
        status = Status.FOUND if is_certain and Status.UNKNOWN not in statuses else Status.GUESSED
        name = basename("".join(files[:1]).removesuffix("/__init__.py")).removesuffix(".py")
        is_unique = 1 in {len(self._roots.get(n, ())) for n in (name, module.partition(".")[0])}
        return Located(status, files, results[0].tried, read, is_unique)

    def _is_package(self, folder: str) -> bool:
        """Or a plain folder inside one."""
        if not folder or basename(folder) == "src" or self.manifests.is_project(folder):
            return False
        return f"{folder}/__init__.py" in self._entries or self._is_package(dirname(folder))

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
    return root in _upward(folder) or _project_of(root) in _upward(folder)


@cache
def _upward(folder: str) -> frozenset[str]:
    return frozenset((folder, *parents(folder)))


def _visible_files(importer: str, module: str) -> tuple[str, ...]:
    """Where a first-party module of this name would be."""
    ups = [join(up, "") for up in parents(importer)]
    roots = [up + name for up in ups for name in ("", *(f"{each}/" for each in _SOURCE_FOLDERS))]
    bases = dict.fromkeys((module.partition(".")[0], module.replace(".", "/")))
    return tuple(r + base + end for base in bases for end in _MODULE_FILES[:2] for r in roots)


@cache
def _project_of(root: str) -> str:
    return dirname(root) if basename(root) in _SOURCE_FOLDERS else root
