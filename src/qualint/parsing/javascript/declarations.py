"""Finds where a name is declared. Imports are left out, so they look like globals."""

from typing import NamedTuple

from qualint.parsing.javascript.nodes import CLASSES, PATTERNS, parameter_patterns
from qualint.parsing.javascript.tree import FUNCTIONS, NOTHING, Node, Script

NAMES = frozenset(
    {"identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"}
)


class Declaration(NamedTuple):
    name: Node
    scope: Node
    is_variable: bool  # or a parameter; otherwise a function, class or enum


class Declarations:
    def __init__(self, script: Script) -> None:
        self._by_scope: dict[Node, dict[str, Declaration]] = {}
        self._by_node: dict[Node, Declaration] = {}
        self._declare_variables(script)
        for node in script.of(*sorted(FUNCTIONS), *CLASSES, "enum_declaration"):
            if node.type != "method_definition" and (name := node["name"]):
                scope = node.scope if node.type.endswith("_declaration") else node
                self._add(Declaration(name, scope, is_variable=False))
            for pattern in parameter_patterns(node):
                self._declare(pattern, node)

    def find(self, node: Node) -> Declaration | None:
        """None for a global, and for a node that is not a name."""
        if node in self._by_node or node.type not in NAMES:
            return self._by_node.get(node)
        name, scope = node.text, node.scope
        while scope is not NOTHING:
            declared = self._by_scope.get(scope)
            if declared and name in declared:
                return declared[name]
            scope = scope.scope
        return None

    def _declare_variables(self, script: Script) -> None:
        for node in script.of("variable_declarator"):
            is_hoisted = node.parent.type == "variable_declaration"
            self._declare(node["name"], node.function if is_hoisted else node.scope)
        for node in script.of("for_in_statement"):
            if {"const", "let", "var"}.intersection(node.marks):
                self._declare(node["left"], node)
        for node in script.of("catch_clause"):
            self._declare(node["parameter"], node)

    def _declare(self, target: Node, scope: Node) -> None:
        if target.type in NAMES:
            self._add(Declaration(target, scope, is_variable=True))
        elif target.type == "rest_pattern":
            self._declare(target.child(0), scope)
        elif target.type in PATTERNS:
            for part in target.children:
                value = part["value"] or part
                self._declare(value["left"] or value, scope)

    def _add(self, declaration: Declaration) -> None:
        """A second `var` of one name refers to the first."""
        declared = self._by_scope.setdefault(declaration.scope, {})
        if declared.setdefault(declaration.name.text, declaration) is declaration:
            self._by_node[declaration.name] = declaration
