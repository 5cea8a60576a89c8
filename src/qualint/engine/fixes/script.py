"""Fixes for JavaScript and TypeScript, placed by tree-sitter."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from qualint.engine.fixes.edits import TIMEOUT_SECONDS, Edit, Editable, Fix
from qualint.model import Finding
from qualint.parsing.script.source import Source

if TYPE_CHECKING:
    from tree_sitter import Node

_SIGNAL = f"signal: AbortSignal.timeout({TIMEOUT_SECONDS * 1000})"


def fixes(file: Editable, findings: Sequence[Finding]) -> Iterator[Fix]:
    fixable = [finding for finding in findings if finding.rule == "maybe-no-timeout"]
    if not fixable:
        return
    source = Source(file.path, file.saved.text)
    for finding in fixable:
        if insertion := _signal_for(_fetch_arguments(source, file, finding)):
            at = file.offset(source.line(insertion[0]), source.column(insertion[0]))
            yield Fix(
                finding,
                (Edit(at, at, insertion[1].replace("\n", file.saved.newline)),),
                is_safe=False,
            )


def _fetch_arguments(source: Source, file: Editable, finding: Finding) -> "list[Node]":
    before = file.lines[finding.line - 1][: finding.column - 1]
    start = source.line_starts[finding.line - 1] + len(before.encode())
    name = source.tree.root_node.descendant_for_byte_range(start, start + 1)
    call = name.parent if name and name.text == b"fetch" else None
    arguments = call and call.child_by_field_name("arguments")
    return [node for node in arguments.named_children if not node.is_extra] if arguments else []


def _signal_for(arguments: "list[Node]") -> tuple[int, str] | None:
    """The byte offset and the text to insert there."""
    kinds = [argument.type for argument in arguments]
    if kinds[1:] == ["object"]:
        # First, so that a signal which is spread into the options still wins.
        options = arguments[1]
        if not options.named_children:
            return options.start_byte + 1, f" {_SIGNAL} "
        offset = options.named_children[0].start_byte - options.start_byte
        gap = (options.text or b"")[1:offset].decode()
        return options.start_byte + 1, f"{gap}{_SIGNAL},{'' if gap else ' '}"
    # Any other single argument may be a Request with a signal of its own.
    if kinds in (["string"], ["template_string"], ["binary_expression"]):
        return arguments[0].end_byte, f", {{ {_SIGNAL} }}"
    return None


def parses(path: str, text: str) -> bool:
    return not Source(path, text).tree.root_node.has_error
