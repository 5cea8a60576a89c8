"""Module resolution: which file of the repository an import refers to."""

from enum import Enum, auto
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from qualint.workspace.repository import Repository

if TYPE_CHECKING:
    from qualint.analysis.modules.javascript import JavaScriptModules
    from qualint.analysis.modules.python import PythonModules

    Modules = PythonModules | JavaScriptModules


class Status(Enum):
    FOUND = auto()  # a first-party file, or a Python namespace package
    GUESSED = auto()  # probably this file, but build settings that we cannot see decide
    MISSING = auto()  # first-party, and there is no such file
    THIRD_PARTY = auto()
    UNKNOWN = auto()  # built in, virtual, compiled, in a submodule, or not surely first-party


class Located(Struct, frozen=True):
    status: Status
    # The most likely first. The others are type stubs, or namesakes under other roots.
    files: tuple[str, ...] = ()
    tried: tuple[str, ...] = ()  # the files that would have been it
    depends_on: tuple[str, ...] = ()  # the manifests and tsconfigs that were consulted
    is_unique: bool = False  # no other folder has a Python module or package of its name

    @property
    def path(self) -> str | None:
        return self.files[0] if self.files else None


# A module may be built from a file of its name, such as `version.py.in`, but not from one of these.
NOT_A_SOURCE = (
    r"\.(?:s?css|less|md|rst|txt|json|html|ya?ml|toml|sql|csv|map|snap"
    r"|(?:bak|backup|old|orig|broken|disabled)[\w.-]*)$"
)
RESOLVED = (Status.FOUND, Status.GUESSED)
UNKNOWN = Located(Status.UNKNOWN)
# A package that nothing declares, and the first-party files that the import may mean instead.
# The name is empty if a tool or a setting may provide it.
Undeclared = tuple[str, tuple[str, ...]]


def first_of(results: list[Located]) -> Located:
    """The first result that resolves. Otherwise MISSING, if all of them are."""
    is_missing = all(result.status is Status.MISSING for result in results)
    tried = tuple(path for result in results for path in result.tried)
    none = Located(Status.MISSING if is_missing else Status.UNKNOWN, tried=tried)
    return next((result for result in results if result.status in RESOLVED), none)


@lru_cache(maxsize=2)
def modules_of(repository: Repository, language: str) -> "Modules":
    """One resolver for each language, which all checks of a run share."""
    if language == "python":
        from qualint.analysis.modules.python import PythonModules

        return PythonModules(repository)
    from qualint.analysis.modules.javascript import JavaScriptModules

    return JavaScriptModules(repository)


class Locator:
    """Resolves imports from the repository's files alone. Results are memoized."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._for = repository, cache(self._modules_for)

    def find(self, importer: str, specifier: str) -> Located:
        """`specifier` is a dotted module name (with leading dots if relative) or a JS string."""
        return self._for(importer).find(importer, specifier)

    def declared_packages(self, path: str) -> frozenset[str]:
        """The packages in the manifests above a file. Python's are normalized: `flask-login`."""
        return self._for(path).manifests.declared(path.rpartition("/")[0]).packages

    def _modules_for(self, path: str) -> "Modules":
        is_python = self._repository.scripts.get(path, path).lower().endswith((".py", ".ipynb"))
        return modules_of(self._repository, "python" if is_python else "javascript")
