"""One Markdown file of a team."""

import posixpath
import re
from functools import cached_property
from typing import Any

from qualint.errors import UnreadableFileError
from qualint.parsing.document import Document, Layout, Node, ParseError
from qualint.parsing.frontmatter import find_frontmatter, parse_frontmatter
from qualint.parsing.markdown import Heading, Markdown, parse_markdown
from qualint.rules.policy import find_section, title_matches
from qualint.workspace.files import MEBIBYTE
from qualint.workspace.repository import Repository

MAX_PAGE_BYTES = MEBIBYTE

_QUOTED_HEADING = re.compile(r"^([ \t]*+>[ \t>]*+)#", re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+):(.*(?:\n(?:[ \t]|- ).*)*)", re.MULTILINE)


class Page:
    """A file that cannot be read is empty, and `unread` gives the cause."""

    def __init__(self, repository: Repository, path: str) -> None:
        self.path = path
        self.folder, self.file_name = posixpath.split(path)
        self.stem = self.file_name.removesuffix(".md")
        self.text = self.unread = ""
        self._headings: dict[tuple[str, ...], Heading | None] = {}
        try:
            self.text = repository.read_text(path, MAX_PAGE_BYTES)
        except UnreadableFileError as error:
            self.unread = error.cause

    @cached_property
    def body(self) -> Markdown:
        """A heading in a block quote is an example, so its mark is escaped."""
        return parse_markdown(_QUOTED_HEADING.sub(r"\1\\#", self.text))

    @cached_property
    def frontmatter(self) -> Document | None:
        """What YAML rejects is read as `key: value` lines, much as Claude Code does."""
        try:
            return parse_frontmatter(self.text)
        except ParseError:
            block = find_frontmatter(self.text)
            return _loose_fields(self.text, block.start, block.end) if block else None

    def field(self, key: str) -> Any:
        return ((self.frontmatter and self.frontmatter.data) or {}).get(key)

    def field_text(self, key: str) -> str:
        value = self.field(key)
        return value.strip() if isinstance(value, str) else ""

    def field_line(self, key: str) -> int:
        return self.frontmatter.line([key]) if self.frontmatter else 1

    def section(self, *names: str) -> Markdown | None:
        heading = self._heading(names)
        return self.body.section(heading) if heading else None

    def headings_like(self, *names: str) -> list[Heading]:
        """Every section with one of the names, at any level."""
        sections = (heading for heading in self.body.headings if heading.level > 1)
        return [h for h in sections if any(title_matches(h.title, name) for name in names)]

    def lines_under(self, *names: str) -> set[int]:
        return {n for h in self.headings_like(*names) for n in range(h.line, h.end_line + 1)}

    def section_line(self, *names: str) -> int:
        heading = self._heading(names)
        return heading.line if heading else 1

    def _heading(self, names: tuple[str, ...]) -> Heading | None:
        if names not in self._headings:
            self._headings[names] = find_section(self.body, *names)
        return self._headings[names]


def _loose_fields(text: str, start: int, end: int) -> Document:
    fields = list(_FIELD.finditer(text, start, end))
    data = {field[1]: _loose_value(field[2]) for field in fields}
    values: dict[str | int, Node] = {field[1]: Node(*field.span(2)) for field in fields}
    layout = Layout(Node(start, end, None, values, {field[1]: field.span(1) for field in fields}))
    return Document(text, data, lambda: layout, has_repeats=False)


def _loose_value(written: str) -> str:
    value = re.split(r"\s#", written, maxsplit=1)[0].strip().strip("\"'").strip()
    return "" if value in ("[]", "{}", "|", ">", "~", "null") else value
