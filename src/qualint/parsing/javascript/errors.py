"""Finds the syntax errors in tree-sitter's tree."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from qualint.parsing.javascript.source import ScriptSource

if TYPE_CHECKING:
    from tree_sitter import Node

_CONFLICT_MARKER = re.compile(rb"^<<<<<<< ", re.MULTILINE)
_AMPERSAND = re.compile(rb"&[^{}<>]*")
_TEXT = ("comment", "string_fragment", "template_string", "string")
_JSX = ("jsx_element", "jsx_self_closing_element")


def conflict_marker(source: ScriptSource) -> int | None:
    """The offset of the first one outside strings and comments."""
    root = source.tree.root_node
    for marker in _CONFLICT_MARKER.finditer(source.data) if root.has_error else ():
        holder = root.descendant_for_byte_range(*marker.span())
        if holder is None or holder.type not in _TEXT:
            return marker.start()
    return None


def syntax_errors(source: ScriptSource) -> Iterator["Node"]:
    """The innermost ones, in order."""
    pending = [source.tree.root_node] if source.tree.root_node.has_error else []
    while pending:
        node = pending.pop()
        inner = [child for child in node.children if child.has_error]
        pending += reversed(inner)
        if not (inner or _is_harmless(node, source.data)):
            yield node


def has_error_outside_jsx(source: ScriptSource, start: int, end: int) -> bool:
    raw = source.tree.root_node.descendant_for_byte_range(start, end)
    pending = [raw] if raw is not None and raw.has_error else []
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            return True
        pending += [child for child in node.children if child.has_error and child.type not in _JSX]
    return False


def _is_harmless(error: "Node", data: bytes) -> bool:
    """Valid code of which nothing is lost: styled.a<Props>`..`, or a bare `&` in JSX."""
    start = error.start_byte
    if error.is_missing:
        return data[start - 1 : start + 1] == b">`"
    is_text = error.parent is not None and error.parent.type in ("jsx_element", "string")
    return is_text and _AMPERSAND.fullmatch(data, start, error.end_byte) is not None
