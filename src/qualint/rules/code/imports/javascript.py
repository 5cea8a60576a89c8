"""The imports and the exports of a JS/TS file, as an ES module or as CommonJS."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter

from qualint.parsing.javascript import Node, Script
from qualint.rules.code.imports.facts import LONG_TRY, Import, Module, Statement

_DECLARED = re.compile(
    r"(?:(?:declare|abstract|async|const(?=\s+enum))\s+)*\w+[\s*]+(?:type\s+(?=[\w$]+\s*=))?([\w$]+)"
)
_EXPECTS_FAILURE = re.compile(
    rb"@(?:ts-ignore|ts-expect-error|vite-ignore)|FlowFixMe|webpackIgnore"
)
_MARK_PARTS = (b"@ts-", b"FixMe", b"kIgnore", b"@vite-")  # quicker to look for
_PROBES_LOADER = re.compile(r"typeof (?:exports|module|require)\b")
_MOCK = re.compile(rb"""ock(?:Module|\.module)?\(\s*["']([^"']+)["']\s*,""")
_NOT_OURS = ("node:", "react", "fs", "path")  # saves looking at their many uses
_WHOLE = {"identifier": "default", "namespace_import": ""}  # `import a` and `import * as a`
_BINDINGS = ("identifier", "shorthand_property_identifier_pattern")
_BINDING_FIELDS = ("name", "pattern", "parameter", "left")

# The specifier's string, and each imported name ("" for the whole module) with its local one.
_Found = tuple[Node, list[tuple[str, Node]]]


def collect(script: Script) -> Module:
    excused = _excused_lines(script)
    found = list(_required(script, excused))
    ours = filter(lambda pair: not pair[0].specifier.startswith(_NOT_OURS), found)
    namespaces = {local: each for each, names in ours for local in names if not names[local]}
    assigned = _add_members(script, namespaces, excused)
    exporting = _top_level(script, "export_statement")
    stars = [node["source"].text[1:-1] for node in exporting if "*" in node.marks]
    return Module([each for each, _ in found], _exports(script, exporting), stars, assigned)


def _excused_lines(script: Script) -> set[int]:
    data = script.source.data
    marks = _EXPECTS_FAILURE.finditer(data) if any(map(data.__contains__, _MARK_PARTS)) else ()
    return {script.source.line(mark.start()) + offset for mark in marks for offset in (0, 1)}


def _required(script: Script, excused: set[int]) -> Iterator[Statement]:
    data = script.source.data
    mocked = set(_MOCK.findall(data)) if b"ock" in data else set()
    for imported, names in statements(script):
        if imported.specifier.encode() in mocked:  # the mock decides what it exports
            if b"virtual" not in data:
                yield Import(imported.specifier, imported.line), {}
        elif excused.isdisjoint((imported.line, *dict(imported.names).values())):
            yield imported, names


def statements(script: Script) -> Iterator[Statement]:
    """Static imports and re-exports, then the calls of `import` and `require` that must succeed."""
    static = map(_static_import, _top_level(script, "import_statement", "export_statement"))
    for source, bound in (*(found for found in static if found[0]), *_dynamic_imports(script)):
        names = [(name, script.source.line(local.start)) for name, local in bound if name]
        imported = Import(source.text[1:-1], script.source.line(source.start), names)
        yield imported, {local.text: name for name, local in bound}


def _top_level(script: Script, *types: str) -> list[Node]:
    return [node for node in script.of(*types) if node.parent is script.root]


def _name(node: Node) -> str:
    """In JavaScript's grammar, `default` is a keyword and not a node."""
    return node.text.strip("\"'") or "default"


def _static_import(statement: Node) -> _Found:
    bound, clause = [], statement.child(0)
    for node in clause.children if clause.type == "import_clause" else (clause,):
        if node.type in ("named_imports", "export_clause"):
            bound += [(_name(each["name"]), each["alias"] or each) for each in node.children]
        elif node.type in _WHOLE:
            bound.append((_WHOLE[node.type], node.child(0) or node))
    # With an attribute, it may be loaded as text or bytes.
    is_module = "import_attribute" not in map(attrgetter("type"), statement.children)
    return statement["source"] or clause["source"], bound if is_module else []


def _dynamic_imports(script: Script) -> Iterator[_Found]:
    data = script.source.data
    has_own_require = b"function require(" in data or b"(require," in data or b"(require)" in data
    keywords = (b"import(",) if has_own_require else (b"import(", b"require(")
    for call in script.of("call_expression") if any(map(data.__contains__, keywords)) else ():
        if data.startswith(keywords, call.start) and not call["function"].children:
            source = call["arguments"].child(0)
            if source.type == "string" and not _is_optional(call):
                yield source, _bound_by(call)


def _is_optional(call: Node) -> bool:
    """In a long `try` block, only a package may be."""
    is_own = call["arguments"].child(0).text[1:2] == "." and call.function.type != "program"
    tries = (node for node in call.outward() if node.type == "try_statement" and node["handler"])
    is_caught = any(len(node["body"].children) < LONG_TRY or not is_own for node in tries)
    is_umd = any(_PROBES_LOADER.search(node["condition"].text) for node in call.outward())
    return is_caught or is_umd or call.parent["property"].text == "catch"


def _bound_by(call: Node) -> list[tuple[str, Node]]:
    """The names or the namespace that `require(...)` or `await import(...)` is assigned to."""
    is_import = call.child(0).type == "import"
    value = call.parent if is_import else call
    if value.parent.type != "variable_declarator" or is_import != (
        value.type == "await_expression"
    ):
        return []
    pattern = value.parent["name"]
    if pattern.type != "object_pattern":
        return [("", pattern)]
    pairs = ((each["key"] or each, each["value"] or each) for each in pattern.children)
    return [(key.text, local) for key, local in pairs if "property_identifier" in key.type]


def _add_members(script: Script, namespaces: dict[str, Import], excused: set[int]) -> list[str]:
    """Records each `namespace.name(...)` call. Returns the names that are assigned to."""
    data, prefixes = script.source.data, tuple(f"{name}.".encode() for name in namespaces)
    members = script.of("member_expression") if prefixes else ()
    near = filter(lambda node: data.startswith(prefixes, node.start), members)
    uses = [node for node in near if node.child(0).type == "identifier"]
    for node in _first_calls(script, uses):
        if (line := script.source.line(node.start)) not in excused:
            namespaces[node.child(0).text].members.append(("", node["property"].text, line))
    return sorted({node["property"].text for node in uses if node.field == "left"})


def _first_calls(script: Script, uses: list[Node]) -> list[Node]:
    """A name that is also read, or called with `?.`, may be optional."""
    read = {node.text for node in uses if node.field != "function" or "?." in node.parent.marks}
    calls = {node.text: node for node in reversed(uses) if node.text not in read}
    shadowed = _declared_twice(script) if calls else set()
    return [node for node in calls.values() if node.child(0).text not in shadowed]


def _declared_twice(script: Script) -> set[str]:
    holders = ("parameters", "pattern", "_import")
    nodes = script.of(*_BINDINGS)
    counts = Counter(
        n.text for n in nodes if n.field in _BINDING_FIELDS or n.parent.type.endswith(holders)
    )
    return {name for name, count in counts.items() if count > 1}


def _exports(script: Script, statements: list[Node]) -> frozenset[str] | None:
    is_assigned = any("=" in statement.marks for statement in statements)  # `export = value`
    if script.source.component or is_assigned or script.source.tree.root_node.has_error:
        return None
    names = frozenset(chain.from_iterable(map(_exported_by, statements)))
    data = script.source.data
    if b"exports" in data and (common := _commonjs_exports(script)) != set():
        return None if common is None else names | common | {"default", "hasOwnProperty"}
    return names if statements or b"define(" not in data else None


def _exported_by(statement: Node) -> Iterable[str]:
    declaration = statement["declaration"]
    if "default" in statement.marks:
        return ["default"]
    if declaration.type in ("lexical_declaration", "variable_declaration"):
        patterns = (each["name"] for each in declaration.children)
        return (n.text for pattern in patterns for n in pattern.walk() if n.type in _BINDINGS)
    if declaration["name"]:
        return [declaration["name"].text.partition(".")[0]]
    if declaration:  # the tree has no nodes inside a type or a `declare`
        return _DECLARED.findall(declaration.text[:200])[:1]
    return _listed_names(statement.child(0))


def _listed_names(clause: Node) -> list[str]:
    if clause.type == "namespace_export":
        return [_name(clause.child(0))]
    listed = clause.children if clause.type == "export_clause" else ()
    return [_name(each["alias" if "as" in each.marks else "name"]) for each in listed]


def _commonjs_exports(script: Script) -> set[str] | None:
    """None unless every mention of `exports` names a property or assigns a plain object."""
    names: set[str] = set()
    data = script.source.data
    starts = {found.start() for found in re.finditer(b"exports", data)}
    for node in script.of("identifier", "property_identifier"):
        if node.start in starts and node.text == "exports":
            found = _exported_through(node.parent if node.field == "property" else node)
            if found is None:
                return None
            names |= found
    return names


def _exported_through(exports: Node) -> set[str] | None:
    user = exports.parent
    if exports.field == "object" and user["property"]:
        return {user["property"].text}
    is_assigned = exports.field == "left" and user.parent.type == "expression_statement"
    return _keys(user["right"]) or None if is_assigned else None


def _keys(value: Node) -> set[str] | None:
    keys = [each["key"] or each["name"] or each for each in value.children]
    is_plain = all(key.type.endswith(("property_identifier", "string")) for key in keys)
    return set(map(_name, keys)) if value.type == "object" and is_plain else None
