"""Gives the new nodes of Python 3.14 and 3.15 the form that `lowering` builds on older versions."""

import ast
from typing import Any


class Uniform(ast.NodeTransformer):
    def visit(self, node: Any) -> Any:
        node = self.generic_visit(node)
        kind = type(node).__name__
        if kind == "TemplateStr":
            string = ast.copy_location(ast.JoinedStr(node.values), node)
            vars(string)["is_template"] = True
            return string
        if kind == "Interpolation":
            value = ast.FormattedValue(node.value, node.conversion, node.format_spec)
            return ast.copy_location(value, node)
        if kind == "DictComp" and node.value is None:
            node.key, node.value = ast.copy_location(ast.Constant(0), node.key), node.key
        return node
