"""Edits that add a suppression comment, in the comment syntax that fits the place."""

import re
from collections.abc import Iterable, Iterator

from qualint.engine.fixes.edits import Edit, Editable
from qualint.engine.source_text import SourceText
from qualint.engine.suppressions import Suppression, find_suppressions
from qualint.model import Finding

# Tried in order. `//` is text between JSX tags, and `#` is a heading outside frontmatter.
_SCRIPT_COMMENTS = ("// {}", "{{/* {} */}}")
_COMMENTS = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"), _SCRIPT_COMMENTS),
    **dict.fromkeys(("vue", "svelte", "astro"), ("// {}", "<!-- {} -->")),
    **dict.fromkeys(("bib", "tex"), ("% {}",)),
    **dict.fromkeys(("json", "jsonl", "ipynb", "csv", "tsv", "ris", "nbib"), ()),
    **dict.fromkeys(("jsonc", "json5"), ("// {}",)),
    "xml": ("<!-- {} -->",),
}
# A shebang, an encoding declaration or an XML declaration must stay at the top.
_HEADER_LINE = re.compile(r"#!|#.*coding[:=]|<\?xml|---\s*$")


def suppress_on_line(file: Editable, finding: Finding) -> Edit | None:
    text = f"qualint: ignore[{finding.rule}]"
    return _first_that_works(file, finding, _edits_at(file, finding.line, text))


def suppress_in_file(file: Editable, finding: Finding) -> Edit | None:
    text = f"qualint: ignore-file[{finding.rule}]"
    top = next((n for n, line in enumerate(file.lines, 1) if not _HEADER_LINE.match(line)), 1)
    edits = [*_edits_at(file, top, text), *_edits_at(file, finding.line, text)]
    return _first_that_works(file, finding, edits)


def _edits_at(file: Editable, line: int, text: str) -> Iterator[Edit]:
    if not 0 < line <= len(file.lines):
        return
    code, start = file.lines[line - 1], file.offset(line)
    if _HEADER_LINE.match(code) or (line > 1 and file.lines[line - 2].endswith("\\")):
        return
    margin = code[: len(code) - len(code.lstrip())]
    suffix = file.path.lower().rpartition(".")[2]
    for comment in _COMMENTS.get(suffix, ("# {}",)):
        yield Edit(start, start, f"{margin}{comment.format(text)}{file.saved.newline}")
    if suffix in (
        "md",
        "mdc",
        "markdown",
        "qmd",
        "rmd",
    ):  # a line of its own would end a table or a list
        yield Edit(start + len(code), start + len(code), f" <!-- {text} -->")


def _first_that_works(file: Editable, finding: Finding, edits: Iterable[Edit]) -> Edit | None:
    """Inside a string or a code sample, the text would not be a comment at all."""
    before = sum(s.name == finding.rule for s in _suppressions(file.path, file.text))
    for edit in edits:
        edited = file.text[: edit.start] + edit.text + file.text[edit.end :]
        if sum(s.name == finding.rule for s in _suppressions(file.path, edited)) > before:
            return edit
    return None


def _suppressions(path: str, text: str) -> Iterator[Suppression]:
    return find_suppressions(SourceText(path, text.encode("utf-8", "replace")))
