"""Every reply, appended as it arrives, so that nothing is paid for twice."""

import json
import logging
import os
import threading
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

import msgspec

from qualint.errors import (
    UnwritableFileError,
    require_known_format,
)
from qualint.research.screening.layout import MAX_STORED_BYTES
from qualint.workspace.files import read_file

VERSION = 1

log = logging.getLogger("qualint")


class EntryKind(StrEnum):
    REPLY = "reply"
    TOO_LONG = "too-long"
    FLAGGED = "flagged"
    ERROR = "error"


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    key: str
    kind: EntryKind
    time: str
    text: str = ""  # the reply as it came
    problem: str = msgspec.field(default="", name="fault")  # its key in version 1 of the file
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False  # the provider gave no token counts
    context_tokens: int = 0  # the context that the paper did not fit
    discards_replies: bool = False  # the earlier invalid replies were caused by the server


class Journal:
    """Safe to use from several threads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._entries: dict[str, tuple[Entry, ...]] = {}
        data = read_file(path, MAX_STORED_BYTES) if path.exists() else b""
        self._has_partial_line = data[-1:] not in (b"", b"\n")
        for number, line in enumerate(data.splitlines(), 1):
            if entry := self._parse(line, number):
                self._keep(entry)

    def entries(self, key: str) -> Sequence[Entry]:
        return self._entries.get(key, ())

    def append(self, entry: Entry) -> None:
        line = json.dumps({"version": VERSION, **msgspec.to_builtins(entry)})
        with self._lock:
            self._write(("\n" if self._has_partial_line else "") + line + "\n")
            self._keep(entry)

    def sync(self) -> None:
        """An appended line survives a kill at once. After this it survives a power cut too."""
        with self._lock:
            if self._entries:
                self._write("", sync=True)

    def _keep(self, entry: Entry) -> None:
        self._entries[entry.key] = (*self.entries(entry.key), entry)

    def _write(self, text: str, *, sync: bool = False) -> None:
        try:
            with self._path.open("ab") as stream:
                stream.write(text.encode("utf-8"))
                if sync:
                    os.fsync(stream.fileno())
        except OSError as error:
            self._has_partial_line = True
            raise UnwritableFileError(self._path, error) from error
        self._has_partial_line = self._has_partial_line and not text

    def _parse(self, line: bytes, number: int) -> Entry | None:
        try:
            data = json.loads(line)
            require_known_format(str(self._path), data["version"], VERSION)
            return msgspec.convert(data, Entry)
        except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
            log.info("%s: line %d is incomplete, and is skipped", self._path, number)
            return None
