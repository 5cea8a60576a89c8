"""What the manifest readers of both languages share."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from qualint.errors import UnreadableFileError
from qualint.workspace.repository import Repository

Parsed = TypeVar("Parsed")


class Declared(Struct, frozen=True):
    """The dependencies of a project, from every manifest in its folder and above."""

    packages: frozenset[str] = frozenset()
    manifests: tuple[str, ...] = ()  # nearest first
    locks: tuple[str, ...] = ()

    def inside(self, outer: "Declared") -> "Declared":
        if not (self.manifests or self.locks):
            return outer
        packages = self.packages | outer.packages
        return Declared(packages, self.manifests + outer.manifests, self.locks + outer.locks)


class ManifestReader:
    """Reads manifests, and remembers why a broken one could not be read."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._json: dict[str, dict[str, Any]] = {}
        self.errors: dict[str, str] = {}

    def read(self, path: str, parse: Callable[[str], Parsed]) -> Parsed | None:
        """`parse` raises `ValueError` for bad text."""
        try:
            return parse(self._repository.read_text(path))
        except UnreadableFileError as error:
            self.errors[path] = error.cause
        except (ValueError, RecursionError) as error:
            self.errors[path] = str(error).partition("\n")[0]
        return None

    def json(self, path: str) -> dict[str, Any]:
        """A JSON object, which may have comments. Empty if the file is missing or broken."""
        if path not in self._json:
            exists = path in self._repository.snapshot.entries
            self._json[path] = table(self.read(path, _parse_jsonc)) if exists else {}
        return self._json[path]


def _parse_jsonc(text: str) -> object:
    import pyjson5

    try:
        return pyjson5.decode(text.strip() or "{}")
    except pyjson5.Json5Exception as error:
        raise ValueError(f"invalid JSON: {error.message}") from error


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> Iterator[str]:
    """Every string among the values of a JSON or TOML document."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


@cache
def known_packages() -> dict[str, Any]:
    """The tables of packages.toml."""
    import tomllib

    return tomllib.loads(Path(__file__).with_name("packages.toml").read_text(encoding="utf-8"))
