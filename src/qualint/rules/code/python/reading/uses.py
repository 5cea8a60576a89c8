"""Where a value goes next."""

from collections import defaultdict
from collections.abc import Iterator

import libcst as cst

from qualint.rules.code.python.reading.module import Module, remembered
from qualint.rules.code.python.reading.nodes import Expression, called

_MOST_HOPS = 3
_TIDYING = ("lower", "upper", "strip")


def uses_of(module: Module, value: Expression | cst.Param, hops: int = 0) -> Iterator[Expression]:
    """The value itself or, if it is only given a name, the uses of that name."""
    named: cst.CSTNode = value
    while _passes_on(module.tree.parent[named]):
        named = module.tree.parent[named]
    names = _readers(module, module.bindings.scope_of(value)).get(named)
    if names is not None and hops < _MOST_HOPS:
        for name in names:
            yield from uses_of(module, name, hops + 1)
    elif isinstance(named, Expression):
        yield named


def is_only_tested(module: Module, use: Expression) -> bool:
    """Whether all that is asked of it is whether it is there, or what it equals."""
    parent = module.tree.parent[use]
    if isinstance(parent, cst.BooleanOperation):
        return is_only_tested(module, parent)
    if isinstance(parent, cst.Attribute):
        call = module.tree.parent[parent]
        if isinstance(call, cst.Call) and called(call) in _TIDYING:
            return is_only_tested(module, call)
        return called(call).startswith(("is", "startswith"))
    is_condition = getattr(parent, "test", None) is use
    return is_condition or isinstance(
        parent, cst.Comparison | cst.ComparisonTarget | cst.UnaryOperation
    )


def _passes_on(parent: cst.CSTNode) -> bool:
    is_fallback = isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or)
    return is_fallback or isinstance(parent, cst.Await)


@remembered({})
def _readers(module: Module, scope: cst.CSTNode) -> dict[cst.CSTNode, list[cst.Name]]:
    """For each assigned value and each parameter, the names that read it."""
    readers: dict[cst.CSTNode, list[cst.Name]] = defaultdict(list)
    for name in module.tree.inside(scope, cst.Name):
        if not isinstance(module.tree.parent[name], cst.AssignTarget):
            for binding in module.bindings.visible(name):
                if isinstance(binding.node, cst.Param | cst.Assign | cst.AnnAssign):
                    readers[binding.value or binding.node].append(name)
    return readers
