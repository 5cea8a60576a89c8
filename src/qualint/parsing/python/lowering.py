"""Reads syntax that is newer than the running interpreter, up to Python 3.15.

libcst finds the new syntax. Each piece is overwritten with older syntax of the same width, so that
`ast` gives every node its true position. Where no older form fits, the piece is parsed as an empty
list, which is then replaced with a node that is built here.
"""

import ast
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, TypeVar

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from qualint.parsing.python.limits import MAX_MARKS_FOR_LIBCST, check_marks

Span = tuple[int, int]  # offsets in the UTF-8 text
Placed = TypeVar("Placed", bound=ast.expr)

_STRINGS = (cst.FormattedString, cst.ConcatenatedString)
_COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.GeneratorExp)
# libcst fails on adjacent t-strings, and on `\N{..}` and `{a!r }` in f-strings. Its copy has none.
_TEMPLATE_PREFIX = re.compile(r"""(?<![\w\\])([rR]?)[tT](?=[rR]?["'])""")
_NAMED_CHARACTER = re.compile(r"\\N\{([\w -]+)\}")
_SPACED_CONVERSION = re.compile(r"(![rsa])( +)(?=[:}])")
_IS_TEMPLATE = re.compile(rb"[rR]?[tT]")


class RejectedError(Exception):
    """libcst does not accept the text. `line` is 0 if it does not say where."""

    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.line = line


def parse_module(text: str) -> cst.Module:
    """Raises `RejectedError` or `LimitError`."""
    check_marks(text, MAX_MARKS_FOR_LIBCST)
    try:
        return cst.parse_module(text)
    except cst.ParserSyntaxError as error:
        raise RejectedError(error.raw_line) from error
    except (cst.CSTValidationError, cst.CSTLogicError, SyntaxError, ValueError) as error:
        raise RejectedError(0) from error


def is_rejected_wrongly(code: str) -> bool:
    """Whether libcst rejects code that `ast` accepts."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
        parse_module(code)
    except (SyntaxError, ValueError, RejectedError) as error:
        return isinstance(error, RejectedError)
    return False


def parse_newer_syntax(text: str) -> ast.Module:
    """Raises `RejectedError`, `LimitError` or `SyntaxError`."""
    with warnings.catch_warnings(action="ignore"):
        return _TreeBuilder(_Rewriter(text)).module()


def _blank(code: bytes, line_end: bytes = b"\n") -> bytes:
    """The same number of spaces on each line. `line_end` takes the place of a line's last one."""
    *lines, last = (b" " * len(line) for line in code.split(b"\n"))
    return b"".join(line[len(line_end) - 1 :] + line_end for line in lines) + last


class _Rewriter:
    """`code` has the pieces overwritten that have an older form. `holes` are the others."""

    def __init__(self, text: str) -> None:
        shown = _NAMED_CHARACTER.sub(r"__(\1)", _TEMPLATE_PREFIX.sub(r"\1f", text))
        shown = _SPACED_CONVERSION.sub(r"\2\1", shown)
        wrapper = MetadataWrapper(parse_module(shown), unsafe_skip_copy=True)
        self._ranges = wrapper.resolve(PositionProvider)
        self._lines = text.split("\n")
        self.line_starts = [0, *accumulate(len(line.encode()) + 1 for line in self._lines)]
        self.code = bytearray(text.encode())
        self.holes: dict[Span, cst.CSTNode] = {}
        for node in self._ranges:
            self._rewrite_statement(node)
            self._rewrite_expression(node)

    def span(self, node: cst.CSTNode) -> Span:
        start, end = (
            self.line_starts[at.line - 1] + len(self._lines[at.line - 1][: at.column].encode())
            for at in (self._ranges[node].start, self._ranges[node].end)
        )
        return start, end

    def text(self, node: cst.CSTNode) -> bytes:
        return bytes(self.code[slice(*self.span(node))])

    def _overwrite(self, start: int, end: int, older: bytes = b"") -> None:
        blank = _blank(bytes(self.code[start + len(older) : end]), b"\\\n")
        self.code[start:end] = older + blank

    def _rewrite_statement(self, node: cst.CSTNode) -> None:
        if isinstance(node, cst.FunctionDef | cst.ClassDef) and node.type_parameters:
            self._overwrite(self.span(node.name)[1], self.span(node.type_parameters)[1])
        elif isinstance(node, cst.TypeAlias):
            end = self.span(node.type_parameters or node.name)[1]
            self._overwrite(self.span(node)[0], end, self.text(node.name))
        elif isinstance(node, cst.LazyImport | cst.LazyImportFrom):
            start, keyword = self.span(node)[0], b"from" if hasattr(node, "module") else b"import"
            self._overwrite(start, self.code.index(keyword, start) + len(keyword), keyword)
        elif isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
            self._rewrite_handler(node)

    def _rewrite_handler(self, handler: cst.ExceptHandler | cst.ExceptStarHandler) -> None:
        caught = handler.type
        if isinstance(caught, cst.Tuple) and not caught.lpar and not handler.name:
            self.holes[self.span(caught)] = caught

    def _rewrite_expression(self, node: cst.CSTNode) -> None:
        if isinstance(node, _COMPREHENSIONS) and isinstance(node.elt, cst.StarredElement):
            start = self.span(node.elt)[0]
            self._overwrite(start, start + 1)
        elif isinstance(node, cst.StarredDictComp):
            start = self.code.index(b"**", self.span(node.lbrace)[0])
            self._overwrite(start, start + 2, b"0:")
        elif isinstance(node, cst.UnaryOperation) and isinstance(node.operator, cst.Plus):
            self._rewrite_plus(node)
        elif isinstance(node, _STRINGS) and not _is_plain_or_older(self.text(node)):
            self.holes[self.span(node)] = node

    def _rewrite_plus(self, node: cst.UnaryOperation) -> None:
        """For `case +1`. Elsewhere, dropping the sign of a number changes nothing."""
        if isinstance(node.expression, cst.BaseNumber):
            start = self.span(node)[0]
            self._overwrite(start, start + 1)


