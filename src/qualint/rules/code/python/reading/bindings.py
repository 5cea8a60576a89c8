"""Where each local name gets its value, and which of those places can reach a use of it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import cast, get_args

import libcst as cst
from msgspec import Struct

from qualint.parsing.python.tree import Tree
from qualint.rules.code.python.reading.nodes import (
    Comprehension,
    Expression,
    Handler,
    Suite,
    called,
    leaves_function,
    members,
    receiver,
)
from qualint.rules.code.python.vocabulary import words

Scope = cst.FunctionDef | cst.ClassDef | cst.Module

_OPENERS = frozenset(get_args(Scope | Comprehension | cst.DictComp | cst.Lambda))
_SUITES = frozenset(get_args(Suite))  # quicker than `isinstance` on libcst's abstract classes
_GROWING_METHODS = words("append extend insert add update setdefault")
_MOST_CANDIDATES = 48  # the nearest earlier bindings of a name that are weighed
_FEWEST_CANDIDATES = 4
_CANDIDATES_A_NAME = 2_400  # for all its uses: a name that is bound very often gets fewer each


class How(Enum):
    VALUE = auto()  # `x = value`, `x := value`, `with value as x`
    ITEM = auto()  # `for x in value`, `x, y = value`
    GROWN = auto()  # `x += value`, `x.append(value)`, `x[key] = value`: it keeps what it had
    PARAMETER = auto()
    ERROR = auto()  # `except ... as x`


class Binding(Struct, frozen=True, eq=False):
    how: How
    target: cst.Name
    node: cst.CSTNode  # the statement, call, clause or parameter
    value: Expression | None = None


class Bindings:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._scopes: dict[cst.CSTNode, cst.CSTNode] = {}
        self._reaching: dict[cst.Name, list[Binding]] = {}
        self._by_name: dict[tuple[cst.CSTNode, str], list[Binding]] = defaultdict(list)
        self.all = sorted(_find(tree), key=self.takes_effect)
        for binding in self.all:
            node = binding.node
            is_walrus = isinstance(node, cst.NamedExpr)
            scope = self.scope_of(node) if is_walrus else self._innermost(node)
            self._by_name[scope, binding.target.value].append(binding)

    def takes_effect(self, binding: Binding) -> int:
        node, tree = binding.node, self._tree
        if isinstance(node, cst.For | cst.CompFor):
            return tree.end[node.target]
        return tree.start[node] if isinstance(node, Handler) else tree.end[node]

    def scope_of(self, node: cst.CSTNode) -> Scope:
        scope = self._innermost(node)
        while not isinstance(scope, Scope):
            scope = self._innermost(scope)
        return scope

    def reaching(self, use: cst.Name) -> list[Binding]:
        """The bindings in the same function whose value the name can have here, latest first."""
        if use not in self._reaching:
            self._reaching[use] = self._search(use) if use in self._tree.start else []
        return self._reaching[use]

    def visible(self, use: cst.Name) -> list[Binding]:
        """Those that reach it, or else all of the nearest function around it that binds it."""
        found = self.reaching(use)
        if use not in self._tree.start:
            return found
        scope = self.scope_of(use)
        while not found and not isinstance(scope, cst.Module):
            scope = self.scope_of(scope)
            if isinstance(scope, cst.FunctionDef):
                found = self._by_name.get((scope, use.value), [])
        return found

    def previous(self, binding: Binding) -> Binding | None:
        """The one before it in the text, whichever branch that is in."""
        bound = self._by_name.get((self.scope_of(binding.node), binding.target.value), [])
        index = bisect_left(bound, self.takes_effect(binding), key=self.takes_effect)
        return bound[index - 1] if index else None

    def _innermost(self, node: cst.CSTNode) -> cst.CSTNode:
        """A decorator counts as inside its function, which keeps it apart from the code around."""
        scope = self._scopes.get(node)
        if scope is None:
            parent = self._tree.parent.get(node, node)
            scope = parent if type(parent) in _OPENERS else self._innermost(parent)
            self._scopes[node] = scope
        return scope

    def _search(self, use: cst.Name) -> list[Binding]:
        scope: cst.CSTNode = use
        earlier: list[Binding] = []
        while not earlier and not isinstance(scope, Scope):
            scope = self._innermost(scope)
            bound = self._by_name.get((scope, use.value), [])
            count = bisect_right(bound, self._tree.start[use], key=self.takes_effect)
            most = min(_MOST_CANDIDATES, max(_FEWEST_CANDIDATES, _CANDIDATES_A_NAME // (count + 1)))
            earlier = bound[max(count - most, 0) : count]
        return list(_Paths(self._tree, use).leading_from(earlier))


class _Paths:
    """The ways from earlier bindings to one use."""

    def __init__(self, tree: Tree, use: cst.Name) -> None:
        self._tree = tree
        self._use = use
        self._rebound: set[cst.CSTNode] = set()  # blocks that bind the name again on every path

    def leading_from(self, earlier: list[Binding]) -> Iterator[Binding]:
        for binding in reversed(earlier):
            node = binding.node
            anchor = node.body if isinstance(node, cst.For | Handler) else node
            if not self._is_cut_off(anchor):
                yield binding
                if self._hides_earlier(anchor):
                    return

    def _is_cut_off(self, anchor: cst.CSTNode) -> bool:
        for parent, child in self._tree.climb(anchor):
            if self._tree.holds(child, self._use):
                break
            if type(child) in _SUITES and self._is_closed(cast(Suite, child)):
                return True
            if self._tree.holds(parent, self._use):
                in_other_branch = isinstance(parent, cst.If) and child is parent.body
                return in_other_branch or isinstance(child, Handler | cst.MatchCase)
        return False

    def _hides_earlier(self, anchor: cst.CSTNode) -> bool:
        for parent, child in self._tree.climb(anchor):
            if self._tree.holds(child, self._use):
                break
            if type(child) in _SUITES:
                self._rebound.add(child)
            is_statement = type(parent) in _SUITES or parent is self._tree.module
            if is_statement and not all(map(self._is_closed, _branches(child))):
                return False
        return True

    def _is_closed(self, suite: cst.BaseSuite | None) -> bool:
        return suite is not None and (suite in self._rebound or leaves_function(suite))


def _branches(statement: cst.CSTNode) -> Iterator[cst.BaseSuite | None]:
    """The blocks of which one runs. None stands for a way past them all."""
    if isinstance(statement, cst.Try):
        yield from (statement.body, *(handler.body for handler in statement.handlers))
    elif isinstance(statement, cst.For | cst.While | cst.Match | cst.TryStar):
        yield None
    elif isinstance(statement, cst.If):
        branch: cst.If | cst.Else | None = statement
        while isinstance(branch, cst.If):
            yield branch.body
            branch = branch.orelse
        yield branch.body if branch else None


def _find(tree: Tree) -> Iterator[Binding]:
    for node, how, target, value in _assignments(tree):
        yield from _bind(node, how, target, value)
    for parameter in tree.all_of(cst.Param):
        yield Binding(How.PARAMETER, parameter.name, parameter)
    for handler in tree.any_of(cst.ExceptHandler, cst.ExceptStarHandler):
        if handler.name:
            yield from _bind(handler, How.ERROR, handler.name.name, None)
    for call in tree.all_of(cst.Call):
        grown = receiver(call)
        if isinstance(grown, cst.Name) and call.args and called(call) in _GROWING_METHODS:
            yield Binding(How.GROWN, grown, call, call.args[-1].value)


def _assignments(tree: Tree) -> Iterator[tuple[cst.CSTNode, How, Expression, Expression]]:
    for node in tree.all_of(cst.Assign):
        yield from ((node, How.VALUE, each.target, node.value) for each in node.targets)
    for single in tree.any_of(cst.AnnAssign, cst.NamedExpr):
        if single.value:
            yield single, How.VALUE, single.target, single.value
    for grown in tree.all_of(cst.AugAssign):
        yield grown, How.GROWN, grown.target, grown.value
    for loop in tree.any_of(cst.For, cst.CompFor):
        yield loop, How.ITEM, loop.target, loop.iter
    for item in tree.all_of(cst.WithItem):
        if item.asname:
            yield item, How.VALUE, item.asname.name, item.item


def _bind(
    node: cst.CSTNode, how: How, target: Expression, value: Expression | None
) -> Iterator[Binding]:
    if isinstance(target, cst.Name):
        yield Binding(how, target, node, value)
    elif isinstance(target, cst.Subscript):
        yield from _bind(node, How.GROWN, target.value, value)
    elif isinstance(target, cst.Tuple | cst.List):
        targets = members(target)
        values = members(value) if how is How.VALUE and isinstance(value, cst.Tuple) else []
        for index, each in enumerate(targets):
            paired = (
                (How.VALUE, values[index]) if len(values) == len(targets) else (How.ITEM, value)
            )
            yield from _bind(node, paired[0], each, paired[1])
