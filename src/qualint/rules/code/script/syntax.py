"""code.syntax: what the grammar could not read."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from qualint.model import Finding
from qualint.rules.code.declared.syntax import CONFLICT_MARKERS, PARTLY_PARSED
from qualint.rules.code.script.unit import Unit

if TYPE_CHECKING:
    from tree_sitter import Node

_MARKER = re.compile(rb"^<<<<<<< ", re.MULTILINE)
_AMPERSAND = re.compile(rb"&[^{}<>]*")
_TEXT = ("comment", "string_fragment", "template_string", "string")


def check(unit: Unit) -> Iterator[Finding]:
    source = unit.script.source
    root = source.tree.root_node
    if not root.has_error:
        return
    for marker in _MARKER.finditer(source.data):
        holder = root.descendant_for_byte_range(marker.start(), marker.end())
        if holder is None or holder.type not in _TEXT:
            message = "A merge conflict is left in the file."
            yield CONFLICT_MARKERS.finding(unit.path, source.line(marker.start()), message)
            return
    error = next(_errors(root, source.data), None)
    if error is None:
        return
    cause = (
        f"`{error.type}` seems to be missing" if error.is_missing else "This could not be parsed"
    )
    yield PARTLY_PARSED.finding(
        unit.path,
        source.line(error.start_byte),
        f"{cause}; the rest of the file was checked.",
        column=source.column(error.start_byte),
    )


def _errors(root: "Node", data: bytes) -> Iterator["Node"]:
    """The innermost ones, in order."""
    pending = [root]
    while pending:
        node = pending.pop()
        inner = [child for child in node.children if child.has_error]
        pending += reversed(inner)
        if not (inner or _loses_nothing(node, data)):
            yield node


def _loses_nothing(error: "Node", data: bytes) -> bool:
    """Valid code that hides nothing: a tag with types, styled.a<P>`..`, or a bare `&` in JSX."""
    start = error.start_byte
    if error.is_missing:
        return data[start - 1 : start + 1] == b">`"
    is_text = error.parent is not None and error.parent.type in ("jsx_element", "string")
    return is_text and _AMPERSAND.fullmatch(data, start, error.end_byte) is not None
