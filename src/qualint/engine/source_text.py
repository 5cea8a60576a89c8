"""The lines of a checked file, and what they say about a finding."""

import codecs
import re
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from qualint.engine.fingerprints import anchor_at
from qualint.errors import UnreadableFileError
from qualint.model import Finding
from qualint.workspace.repository import Repository
from qualint.workspace.text import Decoded, decode, split_lines

_MAX_EXCERPT = 400
_CODING_LINE = re.compile(rb"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")


class SourceText:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.is_prose = path.lower().endswith((".md", ".mdc"))

    @cached_property
    def decoded(self) -> Decoded:
        coding = self.path.endswith(".py") and _CODING_LINE.match(self.data)
        try:
            if coding and not self.data.startswith(codecs.BOM_UTF8):
                return Decoded(self.data.decode(coding[1].decode()), coding[1].decode())
        except (LookupError, UnicodeError):
            pass  # the syntax check reports it
        return decode(self.data)

    @cached_property
    def text(self) -> str:
        return self.decoded.text

    @cached_property
    def cells(self) -> dict[int, str]:
        """A notebook's code cells by number. Empty for any other file."""
        from qualint.parsing.notebook import code_cells

        return dict(code_cells(self.text)) if self.path.lower().endswith(".ipynb") else {}

    @cached_property
    def _lines(self) -> dict[int | None, list[str]]:
        return {}

    def lines(self, cell: int | None = None) -> Sequence[str]:
        if cell not in self._lines:
            self._lines[cell] = split_lines(self.text if cell is None else self.cells.get(cell, ""))
        return self._lines[cell]

    def code_lines(self) -> Sequence[str]:
        """Of all cells, for a notebook."""
        return [line for cell in self.cells for line in self.lines(cell)] or self.lines()

    def describe(self, finding: Finding) -> Finding:
        """The finding with its source line and its anchor."""
        lines = self.lines(finding.cell)
        line = lines[finding.line - 1] if 0 < finding.line <= len(lines) else ""
        anchor = anchor_at(lines, finding, self.is_prose)
        return replace(finding, excerpt=line[:_MAX_EXCERPT].rstrip(), anchor=anchor)


def source_of(repository: Repository, path: str) -> SourceText:
    """Empty for a folder, or for a file that is missing or cannot be read."""
    try:
        return SourceText(path, repository.read_bytes(path))
    except UnreadableFileError:
        return SourceText(path, b"")
