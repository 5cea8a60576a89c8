"""The comments of a file, by its language. Text in strings and code samples is not a comment."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qualint.engine.source_text import SourceText
from qualint.parsing import javascript
from qualint.parsing.python.limits import COMMENT_OR_STRING

_MARKDOWN_SUFFIXES = (".md", ".mdc", ".markdown", ".qmd", ".rmd")
_DATA = re.compile(r"(?:^|(?<=\s))((?:#|%|<!--)[^\n]*)", re.M)
_JSON = re.compile(r'"(?:\\.|[^\\"\n])*+"|(//[^\n]*|/\*.*?(?:\*/|\Z))', re.S)


class Comment(NamedTuple):
    line: int
    column: int
    text: str
    cell: int | None = None


def comments_in(source: SourceText) -> Iterator[Comment]:
    suffix, text = source.suffix, source.text
    if suffix == ".ipynb":
        for cell, code in source.cells.items():
            yield from (comment._replace(cell=cell) for comment in _python_comments(code))
    elif suffix in javascript.SUFFIXES:
        found = javascript.comments(f"file{suffix}", text)
        yield from (Comment(comment.line, comment.column, comment.text) for comment in found)
    elif suffix in _MARKDOWN_SUFFIXES:
        yield from _markdown_comments(text)
    elif suffix == ".py":
        yield from _python_comments(text)
    else:
        yield from _matches(_JSON if suffix in (".json", ".jsonc", ".json5") else _DATA, text)


def _markdown_comments(text: str) -> Iterator[Comment]:
    from qualint.parsing.frontmatter import find_frontmatter
    from qualint.parsing.markdown import parse_markdown

    frontmatter = find_frontmatter(text)
    yield from _matches(_DATA, text[: frontmatter.end] if frontmatter else "")
    for block in parse_markdown(text).blocks:
        for span in block.comments:
            yield Comment(span.line, span.column, block.source[span.start : span.end])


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
