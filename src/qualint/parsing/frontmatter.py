"""The YAML block between two `---` lines at the top of a Markdown file."""

import re
from typing import NamedTuple

from qualint.parsing.document import Document, Lines, ParseError

_OPENING = re.compile(r"\ufeff?---[ \t]*+(?:\r\n?|\n|\Z)")
_CLOSING = re.compile(r"(?<![^\r\n])---[ \t]*+(?:\r\n?|\n|\Z)")


class Block(NamedTuple):
    """`text[start:end]` is the YAML, and `text[body_start:]` the body."""

    start: int
    end: int
    body_start: int
    body_line: int


def opens_frontmatter(text: str) -> bool:
    """Whether line 1 is `---`."""
    return _OPENING.match(text) is not None


def find_frontmatter(text: str) -> Block | None:
    """None unless line 1 opens a block and a later line closes it."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return None
    closing_line, _ = Lines(text[: closing.start()]).position(closing.start())
    return Block(opening.end(), closing.start(), closing.end(), closing_line + 1)


def parse_frontmatter(text: str) -> Document | None:
    """The block, with positions in the whole file. None if line 1 opens none.

    `data` is a dict, or None for an empty block. Raises `ParseError`.
    """
    block = find_frontmatter(text)
    if block is None:
        if opens_frontmatter(text):
            raise ParseError("the frontmatter has no closing `---`")
        return None
    return parse_fields(text, block.start, block.end)


def parse_fields(text: str, start: int, end: int | None = None) -> Document:
    """`text[start:end]` as a block's YAML. Raises `ParseError` unless it is a mapping or empty."""
    from qualint.parsing.yaml import parse_yaml

    document = parse_yaml(text, start, end)
    if not isinstance(document.data, dict | None):
        raise ParseError("the block holds no `key: value` lines", 2)
    return document
