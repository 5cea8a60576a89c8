"""From bytes to an `ast` tree, with the same verdict on every interpreter."""

import ast
import codecs
import io
import re
import tokenize
import warnings
from bisect import bisect_right

from msgspec import Struct, field

from qualint.parsing.python.limits import TooDeepError, check_size, check_text_nesting
from qualint.parsing.python.preload import preload_libcst

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_NEWER_SYNTAX = re.compile(
    r"""\b(?:type\s+\w|(?:def|class)\s+\w+\s*\[|except\b|lazy\s|(?i:r?[ft]r?)["'])"""
)


class SourceError(Exception):
    """The text is not valid Python."""

    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause)
        self.line = line
        self.column = column


class Source(Struct):
    lines: list[str]  # as written, without line ends
    tree: ast.Module  # syntax too new for this interpreter is in an older form, on the same lines
    cells: list[tuple[int, int]] = field(default_factory=list)  # a notebook's: first line, number
    is_lowered: bool = False  # whether there was such syntax
    cell_errors: list[tuple[int, SourceError]] = field(default_factory=list)  # by cell number

    def place(self, line: int) -> tuple[int | None, int]:
        """The notebook cell that a line is in, if any, and the line's number there."""
        index = bisect_right(self.cells, line, key=lambda cell: cell[0])
        if not index:
            return None, line
        first, number = self.cells[index - 1]
        return number, line - first + 1

    def column(self, line: int, offset: int) -> int:
        """The column in code points from 1, for an offset of `ast` in bytes from 0."""
        return len(self.lines[line - 1].encode()[:offset].decode("utf-8", "ignore")) + 1


def decode_source(data: bytes) -> str:
    """The text as Python reads it, with `\\n` line ends. Raises `SourceError`."""
    if data.startswith(_WIDE_MARKS):
        raise SourceError("it is saved as UTF-16 or UTF-32, which Python does not read")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (null := data.find(b"\0")) >= 0:
        raise SourceError("it holds binary data (a null byte)", data.count(b"\n", 0, null) + 1)
    try:
        return data.decode(_declared_encoding(data))
    except UnicodeDecodeError as error:
        cause = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}"
        raise SourceError(cause, error.object.count(b"\n", 0, error.start) + 1) from error
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise SourceError(f"its coding line cannot be used ({error})") from error


def parse_source(text: str) -> Source:
    """Raises `SourceError`, or `LimitError` for text that is too large or too deep."""
    check_size(text)
    lines = text.split("\n")
    try:
        return Source(lines, _parse(text))
    except SourceError as error:
        if "too many" in str(error) or not _NEWER_SYNTAX.search(text):
            raise
        return Source(lines, _parse(_lowered(text, lines, error)), is_lowered=True)


def _declared_encoding(data: bytes) -> str:
    # Without this, a bad byte in the first two lines is blamed on the coding line.
    head = data[:4096].decode("utf-8", "replace").encode()
    return tokenize.detect_encoding(io.BytesIO(head).readline)[0]


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except SyntaxError as error:
        raise SourceError(error.msg, error.lineno or 1, max(error.offset or 1, 1)) from error
    except ValueError as error:
        raise SourceError(str(error)) from error
    except (RecursionError, MemoryError) as error:
        raise TooDeepError from error


def _lowered(text: str, lines: list[str], first: SourceError) -> str:
    """The text in older syntax. If libcst rejects it too, raises the more telling error."""
    check_text_nesting(text)
    preload_libcst()
    from qualint.parsing.python.lowering import RejectedError, lower

    try:
        return lower(text)
    except RecursionError as error:
        raise TooDeepError from error
    except RejectedError as second:
        stopped_at = "".join(lines[first.line - 1 : first.line])
        if second.line > first.line + 1 and _is_only_newer(stopped_at):
            raise SourceError("invalid syntax", min(second.line, len(lines))) from second
        raise first from second


def _is_only_newer(line: str) -> bool:
    return bool(_NEWER_SYNTAX.search(line)) and ("except" not in line or "," in line)
