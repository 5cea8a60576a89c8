"""A libcst tree, indexed in one walk that all rules share."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import fields
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import libcst as cst
from libcst._nodes.internal import CodegenState

Node = TypeVar("Node", bound=cst.CSTNode)

# Layout, punctuation and annotations: nothing in them runs. A `name` is never a use of a variable.
_SKIPPED_TEXT = """lpar rpar lbracket rbracket lbrace rbrace comma semicolon colon first_colon
    second_colon dot equal star operator asynchronous header footer leading_lines
    trailing_whitespace lines_after_decorators annotation returns type_parameters attr keyword
    name names module relative posonly_ind"""
_SKIPPED = frozenset(_SKIPPED_TEXT.split())
_RUN_FIRST = ("decorators", "for_in", "iter")
_NOTHING = nullcontext()
_STATEMENTS = (cst.BaseSmallStatement, cst.BaseCompoundStatement)


class Tree:
    """Nodes are numbered in the order in which they run, as far as the text shows it."""

    def __init__(self, module: cst.Module) -> None:
        self.module = module
        self.parent: dict[cst.CSTNode, cst.CSTNode] = {}
        self.start: dict[cst.CSTNode, int] = {}
        self.end: dict[cst.CSTNode, int] = {}  # the number after those of all inside the node
        self._nodes: list[cst.CSTNode] = []
        self._by_type: defaultdict[type, list[Any]] = defaultdict(list)
        self._index(module)

    def all_of(self, kind: type[Node]) -> list[Node]:
        return list(self._by_type[kind])

    def any_of(self, *kinds: type[cst.CSTNode]) -> list[Any]:
        return [node for kind in kinds for node in self._by_type[kind]]

    def within(self, outer: cst.CSTNode) -> list[cst.CSTNode]:
        return self._nodes[self.start[outer] : self.end[outer]]

    def inside(self, outer: cst.CSTNode, kind: type[Node]) -> list[Node]:
        """The nodes of a kind in `outer`, itself included."""
        nodes, key = self._by_type[kind], self.start.__getitem__
        first = bisect_left(nodes, self.start[outer], key=key)
        return nodes[first : bisect_left(nodes, self.end[outer], key=key)]

    def holds(self, outer: cst.CSTNode, node: cst.CSTNode) -> bool:
        return self.start[outer] <= self.start[node] < self.end[outer]

    def climb(self, node: cst.CSTNode) -> Iterator[tuple[cst.CSTNode, cst.CSTNode]]:
        """Each ancestor, nearest first, with its child on the way."""
        while parent := self.parent.get(node):
            yield parent, node
            node = parent

    def climb_in_function(self, node: cst.CSTNode) -> Iterator[tuple[cst.CSTNode, cst.CSTNode]]:
        for parent, child in self.climb(node):
            if isinstance(parent, cst.FunctionDef):
                return
            yield parent, child

    def statement_of(self, node: cst.CSTNode) -> cst.CSTNode:
        """The statement that a node is, or the nearest one around it."""
        around = chain([node], (parent for parent, _ in self.climb(node)))
        return next((each for each in around if isinstance(each, _STATEMENTS)), node)

    def positions(self, nodes: Collection[cst.CSTNode]) -> dict[cst.CSTNode, tuple[int, int]]:
        """The line and column of each, from 1. Far cheaper than libcst's `PositionProvider`."""
        if not nodes:
            return {}
        state = _Locator(self.module, set(nodes))
        with suppress(_AllFoundError):
            self.module._codegen(state)
        positions = {}
        line, column, done = 1, 1, 0
        for node, index in sorted(state.found.items(), key=lambda item: item[1]):
            *ended, rest = "".join(state.tokens[done:index]).split("\n")
            line, column, done = line + len(ended), (1 if ended else column) + len(rest), index
            positions[node] = (line, column)
        return positions

    def _index(self, node: cst.CSTNode) -> None:
        self.start[node] = len(self._nodes)
        self._nodes.append(node)
        self._by_type[node.__class__].append(node)
        for name in _child_fields(node.__class__):
            value = getattr(node, name)
            for child in value if isinstance(value, tuple | list) else (value,):
                if _is_node(child.__class__):
                    self.parent[child] = node
                    self._index(child)
        self.end[node] = len(self._nodes)


@cache
def _is_node(kind: type) -> bool:
    return issubclass(kind, cst.CSTNode)


@cache
def _child_fields(kind: type[cst.CSTNode]) -> tuple[str, ...]:
    names = [each.name for each in fields(kind) if not each.name.startswith(("whitespace", "_"))]
    kept = [name for name in names if name not in _SKIPPED]
    return tuple(sorted(kept, key=lambda name: name not in _RUN_FIRST))


class _AllFoundError(Exception):
    """Ends the generation of code early."""


class _Locator(CodegenState):
    """Notes how many tokens come before each wanted node, as the code is generated."""

    def __init__(self, module: cst.Module, wanted: set[cst.CSTNode]) -> None:
        super().__init__(module.default_indent, module.default_newline)
        self.wanted = wanted
        self.found: dict[cst.CSTNode, int] = {}

    def before_codegen(self, node: cst.CSTNode) -> None:
        if node in self.wanted:
            self.found[node] = len(self.tokens)

    def after_codegen(self, node: cst.CSTNode) -> None:
        if node in self.wanted and len(self.found) == len(self.wanted):
            raise _AllFoundError

    def record_syntactic_position(  # type: ignore[override]
        self, node: cst.CSTNode, **_ends: object
    ) -> AbstractContextManager[None]:
        """Called after a node's leading lines and brackets, by the nodes that have them."""
        self.before_codegen(node)
        return _NOTHING
