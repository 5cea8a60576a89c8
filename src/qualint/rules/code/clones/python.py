"""Python's statements, in the form that the clone detector compares."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from qualint.parsing.python.outline import Function, Region, Step
from qualint.parsing.python.source import PythonSource
from qualint.rules.code.clones.fingerprints import Body, Statement, Thresholds, count_statements

_BRANCHES = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.Try, ast.TryStar, ast.Match)
_NOT_LOGIC = frozenset({ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal})
_DEFINITIONS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef})


def _bracketed(count: int) -> int:
    """Two brackets, and the commas between this many items."""
    return 1 + max(count, 1)


def _operator(node: Any) -> tuple[str, int]:
    return type(node.op).__name__, 1


def _sequence(node: Any) -> tuple[str, int]:
    return f"{type(node).__name__} {len(node.elts)}", _bracketed(len(node.elts))


# For a node: what must be equal in a copy, and its own tokens. By default its type, and `_TOKENS`.
_WORDS: dict[type, Callable[[Any], tuple[str, int]]] = {
    ast.Call: lambda node: (f"({len(node.args)}", _bracketed(len(node.args) + len(node.keywords))),
    ast.keyword: lambda node: (f"{node.arg}=", 2),
    ast.Compare: lambda node: (" ".join(type(op).__name__ for op in node.ops), len(node.ops)),
    ast.BoolOp: lambda node: (type(node.op).__name__, len(node.values) - 1),
    ast.Dict: lambda node: (f"Dict {len(node.keys)}", _bracketed(len(node.keys)) + len(node.keys)),
    ast.Slice: lambda node: (f"Slice {bool(node.lower)} {bool(node.upper)}", 1),
    ast.AnnAssign: lambda _node: ("Assign", 1),
    **dict.fromkeys((ast.BinOp, ast.UnaryOp, ast.AugAssign), _operator),
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), _sequence),
}
_TOKENS: dict[type, int] = {
    **dict.fromkeys((ast.Expr, ast.arguments, ast.withitem, ast.MatchValue), 0),
    **dict.fromkeys((ast.If, ast.While, ast.With, ast.Try, ast.ExceptHandler, ast.Lambda), 2),
    **dict.fromkeys((ast.Subscript, ast.IfExp, ast.ListComp, ast.SetComp, ast.comprehension), 2),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.AsyncWith, ast.DictComp), 3),
}


def bodies(source: PythonSource, region: Region, thresholds: Thresholds) -> Iterator[Body]:
    for child in region.children:
        if not isinstance(child.node, Function):
            yield from bodies(source, child, thresholds)
        elif count_statements(child.steps) >= thresholds.statements:
            cell, line = source.place(child.node.lineno)
            reader = _Reader(_locals(child.node, child), child.node.lineno - line)
            yield Body(child.name, reader.block(child.steps), cell)


def _locals(function: Function, region: Region) -> set[str]:
    """The names that a copy may change. A method's own name is not one that its body can use."""
    names = region.parameters().union(*map(Region.bound_names, region.walk()))
    names.update(node.arg for node in region.all_inside(ast.arg))
    names.update(() if region.in_class else [function.name])
    return names.difference(*(node.names for node in region.all_inside(ast.Global)))


def _is_logic(node: Any) -> bool:
    kind = node.__class__
    if kind is ast.Expr:
        return node.value.__class__ is not ast.Constant
    return node.value is not None if kind is ast.AnnAssign else kind not in _NOT_LOGIC


class _Reader:
    def __init__(self, local_names: set[str], lines_before: int) -> None:
        self._locals = local_names
        self._lines_before = lines_before  # those of a notebook's earlier cells

    def block(self, steps: list[Step]) -> list[Statement]:
        return [self._statement(step) for step in steps if _is_logic(step.nodes[0])]

    def _statement(self, step: Step) -> Statement:
        node, blocks = step.nodes[0], step.blocks
        line, end_line = node.lineno - self._lines_before, node.end_lineno - self._lines_before
        statement = Statement(line, node.col_offset + 1, end_line)
        self._read([node] if node.__class__ in _DEFINITIONS else step.nodes, statement)
        if blocks:
            if isinstance(node, ast.ClassDef):
                blocks = [[inner for inner in blocks[0] if type(inner.nodes[0]) in _DEFINITIONS]]
            statement.branches = isinstance(node, _BRANCHES)
            statement.blocks = list(map(self.block, blocks))
        return statement

    def _read(self, nodes: list[Any], statement: Statement) -> None:
        """This runs for most nodes of every file, so the commonest kinds come first."""
        tokens, local_names, words = 0, self._locals, statement.words
        for node in nodes:
            kind, size = node.__class__, 1
            if kind is ast.Name:
                if (word := node.id) in local_names:
                    statement.names.append(word)
                    word = "$"
            elif kind is ast.Attribute:
                word, size = "." + node.attr, 2
            elif kind is ast.Constant:
                # Python refuses to write a huge integer in decimal.
                statement.literals.append((hex if type(node.value) is int else repr)(node.value))
                word = "#"
            elif kind in _WORDS:
                word, size = _WORDS[kind](node)
            else:
                word, size = kind.__name__, _TOKENS.get(kind, 1)
            words.append(word)
            tokens += size
        statement.tokens = tokens
