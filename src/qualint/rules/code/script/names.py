"""Which declaration each name in a file refers to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from qualint.parsing.script import FUNCTIONS, NOTHING, Node, Script
from qualint.rules.code.script import nodes

_TARGETS = ("identifier", "shorthand_property_identifier_pattern")
_ITERATES = ("map", "flatMap", "forEach", "every", "some", "filter", "from")
_MAX_ALIASES = 8


class Kind(Enum):
    VARIABLE = auto()
    PARAMETER = auto()
    ITEM = auto()  # of a `for .. of` or `for .. in`
    CAUGHT = auto()
    DEFINITION = auto()  # a function, class or enum
    IMPORT = auto()


@dataclass(eq=False, slots=True)
class Binding:
    """`const {a: {b}} = f()` binds `b` to the value `f()` and the path `("a", "b")`."""

    node: Node
    kind: Kind
    scope: Node
    value: Node  # for a parameter, the whole parameter; for an import, the module's name
    path: tuple[str, ...] = ()
    reads: list[Node] = field(default_factory=list)  # in source order
    writes: list[Node] = field(default_factory=list)  # the targets of later assignments

    @property
    def values(self) -> list[Node]:
        """All that a variable is ever given."""
        return [self.value, *map(assigned, self.writes)]

    @property
    def listing(self) -> Node:
        """The list of which this is each item, in a loop or in a callback such as `map`'s."""
        if self.kind is Kind.ITEM:
            return self.value
        call = nodes.call_given(self.scope)
        is_item = self.kind is Kind.PARAMETER and nodes.called_name(call) in _ITERATES
        return nodes.receiver(call) if is_item else NOTHING

    @property
    def position(self) -> int:
        """Which parameter this is, or is taken from."""
        return nodes.parameters(self.scope).index(self.value)


class Names:
    def __init__(self, script: Script) -> None:
        self._scopes: dict[Node, dict[str, Binding]] = {}
        self._bindings: dict[Node, Binding] = {}
        self._declare_variables(script)
        self._declare_functions(script)
        for statement in script.of("import_statement"):
            self._declare_imports(statement)
        mentions = script.of(*nodes.MENTIONS, "shorthand_property_identifier_pattern")
        for node in sorted(mentions, key=lambda node: node.start):
            if node not in self._bindings and (binding := self.find(node.text, node.scope)):
                self._bindings[node] = binding
                (binding.writes if _is_written(node) else binding.reads).append(node)

    def get(self, node: Node) -> Binding | None:
        """None for a global, and for what is not a name."""
        return self._bindings.get(node)

    def find(self, name: str, scope: Node) -> Binding | None:
        while scope is not NOTHING:
            declared = self._scopes.get(scope)
            if declared and name in declared:
                return declared[name]
            scope = scope.scope
        return None

    def value(self, node: Node) -> Node:
        """The expression that a name is bound to once and for all; otherwise the node itself."""
        for _ in range(_MAX_ALIASES):
            binding = self.get(node)
            if not binding or binding.path or binding.writes or not binding.value:
                break
            if binding.kind not in (Kind.VARIABLE, Kind.DEFINITION):
                break
            node = binding.value
        return node

    def original(self, node: Node) -> str:
        """The last name of an expression, before any renaming by an import or a pattern."""
        binding = self.get(node)
        is_taken = binding and binding.path[-1:] not in ((), ("default",))
        return binding.path[-1] if binding and is_taken else nodes.last_name(node)

    def package(self, node: Node) -> str:
        """The module from which a name is imported or required; empty if it is not."""
        binding = self.get(node)
        if binding is None:
            return ""
        if binding.kind is Kind.IMPORT:
            return nodes.string_of(binding.value) or ""
        return next(filter(None, map(required, nodes.links(binding.value))), "")

    def _declare_variables(self, script: Script) -> None:
        for node in script.of("variable_declarator"):
            is_hoisted = node.parent.type == "variable_declaration"
            scope = node.function if is_hoisted else node.scope
            self._declare(node["name"], Kind.VARIABLE, scope, node["value"])
        for node in script.of("for_in_statement"):
            if {"const", "let", "var"}.intersection(node.marks):
                self._declare(node["left"], Kind.ITEM, node, node["right"])
        for node in script.of("catch_clause"):
            self._declare(node["parameter"], Kind.CAUGHT, node, NOTHING)

    def _declare_functions(self, script: Script) -> None:
        for node in script.of(*sorted(FUNCTIONS), *nodes.CLASSES, "enum_declaration"):
            if node.type != "method_definition" and (name := node["name"]):
                scope = node.scope if node.type.endswith("_declaration") else node
                self._bind(Binding(name, Kind.DEFINITION, scope, node))
            for parameter in nodes.parameters(node):
                self._declare(nodes.pattern_of(parameter), Kind.PARAMETER, node, parameter)

    def _declare_imports(self, statement: Node) -> None:
        source = statement["source"] or statement.child(0)["source"]
        for name, path in _imported(statement):
            self._bind(Binding(name, Kind.IMPORT, statement.scope, source, path))

    def _declare(
        self, target: Node, kind: Kind, scope: Node, value: Node, path: tuple[str, ...] = ()
    ) -> None:
        if target.type in _TARGETS:
            self._bind(Binding(target, kind, scope, value, path))
        elif target.type == "rest_pattern":
            self._declare(target.child(0), kind, scope, value, path)
        elif target.type in nodes.PATTERNS:
            for key, inner, _ in nodes.elements(target):
                self._declare(inner, kind, scope, value, path if key == "..." else (*path, key))

    def _bind(self, binding: Binding) -> None:
        """A second `var` of one name is left to be found as a write to the first."""
        declared = self._scopes.setdefault(binding.scope, {})
        if declared.setdefault(binding.node.text, binding) is binding:
            self._bindings[binding.node] = binding


def required(node: Node) -> str:
    """The module of `require("m")` or `import("m")`."""
    function = node["function"]
    if function.type in ("identifier", "import") and function.text in ("require", "import"):
        return nodes.string_of(nodes.argument(node, 0)) or ""
    return ""


def assigned(target: Node) -> Node:
    """The value that a write gives, or adds with `+=`."""
    return target.parent["right"] or target.parent["value"]


def _imported(statement: Node) -> Iterator[tuple[Node, tuple[str, ...]]]:
    for node in statement.walk():
        if node.type == "import_specifier":
            yield node["alias"] or node["name"], (node["name"].text,)
        elif node.type == "identifier" and node.parent.type != "import_specifier":
            yield node, ("default",) if node.parent.type == "import_clause" else ()


def _is_written(node: Node) -> bool:
    around = node.parent.type
    if node.field == "left":
        return around != "binary_expression"
    if node.field == "name":
        return around == "variable_declarator"
    return around.endswith("_pattern") and node.field not in ("right", "key")
