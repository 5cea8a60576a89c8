"""The comments of a file, by its language. Text in strings and code samples is none."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qualint.engine.source_text import SourceText
from qualint.parsing import script
from qualint.parsing.python.limits import COMMENT_OR_STRING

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
            yield from (comment._replace(cell=cell) for comment in _python_comments(code))
    elif name.endswith(script.SUFFIXES):
        yield from (Comment(c.line, c.column, c.text) for c in script.comments(source.path, text))
    elif source.is_prose:
        frontmatter = _FRONTMATTER.match(text)
        yield from _matches(_DATA, frontmatter.group() if frontmatter else "")
        yield from _matches(_MARKDOWN, text)
    elif not name.endswith(".json"):
        yield from _python_comments(text) if name.endswith(".py") else _matches(_DATA, text)


def _python_comments(text: str) -> Iterator[Comment]:
    """Python's own tokenizer would stop at a notebook's magics, and at syntax newer than itself."""
    tokens = COMMENT_OR_STRING.finditer(text)
    return _placed(text, (token.span() for token in tokens if token.group().startswith("#")))


def _matches(pattern: re.Pattern[str], text: str) -> Iterator[Comment]:
    """The pattern's last group is the comment; its other branches only skip text."""
    last = pattern.groups
    return _placed(text, (m.span(last) for m in pattern.finditer(text) if m.lastindex == last))


def _placed(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[Comment]:
    line, counted_to = 1, 0
    for start, end in spans:
        line, counted_to = line + text.count("\n", counted_to, start), start
        yield Comment(line, start - text.rfind("\n", 0, start), text[start:end])
