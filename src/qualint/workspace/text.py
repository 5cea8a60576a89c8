"""Bytes to text, the same way for every file that people save."""

import codecs
import re

from charset_normalizer import from_bytes
from msgspec import Struct

# A mark names the encoding even if the rest is damaged, and the byte order to save with.
_MARKED = {
    "\ufeff".encode(name): name
    for name in ("utf-32-le", "utf-32-be", "utf-8", "utf-16-le", "utf-16-be")
}
_UNMARKED = ["utf_8", "cp1252", "latin_1"]  # Windows-1252 leaves five bytes undefined
_LINE_END = re.compile(r"\r\n?")


class Decoded(Struct, frozen=True):
    """A file's text, and how to save it again with every other byte unchanged."""

    raw: str  # without the byte-order mark; line ends as saved
    encoding: str
    mark: bytes = b""

    @property
    def text(self) -> str:
        """The text with `\\n` line ends."""
        return _LINE_END.sub("\n", self.raw) if "\r" in self.raw else self.raw

    @property
    def newline(self) -> str:
        first = re.search(r"\r\n?|\n", self.raw)
        return first.group() if first else "\n"

    def encode(self, raw: str) -> bytes:
        return self.mark + raw.encode(self.encoding)


def decode(data: bytes) -> Decoded:
    """By byte-order mark, else as UTF-8, else as Windows-1252. It never fails."""
    mark = next(filter(data.startswith, _MARKED), b"")
    encoding = _MARKED[mark] if mark else _detected(data)
    return Decoded(data[len(mark) :].decode(encoding, "replace"), encoding, mark)


def _detected(data: bytes) -> str:
    """With no sample to guess from, the library takes the first encoding that fits."""
    matches = from_bytes(data, 1, chunk_size=0, cp_isolation=_UNMARKED, preemptive_behaviour=False)
    return codecs.lookup(matches[0].encoding).name


def split_lines(text: str) -> list[str]:
    """Lines as editors number them. `str.splitlines` also breaks at form feeds and U+2028."""
    lines = _LINE_END.sub("\n", text).split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
