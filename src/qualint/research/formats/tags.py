"""What the line-tagged formats share: a record is a run of tags, each with one or more lines."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from qualint.research.formats.draft import Draft, collect
from qualint.research.formats.values import Value
from qualint.research.record import Format, Problem, ProblemKind, Reading


@dataclass
class Tag:
    name: str
    line: int
    parts: list[str] = field(default_factory=list)  # its own line, then those that continue it
    after_gap: bool = False  # it follows a blank line


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Exports that were joined into one file have a byte-order mark at each seam."""
    return enumerate((line.lstrip("\ufeff").rstrip() for line in text.split("\n")), 1)


def read_tags(text: str, pattern: re.Pattern[str]) -> list[Tag]:
    """`pattern` captures a tag's name and text; any other line continues the tag before it."""
    tags: list[Tag] = []
    after_gap = False
    for number, line in numbered_lines(text):
        if found := pattern.match(line):
            tags.append(Tag(found[1], number, [found[2] or ""], after_gap))
        elif tags and line:
            tags[-1].parts.append(line)
        after_gap = not line
    return tags


def values_by_tag(
    tags: Iterable[Tag], one_a_line: Collection[str] = (), paragraphs: Collection[str] = ()
) -> dict[str, list[Value]]:
    """Continued lines are joined, except in `one_a_line` tags. So are repeated `paragraphs`."""
    found: dict[str, list[Value]] = {}
    for tag in tags:
        texts = tag.parts if tag.name in one_a_line else [" ".join(tag.parts)]
        found.setdefault(tag.name, []).extend(Value(text, tag.line) for text in texts)
    for name in found.keys() & paragraphs:
        whole = " ".join(dict.fromkeys(value.text for value in found[name]))
        found[name] = [Value(whole, found[name][0].line)]
    return found


def mark_unended(draft: Draft) -> None:
    draft.fields["malformed"] = True
    title = draft.fields.get("title")
    name = f"The record `{title[:60]}`" if title else "This record"
    message = f"{name} has no `ER` line to end it, so it may be truncated."
    draft.problems.append(Problem(ProblemKind.MALFORMED_ENTRY, draft.line, message))


def collect_export(origin: Format, drafts: Iterable[Draft], first_line: str) -> Reading:
    reading = collect(origin, drafts)
    if reading.records:
        return reading
    message = f"The file has no records. Expected a line such as `{first_line}`."
    return Reading(origin, problems=(Problem(ProblemKind.NO_RECORDS, 1, message),))
