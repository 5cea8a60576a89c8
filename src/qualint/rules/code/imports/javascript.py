"""The imports and the exports of a JS/TS file, as an ES module or as CommonJS."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from qualint.parsing.javascript import Node, Script
from qualint.parsing.javascript.declarations import NAMES, Declarations
from qualint.parsing.javascript.nodes import call_taking
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports import LONG_TRY, Import, Module

_DECLARED = re.compile(
    r"(?:(?:declare|abstract|async|const(?=\s+enum))\s+)*\w+[\s*]+(?:type\s+(?=[\w$]+\s*=))?([\w$]+)"
)
_VARIABLES = r"declare (?:const|let|var) "
_EXPECTS_FAILURE = re.compile(
    rb"@(?:ts-ignore|ts-expect-error|vite-ignore)|FlowFixMe|(?:web|turbo)packIgnore|no-unresolved"
)
_AUGMENTED = r"\b(?:interface|type|const|function|class|enum) ([\w$]+)"
# The load is expected to fail, or runs in a browser that a test drives.
_NOT_LOADED_HERE = re.compile(
    rb"(?s)[\w.]+\.(?:throws|rejects|evaluate)|expect.*\.(?:rejects|toThrow|to\.throw)"
)
_PROBES = re.compile(r"typeof (?:exports|module|require)\b|(?i:exist)")
_FLAG = re.compile(r"\.env\.|\b[A-Z][A-Z_]+\b")
_MOCK = re.compile(rb"""ock(?:Module|\.module)?\(\s*(?:import\()?["'`]([^"'`]+)["'`]\)?\s*,""")
# Where `../package.json` is depends on where the build puts the file that reads it. A call after
# `||` is only a fallback.
_LOAD = re.compile(
    rb"(?<!\|\| )"
    rb"""(?:import|require)\((?:\s|/\*.*?\*/)*+(["'])[^"'\n]*+(?<!\.\./package\.json)\1\s*[,)]"""
)
_EXPORTS_MORE = rb"export\s+(?:type\s+)?[*=]|exports|define\("
_HIDDEN_EXPORTS = rb"define\(|\(module[,)]|module\[|\nthis\.|\)\(this[,)]|\beval\("
_WORD = re.compile(r"[\w$]+")
_JSDOC_TYPES = re.compile(r"@(?:typedef|callback)\b(?:[^@*]|\*(?!/))*+")  # these are exported
_OWN_REQUIRE = rb"require(?:(?<=function require)|(?<=[(,]require)[,)]|(?<=, require)[,)]| =>)"
_OWN_REQUIRE += rb"|require ?= ?\w*\.?createRequire\((?!import\.meta\.url|__filename)"
_SET_ON_REQUIRED = re.compile(r"require\([^()]*\)\.([\w$]+) ?=[^=]")
_EXTENDED_OR_PROBED = re.compile(r"""(?:\.assign\(|\.extend\(|["'] in )([\w$]+)""")
_GAINS_DEFAULT = r"\.worker\.\w+$|\.cts$"  # from a worker loader, or as CommonJS
_LOADERS = ("require(", "await import(")
_NOT_OURS = ("node:", "react", "fs", "path")  # saves looking at their many uses
_WHOLE = {"identifier": "default", "namespace_import": ""}  # `import a` and `import * as a`


def collect(file: CodeFile) -> Module:
    script = file.script
    assert script
    found = list(_required(script, imports(file)))
    exporting = [node for node in script.root.children if node.type == "export_statement"]
    stars = [node["source"].text[1:-1] for node in exporting if "*" in node.marks]
    blocks = [node.text for node in script.of("ambient_declaration") if " module " in node.text]
    assigned = _add_members(script, found) + re.findall(_AUGMENTED, "".join(blocks))
    assigned += _SET_ON_REQUIRED.findall(script.source.text)
    exports = _exports(script, exporting)
    if exports is not None and re.search(_GAINS_DEFAULT, file.path):
        exports |= {"default"}
    return Module(found, exports, stars, assigned)


def _expects_failure(script: Script, first: int, last: int) -> bool:
    """Whether a comment on these lines, or on the one before, tells a tool to allow an error."""
    data, starts = script.source.data, script.source.line_starts
    end = starts[last] if last < len(starts) else len(data)
    return bool(_EXPECTS_FAILURE.search(data, starts[max(first - 2, 0)], end))


def _required(script: Script, found: Iterable[Import]) -> Iterator[Import]:
    data = script.source.data
    mocked = _MOCK.findall(data)
    for each in found:
        first = min(each.names[0][1], each.line) if each.names else each.line
        if mocked and each.specifier.encode() in mocked:  # the mock decides what it exports
            if b"virtual" not in data:
                yield Import(each.specifier, each.line)
        elif not _expects_failure(script, first, each.line):
            yield each


def imports(file: CodeFile) -> Iterator[Import]:
    """Static imports and re-exports, then the calls of `import` and `require` that must succeed."""
    assert file.script
    line = file.script.source.line
    for source, bound in (*_static_imports(file.script), *_dynamic_imports(file.script)):
        names = [(name, line(local.start), local.text) for name, local in bound]
        is_flagged = source.parent.type == "arguments" and _is_tested(source, _FLAG)
        yield Import(source.text[1:-1], line(source.start), names, is_unsure=is_flagged)


def _name(node: Node) -> str:
    """In JavaScript's grammar, `default` is a keyword and not a node."""
    return node.text.strip("\"'") or "default"


def _static_imports(script: Script) -> Iterator[tuple[Node, list[tuple[str, Node]]]]:
    for statement in script.of("import_statement", "export_statement"):
        clause = statement.child(0)
        if statement.parent is script.root and (source := statement["source"] or clause["source"]):
            # With an attribute, it may be loaded as text or bytes.
            is_module = statement.children[-1].type != "import_attribute"
            yield source, _imported_names(clause) if is_module else []


def _imported_names(clause: Node) -> list[tuple[str, Node]]:
    """Each with the node of its local name."""
    bound = []
    for node in clause.children if clause.type == "import_clause" else (clause,):
        if node.type in ("named_imports", "export_clause"):
            bound += [(_name(each["name"]), each["alias"] or each) for each in node.children]
        elif node.type in _WHOLE:
            bound.append((_WHOLE[node.type], node.child(0) or node))
    return bound


def _dynamic_imports(script: Script) -> Iterator[tuple[Node, list[tuple[str, Node]]]]:
    data, calls = script.source.data, [node.parent for node in script.of("import")]
    if b"require(" in data and not re.search(_OWN_REQUIRE, data):
        calls = script.of("call_expression")
    for call in calls:
        is_load = _LOAD.match(data, call.start) and not call.child(0).children
        if is_load and not (_is_optional(call) or _is_not_loaded(call, data)):
            yield call["arguments"].child(0), _bound_by(call)


def _is_optional(call: Node) -> bool:
    """In a long `try` block, only a package may be."""
    is_own = call["arguments"].child(0).text[1:2] == "." and call.function.type != "program"
    tries = (node for node in call.outward() if node.type == "try_statement" and node["handler"])
    is_caught = any(len(node["body"].children) < LONG_TRY or not is_own for node in tries)
    return is_caught or _is_tested(call, _PROBES) or call.parent["property"].text == "catch"


def _is_tested(inner: Node, pattern: re.Pattern[str]) -> bool:
    """Whether it is under a condition that has this pattern."""
    tests = (node["left" if "&&" in node.marks else "condition"] for node in inner.outward())
    return any(pattern.search(test.text) for test in tests)


def _is_not_loaded(call: Node, data: bytes) -> bool:
    """As in `expect(() => require("a")).toThrow()`."""
    takers = filter(None, map(call_taking, (call, call.function)))
    return any(_NOT_LOADED_HERE.match(data, node.start, node.end + 20) for node in takers)


def _bound_by(call: Node) -> list[tuple[str, Node]]:
    """The names or the namespace that `require(...)` or `await import(...)` is assigned to."""
    is_import = call.child(0).type == "import"
    value = call.parent if is_import else call
    is_module = is_import == (value.type == "await_expression")
    if value.parent.type != "variable_declarator" or not is_module:
        return []
    pattern = value.parent["name"]
    if pattern.type != "object_pattern":
        return [("", pattern)]
    pairs = ((each["key"] or each, each["value"] or each) for each in pattern.children)
    return [(key.text, local) for key, local in pairs if "property_identifier" in key.type]


def _add_members(script: Script, found: list[Import]) -> list[str]:
    """Records each `namespace.name(...)` call. Returns the names that are assigned to."""
    spaces = _namespaces(script, found)
    uses = _members_of(script, spaces)
    for node in _first_calls(script, uses) if uses else ():
        if not _expects_failure(script, line := script.source.line(node.start), line):
            spaces[node.child(0).text].names.append((node["property"].text, line, ""))
    return sorted({node["property"].text for node in uses if node.field == "left"})


def _namespaces(script: Script, found: list[Import]) -> dict[str, Import]:
    spaces = {local: each for each in found for name, _, local in each.names if not name}
    unsure = _EXTENDED_OR_PROBED.findall(script.source.text) if spaces else ()
    return {local: each for local, each in spaces.items() if local not in unsure}


def _members_of(script: Script, namespaces: dict[str, Import]) -> list[Node]:
    ours = [name for name, each in namespaces.items() if not each.specifier.startswith(_NOT_OURS)]
    data, prefixes = script.source.data, tuple(f"{name}.".encode() for name in ours)
    nodes = script.of("member_expression") if ours else ()
    return [n for n in nodes if data.startswith(prefixes, n.start) and not n.child(0).children]


def _first_calls(script: Script, uses: list[Node]) -> Iterator[Node]:
    """A name that is also read, or called with `?.`, may be optional."""
    read = {node.text for node in uses if node.field != "function" or "?." in node.parent.marks}
    declared = cache(lambda: Declarations(script))
    for node in {node.text: node for node in reversed(uses) if node.text not in read}.values():
        variable = declared().find(node.child(0))
        if not variable or variable.name.parent["value"].text.startswith(_LOADERS):
            yield node


def _exports(script: Script, statements: list[Node]) -> frozenset[str] | None:
    source, data = script.source, script.source.data
    if source.component or any("=" in statement.marks for statement in statements):  # `export = a`
        return None
    if source.tree.root_node.has_error:  # any word may be an export
        return None if re.search(_EXPORTS_MORE, data) else frozenset(_WORD.findall(source.text))
    names = frozenset[str]().union(*map(_exported_by, statements))
    names = names.union(*map(_WORD.findall, _JSDOC_TYPES.findall(source.text)))
    if (common := _commonjs_exports(script)) != set():
        return None if common is None else names | common | {"default"}
    return names if statements or not re.search(_HIDDEN_EXPORTS, data) else None


def _exported_by(statement: Node) -> Iterable[str]:
    declaration = statement["declaration"]
    if "default" in statement.marks:
        return ["default"]
    if declaration.type in ("lexical_declaration", "variable_declaration"):
        patterns = (each["name"] for each in declaration.children)
        return (n.text for pattern in patterns for n in pattern.walk() if n.type in NAMES)
    if declaration["name"]:
        return [declaration["name"].text.partition(".")[0]]
    if declaration:  # the tree has no nodes inside a type or a `declare`
        text = re.sub(r"(?s)/\*.*?\*/", " ", declaration.text[:200])
        more = re.findall(r", *([\w$]+) *:", text) if re.match(_VARIABLES, text) else []
        return [*_DECLARED.findall(text)[:1], *more]
    return _listed_names(statement.child(0))


def _listed_names(clause: Node) -> list[str]:
    if clause.type == "namespace_export":
        return [_name(clause.child(0))]
    listed = clause.children if clause.type == "export_clause" else ()
    return [_name(each["alias" if "as" in each.marks else "name"]) for each in listed]


def _commonjs_exports(script: Script) -> set[str] | None:
    """None unless every `exports` is a key, names a property or is assigned a plain object."""
    starts = {found.start() for found in re.finditer(b"exports(?!:)", script.source.data)}
    nodes = script.of("identifier", "property_identifier") if starts else ()
    named = (node for node in nodes if node.start in starts and node.text == "exports")
    uses = (node.parent if node.field == "property" else node for node in named)
    found = list(map(_exported_through, uses))
    names = set[str]().union(*filter(None, found))
    return None if None in found or "__proto__" in names else names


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
