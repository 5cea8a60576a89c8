"""Import aliases: tsconfig's `paths` and `baseUrl`, and the pattern syntax that Node shares."""

import posixpath
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from qualint.analysis.modules.located import folder_of, join
from qualint.analysis.modules.manifests import ManifestReader, strings, table

_MAX_CONFIGS = 32  # in one chain of `extends`, or reached through `references`


class Alias(NamedTuple):
    pattern: str  # with at most one `*`
    targets: tuple[str, ...]  # relative to the repository's root
    is_guess: bool = False  # from a convention, or from the config of an outer project

    def expand(self, specifier: str) -> list[str]:
        prefix, star, suffix = self.pattern.partition("*")
        if not star:
            return list(self.targets) if specifier == prefix else []
        if not (specifier.startswith(prefix) and specifier[len(prefix) :].endswith(suffix)):
            return []
        matched = specifier[len(prefix) : len(specifier) - len(suffix)]
        return [target.replace("*", matched) for target in self.targets]

    @property
    def precedence(self) -> tuple[bool, bool, int]:
        """Sorts exact patterns first, then those with the longest prefix."""
        prefix, star, _ = self.pattern.partition("*")
        return self.is_guess, bool(star), -len(prefix)


def aliases_in(folder: str, mapping: object) -> Iterator[Alias]:
    for pattern, targets in table(mapping).items():
        yield Alias(pattern, tuple(posixpath.join(folder, each) for each in strings(targets)))


class TsConfigs:
    """The tsconfig.json or jsconfig.json of one folder, with all that it extends and refers to."""

    def __init__(
        self, folder: str, reader: ManifestReader, locate: Callable[[str, str], str | None]
    ) -> None:
        """`locate` takes a folder and a config's name or path, and gives the config's file."""
        self._reader, self._locate = reader, locate
        self.files: list[str] = []
        self.aliases: list[Alias] = []
        self.root_dirs: list[str] = []
        own = (locate(folder, f"./{name}") for name in ("tsconfig.json", "jsconfig.json"))
        projects = [path for path in own if path]
        for project in projects:
            self._add(project)
            references = self._linked(project, "references")
            near = (path for path in references if folder_of(path) == folder)
            projects += [path for path in near if path not in projects][:_MAX_CONFIGS]

    def _add(self, project: str) -> None:
        options = self._options(project, set())

        def folder_for(option: str, value: str) -> str:
            if value.startswith("${configDir}"):
                return join(folder_of(project), "." + value.removeprefix("${configDir}"))
            return posixpath.join(folder_of(options[option][0]), value)

        if "baseUrl" in options:
            base = folder_for("baseUrl", str(options["baseUrl"][1]))
            self.aliases.append(Alias("*", (f"{base}/*",)))
        for pattern, targets in table(options.get("paths", ("", None))[1]).items():
            paths = (
                posixpath.join(base, target)
                if "baseUrl" in options and not target.startswith("$")
                else folder_for("paths", target)
                for target in strings(targets)
            )
            self.aliases.append(Alias(pattern, tuple(paths)))
        for each in strings(options.get("rootDirs", ("", None))[1]):
            self.root_dirs.append(posixpath.normpath(folder_for("rootDirs", each)))

    def _options(self, path: str, seen: set[str]) -> dict[str, tuple[str, Any]]:
        """The compiler options in effect, each with the config that sets it."""
        if path in seen or len(seen) >= _MAX_CONFIGS:
            return {}
        seen.add(path)
        self.files.append(path)
        options: dict[str, tuple[str, Any]] = {}
        for parent in self._linked(path, "extends"):
            options |= self._options(parent, seen)
        own = table(self._reader.json(path).get("compilerOptions"))
        return options | {name: (path, value) for name, value in own.items()}

    def _linked(self, path: str, key: str) -> list[str]:
        names = strings(self._reader.json(path).get(key))
        return [found for name in names if (found := self._locate(folder_of(path), name))]
