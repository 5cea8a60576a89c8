"""Whether code runs only for some kinds of error, or only in some environments."""

from qualint.parsing.script import NOTHING, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.unit import Unit
from qualint.rules.code.vocabulary import names_environment

_SAYS_NOTHING = ("message", "stack", "status", "statusCode", "isError", "isNativeError")
_MAX_DEPTH = 20
_MAX_CONDITION = 300  # characters

# The outcomes of a condition under which the error is known to be of a narrow kind.
Outcomes = frozenset[bool]
_NEVER, _IF_TRUE, _IF_FALSE = frozenset[bool](), frozenset({True}), frozenset({False})
_EITHER = _IF_TRUE | _IF_FALSE


class Narrowing:
    def __init__(self, unit: Unit, reads: list[Node], handler: Node) -> None:
        self._unit = unit
        self._reads = set(reads)
        self._handler = handler
        self._narrowed_from: dict[Node, int] = {}  # an offset for each block

    def protects(self, node: Node) -> bool:
        """Whether a condition around the node, or an exit before it, narrows the error."""
        while node and node is not self._handler:
            if self._is_narrow_branch(node) or self._follows_exit(node):
                return True
            node = node.parent
        return False

    def _is_narrow_branch(self, node: Node) -> bool:
        parent = node.parent
        if node.field in ("consequence", "alternative"):
            return (node.field == "consequence") in self._outcomes(parent["condition"])
        if node.field == "right" and nodes.is_logical(parent):
            return (nodes.operator(parent) == "&&") in self._outcomes(parent["left"])
        if node.type == "switch_case":
            return self._mentions(parent.parent["value"]) or True in self._outcomes(node["value"])
        return False

    def _follows_exit(self, node: Node) -> bool:
        block = node.parent
        if block.type != "statement_block":
            return False
        if block not in self._narrowed_from:
            exits = (each.end for each in block.children if self._is_narrowing_exit(each))
            self._narrowed_from[block] = next(exits, block.end)
        return self._narrowed_from[block] <= node.start

    def _is_narrowing_exit(self, node: Node) -> bool:
        leaves = node.type == "if_statement" and nodes.exits(node["consequence"])
        return leaves and False in self._outcomes(node["condition"])

    def _outcomes(self, condition: Node, depth: int = _MAX_DEPTH) -> Outcomes:
        node = self._unit.names.value(condition)
        if not depth:
            return _EITHER
        if node.type == "unary_expression" and nodes.operator(node) == "!":
            return frozenset(not each for each in self._outcomes(node.child(0), depth - 1))
        if nodes.is_logical(node):
            left, right = (self._outcomes(node[side], depth - 1) for side in ("left", "right"))
            return left | right
        if asks_environment(condition) or asks_environment(node):
            return _EITHER
        return self._outcomes_of_test(node) if self._mentions(node) else _NEVER

    def _outcomes_of_test(self, test: Node) -> Outcomes:
        if test.type == "binary_expression":
            return _outcomes_of_comparison(test)
        name = nodes.called_name(test) or nodes.last_name(test)
        return _NEVER if test in self._reads or name in _SAYS_NOTHING else _IF_TRUE

    def _mentions(self, node: Node) -> bool:
        """Whether the error, or a name computed from it, is in the expression."""
        parts = (part for each in node.walk() for part in (each, *self._origin(each).walk()))
        return not self._reads.isdisjoint(parts)

    def _origin(self, node: Node) -> Node:
        binding = self._unit.names.get(node)
        is_inside = binding and self._handler.contains(binding.node)
        return binding.value if binding and is_inside else NOTHING


def _outcomes_of_comparison(test: Node) -> Outcomes:
    sign, left, right = nodes.operator(test), test["left"], test["right"]
    if sign == "instanceof":
        return _NEVER if right.text in ("Error", "Object") else _IF_TRUE
    if sign == "in":
        return _NEVER if nodes.string_of(left) in _SAYS_NOTHING else _IF_TRUE
    if nodes.operator(left) == "typeof" or right.type in ("null", "undefined"):
        return _NEVER
    if right.text == "500" or "=" not in sign[1:]:
        return _EITHER
    return _IF_FALSE if sign.startswith("!") else _IF_TRUE


def asks_environment(node: Node) -> bool:
    return names_environment(node.text[:_MAX_CONDITION])
