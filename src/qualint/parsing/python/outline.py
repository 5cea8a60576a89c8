"""The one walk over a file's `ast` tree. The rules that read `ast` share it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar, get_args

from msgspec import Struct, field

from qualint.parsing.python.limits import MAX_DEPTH, TooDeepError

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Node = TypeVar("Node", bound=ast.AST)

_NAME, _CONSTANT = ast.Name, ast.Constant
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_NAMING = {*get_args(Definition), ast.ExceptHandler, ast.MatchAs, ast.MatchStar}
# Plain values, operators and annotations.
_LEAF_TEXT = """ctx op ops id attr arg name asname names module level kind conversion is_async
    simple kwd_attrs rest str type_comment type_params annotation returns is_lazy"""
_LEAVES = frozenset(_LEAF_TEXT.split())


class Step(Struct):
    """A statement: its nodes, itself first, apart from the blocks of statements inside it."""

    nodes: list[Any]
    blocks: list[list["Step"]]


class Region(Struct, eq=False):
    """The module, a class or a function. Its nodes leave out the bodies of regions inside it."""

    node: ast.Module | Definition
    name: str  # qualified; empty for the module
    in_class: bool = False
    steps: list[Step] = field(default_factory=list)
    children: list["Region"] = field(default_factory=list)
    nodes: defaultdict[type, list[Any]] = field(default_factory=lambda: defaultdict(list))

    def all_of(self, kind: type[Node]) -> list[Node]:
        return self.nodes.get(kind, [])

    def all_inside(self, kind: type[Node]) -> list[Node]:
        """With those of the regions inside it."""
        if not self.children:
            return self.nodes.get(kind, [])
        return [node for region in self.walk() for node in region.all_of(kind)]

    def parameters(self) -> set[str]:
        if not isinstance(self.node, Function):
            return set()
        given = self.node.args
        listed = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg)
        return {parameter.arg for parameter in listed if parameter}

    def bound_names(self) -> set[str]:
        """The names that its own statements bind, other than by importing."""
        names = {node.id for node in self.all_of(ast.Name) if node.ctx.__class__ is ast.Store}
        named = (node for kind in self.nodes.keys() & _NAMING for node in self.nodes[kind])
        return names.union(node.name for node in named if node.name)

    def walk(self) -> list["Region"]:
        """This region and all inside it, in source order."""
        regions = [self]
        for child in self.children:
            regions += child.walk() if child.children else (child,)
        return regions


def outline(tree: ast.Module) -> Region:
    """Raises `TooDeepError`."""
    module = Region(tree, "")
    module.steps = [_step(statement, module, 1) for statement in tree.body]
    return module


def dotted(node: ast.AST) -> str:
    """`a.b.c` for a name or a chain of attributes on one. Else empty."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST | None) -> str:
    """`c` for `c`, `a.b.c` or `a().c`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def first_line(statement: ast.stmt, lines: list[str]) -> int:
    """Where a statement starts, with its decorators."""
    if not isinstance(statement, Definition) or not statement.decorator_list:
        return statement.lineno
    line = statement.decorator_list[0].lineno
    while line > 1 and not lines[line - 1].lstrip().startswith("@"):
        line -= 1
    return line


def _step(statement: ast.stmt, region: Region, depth: int) -> Step:
    nodes = _flatten(statement, region.nodes)
    if depth + len(nodes) > MAX_DEPTH and depth + _depth(statement) > MAX_DEPTH:
        raise TooDeepError
    if not _block_fields(nodes[0].__class__):
        return Step(nodes, [])
    if isinstance(statement, Definition):
        name = f"{region.name}.{statement.name}".lstrip(".")
        inner = Region(statement, name, isinstance(region.node, ast.ClassDef))
        region.children.append(inner)
        inner.steps = [_step(child, inner, depth + 1) for child in statement.body]
        return Step(nodes, [inner.steps])
    blocks = _blocks(statement)
    return Step(nodes, [[_step(child, region, depth + 1) for child in body] for body in blocks])


def _flatten(statement: ast.stmt, by_type: defaultdict[type, list[Any]]) -> list[Any]:
    """Breadth first. This loop runs once for every node of every file, so it is kept tight."""
    nodes: list[Any] = [statement]
    for node in nodes:
        kind = node.__class__
        by_type[kind].append(node)
        if kind is _NAME or kind is _CONSTANT:
            continue
        for name in _child_fields(kind):
            if value := getattr(node, name):
                if value.__class__ is list:
                    nodes += filter(None, value)
                else:
                    nodes.append(value)
    return nodes


def _blocks(node: Any) -> Iterator[list[ast.stmt]]:
    for name in _block_fields(node.__class__):
        if name in ("handlers", "cases"):
            yield from (clause.body for clause in getattr(node, name))
        else:
            yield getattr(node, name)


@cache
def _block_fields(kind: Any) -> tuple[str, ...]:
    if issubclass(kind, ast.expr):
        return ()
    return tuple(name for name in _BLOCKS if name in kind._fields)


@cache
def _child_fields(kind: Any) -> tuple[str, ...]:
    if kind is ast.MatchSingleton:
        return ()
    if kind.__name__ == "TypeAlias":  # its `name` is a node, unlike every other statement's
        return ("name", "value")
    skipped = _LEAVES | set(_block_fields(kind)) - {"handlers", "cases"}
    return tuple(name for name in kind._fields if name not in skipped)


def _depth(statement: ast.stmt) -> int:
    """As libcst would nest it: a chain of `and` or `or` is flat only in `ast`."""
    deepest = 0
    pending: list[tuple[ast.AST, int]] = [(statement, 0)]
    while pending:
        node, depth = pending.pop()
        deepest = max(deepest, depth)
        depth += len(node.values) if isinstance(node, ast.BoolOp) else 1
        children = ast.iter_child_nodes(node)
        pending += [(child, depth) for child in children if not isinstance(child, ast.stmt)]
    return deepest
