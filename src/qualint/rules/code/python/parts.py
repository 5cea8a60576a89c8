"""The parts of a file as the triggers see them: by their `ast` nodes and their names."""

import ast
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from qualint.parsing.python.outline import Function, Node, Region, last_name
from qualint.rules.code.python.names import ModuleNames
from qualint.rules.code.python.vocabulary import (
    REORDERING,
    REQUEST_NAMES,
    REQUEST_PARTS,
    SQL_FRAGMENT_SINKS,
    SQL_SINKS,
    VIEW_METHODS,
)
from qualint.rules.code.sql import begins_like_sql

_SINKS = SQL_SINKS | SQL_FRAGMENT_SINKS


class File:
    def __init__(self, names: ModuleNames, parts: Iterable[list[Region]]) -> None:
        self.names = names
        originals = {local: full.rpartition(".")[2] for local, full in names.imports.items()}
        self.renamed = {local: name for local, name in originals.items() if name != local}
        # Without a cycle, a file's trees are freed at once and the collector has nothing to do.
        self.parts = [Part(weakref.proxy(self), regions) for regions in parts]
        self.words: set[str] = set().union(*(part.words for part in self.parts))

    def own_name(self, node: ast.AST | None) -> str:
        """The last name, or what it was called before `import ... as`."""
        name = last_name(node)
        return self.renamed.get(name, name)

    @cached_property
    def sql_constants(self) -> set[str]:
        """The globals and attributes that hold SQL, or are made from one that does."""
        found: set[object] = {node for part in self.parts for node in part.sql_texts}
        for name, values in self.names.values.items() if found else ():
            nodes = [node for value in filter(None, values) for node in ast.walk(value)]
            if not found.isdisjoint([*nodes, *map(last_name, nodes)]):
                found.add(name.rpartition(".")[2])
        return {each for each in found if isinstance(each, str)}

    @cached_property
    def request_readers(self) -> set[str]:
        """The functions that return something, and may take it from the request."""
        readers = (part for part in self.parts if part.all_of(ast.Return) and part.reads_request)
        return {function.name for part in readers for function in part.functions}


class Part:
    """What `excerpt.parts` keeps or cuts as one."""

    def __init__(self, file: File, regions: list[Region]) -> None:
        self.file = file
        self.region, *inner = regions
        self.nodes = _merged(regions) if inner else self.region.nodes
        self.functions = [each.node for each in regions if isinstance(each.node, Function)]
        self.decorators = [each for function in self.functions for each in function.decorator_list]
        # Its names and attributes, also as they were called before `import ... as`.
        self.words = {node.id for node in self.all_of(ast.Name)}
        self.words.update([node.attr for node in self.all_of(ast.Attribute)])
        self.words.update([last_name(getattr(each, "func", each)) for each in self.decorators])
        self.words.update([file.renamed[name] for name in file.renamed.keys() & self.words])

    def all_of(self, kind: type[Node]) -> list[Node]:
        return self.nodes.get(kind, [])

    def any_of(self, *kinds: type[ast.AST]) -> list[Any]:
        return [node for kind in kinds for node in self.all_of(kind)]

    def calls_to(self, names: Collection[str]) -> list[ast.Call]:
        return [call for call in self.all_of(ast.Call) if self.file.own_name(call.func) in names]

    @cached_property
    def ends_taken_from(self) -> list[ast.expr]:
        """What `[0]` or `[-1]` is applied to."""
        return [node.value for node in self.all_of(ast.Subscript) if _is_end(node.slice)]

    @cached_property
    def sql_texts(self) -> set[ast.AST]:
        """The strings that can open a query: no docstring, and no prose unless there is a sink."""
        has_sink = not self.file.words.isdisjoint(_SINKS)
        texts: set[ast.AST] = {
            each for each in self.all_of(ast.Constant) if _opens_sql(each, has_sink)
        }
        return texts and texts - {node.value for node in self.all_of(ast.Expr)}

    @cached_property
    def reads_request(self) -> bool:
        """Whether it takes a part of the request from something that could be the request."""
        if self.words.isdisjoint(REQUEST_PARTS):
            return False
        taken = (node for node in self.all_of(ast.Attribute) if node.attr in REQUEST_PARTS)
        owners = {self.file.own_name(node.value) for node in taken}
        aliases = {name for name, value in self._assignments if last_name(value) == "request"}
        given = {name for function in self.functions for name in _may_be_request(function)}
        return not owners.isdisjoint(REQUEST_NAMES | aliases | given)

    def reaches(self, sources: Iterable[ast.expr], users: Iterable[ast.expr]) -> bool:
        """Whether a source is among the users, or is given a name that one of them has."""
        pending, seen = set(sources), set[ast.AST | str]()
        while pending:
            seen.update(pending)
            names = {name for name, value in self._assignments if value in pending} - seen
            seen.update(names)
            pending = {node for node in self.all_of(ast.Name) if node.id in names}
        return bool(seen) and any(each in seen for user in users for each in _opened(user))

    @cached_property
    def _assignments(self) -> list[tuple[str, ast.expr]]:
        pairs: list[tuple[ast.expr | None, ast.expr | None]]
        pairs = [(t, node.value) for node in self.all_of(ast.Assign) for t in node.targets]
        pairs += [(node.target, node.value) for node in self.all_of(ast.AnnAssign)]
        pairs += [(node.target, node.value) for node in self.all_of(ast.NamedExpr)]
        pairs += [(node.optional_vars, node.context_expr) for node in self.all_of(ast.withitem)]
        return [(n, v) for target, value in pairs for n in _names(target) for v in _opened(value)]


def _merged(regions: list[Region]) -> defaultdict[type, list[Any]]:
    nodes: defaultdict[type, list[Any]] = defaultdict(list)
    for region in regions:
        for kind, found in region.nodes.items():
            nodes[kind] += found
    return nodes


def _may_be_request(function: Function) -> list[str]:
    """Its parameters that are typed as a request, and those of a view's method."""
    given = [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]
    first = given[:2] if function.name in VIEW_METHODS else []
    typed = [each for each in given if each.annotation and "Request" in ast.dump(each.annotation)]
    return [each.arg for each in (*first, *typed) if each.arg != "self"]


def _names(target: ast.expr | None) -> list[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return [name for each in target.elts for name in _names(each)]
    return [target.id] if isinstance(target, ast.Name) else []


def _opened(node: ast.expr | None) -> list[ast.expr]:
    """The node, and what it stands for as far as emptiness goes."""
    if isinstance(node, ast.Await | ast.NamedExpr | ast.Starred):
        return [node, *_opened(node.value)]
    if isinstance(node, ast.Tuple):
        return [node, *(each for part in node.elts for each in _opened(part))]
    if isinstance(node, ast.Call) and node.args and last_name(node.func) in REORDERING:
        return [node, *_opened(node.args[0])]
    return [node] if node else []


def _is_end(index: ast.expr) -> bool:
    if isinstance(index, ast.UnaryOp):
        return isinstance(index.operand, ast.Constant)
    return isinstance(index, ast.Constant) and index.value == 0


def _opens_sql(node: ast.Constant, has_sink: bool) -> bool:
    text = node.value.decode("latin-1") if isinstance(node.value, bytes) else node.value
    if not isinstance(text, str) or not begins_like_sql(text):
        return False
    return has_sink or not text[:2].istitle()
