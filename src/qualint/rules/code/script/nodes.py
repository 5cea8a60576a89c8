"""Questions about one node that need no knowledge of names."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from qualint.parsing.script import FUNCTIONS, NOTHING, Node

CALLS = ("call_expression", "new_expression")
ACCESSES = ("member_expression", "subscript_expression")
CLASSES = ("class_declaration", "abstract_class_declaration", "class")
MENTIONS = ("identifier", "shorthand_property_identifier")
MARKUP = ("jsx_element", "jsx_self_closing_element")
PATTERNS = ("object_pattern", "array_pattern")
LOGICAL = ("&&", "||", "??")
ANY_KEY = "[]"  # a key that is computed at run time

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_EXITS = ("return_statement", "throw_statement", "continue_statement")
_SHOWN = 48


def operator(node: Node) -> str:
    return node.marks[0] if node.marks else ""


def is_logical(node: Node) -> bool:
    return node.type == "binary_expression" and operator(node) in LOGICAL


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text)


def string_of(node: Node) -> str | None:
    """The text of a string, or of a template with nothing put in."""
    is_plain = node.type == "string" or (
        node.type == "template_string"
        and all(part.type != "template_substitution" for part in node.children)
    )
    return unescaped(node.text[1:-1]) if is_plain else None


def key_of(node: Node) -> str:
    """The property that an access reads, or that a pair, method or field defines."""
    if node.type == "member_expression":
        return node["property"].text
    if node.type.startswith("shorthand_property"):
        return node.text
    key = node["index"] or node["key"] or node["name"] or node["property"]
    if key.type == "number" or key.type.endswith("property_identifier"):
        return key.text
    return string_of(key) or ANY_KEY


def last_name(node: Node) -> str:
    """`c` for `c`, `a.b.c` and `a["c"]`."""
    if node.type in ACCESSES:
        return key_of(node)
    return node.text if node.type in (*MENTIONS, "this") else ""


def callee(call: Node) -> Node:
    return call["function"] or call["constructor"]


def called_name(node: Node) -> str:
    return last_name(callee(node)) if node.type in CALLS else ""


def receiver(call: Node) -> Node:
    """`a.b` for `a.b.c()`."""
    return callee(call)["object"]


def arguments(call: Node) -> list[Node]:
    given = call["arguments"]
    return given.children if given.type == "arguments" else []


def argument(call: Node, index: int) -> Node:
    given = arguments(call)
    return given[index] if index < len(given) else NOTHING


def as_method(call: Node) -> tuple[str, Node, list[Node]]:
    """The name, receiver and arguments, with lodash's `_.map(list, f)` read as `list.map(f)`."""
    name, subject, given = called_name(call), receiver(call), arguments(call)
    is_lodash = subject.text == "_" or (not subject and name.startswith("_"))
    if is_lodash and given and name.lstrip("_") in ("map", "join"):
        return name.lstrip("_"), given[0], given[1:]
    return name, subject, given


def searched_text(call: Node) -> Node:
    """`text` for `text.match(pattern)` and `pattern.exec(text)`."""
    name = called_name(call)
    return {"match": receiver(call), "exec": argument(call, 0)}.get(name, NOTHING)


def call_given(node: Node) -> Node:
    """The call of which this is an argument."""
    return node.parent.parent if node.parent.type == "arguments" else NOTHING


def call_of(node: Node) -> Node:
    """The call of which this is the callee."""
    return node.parent if node.field == "function" else NOTHING


def links(node: Node) -> Iterator[Node]:
    """A chain from its end to its root: `a.b()`, `a.b`, `a`."""
    while node:
        yield node
        is_link = node.type in ACCESSES or node.type in CALLS
        node = (node["object"] or callee(node)) if is_link else NOTHING


def root_of(node: Node) -> Node:
    return [NOTHING, *links(node)][-1]


def awaited(node: Node) -> Node:
    return node.child(0) if node.type == "await_expression" else node


def fields(node: Node) -> dict[str, Node]:
    """What an object literal gives each key. A spread has the key `...`."""
    if node.type != "object":
        return {}
    return {
        "..." if part.type == "spread_element" else key_of(part): part["value"] or part
        for part in node.children
    }


def parameters(function: Node) -> list[Node]:
    single = function["parameter"]
    return [single] if single else function["parameters"].children


