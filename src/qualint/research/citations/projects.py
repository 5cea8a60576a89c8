"""Quarto and bookdown projects: their config files, and which documents those apply to."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from qualint.parsing.document import ParseError
from qualint.parsing.yaml import parse_yaml
from qualint.research.citations.facts import FileFacts, Mention
from qualint.research.citations.filenames import NOTEBOOK_MARKDOWN, PLAIN_MARKDOWN
from qualint.research.citations.pandoc import add_settings
from qualint.research.formats.tree import Part
from qualint.workspace.patterns import matcher

_MARKDOWN = (*NOTEBOOK_MARKDOWN, *PLAIN_MARKDOWN)
_NOT_RENDERED = re.compile(r"(?:^|/)(?:[_.]|(?:README|CLAUDE|AGENTS)\.\w+$|renv/|node_modules/)")


def read_project_file(text: str) -> FileFacts:
    try:
        document = parse_yaml(text)
    except ParseError as error:
        return FileFacts(error=f"it does not parse (line {error.line}: {error.cause})")
    top = Part(document, (), document.data)
    facts = FileFacts(
        is_book=top.has("book"),
        includes=[Mention(value.text, value.line) for value in top.values("metadata-files")],
        searches_subfolders=top.text("rmd_subdir").lower() not in ("", "false", "no"),
    )
    add_settings(facts, top)
    listed = top.find("book/chapters", "book/appendices", "rmd_files") or top.find("project/render")
    facts.chapters = [name for part in listed for name in _strings(part.data)]
    return facts


def _strings(data: Any) -> Iterator[str]:
    """Chapters can be grouped in parts, or by output format."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings(item)


def quarto_documents(folder: str, config: FileFacts, files: Sequence[str]) -> list[str]:
    """The files that `quarto render` renders in this project."""
    names = _markdown_below(folder, files)
    listed = set(map(posixpath.normpath, config.chapters))
    matches = matcher([] if config.is_book and listed else _render_patterns(config.chapters))
    return [
        path
        for name, path in names.items()
        if name in listed or (matches(name) and not _NOT_RENDERED.search(name))
    ]


def _render_patterns(render: Sequence[str]) -> list[str]:
    """Quarto's `render` list as .gitignore patterns. A list of exclusions starts from all files."""
    patterns = [re.sub(r"^(!?)(?:\./|/)?(?!\*)", r"\1/", pattern) for pattern in render]
    return ["*", *patterns] if all(one.startswith("!") for one in patterns) else patterns


def bookdown_chapters(folder: str, config: FileFacts, files: Sequence[str]) -> list[str]:
    """The files that bookdown joins into one book."""
    names = _markdown_below(folder, files)
    if config.chapters:
        listed = {"index.Rmd", *map(posixpath.normpath, config.chapters)}
        return [path for name, path in names.items() if name in listed]
    return [
        path
        for name, path in names.items()
        if name.lower().endswith(".rmd")
        and not _NOT_RENDERED.search(name)
        and ("/" not in name or config.searches_subfolders)
    ]


def _markdown_below(folder: str, files: Sequence[str]) -> dict[str, str]:
    """Each path, by its name relative to the folder."""
    prefix = f"{folder}/" if folder else ""
    return {
        path.removeprefix(prefix): path
        for path in files
        if path.startswith(prefix) and path.lower().endswith(_MARKDOWN)
    }
