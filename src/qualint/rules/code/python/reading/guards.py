"""Whether a value was tested before its use, or a `try` around the use catches the failure."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import libcst as cst

from qualint.rules.code.python.reading.bindings import How, Scope
from qualint.rules.code.python.reading.module import Module, remembered
from qualint.rules.code.python.reading.nodes import (
    Expression,
    alternatives,
    called,
    key_of,
    last_name,
    members,
    positional,
    receiver,
)
from qualint.rules.code.python.vocabulary import BROAD_ERRORS, PATTERN_SEARCHES, STRING_CUTS, words

ANY_OF = "any "  # before a key: the test asks whether some item of that value passes
ANY_MAPPING = "*"  # in place of the mapping in the key of `mapping.get(k)`

_SIZE_METHODS = words("exists aexists count acount execute any")
_SIZE_ATTRIBUTES = words("rowcount size empty shape ndim")
_STRING_TESTS = STRING_CUTS | words("startswith endswith isspace isdigit isalpha isalnum keys")
_ASSERTION = re.compile(r"assert|ensure|check|require|abort|raise|verify|valid|expect|404")
_TESTING = frozenset(
    {cst.If, cst.IfExp, cst.While, cst.Assert, cst.CompIf, cst.BooleanOperation, cst.Match}
    | {cst.For, cst.CompFor, cst.Call}
)
_SAME_ROWS = words("filter filter_by all first order_by select_related prefetch_related")
_REPEATABLE = PATTERN_SEARCHES | words("first findall getenv")  # unlike a cursor's fetch
_ROW_EXISTS = words("MultipleObjectsReturned MultipleResultsFound")
_FOREVER = 1 << 62
_MOST_HOPS = 2


class Probe(NamedTuple):
    """A test that would guard a use."""

    key: str
    since: int = 0  # tests before this node number were of an older value
    of_size: bool = False  # only a test of its size will do


class _Test(NamedTuple):
    at: int
    until: int
    of_size: bool


def is_tested(module: Module, use: cst.CSTNode, probes: Collection[Probe]) -> bool:
    tests, here = _tests(module, module.bindings.scope_of(use)), module.tree.start[use]
    return any(
        probe.since <= test.at <= here < test.until and test.of_size >= probe.of_size
        for probe in probes
        for test in tests.get(probe.key, ())
    )


def query_key(query: Expression) -> str:
    """Equal for two queries with the same filters, however those are ordered or chained."""
    filters: list[str] = []
    while isinstance(query, cst.Call) and called(query) in _SAME_ROWS and (rest := receiver(query)):
        if called(query).startswith("filter"):
            filters += (f"{last_name(each.keyword)}={key_of(each.value)}" for each in query.args)
        query = rest
    return " ".join([key_of(query), *sorted(filters)])


def is_caught(module: Module, use: cst.CSTNode, errors: frozenset[str]) -> bool:
    for parent, child in module.tree.climb_in_function(use):
        if child is getattr(parent, "body", None) and _catches(parent) & (errors | BROAD_ERRORS):
            return True
    return False


def is_known_to_exist(module: Module, source: cst.CSTNode) -> bool:
    """Whether it runs because the database has just said that there is such a row."""
    around = (parent for parent, _ in module.tree.climb_in_function(source))
    caught = (each.type for each in around if isinstance(each, cst.ExceptHandler))
    return any(last_name(each) in _ROW_EXISTS for types in caught for each in alternatives(types))


def _catches(statement: cst.CSTNode) -> set[str]:
    return {last_name(each) for types in _clauses(statement) for each in alternatives(types)}


def _clauses(statement: cst.CSTNode) -> list[Expression]:
    """The error types of a `try`, or of a `with` such as `suppress(IndexError)`."""
    if isinstance(statement, cst.Try | cst.TryStar):
        return [each.type or cst.Name("BaseException") for each in statement.handlers]
    items = (each.item for each in getattr(statement, "items", ()))
    return [each for item in items if isinstance(item, cst.Call) for each in positional(item)]


@remembered({})
def _tests(module: Module, scope: Scope) -> dict[str, list[_Test]]:
    tests: dict[str, list[_Test]] = defaultdict(list)
    for node in (each for each in module.tree.within(scope) if type(each) in _TESTING):
        for condition, at, until in _conditions(module, node):
            if module.bindings.scope_of(condition) is scope:
                for key, of_size in _mentions(module, condition, _MOST_HOPS):
                    tests[key].append(_Test(at, until, of_size))
    return tests


def _conditions(module: Module, node: cst.CSTNode) -> Iterator[tuple[Expression, int, int]]:
    """What a node tests, and from where to where that holds."""
    end = module.tree.end
    if isinstance(node, cst.For | cst.CompFor):
        loop = node if isinstance(node, cst.For) else module.tree.parent[node]
        yield node.iter, end[node.iter], end[loop]
    elif isinstance(node, cst.While):
        yield node.test, end[node], _FOREVER  # it is tested again after the body
    elif isinstance(node, cst.Call) and called(node) == "setdefault":
        yield node, end[node], _FOREVER
    elif isinstance(node, cst.Call) and _ASSERTION.search(called(node).lower()):
        yield from ((each.value, end[node], _FOREVER) for each in node.args)
    if condition := _condition_of(node):
        yield condition, end[condition], _FOREVER


def _condition_of(node: cst.CSTNode) -> Expression | None:
    if isinstance(node, cst.BooleanOperation):
        # In a chain, the operands before this one have been given already.
        left = node.left
        return left.right if isinstance(left, cst.BooleanOperation) else left
    if isinstance(node, cst.Match):
        return node.subject
    return getattr(node, "test", None)


def _mentions(module: Module, node: Expression, hops: int) -> Iterator[tuple[str, bool]]:
    """The keys of the values that a condition tests, each with whether it tests their size."""
    if isinstance(node, cst.Name | cst.Attribute | cst.Subscript | cst.Call):
        yield key_of(node), False
    if sized := _sized(node):
        yield from ((key_of(sized), True), (query_key(sized), True))
    yield from _looked_up(node)
    for operand in _operands(node):
        yield from _mentions(module, operand, hops)
    if isinstance(node, cst.Name) and hops:
        yield from _mentions_through(module, node, hops)


def _mentions_through(module: Module, name: cst.Name, hops: int) -> Iterator[tuple[str, bool]]:
    """A name can stand for a test, or for a search that is then made again."""
    bindings = module.bindings.reaching(name)
    for value in (each.value for each in bindings if each.how is How.VALUE and each.value):
        if _is_a_test(value):
            yield from _mentions(module, value, hops - 1)
        elif called(value) in _REPEATABLE:
            yield key_of(value), False


def _sized(node: Expression) -> Expression | None:
    if isinstance(node, cst.Attribute):
        return node.value if node.attr.value in _SIZE_ATTRIBUTES else None
    if isinstance(node, cst.Call) and called(node) == "len" and node.args:
        return node.args[0].value
    return receiver(node) if called(node) in _SIZE_METHODS else None


def _looked_up(node: Expression) -> Iterator[tuple[str, bool]]:
    """`k in d` tests `d.get(k)`, and `any(.. for x in xs)` tests a filter on `xs`."""
    if isinstance(node, cst.GeneratorExp | cst.ListComp):
        yield from ((prefix + key_of(node.for_in.iter), False) for prefix in ("", ANY_OF))
    if isinstance(node, cst.Comparison):
        first = node.comparisons[0]
        if isinstance(first.operator, cst.In | cst.NotIn):
            mapping = key_of(first.comparator).removesuffix(".keys")
            yield from ((f"{m}.get{key_of(node.left)}", False) for m in (mapping, ANY_MAPPING))
    if isinstance(node, cst.Call) and called(node) == "setdefault" and node.args:
        yield (
            f"{key_of(node.func).removesuffix('setdefault')}get{key_of(node.args[0].value)}",
            False,
        )


def _operands(node: Expression) -> list[Expression]:
    if isinstance(node, cst.Comparison):
        return [node.left, *(each.comparator for each in node.comparisons)]
    if isinstance(node, cst.UnaryOperation):
        return [node.expression]
    if isinstance(node, cst.NamedExpr):
        return [node.target, node.value]
    if isinstance(node, cst.Call):
        text = receiver(node) if called(node) in _STRING_TESTS else None
        return [*(each.value for each in node.args), *filter(None, [text])]
    if isinstance(node, cst.Subscript) and _tells_size(node):
        return [node.value]
    return members(node)


def _tells_size(node: cst.Subscript) -> bool:
    """`xs[1:]` has items only if `xs` has."""
    return isinstance(node.slice[0].slice, cst.Slice) or last_name(node.value) == "shape"


def _is_a_test(value: Expression) -> bool:
    """Whether a name that holds this value stands for a test, as after `count = len(rows)`."""
    operations = cst.Comparison | cst.UnaryOperation | cst.BooleanOperation | cst.BinaryOperation
    is_operation = isinstance(value, operations | cst.Name | cst.Await)
    return is_operation or bool(_sized(value)) or called(value) in ("bool", "isinstance")


def is_listed(module: Module, use: Expression) -> bool:
    """Whether an earlier test holds the value to a list, as in `if order not in COLUMNS`."""
    tested_at = _listings(module, module.bindings.scope_of(use)).get(key_of(use), _FOREVER)
    return tested_at <= module.tree.start[use]


@remembered({})
def _listings(module: Module, scope: Scope) -> dict[str, int]:
    """Where each value is first looked for in a collection."""
    return {
        key_of(test.left): module.tree.end[test]
        for test in reversed(module.tree.inside(scope, cst.Comparison))
        if isinstance(test.comparisons[0].operator, cst.In | cst.NotIn)
    }
