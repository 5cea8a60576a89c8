"""Labels, list items and placeholders in a team's Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from qualint.parsing.markdown import Block, ListItem, Markdown
from qualint.rules.team.words import Words

_ANY_LABEL = re.compile(r"[ \t*_]*+[^\W\d_][\w /-]{0,40}+[*_]*+[:：](?!//)")
_HEAD_END = re.compile(r"[:：](?!//)")
_DASH = re.compile(r" [-–—] |—")
_SLOT = re.compile(r"\{.*\}", re.DOTALL)


class Text(NamedTuple):
    line: int
    text: str  # as written, with backticks and emphasis marks


class Label(NamedTuple):
    """`Name: value`. Nested items, or a list that follows an empty value, are further parts."""

    line: int
    parts: list[Text]

    @property
    def value(self) -> str:
        return " ".join(part.text for part in self.parts)


def text_of(part: Markdown | None) -> str:
    """The text outside fences and comments, including inline code."""
    return "\n\n".join(block.text for block in part.blocks) if part else ""


def prose_of(part: Markdown | None) -> str:
    return "\n\n".join(block.prose for block in part.blocks) if part else ""


def is_empty(part: Markdown) -> bool:
    return not part.fences and not any(b.text.strip() for b in part.blocks if b.kind != "heading")


def is_placeholder(value: str, unfinished: Words) -> bool:
    bare = value.strip(" \t\n*_`.。\"'[]()<>")
    return not bare or bool(_SLOT.fullmatch(bare) or unfinished.pattern.fullmatch(bare))


def head_of(item: ListItem) -> str:
    """A list item's text before its first colon, or failing that, before a dash."""
    if item.block is None:
        return ""
    end = _HEAD_END.search(item.block.prose) or _DASH.search(item.block.prose)
    return item.block.text[: end.start() if end else None].strip()


def heads(part: Markdown | None, top_only: bool = False) -> list[Text]:
    items = [item for item in part.items if item.depth == 0 or not top_only] if part else []
    return [Text(item.line, head) for item in items if (head := head_of(item))]


def labels(part: Markdown | None, names: Iterable[str]) -> list[Label]:
    """Where one of the names, bold or not, opens a line, heads a table row or is a heading."""
    choices = "|".join(r"\s+".join(map(re.escape, name.split())) for name in names)
    if part is None or not choices:
        return []
    name = rf"[ \t*_]*+(?:{choices})[ *_]*+(?:\([^()\n]*+\)[ *_]*+)?"
    opener = re.compile(rf"^{name}[:：](?:[*_]++(?!\S)|\*\*)?", re.IGNORECASE | re.MULTILINE)
    alone = re.compile(rf"{name}[:：]?[*_]*", re.IGNORECASE)
    found = [label for block in part.blocks for label in _in_lines(part, block, opener)]
    return sorted([*found, *_as_titles(part, alone)])


def _in_lines(part: Markdown, block: Block, opener: re.Pattern[str]) -> Iterator[Label]:
    matches = list(opener.finditer(block.prose))
    limits = [match.start() for match in matches[1:]] + [len(block.text)]
    for match, limit in zip(matches, limits, strict=False):
        first, *rest = block.text[match.end() : limit].split("\n")
        wrapped = list(takewhile(lambda line: not _ANY_LABEL.match(line), rest))
        line, value = block.position(match.start())[0], " ".join([first, *wrapped]).strip()
        parts = [Text(line, value)] if value else []
        if limit == len(block.text) and wrapped == rest:
            parts += _items_under(part, block, follow=not value)
        if parts or block.kind == "paragraph":
            yield Label(line, parts)


def _items_under(part: Markdown, block: Block, follow: bool) -> list[Text]:
    """The items nested in the block's own; with `follow`, the list after a plain paragraph."""
    own = part.between(block.line, block.line).items
    if own:
        items = part.between(block.line + 1, own[-1].end_line).items
    else:
        items = (
            list(_list_after(part, block.end_line)) if follow and block.kind == "paragraph" else []
        )
    return [Text(item.line, item.text) for item in items]


def _list_after(part: Markdown, line: int) -> Iterator[ListItem]:
    while opening := part.between(line + 1, line + 2).items:
        if part.between(line + 1, opening[0].line - 1).blocks:
            return
        yield from part.between(opening[0].line, opening[0].end_line).items
        line = opening[0].end_line


def _as_titles(part: Markdown, alone: re.Pattern[str]) -> Iterator[Label]:
    for row in part.rows:
        if not row.is_header and alone.fullmatch(row.cells[0].text):
            yield Label(row.line, [Text(row.line, cell.text) for cell in row.cells[1:]])
    for heading in part.headings:
        if alone.fullmatch(heading.title):
            blocks = part.section(heading).blocks
            yield Label(heading.line, [Text(block.line, block.text) for block in blocks])
