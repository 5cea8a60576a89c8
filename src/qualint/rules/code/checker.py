"""What a module in `checks/` defines, and what it is given to check."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec import Raw, Struct, msgpack

from qualint.model import Finding, Rule
from qualint.rules.api import Result, Run

if TYPE_CHECKING:
    from qualint.rules.code.file import CodeFile

Facts = TypeVar("Facts")
FileFacts = dict[str, Raw]  # each checker's encoded facts, by its module's name


class ProjectFacts(Mapping[str, Facts]):
    """One checker's facts for the files of one language, each decoded on first use."""

    def __init__(
        self, files: Mapping[str, FileFacts], paths: list[str], name: str, facts_type: type[Facts]
    ) -> None:
        self.files = files
        self._paths, self._name = dict.fromkeys(paths), name
        self._decoder = msgpack.Decoder(facts_type)
        self._decoded: dict[str, Facts] = {}

    def __getitem__(self, path: str) -> Facts:
        if path not in self._decoded:
            self._decoded[path] = self._decoder.decode(self.files[path][self._name])
        return self._decoded[path]

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


class Project(Struct, Generic[Facts], frozen=True):
    """All the files of one language that a checker applies to, in scope or not."""

    run: Run
    language: str  # "python" or "javascript"
    facts: ProjectFacts[Facts]


class Checker(Struct, Generic[Facts], frozen=True, kw_only=True):
    """Rules of one check, with the functions that find them in both languages.

    The module must be quick to import, since every run on code imports it.
    """

    rules: tuple[Rule, ...]
    # Findings that depend on one file alone. They are cached by its content.
    check_file: Callable[[CodeFile], Iterable[Finding]] | None = None
    # What `check_project` needs to know of one file. Also cached; msgspec must encode it.
    collect: Callable[[CodeFile], Facts] | None = None
    facts_type: Any = None
    check_project: Callable[[Project[Facts]], Iterable[Result]] | None = None
    # Whether a change to this other file, such as tsconfig.json, can change the findings.
    watches: Callable[[str], bool] | None = None

    @property
    def check(self) -> str:
        return self.rules[0].check
