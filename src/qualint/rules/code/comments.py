"""Whether an error handler has a comment that says why it is there."""

import re
from collections.abc import Iterable
from itertools import takewhile

from qualint.analysis.ir import ErrorHandler, line_and_column
from qualint.rules.code.file import CodeFile
from qualint.workspace.text import indent_of

# A suppression, qualint's or another linter's, gives no reason to ignore an error.
_SUPPRESSION = re.compile(r"qualint:.*|(?:noqa|nosec)\b(?::?(?:[\s,]*+[A-Z]++\d++)++)?", re.I)


def has_explanation(file: CodeFile, handler: ErrorHandler) -> bool:
    first, _column = line_and_column(handler.position)
    if file.script:
        source, inside = file.script.source, range(first, handler.end_line + 1)
        spans = (span for span in source.comment_spans if source.line(span[0]) in inside)
        return _explain(source.data[start:end].decode(errors="replace") for start, end in spans)
    assert file.python
    lines, margin = file.python.lines, indent_of(file.python.lines[first - 1])
    after = takewhile(lambda line: indent_of(line) > margin, lines[handler.end_line :])
    code = "\n".join([*lines[first - 1 : handler.end_line], *after, ""])
    if not any(mark in code for mark in "#'\""):
        return False
    # For a narrow handler only a warning is at stake, which is not worth importing libcst.
    indent = lines[first - 1][:margin]
    notes = [code.partition("#")[2] or code] if handler.types else _notes(code, indent)
    return _explain(notes)


def _explain(notes: Iterable[str]) -> bool:
    return any(re.search(r"\w", _SUPPRESSION.sub("", note)) for note in notes)


def _notes(handler: str, indent: str) -> list[str]:
    """The comments of an `except` clause, and strings in place of one."""
    import libcst

    class Collector(libcst.CSTVisitor):
        def on_visit(self, node: libcst.CSTNode) -> bool:
            if isinstance(node, libcst.Comment | libcst.SimpleString):
                notes.append(node.value)
            return True

    notes: list[str] = []
    head = f"if True:\n{indent}try: pass\n" if indent else "try: pass\n"
    libcst.parse_module(head + handler).visit(Collector())
    return notes
