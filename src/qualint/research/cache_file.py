"""A small keyed cache in one JSON file. Losing it costs only time, so no fault in it is fatal."""

import logging
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from qualint.errors import QualintError
from qualint.workspace.files import hide_from_git, read_file, write_atomically

Value = TypeVar("Value")

_VERSION = 1

log = logging.getLogger("qualint")


class _Stored(msgspec.Struct):
    version: int
    entries: dict[str, msgspec.Raw]  # decoded one by one, and only when asked for


class CacheFile(Generic[Value]):
    """With no folder, nothing is read or saved."""

    def __init__(self, folder: Path | None, name: str, shape: type[Value]) -> None:
        self._path = folder / f"{name}.json" if folder else None
        self._decoder = msgspec.json.Decoder(shape)
        self._stored = self._load()
        self._added: dict[str, msgspec.Raw] = {}

    def get(self, key: str) -> Value | None:
        encoded = self._added.get(key) or self._stored.get(key)
        try:
            return None if encoded is None else self._decoder.decode(encoded)
        except (msgspec.MsgspecError, ValueError):
            return None

    def put(self, key: str, value: Value) -> None:
        try:
            key.encode()
            self._added[key] = msgspec.Raw(msgspec.json.encode(value))
        except UnicodeEncodeError:
            log.debug("%a is not cached: it holds text that UTF-8 cannot", key)

    def save(self) -> None:
        if self._path is None or not self._added:
            return
        # Read again, to keep what another run saved meanwhile.
        content = msgspec.json.encode(_Stored(_VERSION, self._load() | self._added))
        try:
            if not self._path.parent.exists():
                hide_from_git(self._path.parent)
            write_atomically(self._path, content)
        except (QualintError, OSError) as error:
            log.info("The cache is not saved: %s", error)

    def _load(self) -> dict[str, msgspec.Raw]:
        if self._path is None:
            return {}
        try:
            stored = msgspec.json.decode(read_file(self._path), type=_Stored)
        except (QualintError, msgspec.MsgspecError, ValueError, RecursionError) as error:
            log.debug("Starting with an empty cache: %s", error)
            return {}
        return stored.entries if stored.version == _VERSION else {}
