"""Comments that switch a rule off for one line or one file."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from qualint.engine.source_text import SourceText
from qualint.model import Example, Finding, Location, Rule, Severity, is_under

UNUSED_SUPPRESSION = Rule(
    name="unused-suppression",
    check="suppressions",
    severity=Severity.WARNING,
    summary="A suppression comment that suppresses nothing.",
    reason="It misleads the reader, and it would hide a new fault on that line.",
    help="Remove the comment, or correct the name in it.",
    bad=(Example({"sums.py": "total = 1 + 1  # qualint: ignore[no-timeout] left behind\n"}),),
    good=(
        Example(
            {
                "export.py": "import requests\n\n"
                "# qualint: ignore[no-timeout] the export streams for hours\n"
                'requests.get("https://example.org/export")\n'
            }
        ),
    ),
)

_MARKER = re.compile(
    r"(?:#|//|/\*+|<!--|%)\s*qualint:\s*ignore(?P<file>-file)?\b(?:\[(?P<names>[^\]\n]*)\])?"
)
# What may stand between a comment and the line that it speaks of.
_PASSED_OVER = ("#", "//", "/*", "*", "<!--", "%", "@")
_MOST_LINES_BETWEEN = 30


class Suppression(Struct, frozen=True):
    name: str  # a rule, a check id or a prefix; empty if the comment names none
    line: int
    column: int
    cell: int | None
    last_line: int | None  # of those it covers; None for the whole file

    def covers(self, finding: Finding, place: Location) -> bool:
        if self.name != finding.rule and not is_under(finding.check, self.name):
            return False
        return self.last_line is None or (
            self.cell == place.cell and self.line <= place.line <= self.last_line
        )


def find_suppressions(source: SourceText) -> Iterator[Suppression]:
    if b"qualint:" not in source.data.replace(b"\0", b""):  # UTF-16 has a NUL after each letter
        return
    from qualint.engine.comments import comments_in

    for comment in comments_in(source):
        if marker := _MARKER.search(comment.text):
            last = (
                None
                if marker["file"]
                else _last_line(source.lines(comment.cell), comment.line, comment.column)
            )
            for name in (marker["names"] or "").split(","):
                yield Suppression(name.strip(), comment.line, comment.column, comment.cell, last)


def _last_line(lines: Sequence[str], line: int, column: int) -> int:
    """A comment after code covers its own line. One that stands alone covers the next."""
    if lines[line - 1][: column - 1].strip(" \t{"):
        return line
    for number, text in enumerate(lines[line : line + _MOST_LINES_BETWEEN], line + 1):
        if text.strip() and not text.lstrip().startswith(_PASSED_OVER):
            return number
    return line + 1


class Suppressions:
    """The suppressions of a run, and which of them were used."""

    def __init__(self, by_path: Mapping[str, Sequence[Suppression]]) -> None:
        self._by_path = by_path
        self._used: set[tuple[str, Suppression]] = set()

    def hides(self, finding: Finding) -> bool:
        """A comment at any copy of a duplicate counts, since any copy may be the one reported."""
        used = {
            (place.path, suppression)
            for place in finding.places
            for suppression in self._by_path.get(place.path, ())
            if suppression.covers(finding, place)
        }
        self._used |= used
        return bool(used)

    def unused(self) -> Iterator[tuple[str, Suppression]]:
        for path, suppressions in self._by_path.items():
            yield from ((path, s) for s in suppressions if (path, s) not in self._used)
