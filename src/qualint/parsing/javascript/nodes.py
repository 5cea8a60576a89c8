"""Reads single nodes: strings, calls, parameters and the names of functions."""

import re
from collections.abc import Iterator

from qualint.parsing.javascript.tree import FUNCTIONS, NOTHING, Node

CLASSES = ("class_declaration", "abstract_class_declaration", "class")
JSX = ("jsx_element", "jsx_self_closing_element")
PATTERNS = ("object_pattern", "array_pattern")

_CALLS = ("call_expression", "new_expression")
_ACCESSES = ("member_expression", "subscript_expression")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_MAX_NAME = 48


def string_of(node: Node) -> str | None:
    """The text of a string, or of a template with no substitutions."""
    is_plain = node.type == "string" or (
        node.type == "template_string"
        and all(part.type != "template_substitution" for part in node.children)
    )
    if not is_plain:
        return None
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), node.text[1:-1])


def last_name(node: Node) -> str:
    """`c` for `c`, `a.b.c` and `a["c"]`."""
    if node.type == "member_expression":
        return node["property"].text
    if node.type == "subscript_expression":
        index = node["index"]
        return index.text if index.type == "number" else string_of(index) or "[]"
    return node.text if node.type in ("identifier", "this") else ""


def callee(call: Node) -> Node:
    return call["function"] or call["constructor"]


def called_name(node: Node) -> str:
    return last_name(callee(node)) if node.type in _CALLS else ""


def first_argument(call: Node) -> Node:
    given = call["arguments"]
    return given.child(0) if given.type == "arguments" else NOTHING


def call_taking(node: Node) -> Node:
    """The call of which this is an argument."""
    return node.parent.parent if node.parent.type == "arguments" else NOTHING


def chain(node: Node) -> Iterator[Node]:
    """From its end to its root: `a.b()`, `a.b`, `a`."""
    while node:
        yield node
        is_link = node.type in _ACCESSES or node.type in _CALLS
        node = (node["object"] or callee(node)) if is_link else NOTHING


def parameter_patterns(function: Node) -> list[Node]:
    """Each parameter's name or pattern, without its type and default."""
    single = function["parameter"]
    parameters = [single] if single else function["parameters"].children
    return [each["pattern"] or each["left"] or each for each in parameters]


def qualified_name(node: Node) -> str:
    """The names of the classes and functions from the top of the file down to this node.

    Baselines store these names, so they must not change.
    """
    names: list[str] = []
    while node:
        if node.type in FUNCTIONS or node.type in CLASSES:
            names.append(_own_name(node))
        node = node.parent
    innermost = [name for name in names if name][:4]
    return ".".join(reversed(innermost)) or ("(anonymous)" if names else "")


def _own_name(node: Node) -> str:
    """Its name, the one that it is stored under, or else the call that it is passed to."""
    if name := node["name"]:
        return _shortened(name)
    call, holder = call_taking(node), node
    while call_taking(holder):
        holder = call_taking(holder)
    if (label := string_of(first_argument(call))) is not None:
        return f"{called_name(call)}({label})"[:_MAX_NAME]
    is_wrapper = callee(call).type == "identifier" and call.parent["name"].text != ""
    return _stored_name(holder) if is_wrapper or not call else f"{called_name(call)}()"


def _stored_name(node: Node) -> str:
    parent = node.parent
    if parent.type == "export_statement":
        return "default"
    if parent.type == "jsx_expression" and parent.parent.type == "jsx_attribute":
        return parent.parent.child(0).text
    if node.field not in ("value", "right"):
        return ""
    name = parent["name"] or parent["key"] or parent["property"]
    return _shortened(name) if name else last_name(parent["left"])


def _shortened(node: Node) -> str:
    text = " ".join(node.text[: _MAX_NAME * 8].split()).replace(" .", ".")
    half = _MAX_NAME // 2
    return text if len(text) <= _MAX_NAME else f"{text[:half]}…{text[-half:]}"
