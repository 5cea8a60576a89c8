"""Questions about a single libcst node."""

import ast
import re
import warnings
from collections.abc import Iterator

import libcst as cst

from qualint.parsing.python.lowering import code_of

Expression = cst.BaseExpression
Handler = cst.ExceptHandler | cst.ExceptStarHandler
Suite = cst.IndentedBlock | cst.SimpleStatementSuite
Collection = cst.List | cst.Tuple | cst.Set
Comprehension = cst.ListComp | cst.SetComp | cst.GeneratorExp

_MEMBER_FIELDS: dict[type, tuple[str, ...]] = {
    **dict.fromkeys((cst.BinaryOperation, cst.BooleanOperation), ("left", "right")),
    **dict.fromkeys((cst.ListComp, cst.SetComp, cst.GeneratorExp), ("elt",)),
    **dict.fromkeys((cst.DictComp, cst.NamedExpr), ("value",)),
    cst.ConcatenatedString: ("left", "right"),
    cst.IfExp: ("body", "orelse"),
    cst.Await: ("expression",),
}
_LAYOUT = re.compile(r"[\s()]+")
_SHOWN_CHARACTERS = 50


def last_name(node: cst.CSTNode | None) -> str:
    """`c` for `c`, `a.b.c` or `a().c`. Else empty."""
    if isinstance(node, cst.Attribute):
        return node.attr.value
    return node.value if isinstance(node, cst.Name) else ""


def dotted(node: cst.CSTNode | None) -> str:
    """`a.b.c` for a name or a chain of attributes on one. Else empty."""
    names = []
    while isinstance(node, cst.Attribute):
        names.append(node.attr.value)
        node = node.value
    return ".".join([node.value, *reversed(names)]) if isinstance(node, cst.Name) else ""


def callee(node: Expression) -> Expression:
    """What is called, or the node itself: `f` for both `@f` and `@f(x)`."""
    return node.func if isinstance(node, cst.Call) else node


def called(node: cst.CSTNode | None) -> str:
    """The last name of what a call calls. Empty for other nodes."""
    return last_name(node.func) if isinstance(node, cst.Call) else ""


def receiver(node: cst.CSTNode) -> Expression | None:
    """`a` in the call `a.b()`."""
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
        return node.func.value
    return None


def chain(node: Expression) -> Iterator[Expression]:
    """The node and all that it is reached through: `a.b().c`, `a.b()`, `a.b`, `a`."""
    while True:
        yield node
        if isinstance(node, cst.Attribute | cst.Subscript):
            node = node.value
        elif isinstance(node, cst.Call):
            node = node.func
        elif isinstance(node, cst.Await):
            node = node.expression
        else:
            return


def unwrapped(node: Expression) -> Expression:
    """Without `await` and `name :=`."""
    while isinstance(node, cst.Await | cst.NamedExpr):
        node = node.expression if isinstance(node, cst.Await) else node.value
    return node


def positional(call: cst.Call) -> list[Expression]:
    return [each.value for each in call.args if not each.keyword and not each.star]


def argument(call: cst.Call, keyword: str, position: int | None = None) -> Expression | None:
    named = (each.value for each in call.args if last_name(each.keyword) == keyword)
    unnamed = [] if position is None else positional(call)[position:]
    return next(named, unnamed[0] if unnamed else None)


def has_spread(call: cst.Call) -> bool:
    return any(each.star for each in call.args)


def index_of(node: cst.Subscript) -> Expression | None:
    """What stands in the brackets, unless it is a slice or several things."""
    only = node.slice[0].slice
    return only.value if len(node.slice) == 1 and isinstance(only, cst.Index) else None


def is_none(node: cst.CSTNode | None) -> bool:
    return isinstance(node, cst.Name) and node.value == "None"


def string_value(node: cst.CSTNode | None) -> str | None:
    """The text of a plain string literal. Bytes are read as Latin-1."""
    if isinstance(node, cst.ConcatenatedString):
        left, right = string_value(node.left), string_value(node.right)
        return None if left is None or right is None else left + right
    if not isinstance(node, cst.SimpleString):
        return None
    if "\\" not in node.value:
        return node.raw_value
    with warnings.catch_warnings(action="ignore"):
        value = ast.literal_eval(node.value)
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def members(node: Expression) -> list[Expression]:
    """The values that an expression holds, picks from or combines. Calls are not opened."""
    if isinstance(node, Collection | cst.Dict):
        return [element.value for element in node.elements]
    if isinstance(node, cst.FormattedString):
        return [p.expression for p in node.parts if isinstance(p, cst.FormattedStringExpression)]
    return [getattr(node, name) for name in _MEMBER_FIELDS.get(type(node), ())]


def statements(suite: cst.BaseSuite) -> list[cst.CSTNode]:
    """Those of a block, with lines of simple statements opened."""
    lines = (
        line.body if isinstance(line, cst.SimpleStatementLine) else [line] for line in suite.body
    )
    return [statement for line in lines for statement in line]


def leaves_function(suite: cst.BaseSuite) -> bool:
    last = suite.body[-1] if suite.body else None
    last = last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last
    return isinstance(last, cst.Return | cst.Raise)


def parameters(function: cst.FunctionDef) -> list[cst.Param]:
    """The named ones, in order, without `self` or `cls`."""
    given = function.params
    named = [*given.posonly_params, *given.params, *given.kwonly_params]
    return named[1:] if named and named[0].name.value in ("self", "cls") else named


def annotation_of(parameter: cst.Param) -> str:
    """Its annotation without blanks or quotes. Empty if there is none."""
    code = code_of(parameter.annotation.annotation) if parameter.annotation else ""
    return re.sub(r"""[\s"']""", "", code)


def alternatives(caught: Expression | None) -> list[Expression]:
    """The types in an `except` clause or an `isinstance` call."""
    if isinstance(caught, cst.Tuple | cst.BinaryOperation):
        return [each for member in members(caught) for each in alternatives(member)]
    return [] if caught is None else [caught]


def key_of(node: cst.CSTNode) -> str:
    """Equal for two expressions that differ only in layout, brackets or quotes."""
    return dotted(node) or _LAYOUT.sub("", code_of(node)).replace("'", '"')


def shown(node: cst.CSTNode) -> str:
    """The code for a message: on one line, short, in backticks."""
    code = " ".join(code_of(node).split())
    if len(code) > _SHOWN_CHARACTERS:
        half = _SHOWN_CHARACTERS // 2
        code = f"{code[:half]}...{code[-half:]}"
    return f"`{code}`"
