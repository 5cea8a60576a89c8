"""What a rule is given, and what it gives back."""

from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar

import libcst as cst

from qualint.model import Rule
from qualint.parsing.python.limits import LimitError
from qualint.parsing.python.lowering import RejectedError, parse_module
from qualint.parsing.python.tree import Tree
from qualint.rules.code.python.facts import Flow
from qualint.rules.code.python.reading.bindings import Binding, Bindings, How
from qualint.rules.code.python.reading.nodes import Expression, chain, dotted, last_name, unwrapped
from qualint.rules.code.python.surroundings import Surroundings

Value = TypeVar("Value")
Subject = TypeVar("Subject")

UNKNOWN = cst.Ellipsis()  # stands for a value that cannot be seen


class Hit(NamedTuple):
    """A finding without its position. The fields after `message` are those of a `Suspect`."""

    rule: Rule
    node: cst.CSTNode
    message: str
    needs_route: bool = False
    label: str = ""
    flow: Flow = Flow()
    reader: str = ""
    rests_on_callers: bool = False


class Module:
    """The parts of a file that were parsed with libcst, and a view of the rest."""

    def __init__(self, tree: Tree, names: Surroundings, validators: tuple[str, ...]) -> None:
        self.tree = tree
        self.names = names
        self.validators = validators
        self.memo: dict[tuple[object, object], Any] = {}

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self.tree)

    def qualified(self, node: Expression) -> str:
        """The dotted name with imports worked out. Empty if it begins with a local, or is none."""
        name = dotted(node)
        while isinstance(node, cst.Attribute):
            node = node.value
        if not isinstance(node, cst.Name) or self._is_local(node):
            return ""
        return self.names.qualify(name)

    def imported(self, node: Expression) -> str:
        """The qualified name, if it begins with something imported."""
        return self.qualified(node) if self.names.is_imported(dotted(node)) else ""

    def own_name(self, node: Expression) -> str:
        """The last name, or what it was called before `import ... as`."""
        name = last_name(node)
        return self.names.qualify(name).rpartition(".")[2] if isinstance(node, cst.Name) else name

    def function_of(self, node: cst.CSTNode) -> cst.FunctionDef | None:
        scope = self.bindings.scope_of(node)
        return scope if isinstance(scope, cst.FunctionDef) else None

    def class_of(self, node: cst.CSTNode) -> cst.ClassDef | None:
        around = (parent for parent, _ in self.tree.climb(node))
        return next((each for each in around if isinstance(each, cst.ClassDef)), None)

    def name_of(self, node: cst.CSTNode) -> str:
        """The qualified name of the function or class that a node is, or is in."""
        path = [node, *(parent for parent, _ in self.tree.climb(node))]
        named = (each for each in path[::-1] if isinstance(each, cst.FunctionDef | cst.ClassDef))
        return ".".join(each.name.value for each in named)

    def outer_name(self, node: Expression) -> str:
        """The module's name for a global or for `self.x`. Empty for anything else."""
        head, dot, rest = dotted(node).partition(".")
        if head in ("self", "cls"):
            owner = self.class_of(node)
            return f"{self.name_of(owner)}{dot}{rest}" if owner else ""
        return dotted(node) if self.qualified(node) else ""

    def _is_local(self, name: cst.Name) -> bool:
        """A fallback for a failed import, such as `requests = None`, leaves it the import."""
        found = [each for each in self.bindings.visible(name) if each.how is not How.GROWN]
        if self.names.is_imported(name.value):
            return any(self.function_of(each.node) for each in found)
        return bool(found)


def remembered(
    meanwhile: Any,
) -> Callable[[Callable[[Module, Subject], Value]], Callable[[Module, Subject], Value]]:
    """Work out the answer for a node once. A definition that leads to itself gets `meanwhile`."""

    def decorate(work: Callable[[Module, Subject], Value]) -> Callable[[Module, Subject], Value]:
        @wraps(work)
        def answer(module: Module, subject: Subject) -> Value:
            key = (work, subject)
            if key not in module.memo:
                module.memo[key] = meanwhile
                module.memo[key] = work(module, subject)
            value: Value = module.memo[key]
            return value

        return answer

    return decorate


@remembered(())
def assigned(module: Module, name: str) -> tuple[Expression, ...]:
    """All that is assigned to a global or class attribute. The nodes are not in the tree."""
    return tuple(map(_parsed, module.names.code_assigned_to(name)))


@remembered(())
def values_of(module: Module, node: Expression) -> tuple[Expression, ...]:
    """What an expression can be, with names followed to what was assigned to them."""
    node = unwrapped(node)
    sources: tuple[Expression, ...] = ()
    if isinstance(node, cst.Name):
        sources = tuple(map(_plain_value, module.bindings.visible(node)))
    if not sources and isinstance(node, cst.Name | cst.Attribute):
        sources = assigned(module, module.outer_name(node))
    found = dict.fromkeys(value for source in sources for value in values_of(module, source))
    return tuple(found) or (node,)


def steps_to(module: Module, node: Expression) -> Iterator[Expression]:
    """What a value is reached through, also by way of one name."""
    for step in chain(node):
        yield step
        if isinstance(step, cst.Name):
            yield from (each for value in values_of(module, step) for each in chain(value))


def parameters_behind(module: Module, node: Expression) -> Iterator[cst.Param]:
    """The parameters that a name can stand for."""
    found = module.bindings.visible(node) if isinstance(node, cst.Name) else []
    return (each.node for each in found if isinstance(each.node, cst.Param))


def _plain_value(binding: Binding) -> Expression:
    if binding.how is How.GROWN:
        return binding.target
    return binding.value if binding.how is How.VALUE and binding.value else UNKNOWN


def _parsed(code: str) -> Expression:
    if not code:
        return UNKNOWN
    try:
        line = parse_module(f"({code})").body[0]
    except (RejectedError, LimitError):
        return UNKNOWN
    return cst.ensure_type(cst.ensure_type(line, cst.SimpleStatementLine).body[0], cst.Expr).value
