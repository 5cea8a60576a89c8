"""Edits as replacements of ranges of text, so that every other byte stays."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from qualint.model import Finding
from qualint.workspace.text import Decoded, split_lines

TIMEOUT_SECONDS = 30


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Fix(NamedTuple):
    finding: Finding
    edits: tuple[Edit, ...]
    is_safe: bool  # certainly correct; an unsafe fix may change what the program does


class Editable:
    """A file's text with its own line ends."""

    def __init__(self, path: str, saved: Decoded) -> None:
        self.path, self.saved, self.text = path, saved, saved.raw

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text)), len(self.text)]

    def offset(self, line: int, column: int = 1) -> int:
        return self._starts[line - 1] + column - 1

    def before(self, offset: int) -> str:
        """The text before this offset on its line."""
        return self.text[self._starts[bisect_right(self._starts, offset) - 1] : offset]

    def after(self, offset: int) -> str:
        """The text after this offset on its line, with the line end."""
        return self.text[offset : self._starts[bisect_right(self._starts, offset - 1)]]

    def apply(self, fixes: Iterable[Fix]) -> tuple[str, list[Fix]]:
        """The new text, and the fixes in it. One that overlaps another waits for the next pass."""
        parts, made, done = [], [], -1
        for fix in sorted(fixes, key=lambda fix: min(fix.edits)):
            if min(fix.edits).start > done:
                made.append(fix)
                for start, end, text in sorted(fix.edits):
                    parts += [self.text[max(done, 0) : start], text]
                    done = end
        return "".join([*parts, self.text[max(done, 0) :]]), made