def pattern_of(parameter: Node) -> Node:
    """A parameter's name or pattern, without its type and default."""
    return parameter["pattern"] or parameter["left"] or parameter


def parameter_names(function: Node) -> list[str]:
    patterns = map(pattern_of, parameters(function))
    return [pattern.text if pattern.type == "identifier" else "" for pattern in patterns]


def type_text(node: Node) -> str:
    return node["type"].text.removeprefix(":").strip()


def elements(pattern: Node) -> Iterator[tuple[str, Node, Node]]:
    """The key, target and default of each part of a destructuring. A rest has the key `...`."""
    has_gap = pattern.type == "array_pattern" and pattern.text[1:].lstrip().startswith(",")
    for index, part in enumerate(pattern.children, has_gap):
        if part.type == "rest_pattern":
            yield "...", part.child(0), NOTHING
            continue
        value = part["value"] or part
        target = value["left"] or value
        named = part if part.type == "pair_pattern" else target
        yield (
            str(index) if pattern.type == "array_pattern" else key_of(named),
            target,
            value["right"],
        )


def inside_item(path: tuple[str, ...]) -> tuple[str, ...]:
    """What is left of a path into a list, once an item is picked."""
    return path[1:] if path and (path[0] == ANY_KEY or path[0].isdigit()) else path


def exits(statement: Node) -> bool:
    """Whether the code after it is skipped."""
    is_block = statement.type == "statement_block" and statement.children
    return (statement.children[-1] if is_block else statement).type in _EXITS


def decorators(node: Node) -> list[Node]:
    """The expressions after `@`. The grammar hangs some on the parent, just before the node."""
    found = [part for part in node.children if part.type == "decorator"]
    if node.parent.type in ("class_body", "export_statement"):
        siblings = node.parent.children
        index = bisect_left(siblings, node.start, key=lambda sibling: sibling.start)
        while index and siblings[index - 1].type == "decorator":
            index -= 1
            found.append(siblings[index])
    return [decorator.child(0) for decorator in found]


def statement_of(node: Node) -> Node:
    """The statement around a node, or the body of the arrow function that has none."""
    for outer in node.outward():
        if outer.type.endswith(("_statement", "_declaration")) or outer.parent is node.function:
            return outer
    return node


def outermost_function(node: Node) -> Node:
    """Or the program, for a node that is in no function."""
    function = node.function
    while function.function.type in FUNCTIONS:
        function = function.function
    return function


def this_of(node: Node) -> Node:
    """The class or object that `this` most likely is."""
    while node and node.type not in CLASSES:
        if node.type == "method_definition" and node.parent.type == "object":
            return node.parent
        node = node.parent
    return node


def shown(node: Node) -> str:
    """Short enough for a message."""
    text = " ".join(node.text[: _SHOWN * 8].split()).replace(" .", ".")
    return text if len(text) <= _SHOWN else f"{text[: _SHOWN // 2]}…{text[-_SHOWN // 2 :]}"


def qualified_name(node: Node) -> str:
    """The names of the classes and functions from the top of the file down to this node."""
    names: list[str] = []
    while node:
        if node.type in FUNCTIONS or node.type in CLASSES:
            names.append(_own_name(node))
        node = node.parent
    return (
        ".".join(reversed([name for name in names if name][:4])) or (names and "(anonymous)") or ""
    )


def _own_name(node: Node) -> str:
    """Its name, the one it is stored under, or else the call that it is given to."""
    if name := node["name"]:
        return shown(name)
    call, holder = call_given(node), node
    while call_given(holder):
        holder = call_given(holder)
    label = argument(call, 0)
    if string_of(label) is not None:
        return f"{called_name(call)}({string_of(label)})"[:_SHOWN]
    return _stored_name(holder) if _is_wrapper(call) else f"{called_name(call)}()"


def _is_wrapper(call: Node) -> bool:
    return not call or (callee(call).type == "identifier" and call.parent["name"].text != "")


def _stored_name(node: Node) -> str:
    parent = node.parent
    if parent.type == "export_statement":
        return "default"
    if parent.type == "jsx_expression" and parent.parent.type == "jsx_attribute":
        return parent.parent.child(0).text
    if node.field not in ("value", "right"):
        return ""
    name = parent["name"] or parent["key"] or parent["property"]
    return shown(name) if name else last_name(parent["left"])