def _is_plain_or_older(string: bytes) -> bool:
    try:
        return not _IS_TEMPLATE.match(string) and bool(ast.parse(b"(%b)" % string))
    except SyntaxError:
        return False


class _TreeBuilder:
    def __init__(self, rewritten: _Rewriter) -> None:
        self._rewritten = rewritten
        self._spans = sorted(rewritten.holes, key=lambda span: (span[0], -span[1]))

    def module(self) -> ast.Module:
        code, holes = self._with_placeholders(0, len(self._rewritten.code))
        module: ast.Module = _Filler(holes).visit(ast.parse(code.decode()))
        return module

    def _expression(self, node: cst.CSTNode) -> ast.expr:
        start, end = self._rewritten.span(node)
        code, holes = self._with_placeholders(start, end)
        line, column = self._position(start)
        padding = "\n" * (line - 1) + " " * (column - (line == 1))
        parsed = ast.parse(f"({padding}{code.decode()})", mode="eval").body
        filled: ast.expr = _Filler(holes).visit(parsed)
        return self._placed(filled, (start, end))

    def _with_placeholders(self, start: int, end: int) -> tuple[bytes, dict[Span, ast.expr]]:
        """Part of the code with `[]` for each outermost hole, and their nodes by position."""
        code, holes, done = self._rewritten.code[start:end], {}, start
        inside = slice(bisect_left(self._spans, (start,)), bisect_left(self._spans, (end,)))
        for first, last in self._spans[inside]:
            if first >= done and last <= end:
                place, done = slice(first - start, last - start), last
                code[place] = b"[%b]" % _blank(bytes(code[place]))[1:-1]
                holes[self._position(first)] = self._build(self._rewritten.holes[first, last])
        return bytes(code), holes

    def _build(self, node: cst.CSTNode) -> ast.expr:
        span = self._rewritten.span(node)
        if isinstance(node, cst.Tuple):
            items = [self._expression(element.value) for element in node.elements]
            return self._placed(ast.Tuple(items, ast.Load()), span)
        string = self._joined(list(self._strings(node)), span)
        vars(string)["is_template"] = bool(_IS_TEMPLATE.match(self._rewritten.text(node)))
        return string

    def _strings(self, node: cst.CSTNode) -> Iterator[str | ast.expr]:
        if isinstance(node, cst.ConcatenatedString):
            yield from self._strings(node.left)
            yield from self._strings(node.right)
        elif isinstance(node, cst.FormattedString):
            yield from self._parts(node.parts, node)
        else:
            yield str(ast.literal_eval(self._rewritten.text(node).decode()))

    def _parts(
        self, parts: Sequence[cst.CSTNode], string: cst.FormattedString
    ) -> Iterator[str | ast.expr]:
        for part in parts:
            span = self._rewritten.span(part)
            if isinstance(part, cst.FormattedStringExpression):
                details = list(self._parts(part.format_spec or (), string))
                spec = self._joined(details, span) if details else None
                conversion = ord(part.conversion) if part.conversion else -1
                value = self._expression(part.expression)
                yield self._placed(ast.FormattedValue(value, conversion, spec), span)
            else:
                text = self._rewritten.text(part).decode().replace("{{", "{").replace("}}", "}")
                # The added `_` keeps a final quote or backslash away from the closing quote.
                opening = "r" * ("r" in string.prefix) + string.quote
                yield ast.literal_eval(f"{opening}{text}_{string.quote}")[:-1]

    def _joined(self, parts: list[str | ast.expr], span: Span) -> ast.JoinedStr:
        values: list[Any] = []
        for part in filter(None, parts):
            if not isinstance(part, str):
                values.append(part)
            elif values and isinstance(values[-1], ast.Constant):
                values[-1].value = f"{values[-1].value!s}{part}"
            else:
                values.append(self._placed(ast.Constant(part), span))
        return self._placed(ast.JoinedStr(values), span)

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect_left(self._rewritten.line_starts, offset + 1)
        return line, offset - self._rewritten.line_starts[line - 1]

    def _placed(self, node: Placed, span: Span) -> Placed:
        node.lineno, node.col_offset = self._position(span[0])
        node.end_lineno, node.end_col_offset = self._position(span[1])
        return node


class _Filler(ast.NodeTransformer):
    def __init__(self, holes: dict[tuple[int, int], ast.expr]) -> None:
        self._holes = holes

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.List) and not node.elts:
            return self._holes.get((node.lineno, node.col_offset), node)
        return self.generic_visit(node) if self._holes else node
