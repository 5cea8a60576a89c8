"""Bytes to text, the same way for every file that people save."""

import codecs
import re

from msgspec import Struct

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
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
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return Decoded(data[len(mark) :].decode(encoding, "replace"), encoding, mark)
    for encoding in ("utf-8", "cp1252"):
        try:
            return Decoded(data.decode(encoding), encoding)
        except UnicodeDecodeError:
            continue  # the next one may fit
    # Windows-1252 leaves five bytes undefined; Latin-1 has none.
    return Decoded(data.decode("latin-1"), "latin-1")


def split_lines(text: str) -> list[str]:
    """Lines as editors number them. `str.splitlines` also breaks at form feeds and U+2028."""
    lines = _LINE_END.sub("\n", text).split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
