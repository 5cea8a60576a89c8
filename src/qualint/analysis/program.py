"""The summaries of a project's files, and a record of which parts an analysis has read."""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache

from qualint.analysis.library import Library
from qualint.analysis.modules import Located, Locator
from qualint.analysis.summary import Digests, Summary
from qualint.analysis.values import File

IMPORT = "import:"  # starts the key of a dependency on where a specifier leads
BY_NAME = ""  # the path of a dependency on which functions of the project have a name
MAX_STEPS = 300_000  # for each top-level function
_FILES_IN_MEMORY = 1000

Dependency = tuple[str, str]  # a path, and a key of `Digests` or an import


class BoundError(Exception):
    """The analysis of one function took more steps than `MAX_STEPS`."""


class Program:
    def __init__(
        self,
        load: Callable[[str], Summary | None],
        locator: Locator,
        library: Library,
        definitions: Mapping[str, str],
    ) -> None:
        """`definitions` has the qualified names of each file's functions, with spaces between."""
        self.library, self.locator, self._load = library, locator, load
        self._definitions = definitions
        self.file = lru_cache(_FILES_IN_MEMORY)(self._file)
        self.dependencies: set[Dependency] = set()
        self._steps_left = MAX_STEPS

    def begin(self, dependencies: set[Dependency], max_steps: int = MAX_STEPS) -> None:
        """Starts the analysis of another function, which adds what it reads to `dependencies`."""
        self.dependencies, self._steps_left = dependencies, max_steps

    def extend(self) -> None:
        """One function may register many routes. Each gets as many steps as a function does."""
        self._steps_left = MAX_STEPS

    def step(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            raise BoundError

    def locate(self, importer: str, specifier: str) -> tuple[Located, File | None]:
        located = self.locator.find(importer, specifier)
        self.dependencies.add((importer, IMPORT + specifier))
        file = self.file(located.path) if located.path else None
        if located.path and file is None:  # skipped or unparsable, for now
            self.dependencies.add((located.path, Digests.WHOLE_FILE))
        return located, file

    def symbol(self, file: File, name: str) -> int | None:
        self.dependencies.add((file.path, name))
        return file.summary.symbols.get(name)

    def functions_named(self, name: str) -> list[tuple[str, str]]:
        """The path and the qualified name of each function of the project with this last name."""
        self.dependencies.add((BY_NAME, name))
        return self._by_name.get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        found: dict[str, list[tuple[str, str]]] = {}
        for path in sorted(self._definitions):
            for name in self._definitions[path].split():
                found.setdefault(name.rpartition(".")[2], []).append((path, name))
        return found

    def files_read(self) -> set[str]:
        """Every file whose change, addition or deletion can change the result."""
        paths = {path for path, _key in self.dependencies}
        for path, key in self.dependencies:
            if key.startswith(IMPORT):
                located = self.locator.find(path, key.removeprefix(IMPORT))
                paths.update(located.depends_on, located.tried, located.files)
        return paths - {BY_NAME}

    def _file(self, path: str) -> File | None:
        summary = self._load(path)
        return File(path, summary) if summary else None
