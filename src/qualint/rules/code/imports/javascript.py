"""The imports and the exports of a JS/TS file, as an ES module or as CommonJS."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from qualint.parsing.javascript import Node, Script
from qualint.rules.code.imports.facts import Import, Module

_DECLARED = re.compile(
    r"(?:(?:declare|abstract|async|const(?=\s+enum))\s+)*\w+[\s*]+(?:type\s+(?=[\w$]+\s*=))?([\w$]+)"
)
_EXPECTS_FAILURE = (
    b"@ts-ignore",
    b"@ts-expect-error",
    b"$FlowFixMe",
    b"webpackIgnore",
    b"@vite-ignore",
)
_MOCK = re.compile(rb"""ock(?:Module|\.module)?\(\s*["']([^"']+)["']\s*,""")
_NOT_OURS = ("node:", "react", "fs", "path")  # saves looking at their many uses
_BINDINGS = ("identifier", "shorthand_property_identifier_pattern")
_BINDING_FIELDS = ("name", "pattern", "parameter", "left")


def collect(script: Script) -> Module:
    statements = list(filter(_is_top, script.of("import_statement", "export_statement")))
    excused = _excused_lines(script)
    imports = list(_imports(script, statements, excused))
    namespaces = {
        local: each for each, local in imports if local and not each.specifier.startswith(_NOT_OURS)
    }
    assigned = _add_members(script, namespaces, excused) if namespaces else []
    exporting = [node for node in statements if node.type == "export_statement"]
    stars = [node["source"].text[1:-1] for node in exporting if "*" in node.marks]
    return Module([each for each, _ in imports], _exports(script, exporting), stars, assigned)


# The specifier's string, the imported names, and the local name of the whole module, if any.
_Found = tuple[Node, list[tuple[str, Node]], str]


def _imports(
    script: Script, statements: list[Node], excused: set[int]
) -> Iterator[tuple[Import, str]]:
    """Each import, and the local name of the whole module if it has one."""
    line, data = script.source.line, script.source.data
    mocked = set(_MOCK.findall(data)) if b"ock" in data else set()
    for source, names, namespace in (
        *filter(None, map(_static_import, statements)),
        *_dynamic_imports(script),
    ):
        specifier, named = source.text[1:-1], [(name, line(node.start)) for name, node in names]
        if specifier.encode() in mocked:  # the mock decides what it exports
            if b"virtual" not in data:
                yield Import(specifier, line(source.start)), ""
        elif excused.isdisjoint((line(source.start), *dict(named).values())):
            yield Import(specifier, line(source.start), named), namespace


def _is_top(statement: Node) -> bool:
    return statement.parent.type == "program"


def _name(node: Node) -> str:
    return node.text.strip("\"'")


def _static_import(statement: Node) -> _Found | None:
    source = statement["source"] or statement.child(0)["source"]
    if not source:
        return None
    names, namespace = [], ""
    if statement.children[-1].type == "import_attribute":  # it may be loaded as text or bytes
        return source, names, namespace
    clause = statement.child(0)
    for node in clause.children if clause.type == "import_clause" else (clause,):
        if node.type in ("named_imports", "export_clause"):
            names += [(_name(each["name"]) or "default", each) for each in node.children]
        elif node.type == "identifier":
            names.append(("default", node))
        elif node.type == "namespace_import":
            namespace = node.child(0).text
    return source, names, namespace


def _dynamic_imports(script: Script) -> Iterator[_Found]:
    data = script.source.data
    has_own_require = b"function require(" in data or b"(require," in data or b"(require)" in data
    for keyword in (b"import(",) if has_own_require else (b"import(", b"require("):
        for call in _calls_at(script, keyword):
            source = call["arguments"].child(0)
            if source.type == "string" and not _is_optional(call):
                yield source, *_bound_by(call)


def _calls_at(script: Script, text: bytes) -> list[Node]:
    """The innermost calls that start with this text."""
    if text not in script.source.data:
        return []
    starts = {found.start() for found in re.finditer(re.escape(text), script.source.data)}
    calls = [call for call in script.of("call_expression") if call.start in starts]
    return list({call.start: call for call in calls}.values())


def _is_optional(call: Node) -> bool:
    is_caught = any(node.type == "try_statement" and node["handler"] for node in call.outward())
    return is_caught or call.parent["property"].text == "catch"


def _bound_by(call: Node) -> tuple[list[tuple[str, Node]], str]:
    """The names or the namespace that `require(...)` or `await import(...)` is assigned to."""
    value = call.parent if call.child(0).type == "import" else call
    is_loaded = value is call or value.type == "await_expression"
    if not is_loaded or value.parent.type != "variable_declarator":
        return [], ""
    pattern = value.parent["name"]
    if pattern.type != "object_pattern":
        return [], pattern.text
    keys = (each["key"] or each for each in pattern.children)
    return [(key.text, key) for key in keys if "property_identifier" in key.type], ""


def _excused_lines(script: Script) -> set[int]:
    data, line = script.source.data, script.source.line
    found = (
        m for word in _EXPECTS_FAILURE if word in data for m in re.finditer(re.escape(word), data)
    )
    return {line(each.start()) + offset for each in found for offset in (0, 1)}


def _add_members(script: Script, namespaces: dict[str, Import], excused: set[int]) -> list[str]:
    """Records each `namespace.name(...)` call. Returns the names that are assigned to."""
    data, prefixes = script.source.data, tuple(f"{name}.".encode() for name in namespaces)
    near = (
        node for node in script.of("member_expression") if data.startswith(prefixes, node.start)
    )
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
    if _has_hidden_exports(script, statements):
        return None
    names = frozenset(name for statement in statements for name in _exported_by(statement))
    data = script.source.data
    if b"exports" in data and (common := _commonjs_exports(script)) != set():
        return None if common is None else names | common | {"default", "hasOwnProperty"}
    return names if statements or b"define(" not in data else None


def _has_hidden_exports(script: Script, statements: list[Node]) -> bool:
    """A component, a file that was not fully parsed, or TypeScript's `export = value`."""
    is_component = script.path.endswith((".vue", ".svelte"))
    is_assigned = any("=" in statement.marks for statement in statements)
    return is_component or is_assigned or script.source.tree.root_node.has_error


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
    return filter(None, map(_listed_name, statement.walk()))


def _listed_name(node: Node) -> str:
    """In JavaScript's grammar, `default` is a keyword and not a node."""
    if node.type == "export_specifier":
        return _name(node["alias" if "as" in node.marks else "name"]) or "default"
    return _name(node.child(0)) or "default" if node.type == "namespace_export" else ""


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
