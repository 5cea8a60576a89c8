"""code.duplication: a file's functions in the terms of the clone detector."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from qualint.parsing.script import FUNCTIONS, TYPES, Node
from qualint.rules.code.clones import Body, Statement
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Binding, Kind, required
from qualint.rules.code.script.unit import Unit

_BRANCHING = frozenset(
    {"if_statement", "try_statement", "switch_statement"}
    | {"for_statement", "for_in_statement", "while_statement", "do_statement"}
)
_LITERALS = frozenset(
    {"string", "number", "regex", "true", "false", "string_fragment", "escape_sequence"}
)
_EMPTY = frozenset({"null", "array", "object"})  # as leaves, these are literals too
_NAMES = frozenset({*nodes.MENTIONS, "shorthand_property_identifier_pattern"})
_IGNORED = TYPES | {"decorator", "empty_statement", "jsx_text"}
_DECLARATIONS = frozenset({"lexical_declaration", "variable_declaration"})
_LISTS = frozenset({"arguments", "object", "array", *nodes.PATTERNS})
_PUNCTUATION = {
    **dict.fromkeys(("member_expression", "pair", "pair_pattern", "ternary_expression"), 1),
    **dict.fromkeys(("subscript_expression", "template_substitution", "catch_clause"), 2),
    **dict.fromkeys(_BRANCHING - {"try_statement"}, 2),
    **dict.fromkeys(FUNCTIONS, 3),
}
_STATE = ("useState", "useRef")  # a React component declares its fields with these
_SPELLING = frozenset({"const", "let", "var"})


def bodies(unit: Unit) -> Iterator[Body]:
    """Those of the outermost functions, unless they plainly have too few statements."""
    kinds = [kind for kind in unit.script.types if kind.endswith(("_statement", "_declaration"))]
    starts = sorted(node.start for node in unit.script.of(*kinds))
    for function in unit.functions:
        count = bisect_left(starts, function.end) - bisect_right(starts, function.start)
        if (
            function.function.type not in FUNCTIONS
            and count + 1 >= unit.limits.duplicate_statements
        ):
            statements = _Reader(unit, function).block(function["body"])
            yield Body(nodes.qualified_name(function), statements)


class _Reader:
    def __init__(self, unit: Unit, function: Node) -> None:
        self._unit = unit
        self._binding = unit.names.get
        self._own_name = self._binding(function["name"] or function.parent["name"])

    def block(self, node: Node) -> list[Statement]:
        """Braces around a single statement make no difference."""
        return self._statements(node.children if node.type == "statement_block" else [node])

    def _statements(self, given: list[Node]) -> list[Statement]:
        return [self._statement(node) for node in given if _is_logic(node)]

    def _statement(self, node: Node) -> Statement:
        end_line = self._unit.script.source.line(node.end - 1)
        statement = Statement(*self._unit.place(node), end_line, branches=node.type in _BRANCHING)
        self._inline(node, statement)
        if nodes.called_name(node.child(0)["value"]) in _STATE and not statement.blocks:
            statement.tokens = 1
        return statement

    def _add(self, node: Node, statement: Statement) -> None:
        kind = node.type
        if kind in _NAMES:
            self._name(node, statement)
        elif kind.endswith(("_statement", "statement_block")) and node.field != "condition":
            statement.blocks.append(self.block(node))
            statement.tokens += 2
        elif not node.children or kind == "template_string":
            self._leaf(node, statement)
        elif kind not in _IGNORED:
            self._inline(node, statement)

    def _inline(self, node: Node, statement: Statement) -> None:
        kind, words, before = node.type, statement.words, statement.tokens
        words.append("declaration" if kind in _DECLARATIONS else kind)
        words += [mark for mark in node.marks if mark not in _SPELLING]
        for child in self._parts(node, statement):
            self._add(child, statement)
        words.append(")")
        is_data = kind in nodes.MARKUP or (kind in ("object", "array") and _is_table(node))
        statement.tokens = before + 1 if is_data else statement.tokens + _own_tokens(node)

    def _parts(self, node: Node, statement: Statement) -> list[Node]:
        if node.type in FUNCTIONS:
            signature = [node["name"], *map(nodes.pattern_of, nodes.parameters(node))]
            return [*filter(None, signature), node["body"]]
        if node.type in ("switch_case", "switch_default"):
            body = [child for child in node.children if child.field == "body"]
            statement.blocks.append(self._statements(body))
            return [child for child in node.children if child.field != "body"]
        return node.children

    def _leaf(self, node: Node, statement: Statement) -> None:
        kind, text = node.type, nodes.string_of(node)
        if kind == "template_string" and text is None:
            self._inline(node, statement)
        elif text is not None or kind in _LITERALS or kind in _EMPTY:
            statement.tokens += 1
            statement.words.append("<literal>")
            statement.literals.append(_spelled(node) if text is None else f"'{text}")
        elif kind not in _IGNORED:
            statement.tokens += 2 if kind in _LISTS else 1
            statement.words.append(_spelled(node))

    def _name(self, node: Node, statement: Statement) -> None:
        binding = self._binding(node)
        statement.tokens += 1 if node.type == "identifier" else 3
        if node.type != "identifier":
            statement.words += [
                "pair" if node.type in nodes.MENTIONS else "pair_pattern",
                node.text,
            ]
        if binding and self._is_local(binding):
            statement.words.append("<local>")
            statement.names.append(str(binding.node.start))
        else:
            statement.words.append(node.text)
        if node.type != "identifier":
            statement.words.append(")")  # so `{a}` equals `{a: b}` once `b` is renamed

    def _is_local(self, binding: Binding) -> bool:
        """A nested function's name says what is called, as a global's does."""
        if binding is self._own_name:
            return True
        is_inside = binding.scope.type in FUNCTIONS or binding.scope.function.type in FUNCTIONS
        return is_inside and binding.kind is not Kind.DEFINITION


def _spelled(leaf: Node) -> str:
    """Empty brackets go by their type, whatever blanks are in them."""
    return leaf.type if leaf.type in _LISTS else leaf.text


def _own_tokens(node: Node) -> int:
    """As if it were spelled the usual way, so that spare brackets and commas change nothing."""
    if node.type in _LISTS:
        return len(node.children) + 1
    return len(node.marks) + _PUNCTUATION.get(node.type, 0)


def _is_logic(node: Node) -> bool:
    if node.type in _DECLARATIONS:
        return not required(nodes.awaited(node.child(0)["value"]))
    is_directive = node.type == "expression_statement" and node.child(0).type == "string"
    return not (is_directive or node.type in _IGNORED)


def _is_table(node: Node) -> bool:
    """Whether an object or array holds only literals, and more such objects and arrays."""
    values = (child["value"] or child for child in node.children)
    return len(node.children) > 2 and all(map(_is_data, values))


def _is_data(node: Node) -> bool:
    if node.type in ("object", "array"):
        return all(_is_data(child["value"] or child) for child in node.children)
    return node.type in _LITERALS or node.type == "null"
