"""Syntax up to Python 3.14, rewritten so that `ast` on 3.11 parses it. No line moves."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from typing import TypeVar, cast

import libcst as cst

from qualint.parsing.python.limits import MAX_MARKS_FOR_LIBCST, check_marks

_EMPTY = cst.Module(body=())
_Definition = TypeVar("_Definition", cst.FunctionDef, cst.ClassDef)
_Handler = TypeVar("_Handler", cst.ExceptHandler, cst.ExceptStarHandler)
_Interpolated = cst.FormattedString | cst.TemplatedString
_String = _Interpolated | cst.ConcatenatedString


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


def lower(text: str) -> str:
    return parse_module(text).visit(_Lowering()).code


def code_of(node: cst.CSTNode) -> str:
    return _EMPTY.code_for_node(node)


def _gap(lines: int) -> cst.SimpleWhitespace:
    """Blank space that runs over this many line ends."""
    return cst.SimpleWhitespace(" " + "\\\n" * lines)


def _without_type_parameters(node: _Definition) -> _Definition:
    if node.type_parameters is None:
        return node
    lines = code_of(node.type_parameters).count("\n")
    return node.with_changes(type_parameters=None, whitespace_after_name=_gap(lines))


def _with_brackets(handler: _Handler) -> _Handler:
    caught = handler.type
    if not isinstance(caught, cst.Tuple) or caught.lpar or handler.name:
        return handler
    bracketed = caught.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
    return handler.with_changes(type=bracketed)


def _parts(nodes: Sequence[cst.CSTNode]) -> Iterator[cst.BaseExpression]:
    """The texts and the values in a string, in order."""
    for node in nodes:
        if isinstance(node, cst.ConcatenatedString):
            yield from _parts([node.left, node.right])
        elif isinstance(node, _Interpolated):
            yield from _parts(node.parts)
        elif isinstance(node, cst.FormattedStringExpression | cst.TemplatedStringExpression):
            yield node.expression.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
            yield from _parts(node.format_spec or ())
        elif isinstance(node, cst.SimpleString):
            yield cst.SimpleString(repr(node.raw_value))
        elif isinstance(node, cst.FormattedStringText | cst.TemplatedStringText):
            yield cst.SimpleString(repr(node.value.replace("\\n", "\n")))


def _is_understood(code: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(f"({code})")
    except SyntaxError:
        return False
    return True


class _Lowering(cst.CSTTransformer):
    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, _String | cst.BaseParenthesizableWhitespace)

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        return self._older(updated_node)  # type: ignore[return-value]

    def _older(self, node: cst.CSTNode) -> cst.CSTNode:
        if isinstance(node, cst.FunctionDef | cst.ClassDef):
            return _without_type_parameters(node)  # type: ignore[type-var]
        if isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
            return _with_brackets(node)  # type: ignore[type-var]
        if isinstance(node, cst.TypeAlias):
            lines = code_of(node).count("\n") - code_of(node.value).count("\n")
            target = cst.AssignTarget(node.name, _gap(lines))
            return cst.Assign([target], node.value, node.semicolon)
        if isinstance(node, cst.LazyImport):
            return cst.Import(node.names, node.semicolon, node.whitespace_after_import)
        if isinstance(node, cst.LazyImportFrom):
            kept = cst.ImportFrom.__dataclass_fields__
            return cst.ImportFrom(**{name: getattr(node, name) for name in kept})
        if isinstance(node, _String) and not _is_understood(code_of(node)):
            return self._as_tuple(node)
        return node

    def _as_tuple(self, string: _String) -> cst.Tuple:
        """A tuple keeps what the string holds, and its branches, for the measures."""
        parts = [cast(cst.BaseExpression, part.visit(self)) for part in _parts([string])]
        lines = code_of(string).count("\n") - sum(code_of(part).count("\n") for part in parts)
        elements = [cst.Element(part) for part in parts]
        return cst.Tuple(elements, rpar=[cst.RightParen(_gap(lines))])
