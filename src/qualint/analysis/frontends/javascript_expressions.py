"""Lowers JavaScript and TypeScript expressions and destructuring patterns."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar

from msgspec.structs import replace

from qualint.analysis.ir import NOTHING, Node, Op, Trait, position
from qualint.analysis.scopes import Scopes
from qualint.parsing.javascript import TYPES, Script
from qualint.parsing.javascript import Node as Syntax

_COMPARISONS = {
    **dict.fromkeys(("==", "==="), ("==", True)),
    **dict.fromkeys(("!=", "!=="), ("==", False)),
    **dict.fromkeys(("<", ">", "<=", ">="), ("<", True)),
    "in": ("in", True),
    "instanceof": ("instanceof", True),
}
_OPERATORS = {"+": Op.CONCAT, "&&": Op.AND, "||": Op.OR, "??": Op.OR}
_SEARCH_TESTS = {
    **dict.fromkeys(("!=-1", ">-1", ">=0"), "includes"),
    **dict.fromkeys(("==-1", "<0"), "!includes"),
    "==0": "startsWith",
    "!=0": "!startsWith",
}
_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_NOT_EVALUATED = TYPES | {"jsx_text", "jsx_closing_element", "property_identifier"}
_SUPER = Node(Op.CALL, "", (Node(Op.NAME, "super"),))

Lowerings = dict[str, Callable[[Any, Syntax], Node]]


class Expressions:
    lowerings: ClassVar[Lowerings]

    def __init__(self, script: Script) -> None:
        self.scopes = Scopes()
        self.imports: list[str] = []
        self.source = script.source

    def at(self, node: Syntax) -> int:
        return position(self.source.line(node.start), self.source.column(node.start))

    def lower(self, node: Syntax) -> Node:
        return self.lowerings.get(node.type, Expressions._other)(self, node)

    def lower_all(self, nodes: Iterable[Syntax]) -> list[Node]:
        return [self.lower(node) for node in nodes if node.type not in _NOT_EVALUATED]

    def bind(self, name: str, value: Node, at: int = 0) -> Node:
        target = Node(Op.NAME, self.scopes.assign(self.scopes.lookup(name)))
        return Node(Op.ASSIGN, "", (target, value), at)

    def assign(self, target: Syntax, value: Node) -> Node:
        if target.type in _NAMES:
            return self.bind(target.text, value, self.at(target))
        if target.type in ("assignment_pattern", "object_assignment_pattern"):
            default = self.lower(target["right"])
            return self.assign(target["left"], Node(Op.OR, "??", (value, default)))
        if target.type == "rest_pattern":
            return self.assign(target.child(0), value)
        if target.type in ("object_pattern", "array_pattern"):
            whole = Node(Op.NAME, self.scopes.temporary())
            parts = self._fields if target.type == "object_pattern" else self._elements
            start = Node(Op.ASSIGN, "", (whole, value))
            return Node(Op.SEQUENCE, "", [start, *parts(target, whole)])
        return Node(Op.ASSIGN, "", (self.lower(target), value), self.at(target))

    def _fields(self, pattern: Syntax, whole: Node) -> Iterator[Node]:
        for field in pattern.children:
            name = key_of(field["key"] or field["left"] or field)
            part = Node(Op.ATTRIBUTE, name, (whole,), self.at(field))
            target = field["value"] if field.type == "pair_pattern" else field
            yield self.assign(target, whole if field.type == "rest_pattern" else part)

    def _elements(self, pattern: Syntax, whole: Node) -> Iterator[Node]:
        index, end = 0, pattern.start
        for element in pattern.children:
            index, end = index + self.source.data.count(b",", end, element.start), element.end
            key = Node(Op.CONSTANT, str(index))
            part = Node(Op.INDEX, key.text, (whole, key), self.at(element))
            yield self.assign(element, whole if element.type == "rest_pattern" else part)

    def _name(self, node: Syntax) -> Node:
        return _asserted(node, Node(Op.NAME, self.scopes.lookup(node.text)))

    def _string(self, node: Syntax) -> Node:
        return Node(Op.STRING, _unescaped(node.text[1:-1]))

    def _template(self, node: Syntax) -> Node:
        parts = [
            self.lower(part.child(0))
            if part.type == "template_substitution"
            else Node(Op.STRING, _unescaped(part.text))
            for part in node.children
        ]
        if all(part.op == Op.STRING for part in parts):
            return Node(Op.STRING, "".join(part.text for part in parts))
        return Node(Op.CONCAT, "", parts, self.at(node))

    def _object_of(self, node: Syntax) -> Node:
        owner = self.lower(node.child(0))
        return Node(Op.PRESENT, "?.", (owner,)) if "?." in node.marks else owner

    def _member(self, node: Syntax) -> Node:
        owner, name = self._object_of(node), node.children[-1]
        if owner.text == "module" and name.text == "exports":
            return Node(Op.NAME, "exports")
        member = Node(Op.ATTRIBUTE, name.text, (owner,), self.at(node), self.at(name))
        return _asserted(node, member)

    def _subscript(self, node: Syntax) -> Node:
        owner, key = self._object_of(node), self.lower(node["index"])
        if (key.text, [each.text for each in key.args]) == ("-", ["length", "1"]):
            key = Node(Op.CONSTANT, "-1")
        literal = key.text if key.op in (Op.STRING, Op.CONSTANT) else ""
        item = Node(Op.INDEX, literal, (owner, key), self.at(node), self.at(node["index"]))
        return _asserted(node, item)

    def call(self, node: Syntax) -> Node:
        target, given = node.child(0), node["arguments"]
        if given.type == "template_string":
            parts = Node(Op.LIST, "", self.lower(given).args)
            return Node(Op.CALL, "tag", (self.lower(target), parts), self.at(node))
        arguments = self.lower_all(given.children)
        if target.type == "import" or (target.type == "identifier" and target.text == "require"):
            return self._require(arguments, self.at(node))
        callee = self._object_of(node)
        if callee is _SUPER:
            callee = Node(Op.ATTRIBUTE, "constructor", (callee,))
        kind = "new" if node.type == "new_expression" else ""
        return _asserted(node, Node(Op.CALL, kind, [callee, *arguments], self.at(node)))

    def _require(self, arguments: list[Node], at: int) -> Node:
        if arguments and arguments[0].op == Op.STRING:
            return self.imported(arguments[0].text)
        return Node(Op.CALL, "", [Node(Op.NAME, "require"), *arguments], at)

    def imported(self, specifier: str) -> Node:
        self.imports.append(specifier)
        return Node(Op.IMPORT, specifier)

    def _binary(self, node: Syntax) -> Node:
        operands = (self.lower(node["left"]), self.lower(node["right"]))
        operator = "".join(node.marks[:1])
        found = _search_test(operands[0], operator[:2], operands[1].text)
        return found or _operation(operator, operands, self.at(node))

    def _unary(self, node: Syntax) -> Node:
        operator, operand = "".join(node.marks[:1]), self.lower(node.child(0))
        if operator == "!":
            return Node(Op.NOT, "", (operand,))
        if operator == "typeof":
            return Node(Op.CALL, "", (Node(Op.NAME, "typeof"), operand), self.at(node))
        if operator == "-" and operand.op == Op.CONSTANT:
            return Node(Op.CONSTANT, f"-{operand.text}")
        if operator == "~" and (found := _search_test(operand, "!=", "-1")):
            return found
        op = Op.UNKNOWN if operator in ("void", "delete") else Op.ARITHMETIC
        return Node(op, operator, (operand,))

    def _update(self, node: Syntax) -> Node:
        return self.assign(node.child(0), Node(Op.ARITHMETIC, "", (self.lower(node.child(0)),)))

    def _assignment(self, node: Syntax) -> Node:
        return self.assign(node["left"], self.lower(node["right"]))

    def _augmented(self, node: Syntax) -> Node:
        operands = (self.lower(node["left"]), self.lower(node["right"]))
        operator = "".join(node.marks[:1]).removesuffix("=")
        return self.assign(node["left"], _operation(operator, operands, self.at(node)))

    def _ternary(self, node: Syntax) -> Node:
        fields = ("condition", "consequence", "alternative")
        return Node(Op.CHOICE, "", [self.lower(node[field]) for field in fields])

    def _object(self, node: Syntax) -> Node:
        return Node(Op.RECORD, "", [self._property(each) for each in node.children], self.at(node))

    def _property(self, node: Syntax) -> Node:
        if node.type == "spread_element":
            return Node(Op.SPREAD, "**", (self.lower(node.child(0)),))
        key = node["key"] or node["name"] or node
        value = self.lower(node["value"] if node.type == "pair" else node)
        if key.type == "computed_property_name":
            return Node(Op.KEYWORD, "", (value, self.lower(key.child(0))))
        return Node(Op.KEYWORD, key_of(key), (value,))

    def _spread(self, node: Syntax) -> Node:
        """With a position, it needs a value. In JSX it accepts null, as it does in an object."""
        at = self.at(node) if node.parent.type in ("array", "arguments") else 0
        return Node(Op.SPREAD, "*", (self.lower(node.child(0)),), at)

    def _await(self, node: Syntax) -> Node:
        return _asserted(node, Node(Op.AWAIT, "", (self.lower(node.child(0)),), self.at(node)))

    def _markup(self, node: Syntax) -> Node:
        self.scopes.function.traits.add(Trait.MARKUP)
        return self._other(node)

    def _other(self, node: Syntax) -> Node:
        inside = self.lower_all(node.children)
        return Node(Op.UNKNOWN, "", inside) if inside else NOTHING


def key_of(node: Syntax) -> str:
    return _unescaped(node.text[1:-1]) if node.type == "string" else node.text


def names_in(pattern: Syntax) -> Iterator[str]:
    """The names that a declaration's pattern binds."""
    if pattern.type in _NAMES:
        yield pattern.text
    for child in pattern.children:
        if child.field not in ("key", "right"):
            yield from names_in(child)


