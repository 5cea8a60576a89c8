"""Ways into a file's fields: lists, permission rules, hooks and MCP servers.

They pass over anything of the wrong shape, which the schema reports.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from qualint.parsing.document import KeyPath
from qualint.rules.agents.kinds import PROMPTS, SKILLS, Kind
from qualint.rules.agents.source import Source, mapping, sequence

_DELIMITER = re.compile(r"[(),\s]")


class Part(NamedTuple):
    """A mapping, and where it is in the document."""

    at: KeyPath
    fields: dict[str, Any]

    def child(self, key: str) -> "Part":
        return Part((*self.at, key), mapping(self.fields.get(key)))

    def children(self, key: str) -> Iterator["Part"]:
        """The mappings in the list under this key."""
        for index, item in enumerate(sequence(self.fields.get(key))):
            if isinstance(item, dict):
                yield Part((*self.at, key, index), item)

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def texts(self, key: str) -> Iterator[tuple[KeyPath, str]]:
        """The value if it is text, or the texts in it if it is a list."""
        value = self.fields.get(key)
        if isinstance(value, str):
            yield (*self.at, key), value
        for index, item in enumerate(sequence(value)):
            if isinstance(item, str):
                yield (*self.at, key, index), item


def top(source: Source) -> Part:
    return Part((), source.fields)


def entries(source: Source, key: str) -> Iterator[tuple[KeyPath, str]]:
    """The entries of a list, or of text with commas or spaces between them."""
    for at, text in top(source).texts(key):
        # The repair of a broken block turns `[Read, Grep]` into text.
        if text.startswith("[") and text.endswith("]"):
            text = re.sub("[\"']", "", text[1:-1])
        yield from ((at, entry) for entry in split_entries(text))


def split_entries(text: str) -> Iterator[str]:
    """Split at commas and spaces outside parentheses."""
    start, depth = 0, 0
    for found in _DELIMITER.finditer(text):
        if found[0] in "()":
            depth = max(depth + (1 if found[0] == "(" else -1), 0)
        elif depth == 0:
            if start < found.start():
                yield text[start : found.start()]
            start = found.end()
    if text[start:]:
        yield text[start:]


def permission_rules(source: Source) -> Iterator[tuple[KeyPath, str]]:
    if source.kind is Kind.SETTINGS:
        permissions = top(source).child("permissions")
        for key in ("allow", "ask", "deny"):
            if isinstance(permissions.fields.get(key), list):
                yield from permissions.texts(key)
    elif source.kind in SKILLS | {Kind.COMMAND}:
        yield from entries(source, "allowed-tools")
        yield from entries(source, "disallowed-tools")


def manifests(source: Source) -> list[Part]:
    """The whole of a plugin.json, or a marketplace's entries."""
    if source.kind is Kind.MARKETPLACE:
        return list(top(source).children("plugins"))
    return [top(source)] if source.kind is Kind.PLUGIN else []


def hook_tables(source: Source) -> Iterator[Part]:
    """Each mapping from events to groups. A plugin's agent has none that the client reads."""
    if source.kind in (PROMPTS - {Kind.PLUGIN_AGENT}) | {Kind.SETTINGS, Kind.HOOKS}:
        yield top(source).child("hooks")
    for manifest in manifests(source):
        yield from inline(manifest, "hooks")


def handlers(table: Part) -> Iterator[Part]:
    for event in table.fields:
        for group in table.children(event):
            yield from group.children("hooks")


def server_tables(source: Source) -> Iterator[Part]:
    """Each mapping from names to MCP servers."""
    if source.kind in (Kind.MCP, Kind.PLUGIN_MCP):
        is_bare = source.kind is Kind.PLUGIN_MCP and "mcpServers" not in source.fields
        yield top(source) if is_bare else top(source).child("mcpServers")
    for manifest in manifests(source):
        yield from inline(manifest, "mcpServers")


def servers(table: Part) -> Iterator[Part]:
    return map(table.child, table.fields)


def inline(manifest: Part, key: str) -> Iterator[Part]:
    """What a manifest defines in place, less the wrapper that a file of its own would have."""
    for part in (manifest.child(key), *manifest.children(key)):
        yield part.child(key) if key in part.fields else part


def commands(source: Source) -> Iterator[Part]:
    """Whatever has a `command` to run: hook handlers, the status line and MCP servers."""
    for table in hook_tables(source):
        yield from handlers(table)
    for table in server_tables(source):
        yield from servers(table)
    if source.kind is Kind.SETTINGS:
        yield top(source).child("statusLine")
