"""Puts results into a source's frontmatter. No other byte of the file changes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qualint.errors import QualintError, UnreadableFileError
from qualint.parsing.document import Document, ParseError, Span
from qualint.parsing.frontmatter import find_frontmatter, parse_frontmatter
from qualint.research.quality.assessment import Assessment
from qualint.research.record import Format
from qualint.research.source import Source
from qualint.workspace.files import read_file, write_atomically
from qualint.workspace.text import decode

# The value as YAML writes it, by a key or a path such as `appraisal.coverage`. None is null.
Results = Mapping[str, str | None]
_Edit = tuple[int, int, str]  # the start and end of the old text, and the new text

_MARKDOWN = (Format.FRONTMATTER, Format.PROSE)  # prose may have frontmatter of other keys


class WriteBackError(QualintError):
    """The results cannot be written to this source. Its file is unchanged."""


class NoFrontmatterError(Exception):
    """The source is a data file or plain prose, so it has no frontmatter to write to."""


def results_of(assessment: Assessment) -> Results:
    score = assessment.quality.score
    return {
        "quality_score": None if score is None else str(score),
        "grade_rating": assessment.grade.rating,
        "fair_compliant": str(assessment.fair.is_compliant).lower(),
        "quality_assessed_date": assessment.assessed_on.isoformat(),
    }


def write_back(root: Path, source: Source, results: Results) -> str | None:
    """The file's path if it changed. Raises `WriteBackError` or `NoFrontmatterError`."""
    path = next((part.path for part in source.parts if part.format in _MARKDOWN), None)
    if path is None:
        raise NoFrontmatterError
    try:
        before = read_file(root / path, shown_as=path)
        after = with_results(before, results)
        if after != before:
            write_atomically(root / path, after)
    except (UnreadableFileError, WriteBackError, ParseError) as error:
        cause = getattr(error, "cause", error)
        raise WriteBackError(f"{path}: the results were not written: {cause}") from error
    return path if after != before else None


def with_results(data: bytes, results: Results) -> bytes:
    decoded = decode(data)
    text, document = decoded.raw, _frontmatter(decoded.raw)
    if decoded.encode(text) != data:
        raise WriteBackError("the file contains bytes that are not valid in its encoding")
    for name, value in results.items():
        path = name.split(".")
        expected = _with_value(document.data_as_written, name, value)
        if expected == document.data_as_written:
            continue
        start, end, new = _edit(document, path, value or "null")
        text = text[:start] + new + text[end:]
        # An anchor on the value, for example, would carry the change to another key.
        if _values(text) != expected:
            raise WriteBackError("other values of the frontmatter would change with them")
        document = _frontmatter(text)
    return decoded.encode(text)


def _with_value(data: Any, name: str, value: str | None) -> dict[str, Any]:
    key, _, rest = name.partition(".")
    if not isinstance(data, dict | None):
        raise WriteBackError(f"`{key}` belongs in a block that is not a mapping")
    mapping = data or {}
    return {**mapping, key: _with_value(mapping.get(key), rest, value) if rest else value}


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


def _edit(document: Document, path: Sequence[str], value: str) -> _Edit:
    """A path has one key, or a block's name and a key in it."""
    key, old = document.key_span(path), document.value_span(path)
    if key and old:
        return _replacement(document.text, key, old, value)
    pair = f"{path[-1]}: {value}"
    if len(path) == 1:
        return _addition(document, [], [pair])
    if isinstance(document.data.get(path[0]), dict):
        return _addition(document, path[:1], [pair])
    if path[0] in document.data or _is_flow(document, []):
        return _edit(document, path[:1], f"{{{pair}}}")
    return _addition(document, [], [f"{path[0]}:", f"  {pair}"])


def _replacement(text: str, key: Span, old: Span, new: str) -> _Edit:
    written = text[old.start : old.end].rstrip()  # a block scalar's span takes in its line end
    if not written:
        return old.start, old.start, f" {new}"
    if old.line == key.line or old.column > key.column:
        return old.start, old.start + len(written), new
    # A list can have the same indentation as its key, but a scalar cannot.
    return old.start, old.start + len(written), f"  {new}"


def _is_flow(document: Document, path: Sequence[str]) -> bool:
    span = document.value_span(path)
    return span is not None and document.text[span.start] == "{"


def _addition(document: Document, path: Sequence[str], lines: Sequence[str]) -> _Edit:
    """Adds to the mapping at `path`: at the end of the frontmatter, or at the start of a block."""
    text, mapping = document.text, document.value_span(path)
    block = find_frontmatter(text, pandoc=True)
    if mapping is None or block is None:
        raise NoFrontmatterError
    if _is_flow(document, path):
        return mapping.start + 1, mapping.start + 1, f"{lines[0]}, "
    names = document.data[path[0]] if path else document.data
    keys = filter(None, (document.key_span([*path, name]) for name in names))
    first = min(keys, key=lambda key: (key.column, key.start), default=mapping)
    at = first.start - first.column + 1 if path else block.end
    newline = "\r\n" if text.endswith("\r\n", 0, at) else text[at - 1]
    return at, at, "".join(f"{' ' * (first.column - 1)}{line}{newline}" for line in lines)