def _asserted(node: Syntax, value: Node) -> Node:
    return Node(Op.PRESENT, "!", (value,)) if node.is_asserted else value


def _unescaped(text: str) -> str:
    """Good enough to read SQL and paths: an escape for white space becomes a space."""
    return _ESCAPE.sub(lambda found: " " if found[1] in "nrt" else found[1], text)


def _operation(operator: str, operands: tuple[Node, Node], at: int) -> Node:
    if operator in _COMPARISONS:
        name, holds = _COMPARISONS[operator]
        comparison = Node(Op.COMPARE, name, operands, at)
        return comparison if holds else Node(Op.NOT, "", (comparison,))
    op, (left, right) = _OPERATORS.get(operator, Op.ARITHMETIC), operands
    if op != Op.ARITHMETIC and (left.op, left.text) == (op, operator):
        return Node(op, operator, [*left.args, right], at)
    return Node(op, operator, operands, at)


def _search_test(call: Node, operator: str, bound: str) -> Node | None:
    """`a.indexOf(b) >= 0` as `a.includes(b)`, and `a.indexOf(b) === 0` as `a.startsWith(b)`."""
    meaning = _SEARCH_TESTS.get(operator + bound) if call.op == Op.CALL else None
    if meaning is None or (call.args[0].op, call.args[0].text) != (Op.ATTRIBUTE, "indexOf"):
        return None
    test = replace(call, args=(replace(call.args[0], text=meaning.lstrip("!")), *call.args[1:]))
    return Node(Op.NOT, "", (test,)) if meaning.startswith("!") else test


