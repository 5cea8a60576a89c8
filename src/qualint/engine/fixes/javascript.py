"""Fixes for JavaScript and TypeScript. tree-sitter finds the places to edit."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from qualint.engine.fixes.edits import TIMEOUT_SECONDS, Edit, Editable, Fix
from qualint.model import Finding
from qualint.parsing.javascript.errors import syntax_errors
from qualint.parsing.javascript.source import ScriptSource

if TYPE_CHECKING:
    from tree_sitter import Node

ByteEdit = tuple[int, int, str]  # start and end in the parser's offsets, and the new text

_SIGNAL = f"signal: AbortSignal.timeout({TIMEOUT_SECONDS * 1000})"


def _add_signal(source: ScriptSource, name: "Node") -> list[ByteEdit]:
    arguments = _arguments(name.parent) if name.text == b"fetch" else []
    insertion = _signal_for(arguments)
    return [(insertion[0], *insertion)] if insertion else []


def _arguments(call: "Node | None") -> "list[Node]":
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


def _log_in_empty_handler(source: ScriptSource, keyword: "Node") -> list[ByteEdit]:
    """A comment would also clear the finding, but only a person knows the reason to give."""
    clause = keyword.parent
    if clause is None or keyword.text != b"catch":
        return []
    if body := clause.child_by_field_name("body"):
        return _log_in_clause(source, keyword, clause.child_by_field_name("parameter"), body)
    arrow = f"(error) => {{ {_log_line(keyword, 'error')} }}"
    return [(each.start_byte, each.end_byte, arrow) for each in _arguments(clause.parent)[:1]]


def _log_in_clause(
    source: ScriptSource, keyword: "Node", parameter: "Node | None", body: "Node"
) -> list[ByteEdit]:
    if body.named_children or (parameter and parameter.type != "identifier"):
        return []
    line = source.data[source.line_starts[source.line(keyword.start_byte) - 1] : keyword.start_byte]
    margin = line[: len(line) - len(line.lstrip())].decode()
    indent = re.search(rb"[{(]\n *?(\t| {2,4})(?=\S)", source.data)
    log = _log_line(keyword, (parameter.text or b"").decode() if parameter else "error")
    block = f"{{\n{margin}{indent[1].decode() if indent else '  '}{log}\n{margin}}}"
    binding = [] if parameter else [(keyword.end_byte, keyword.end_byte, " (error)")]
    return [*binding, (body.start_byte, body.end_byte, block)]


def _log_line(node: "Node", error: str) -> str:
    function: Node | None = node
    while function and function.type not in ("function_declaration", "method_definition"):
        function = function.parent
    name = function and function.child_by_field_name("name")
    is_plain = name and name.type.endswith("identifier")
    where = f" in {(name.text or b'').decode()}" if name and is_plain else ""
    return f'console.error("Ignored an error{where}:", {error});'


FIXERS = {"maybe-no-timeout": _add_signal, "empty-catch": _log_in_empty_handler}


def fixes(file: Editable, findings: Sequence[Finding]) -> Iterator[Fix]:
    fixable = [finding for finding in findings if finding.rule in FIXERS]
    if not fixable:
        return
    source = ScriptSource(file.path, file.saved.text)
    for finding in fixable:
        # Markup before a script on the same line is blanked, so count in the parser's own text.
        line_start = source.line_starts[finding.line - 1]
        before = source.data[line_start : line_start + 4 * finding.column].decode(errors="ignore")
        start = line_start + len(before[: finding.column - 1].encode())
        token = source.tree.root_node.descendant_for_byte_range(start, start + 1)
        if edits := token and FIXERS[finding.rule](source, token):
            yield Fix(finding, tuple(_placed(file, source, edit) for edit in edits), is_safe=False)


def _placed(file: Editable, source: ScriptSource, edit: ByteEdit) -> Edit:
    start, end = (file.offset(*source.place(offset)) for offset in edit[:2])
    return Edit(start, end, edit[2].replace("\n", file.saved.newline))


def parses(path: str, text: str) -> bool:
    return not any(syntax_errors(ScriptSource(path, text)))
