"""Acceptance criteria and the `Scope:` line in a Markdown plan or pull request description."""

import os
import re
from pathlib import Path

from qualint.parsing.markdown import parse_markdown

# `[x](page.md)` and `[x][label]` are links.
_BOX = re.compile(r"\[([ xX\t\xa0])\](?![(\[])")
# Also in bold or italics, with the colon inside or outside the marks.
_SCOPE = re.compile(r"^[ \t]*(\*{0,2}|_{1,2})scope(?::\1|\1:)(.*)", re.IGNORECASE | re.MULTILINE)
_CODE_SPAN = re.compile(r"`([^`]+)`")
_ENTRY = re.compile(r"[^\s,;]+")
_PATH_MARK = re.compile(r"[/*]|\.\w")


def count_boxes(text: str) -> tuple[int, int]:
    """How many checkboxes are ticked, and how many there are."""
    marks = [box[1] for item in parse_markdown(text).items if (box := _BOX.match(item.text))]
    return sum(mark in "xX" for mark in marks), len(marks)


def scope_entries(text: str, root: Path) -> list[str]:
    """The paths and globs on `Scope:` lines, outside code blocks and comments."""
    blocks = parse_markdown(text).blocks
    lines = (found[2] for block in blocks for found in _SCOPE.finditer(block.text))
    return [entry for line in lines for entry in _entries(line, root)]


def _entries(line: str, root: Path) -> list[str]:
    """Nothing for prose such as `Scope: a small refactoring`, which would score every file 0."""
    words = _ENTRY.findall(_CODE_SPAN.sub(" ", line).replace("\\*", "*").replace("\\_", "_"))
    words = [word.removesuffix(".") for word in words if word not in ("and", ".")]
    spans = [span.strip() for span in _CODE_SPAN.findall(line)]
    return spans + words if all(_is_path(word, root) for word in words) else spans


def _is_path(word: str, root: Path) -> bool:
    return word.casefold() != "n/a" and bool(
        _PATH_MARK.search(word) or os.path.lexists(root / word)
    )
