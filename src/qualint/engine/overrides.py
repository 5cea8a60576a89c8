"""The settings that apply to each path: the config's, with matching `overrides` merged in."""

from typing import Any

import msgspec
from msgspec.structs import replace

from qualint.errors import QualintError
from qualint.settings import Override, Settings
from qualint.workspace.patterns import matcher


class PathSettings:
    def __init__(self, settings: Settings) -> None:
        self._root = settings
        self._matchers = [matcher(override.paths) for override in settings.overrides]
        self._by_path: dict[str, Settings] = {}
        self._by_matches: dict[tuple[int, ...], Settings] = {(): settings}
        self._distinct = [settings]
        # The root settings, then each override alone. This also validates their tables.
        self.variants = [settings, *(self._merged((n,)) for n in range(len(self._matchers)))]

    def __call__(self, path: str) -> Settings:
        """Paths with equal settings get the same object."""
        if not self._matchers:
            return self._root
        if path not in self._by_path:
            matches = tuple(n for n, matches in enumerate(self._matchers) if matches(path))
            self._by_path[path] = self._merged(matches)
        return self._by_path[path]

    def _merged(self, matches: tuple[int, ...]) -> Settings:
        if matches not in self._by_matches:
            earlier, number = self._merged(matches[:-1]), matches[-1]
            try:
                merged = _apply(earlier, self._root.overrides[number])
            except msgspec.ValidationError as error:
                cause = str(error).replace("`$.", "`")
                raise QualintError(f"Invalid config in overrides[{number}]: {cause}") from error
            if merged not in self._distinct:
                self._distinct.append(merged)
            self._by_matches[matches] = self._distinct[self._distinct.index(merged)]
        return self._by_matches[matches]


def _apply(settings: Settings, override: Override) -> Settings:
    """`select` replaces the earlier list and re-enables what it names. The rest is merged."""
    still_ignored = (name for name in settings.ignore if name not in override.select)
    return replace(
        settings,
        select=override.select or settings.select,
        ignore=(*still_ignored, *override.ignore),
        severities={**settings.severities, **override.severities},
        limits=_with_keys(settings.limits, override.limits),
        code=_with_keys(settings.code, override.code),
    )


def _with_keys(section: Any, keys: dict[str, Any]) -> Any:
    return msgspec.convert({**msgspec.to_builtins(section), **keys}, type(section))