def _leaf(op: int) -> Callable[[Expressions, Syntax], Node]:
    return lambda _lowering, node: Node(op, node.text)


def _wrapper(op: int, text: str = "") -> Callable[[Expressions, Syntax], Node]:
    return lambda self, node: Node(
        op, text, self.lower_all(node.children) or [NOTHING], self.at(node)
    )


EXPRESSIONS: Lowerings = {
    **dict.fromkeys(("identifier", "shorthand_property_identifier", "this"), Expressions._name),
    **dict.fromkeys(("number", "true", "false"), _leaf(Op.CONSTANT)),
    **dict.fromkeys(("null", "undefined"), lambda self, node: Node(Op.NULL, "", (), self.at(node))),
    **dict.fromkeys(("jsx_element", "jsx_self_closing_element"), Expressions._markup),
    "regex": _leaf(Op.REGEX),
    "super": lambda _lowering, _node: _SUPER,
    "array": lambda self, node: Node(Op.LIST, "", self.lower_all(node.children)),
    "spread_element": Expressions._spread,
    "sequence_expression": _wrapper(Op.SEQUENCE),
    "yield_expression": _wrapper(Op.YIELD),
    "string": Expressions._string,
    "template_string": Expressions._template,
    "member_expression": Expressions._member,
    "subscript_expression": Expressions._subscript,
    "new_expression": Expressions.call,
    "binary_expression": Expressions._binary,
    "unary_expression": Expressions._unary,
    "update_expression": Expressions._update,
    "assignment_expression": Expressions._assignment,
    "augmented_assignment_expression": Expressions._augmented,
    "ternary_expression": Expressions._ternary,
    "object": Expressions._object,
    "await_expression": Expressions._await,
}
