"""Puts results into a source's frontmatter. No other byte of the file changes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qualint.errors import QualintError, UnreadableFileError
from qualint.parsing.document import Document, ParseError, Span
from qualint.parsing.frontmatter import find_frontmatter, parse_frontmatter
from qualint.research.collection import Source
from qualint.research.quality.assessment import Assessment
from qualint.research.record import Format
from qualint.workspace.files import read_file, write_atomically
from qualint.workspace.text import decode

# By key, the value as YAML writes it; None is null.
Results = Mapping[str, str | None]

_MARKDOWN = (Format.FRONTMATTER, Format.PROSE)  # prose may have frontmatter of other keys


class WriteBackError(QualintError):
    """The results cannot be put into this source. Its file is as it was."""


class NoFrontmatterError(Exception):
    """A data file, or prose alone: there is no place for the results, and none is made."""


def results_of(assessment: Assessment) -> Results:
    score = assessment.quality.score
    return {
        "quality_score": None if score is None else str(score),
        "grade_rating": assessment.grade.rating,
        "fair_compliant": str(assessment.fair.is_compliant).lower(),
        "quality_assessed_date": assessment.assessed_on.isoformat(),
    }


def write_back(root: Path, source: Source, assessment: Assessment) -> str | None:
    """The file's path if it changed. Raises `WriteBackError` or `NoFrontmatterError`."""
    path = next((part.path for part in source.parts if part.format in _MARKDOWN), None)
    if path is None:
        raise NoFrontmatterError
    try:
        before = read_file(root / path, shown_as=path)
        after = with_results(before, results_of(assessment))
        if after != before:
            write_atomically(root / path, after)
    except (UnreadableFileError, WriteBackError, ParseError) as error:
        cause = getattr(error, "cause", error)
        raise WriteBackError(f"{path}: the results were not written: {cause}") from error
    return path if after != before else None


def with_results(data: bytes, results: Results) -> bytes:
    decoded = decode(data)
    document = _frontmatter(decoded.raw)
    if decoded.encode(decoded.raw) != data:
        raise WriteBackError("the file holds bytes that are not valid in its encoding")
    text = decoded.raw
    edits = [*_replacements(document, results), _addition(document, results)]
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    # An anchor on one of the values, say, would carry the change to another key.
    if _values(text) != {**document.data_as_written, **results}:
        raise WriteBackError("other values of the frontmatter would change with them")
    return decoded.encode(text)


def _frontmatter(text: str) -> Document:
    document = parse_frontmatter(text, pandoc=True)
    if document is None or not document.data:
        raise NoFrontmatterError
    return document


def _values(text: str) -> Any:
    try:
        return _frontmatter(text).data_as_written
    except (ParseError, NoFrontmatterError):
        return None


def _replacements(document: Document, results: Results) -> list[tuple[int, int, str]]:
    edits = []
    for name, value in results.items():
        key, old = document.key_span([name]), document.value_span([name])
        if key and old and document.data_as_written[name] != value:
            edits.append(_replacement(document.text, key, old, value or "null"))
    return edits


def _replacement(text: str, key: Span, old: Span, new: str) -> tuple[int, int, str]:
    written = text[old.start : old.end].rstrip()  # a block scalar's span takes in its line end
    if not written:
        return old.start, old.start, f" {new}"
    if old.line == key.line or old.column > key.column:
        return old.start, old.start + len(written), new
    # A list may stand at its key's own depth, where a plain value may not.
    return old.start, old.start + len(written), f"  {new}"


def _addition(document: Document, results: Results) -> tuple[int, int, str]:
    text, top = document.text, document.value_span([])
    block = find_frontmatter(text, pandoc=True)
    if top is None or block is None:
        raise NoFrontmatterError
    pairs = _new_pairs(document, results)
    if text[top.start] == "{":
        return top.start + 1, top.start + 1, "".join(f"{pair}, " for pair in pairs)
    at = block.end
    newline = "\r\n" if text.endswith("\r\n", 0, at) else text[at - 1]
    return at, at, "".join(f"{_indent(document)}{pair}{newline}" for pair in pairs)


def _new_pairs(document: Document, results: Results) -> list[str]:
    absent = (name for name in results if document.key_span([name]) is None)
    return [f"{name}: {results[name] or 'null'}" for name in absent]


def _indent(document: Document) -> str:
    keys = filter(None, (document.key_span([name]) for name in document.data))
    return " " * min((key.column - 1 for key in keys), default=0)
