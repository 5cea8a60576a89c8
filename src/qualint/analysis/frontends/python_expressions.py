"""Lowers Python expressions and assignment targets."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from qualint.analysis.ir import (
    COLUMN_BITS,
    MAX_COLUMN,
    NOTHING,
    Function,
    Node,
    Op,
    Trait,
    position,
)
from qualint.analysis.scopes import Scopes
from qualint.analysis.summary import checksum
from qualint.parsing.python.source import PythonSource, is_template

_OPERATORS = {ast.Div: "/", ast.FloorDiv: "//", ast.Mult: "*", ast.BitOr: "|", ast.Sub: "-"}
_COMPARISONS: dict[type, tuple[str, bool]] = {
    ast.Eq: ("==", True),
    ast.Is: ("==", True),
    ast.NotEq: ("==", False),
    ast.IsNot: ("==", False),
    ast.In: ("in", True),
    ast.NotIn: ("in", False),
}
_NUMBER_FORMATS = ("d", "f", "x", "e", "g", "%")
_ZERO = Node(Op.CONSTANT, "0")


class Expressions:
    def __init__(self, source: PythonSource) -> None:
        self.scopes = Scopes()
        self._source = source
        lines = enumerate(source.lines, 1)
        self._unusual_lines = {n for n, s in lines if not s.isascii() or len(s) >= MAX_COLUMN}

    def at(self, node: ast.expr | ast.stmt | ast.arg | ast.excepthandler) -> int:
        line = node.lineno
        if line in self._unusual_lines:
            return position(line, self._source.column(line, node.col_offset))
        return line << COLUMN_BITS | node.col_offset + 1

    def digest(self, node: ast.stmt | ast.expr) -> int:
        return checksum("\n".join(self._source.lines[node.lineno - 1 : node.end_lineno]))

    def expression(self, node: ast.expr) -> Node:
        return _LOWER.get(type(node), Expressions._other)(self, node)

    def optional(self, node: ast.expr | None) -> Node:
        return self.expression(node) if node else NOTHING

    def expressions(self, nodes: Sequence[ast.expr]) -> list[Node]:
        return [_LOWER.get(type(node), Expressions._other)(self, node) for node in nodes]

    def bind(self, name: str, value: Node, at: int = 0) -> Node:
        if name not in self.scopes.function.nonlocals:
            self.scopes.declare(name)
        return Node(Op.ASSIGN, "", (Node(Op.NAME, self.scopes.assign(name)), value), at)

    def assign(self, target: ast.expr, value: Node, is_local: bool = True) -> Node:
        """The variables of a comprehension are not locals of the function."""
        if isinstance(target, ast.Name):
            if is_local:
                return self.bind(target.id, value, self.at(target))
            return Node(Op.ASSIGN, "temporary", (Node(Op.NAME, target.id), value))
        if isinstance(target, ast.Tuple | ast.List):
            return self._unpack(target, value, is_local)
        if isinstance(target, ast.Starred):
            return self.assign(target.value, value, is_local)
        return Node(Op.ASSIGN, "", (self.expression(target), value), self.at(target))

    def _unpack(self, target: ast.Tuple | ast.List, value: Node, is_local: bool) -> Node:
        whole = Node(Op.NAME, self.scopes.temporary())
        steps, start = [Node(Op.ASSIGN, "", (whole, value))], 0
        for index, element in enumerate(target.elts):
            key = Node(Op.CONSTANT, str(start + index))
            part = Node(Op.INDEX, key.text, (whole, key), self.at(target))
            if isinstance(element, ast.Starred):  # those after it count from the end
                part, start = Node(Op.SLICE, "", (whole,)), -len(target.elts)
            steps.append(self.assign(element, part, is_local))
        return Node(Op.SEQUENCE, "", steps)

    def _name(self, node: ast.Name) -> Node:
        return Node(Op.NAME, node.id)

    def _constant(self, node: ast.Constant) -> Node:
        value = node.value
        if isinstance(value, str):
            return Node(Op.STRING, value)
        if isinstance(value, bytes):
            return Node(Op.STRING, value.decode("latin-1"))
        if value is None:
            return Node(Op.NULL, "", (), self.at(node))
        # Python refuses to print an integer of many thousand digits.
        is_huge = isinstance(value, int) and value.bit_length() > 64
        return Node(Op.CONSTANT, "huge" if is_huge else str(value).lower())

    def _attribute(self, node: ast.Attribute) -> Node:
        return Node(Op.ATTRIBUTE, node.attr, (self.expression(node.value),), self.at(node))

    def _subscript(self, node: ast.Subscript) -> Node:
        owner, key = self.expression(node.value), self.expression(node.slice)
        if isinstance(node.slice, ast.Slice):
            return Node(Op.SLICE, "", (owner, key), self.at(node))
        literal = key.text if key.op in (Op.STRING, Op.CONSTANT) else ""
        return Node(Op.INDEX, literal, (owner, key), self.at(node))

    def _call(self, node: ast.Call) -> Node:
        args = [self.expression(node.func), *self.expressions(node.args)]
        for keyword in node.keywords:
            op = Op.KEYWORD if keyword.arg else Op.SPREAD
            args.append(Node(op, keyword.arg or "**", (self.expression(keyword.value),)))
        if node.keywords and not node.args and (args[0].op, args[0].text) == (Op.NAME, "dict"):
            return Node(Op.RECORD, "", args[1:])
        return Node(Op.CALL, "", args, self.at(node))

    def _starred(self, node: ast.Starred) -> Node:
        return Node(Op.SPREAD, "*", (self.expression(node.value),), self.at(node))

    def _joined(self, node: ast.JoinedStr) -> Node:
        op = Op.UNKNOWN if is_template(node) else Op.CONCAT  # a t-string keeps its values apart
        return Node(op, "", self.expressions(node.values), self.at(node))

    def _formatted(self, node: ast.FormattedValue) -> Node:
        value, spec = self.expression(node.value), self.optional(node.format_spec)
        if spec.args and spec.args[-1].text.endswith(_NUMBER_FORMATS):
            return Node(Op.ARITHMETIC, "format", (value,))
        return value

    def _binary(self, node: ast.BinOp) -> Node:
        return self.operation(node.op, self.expressions((node.left, node.right)), self.at(node))

    def operation(self, operator: ast.operator, operands: Sequence[Node], at: int) -> Node:
        if isinstance(operator, ast.Add):
            return Node(Op.CONCAT, "+", operands, at)
        if isinstance(operator, ast.Mod):
            return Node(Op.PERCENT, "", operands, at)
        return Node(Op.ARITHMETIC, _OPERATORS.get(type(operator), ""), operands, at)

    def _unary(self, node: ast.UnaryOp) -> Node:
        operand = self.expression(node.operand)
        if isinstance(node.op, ast.Not):
            return Node(Op.NOT, "", (operand,))
        if operand.op == Op.CONSTANT:
            return Node(Op.CONSTANT, f"-{operand.text}")
        return Node(Op.ARITHMETIC, "-", (_ZERO, operand))

    def _boolean(self, node: ast.BoolOp) -> Node:
        op = Op.AND if isinstance(node.op, ast.And) else Op.OR
        return Node(op, "", self.expressions(node.values))

    def _compare(self, node: ast.Compare) -> Node:
        operands = self.expressions((node.left, *node.comparators))
        if len(operands) > 2:
            return Node(Op.COMPARE, "<", operands)
        operator, holds = _COMPARISONS.get(type(node.ops[0]), ("<", True))
        comparison = Node(Op.COMPARE, operator, operands, self.at(node))
        return comparison if holds else Node(Op.NOT, "", (comparison,))

    def _choice(self, node: ast.IfExp) -> Node:
        return Node(Op.CHOICE, "", self.expressions((node.test, node.body, node.orelse)))

    def _list(self, node: ast.List | ast.Tuple | ast.Set) -> Node:
        return Node(Op.LIST, "", self.expressions(node.elts))

    def _dict(self, node: ast.Dict) -> Node:
        fields = []
        for key, value in zip(node.keys, self.expressions(node.values), strict=True):
            name = self.optional(key)
            if key is None:
                fields.append(Node(Op.SPREAD, "**", (value,)))
            elif name.op == Op.STRING:
                fields.append(Node(Op.KEYWORD, name.text, (value,)))
            else:
                fields.append(Node(Op.KEYWORD, "", (value, name)))
        return Node(Op.RECORD, "", fields)

    def _comprehension(self, node: ast.ListComp | ast.DictComp) -> Node:
        steps = []
        for clause in node.generators:
            item = Node(Op.ITEM, "", (self.expression(clause.iter),), self.at(clause.iter))
            steps += [self.assign(clause.target, item, False), *self.expressions(clause.ifs)]
        if isinstance(node, ast.DictComp):
            entry = Node(Op.KEYWORD, "", self.expressions((node.value, node.key)))
            return Node(Op.COMPREHENSION, "mapped", [*steps, entry], self.at(node))
        kind = "filtered" if any(clause.ifs for clause in node.generators) else "mapped"
        return Node(Op.COMPREHENSION, kind, [*steps, self.expression(node.elt)], self.at(node))

    def _await(self, node: ast.Await) -> Node:
        return Node(Op.AWAIT, "", (self.expression(node.value),), self.at(node))

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Node:
        self.scopes.function.traits.add(Trait.GENERATOR)
        return Node(Op.YIELD, "*" * isinstance(node, ast.YieldFrom), (self.optional(node.value),))

    def _walrus(self, node: ast.NamedExpr) -> Node:
        return self.assign(node.target, self.expression(node.value))

    def _lambda(self, node: ast.Lambda) -> Node:
        with self.scopes.enter_function(self.scopes.function.name) as scope:
            names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
            names += [each.arg for each in (node.args.vararg, node.args.kwarg) if each]
            declared = map(self.scopes.assign, map(self.scopes.declare, names))
            parameters = [Node(Op.PARAMETER, name, (NOTHING, NOTHING)) for name in declared]
            body = Node(Op.RETURN, "", (self.expression(node.body),), self.at(node.body))
        details = (parameters, (), NOTHING, scope.assignments)
        return Function(
            Op.FUNCTION, "lambda", (body,), self.at(node), 0, *details, digest=self.digest(node)
        )

    def _other(self, node: ast.expr) -> Node:
        inside = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        return Node(Op.UNKNOWN, "", self.expressions(inside))


_LOWER: dict[type, Callable[[Expressions, Any], Node]] = {
    ast.Name: Expressions._name,
    ast.Constant: Expressions._constant,
    ast.Attribute: Expressions._attribute,
    ast.Subscript: Expressions._subscript,
    ast.Call: Expressions._call,
    ast.Starred: Expressions._starred,
    ast.JoinedStr: Expressions._joined,
    ast.FormattedValue: Expressions._formatted,
    ast.BinOp: Expressions._binary,
    ast.UnaryOp: Expressions._unary,
    ast.BoolOp: Expressions._boolean,
    ast.Compare: Expressions._compare,
    ast.IfExp: Expressions._choice,
    ast.Dict: Expressions._dict,
    ast.Await: Expressions._await,
    ast.NamedExpr: Expressions._walrus,
    ast.Lambda: Expressions._lambda,
    **dict.fromkeys((ast.List, ast.Tuple, ast.Set), Expressions._list),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), Expressions._yield),
    **dict.fromkeys(
        (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), Expressions._comprehension
    ),
}
