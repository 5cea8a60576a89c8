"""The pieces that a policy is made of: files, sections, frontmatter, length and forbidden text.

Each takes parsed input and plain data, and yields violations. A team's own policies and the team
checklist both turn those into findings.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from qualint.parsing.document import Document, path_label
from qualint.workspace.repository import Repository

if TYPE_CHECKING:
    from qualint.parsing.markdown import Block, Heading, Markdown
    from qualint.parsing.schemas import SchemaChecker

_BEFORE_ASCII_LETTER = re.compile(r"[^A-Za-z]*")
_BEFORE_ANY_LETTER = re.compile(r"[\W\d_]*")


class Violation(NamedTuple):
    line: int
    message: str
    subject: str  # what it is about: a section's name, a key, a path, a word
    column: int = 1


class Hit(NamedTuple):
    """A match in prose. `block.sentence_at(match.start())` gives its sentence."""

    block: "Block"
    match: re.Match[str]
    line: int
    column: int


def missing_files(repository: Repository, root: str, names: Iterable[str]) -> Iterator[Violation]:
    """Names are relative to `root`, and one that ends in `/` is a folder. `subject` is the path."""
    for name in names:
        path = posixpath.normpath(posixpath.join(root, name))
        if not (repository.is_dir(path) if name.endswith("/") else repository.is_file(path)):
            other = repository.in_other_case(path)
            hint = f" `{other}` differs in letter case." if other else ""
            yield Violation(1, f"`{path}` is missing.{hint}", path)


def title_matches(title: str, name: str) -> bool:
    """Whether a title starts with the name, in any case, after any number, symbol or translation.

    `3. Workflow`, `Workflow Steps` and `流程 (Workflow)` all match `Workflow`.
    """
    wanted = name.casefold()
    starts = (lead.match(title) for lead in (_BEFORE_ASCII_LETTER, _BEFORE_ANY_LETTER))
    offsets = {0, *(start.end() for start in starts if start)}
    return any(title[offset:].casefold().startswith(wanted) for offset in offsets)


def find_section(markdown: "Markdown", *names: str) -> "Heading | None":
    """The first heading of the highest level that matches one of the names. Level 1 is a title."""
    matches = (
        heading
        for heading in markdown.headings
        if heading.level > 1 and any(title_matches(heading.title, name) for name in names)
    )
    return min(matches, key=lambda heading: heading.level, default=None)


def missing_sections(
    markdown: "Markdown", names: Iterable[str], under: "Heading | None" = None
) -> Iterator[Violation]:
    """With `under`, the names are subsections of that heading."""
    part = markdown.section(under) if under else markdown
    for name in names:
        if find_section(part, name):
            continue
        if under:
            yield Violation(under.line, f"`{under.title}` has no `{name}` subsection.", name)
        else:
            yield Violation(1, f"The section `{name}` is missing.", name)


def misordered_sections(markdown: "Markdown", names: Iterable[str]) -> Iterator[Violation]:
    """The sections that are present must be in the order of `names`."""
    found = [(name, heading) for name in names if (heading := find_section(markdown, name))]
    for (earlier, first), (later, second) in pairwise(found):
        if second.line < first.line:
            message = f"The section `{later}` must come after `{earlier}` (line {first.line})."
            yield Violation(second.line, message, later)


def missing_fields(frontmatter: Document | None, names: Iterable[str]) -> Iterator[Violation]:
    """Keys that are absent, or whose value is empty or blank."""
    fields = frontmatter.data if frontmatter and isinstance(frontmatter.data, dict) else {}
    for name in names:
        if frontmatter is None or name not in fields:
            yield Violation(1, f"The field `{name}` is missing.", name)
        elif is_blank(fields[name]):
            yield Violation(frontmatter.line([name]), f"`{name}` is empty.", name)


def is_blank(value: object) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def schema_violations(document: Document | None, schema: "SchemaChecker") -> Iterator[Violation]:
    """Absent or empty frontmatter counts as an empty mapping."""
    data = {} if document is None or document.data is None else document.data
    for problem in schema.problems(data):
        line, column = document.position(problem.path) if document else (1, 1)
        yield Violation(line, problem.message, path_label(problem.path), column)


def excess_lines(lines: Sequence[str], limit: int) -> Iterator[Violation]:
    """Reported at the first line past the limit."""
    if len(lines) > limit:
        message = f"The file has {len(lines):,} lines; the limit is {limit:,}."
        yield Violation(limit + 1, message, "lines")


def phrase_pattern(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches any of the phrases as whole words: in any case, unless it is given in capitals."""
    choices = [_phrase(text) for text in sorted(phrases, key=len, reverse=True) if text.strip()]
    return re.compile("|".join(choices) or r"(?!)")


def _phrase(text: str) -> str:
    # Chinese and Japanese have no spaces, so only ASCII neighbours make a word longer.
    text, edge = text.strip(), "[A-Za-z0-9_]"
    before = f"(?<!{edge})" if re.match(edge, text[:1]) else ""
    after = f"(?!{edge})" if re.match(edge, text[-1:]) else ""
    words = r"\s+".join(map(re.escape, text.split()))
    return f"{before}(?{'' if text.isupper() else 'i'}:{words}){after}"


def prose_hits(markdown: "Markdown", pattern: re.Pattern[str]) -> Iterator[Hit]:
    """Matches outside fences, inline code and comments."""
    for block in markdown.blocks:
        for match in pattern.finditer(block.prose):
            if match[0]:
                yield Hit(block, match, *block.position(match.start()))


def forbidden_text(markdown: "Markdown", pattern: re.Pattern[str]) -> Iterator[Violation]:
    for hit in prose_hits(markdown, pattern):
        yield _forbidden(hit.block.text[hit.match.start() : hit.match.end()], hit.line, hit.column)


def forbidden_in_lines(lines: Iterable[str], pattern: re.Pattern[str]) -> Iterator[Violation]:
    """For what is not Markdown: frontmatter and JSON. The lines start at line 1."""
    for number, line in enumerate(lines, 1):
        yield from (_forbidden(m[0], number, m.start() + 1) for m in pattern.finditer(line) if m[0])


def _forbidden(written: str, line: int, column: int) -> Violation:
    text = " ".join(written.split())
    return Violation(line, f"`{text}` is not allowed here.", text, column)
