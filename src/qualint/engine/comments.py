"""The comments of a file, by its language. Text in strings and code samples is none."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qualint.engine.source_text import SourceText
from qualint.parsing import script

# Strings come first, so that a `#` inside one is passed over. No tokenizer serves here: Python's
# stops at a notebook's magics, and at syntax newer than itself.
_PYTHON = re.compile(
    r"""'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^\\'\n])*+'|"(?:\\.|[^\\"\n])*+"|(\#[^\n]*)""",
    re.S,
)
_MARKDOWN = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,}).*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]*+`|(<!--.*?(?:-->|\Z))",
    re.S | re.M,
)
_FRONTMATTER = re.compile(r"---[ \t]*\n.*?\n---", re.S)
_DATA = re.compile(r"(?:^|(?<=\s))((?:#|%|<!--)[^\n]*)", re.M)


class Comment(NamedTuple):
    line: int
    column: int
    text: str
    cell: int | None = None


def comments_in(source: SourceText) -> Iterator[Comment]:
    name, text = source.path.lower(), source.text
    if name.endswith(".ipynb"):
        for cell, code in source.cells.items():
            yield from (comment._replace(cell=cell) for comment in _matches(_PYTHON, code))
    elif name.endswith(script.SUFFIXES):
        yield from (Comment(c.line, c.column, c.text) for c in script.comments(source.path, text))
    elif source.is_prose:
        frontmatter = _FRONTMATTER.match(text)
        yield from _matches(_DATA, frontmatter.group() if frontmatter else "")
        yield from _matches(_MARKDOWN, text)
    elif not name.endswith(".json"):
        yield from _matches(_PYTHON if name.endswith(".py") else _DATA, text)


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[Comment]:
    """The pattern's last group is the comment; its other branches only skip text."""
    line, counted_to = 1, 0
    for found in pattern.finditer(text):
        if found.lastindex == pattern.groups:
            start = found.start(pattern.groups)
            line, counted_to = line + text.count("\n", counted_to, start), start
            yield Comment(line, start - text.rfind("\n", 0, start), found.group(pattern.groups))
