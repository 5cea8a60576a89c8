"""Adds one entry to a JSON, YAML or TOML file, and keeps its comments and layout."""

import json
import re
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from textwrap import indent
from typing import Any

import tomlkit
import yaml
from tomlkit.exceptions import TOMLKitError

from qualint.errors import QualintError
from qualint.parsing.document import Document, ParseError
from qualint.parsing.json import parse_jsonc
from qualint.parsing.yaml import parse_yaml
from qualint.workspace.files import MEBIBYTE, read_file, write_atomically
from qualint.workspace.text import decode

MAX_CONFIG_BYTES = 4 * MEBIBYTE
_DASH = re.compile(r"^( *)- *(?:#.*)?\s*\Z", re.M)


def parse_config(name: str, text: str) -> Any:
    """The data of a file, in the format that its name implies."""
    try:
        if name.endswith(".toml"):
            return tomlkit.parse(text).unwrap()
        if name.endswith((".json", ".jsonc")):
            return parse_jsonc(text).data if text.strip() else None
        return parse_yaml(text).data
    except (ParseError, TOMLKitError, RecursionError) as error:
        raise QualintError(f"{name}: {error}") from error


def lookup(data: Any, *keys: str) -> Any:
    """The value under these keys, or None."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


class ConfigFile:
    """Another tool's config. Nothing is written before `save`."""

    def __init__(self, root: Path, name: str) -> None:
        self.name, self._file = name, root / name
        exists = self._file.exists()
        self._saved = decode(read_file(self._file, MAX_CONFIG_BYTES, name) if exists else b"")
        self._text = self._saved.text
        self.data = parse_config(name, self._text) or {}

    def append(self, keys: Sequence[str], item: object) -> None:
        """Adds an item at the end of a list, which is created if it is missing."""
        if lookup(self.data, *keys):
            self._add(keys, [item])
        else:
            self.set(keys, [item])

    def set(self, keys: Sequence[str], value: Any) -> None:
        """Sets a key that is missing or empty, and creates the tables above it."""
        *parents, key = keys
        if parents and not lookup(self.data, *parents):
            self.set(parents, {key: value})
        else:
            self._add(parents, {key: value})

    def save(self) -> None:
        text = self._text.replace("\n", self._saved.newline)
        write_atomically(self._file, self._saved.encode(text))

    def _add(self, keys: Sequence[str], addition: Any) -> None:
        expected = deepcopy(self.data)
        container = lookup(expected, *keys)
        if type(container) is type(addition):
            container.update(addition) if isinstance(addition, dict) else container.extend(addition)
            text = self._edited(keys, addition)
            if self._parsed(text) == expected:
                self._text, self.data = text, expected
                return
        place = f"under `{'.'.join(keys)}`" if keys else "at the top level"
        raise QualintError(
            f"{self.name}: cannot add the hook to this file's layout."
            f" Add this {place} yourself:\n{json.dumps(addition)}"
        )

    def _edited(self, keys: Sequence[str], addition: Any) -> str:
        if self.name.endswith(".toml"):
            return _added_to_toml(self._text, keys, addition)
        if self.name.endswith((".json", ".jsonc")):
            return _added_to_json(self._text if self._text.strip() else "{}\n", keys, addition)
        return _added_to_yaml(self._text, keys, addition)

    def _parsed(self, text: str) -> Any:
        try:
            return parse_config(self.name, text)
        except QualintError:
            return None


def _added_to_toml(text: str, keys: Sequence[str], addition: Any) -> str:
    document = tomlkit.parse(text if text.endswith("\n") or not text else f"{text}\n")
    container = lookup(document, *keys)
    container.update(addition) if isinstance(addition, dict) else container.extend(addition)
    return tomlkit.dumps(document)


def _added_to_json(text: str, keys: Sequence[str], addition: Any) -> str:
    document = parse_jsonc(text)
    first_indent = re.search(r"^[ \t]+(?=\")", text, re.M)
    unit = first_indent[0] if first_indent else "  "
    key = next(iter(addition)) if isinstance(addition, dict) else None
    if key is not None and (empty := document.value_span([*keys, key])):
        value = indent(json.dumps(addition[key], indent=unit), unit * (len(keys) + 1)).lstrip()
        return text[: empty.start] + value + text[empty.end :]
    span = document.value_span(keys)
    assert span is not None
    last_value = len(document.text[: span.end - 1].rstrip())
    last_comment = len(text[: span.end - 1].rstrip())
    has_comma = text[last_value:].lstrip().startswith(",")
    comma = "," if lookup(document.data, *keys) and not has_comma else ""
    _opening, *lines = json.dumps(addition, indent=unit).split("\n")
    added = indent("\n".join(lines), unit * len(keys))
    return f"{text[:last_value]}{comma}{text[last_value:last_comment]}\n{added}{text[span.end :]}"


def _added_to_yaml(text: str, keys: Sequence[str], addition: Any) -> str:
    document = parse_yaml(text)
    key = next(iter(addition)) if isinstance(addition, dict) else None
    span = document.value_span(keys)
    if span and text.startswith(("[", "{"), span.start):
        head = text[: span.end - 1].rstrip().removesuffix(",")
        comma = ", " if lookup(document.data, *keys) else ""
        return f"{head}{comma}{json.dumps(addition)[1:-1]}{text[span.end - 1 :]}"
    if key is not None and (empty := document.value_span([*keys, key])):  # `key:` or `key: []`
        text = text[: empty.start].rstrip(" ") + text[empty.end :]
        line, column = document.position([*keys, key])
        return _inserted_lines(text, line, addition[key], column + 1)
    return _inserted_lines(text, _last_line(document, keys), addition, _margin(document, keys))


def _margin(document: Document, keys: Sequence[str]) -> int:
    """The indentation of a block collection's entries."""
    container = lookup(document.data, *keys)
    if isinstance(container, dict):
        return document.position([*keys, next(iter(container))])[1] - 1
    first = document.value_span([*keys, 0])
    dash = first and _DASH.search(document.text, 0, first.start)
    return len(dash[1]) if dash else 0


def _last_line(document: Document, keys: Sequence[str]) -> int:
    """Of a block collection. The comments just above the next key belong to that key."""
    end = None
    for depth in range(len(keys)):
        siblings = list(lookup(document.data, *keys[:depth]))
        following = siblings[siblings.index(keys[depth]) + 1 :][:1]
        if following:
            end = document.line([*keys[:depth], *following]) - 1
    lines = document.text.split("\n")[:end]
    outer = document.position(keys)[1] - 1
    gap = re.compile(rf"(?: {{0,{outer}}}#.*|\.\.\.)?\s*" if document.data else r"\s*")
    while lines and gap.fullmatch(lines[-1]):
        lines.pop()
    return len(lines)


class _IndentedDumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _inserted_lines(text: str, after_line: int, value: object, margin: int) -> str:
    block = yaml.dump(value, Dumper=_IndentedDumper, sort_keys=False, width=1000)
    lines = text.split("\n")
    added = indent(block, " " * margin).splitlines()
    return "\n".join([*lines[:after_line], *added, *(lines[after_line:] or [""])])
