"""The comments of a file, by its language. Text in strings and code samples is not a comment."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from qualint.engine.source_text import SourceText
from qualint.parsing import javascript, json
from qualint.parsing.python.limits import COMMENT_OR_STRING

_MARKDOWN_SUFFIXES = (".md", ".mdc", ".markdown", ".qmd", ".rmd")
_DATA = re.compile(r"(?:^|(?<=\s))(?:#|%|<!--)[^\n]*", re.M)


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
    elif suffix in (".json", ".jsonc", ".json5"):
        yield from _placed(text, json.comment_spans(text))
    else:
        yield from _data_comments(text)


def _markdown_comments(text: str) -> Iterator[Comment]:
    from qualint.parsing.frontmatter import find_frontmatter
    from qualint.parsing.markdown import parse_markdown

    frontmatter = find_frontmatter(text)
    yield from _data_comments(text[: frontmatter.end] if frontmatter else "")
    for block in parse_markdown(text).blocks:
        for span in block.comments:
            yield Comment(span.line, span.column, block.source[span.start : span.end])


def _python_comments(text: str) -> Iterator[Comment]:
    """Python's own tokenizer would stop at a notebook's magics, and at syntax newer than itself."""
    tokens = COMMENT_OR_STRING.finditer(text)
    return _placed(text, (token.span() for token in tokens if token.group().startswith("#")))


def _data_comments(text: str) -> Iterator[Comment]:
    return _placed(text, (match.span() for match in _DATA.finditer(text)))


def _placed(text: str, spans: Iterable[tuple[int, int]]) -> Iterator[Comment]:
    line, counted_to = 1, 0
    for start, end in spans:
        line, counted_to = line + text.count("\n", counted_to, start), start
        yield Comment(line, start - text.rfind("\n", 0, start), text[start:end])
