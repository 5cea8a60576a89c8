"""Lowers a JavaScript or TypeScript module: its functions, classes, imports and exports."""

from collections.abc import Iterator
from typing import ClassVar
from zlib import crc32

from qualint.analysis.frontends.javascript_expressions import (
    EXPRESSIONS,
    Lowerings,
    key_of,
    names_in,
)
from qualint.analysis.frontends.javascript_statements import (
    HOISTED,
    NAMED,
    STATEMENTS,
    Statements,
    declared_names,
)
from qualint.analysis.frontends.types import optional_fields, typescript_type
from qualint.analysis.ir import NOTHING, Function, Module, Node, Op, Trait
from qualint.parsing.javascript import FUNCTIONS, Script, qualified_name
from qualint.parsing.javascript import Node as Syntax
from qualint.parsing.patterns import regex

_MARKS = {"async": Trait.ASYNC, "*": Trait.GENERATOR, "get": Trait.PROPERTY}
_SIGNATURES = ("function_signature", "method_signature")
_NAMED_TYPES = ("interface_declaration", "type_alias_declaration")
_OBJECT = regex(r"(?s)\w+ (\w+)[^{|&]*(\{.*\});?$")
_PROMISE = regex(r"(?s): *Promise<.*>")
_THIS = Node(Op.NAME, "this")


def lower_javascript(script: Script) -> Module:
    lowering = _Definitions(script)
    exports = Node(Op.NAME, lowering.scopes.declare("exports"))
    body = [Node(Op.ASSIGN, "", (exports, Node(Op.RECORD))), *lowering.body(script.root.children)]
    scope = lowering.scopes.function
    return Module(
        is_python=False,
        body=Function(
            Op.FUNCTION, "", body, assignments=scope.assignments, traits=frozenset(scope.traits)
        ),
        exports=lowering.exports,
        star_imports=lowering.star_imports,
        imports=lowering.imports,
        handlers=lowering.handlers,
    )


class _Definitions(Statements):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.exports: dict[str, Node] = {}
        self.star_imports: list[str] = []
        self._overloaded = {key_of(each.child(0)) for each in script.of(*_SIGNATURES)}
        named_types = (each.text for each in script.of(*_NAMED_TYPES))
        self._types = {found[1]: found[2] for text in named_types if (found := _OBJECT.match(text))}
        for name in self._types:  # or they would pass for a library's global classes
            self.scopes.declare(name)

    def _declaration(self, node: Syntax) -> Node:
        lower = self._function if node.type in HOISTED else self._class
        return self.bind(node["name"].text, lower(node), self.at(node))

    def _enum(self, node: Syntax) -> Node:
        return self.bind(node["name"].text, Node(Op.CONSTANT, "enum"))

    def _function(self, node: Syntax) -> Node:
        receiver, decorators = _receiver(node), self._decorators(node)
        with self.scopes.enter_function(qualified_name(node)) as scope:
            if receiver or node.type != "arrow_function":
                self.scopes.assign(self.scopes.declare("this"))
            parameters = [Node(Op.PARAMETER, "this", (NOTHING, NOTHING))] if receiver else []
            body: list[Node] = []
            given = node["parameters"].children or [node["parameter"]]
            parameters += [self._parameter(each, body) for each in filter(None, given)]
            body += self._function_body(node["body"])
        traits = frozenset((*scope.traits, *self._traits(node)))
        returns = _declared_type(node["return_type"])
        details = (parameters, decorators, returns, scope.assignments, receiver, traits)
        digest = crc32(self.source.data[node.start : node.end])
        return Function(Op.FUNCTION, scope.name, body, self.at(node), 0, *details, digest)

    def _function_body(self, body: Syntax) -> list[Node]:
        if body.type == "statement_block" or not body:
            return self.body(body.children)
        return [Node(Op.RETURN, "", (self.lower(body),), self.at(body))]

    def _traits(self, node: Syntax) -> Iterator[str]:
        yield from (_MARKS[mark] for mark in node.marks if mark in _MARKS)
        if _PROMISE.fullmatch(node["return_type"].text):
            yield Trait.PROMISE
        if node["name"].text in self._overloaded:
            yield Trait.OVERLOADED
        if node["body"].end - node["body"].start < 80 and not node["body"].text.strip("{} \t\n"):
            yield Trait.EMPTY

    def _parameter(self, node: Syntax, prologue: list[Node]) -> Node:
        """Adds to `prologue` what the parameter does: destructuring, or setting a field."""
        pattern = node["pattern"] or node["left"] or node
        stars = "*" if pattern.type == "rest_pattern" else ""
        pattern = pattern.child(0) if stars else pattern
        names = [self.scopes.declare(name) for name in names_in(pattern)]
        if pattern.type == "identifier":
            value = Node(Op.NAME, self.scopes.assign(names[0]))
        else:
            value = Node(Op.NAME, self.scopes.temporary())
            prologue.append(self.assign(pattern, value))
        if _is_also_a_field(node):
            field = Node(Op.ATTRIBUTE, value.text, (_THIS,))
            prologue.append(Node(Op.ASSIGN, "", (field, value)))
        return self._declared(node, stars + value.text, node["value"] or node["right"])

    def _declared(self, node: Syntax, name: str, default: Syntax) -> Node:
        declared = _declared_type(node["type"], "?" in node.marks)
        written = node["type"].text.lstrip(": ")
        object_type = written if written.startswith("{") else self._types.get(written)
        if object_type and (fields := optional_fields(object_type)):
            names = (Node(Op.STRING, each) for each in fields)
            declared = Node(Op.TYPE, declared.text, (declared.args[0], *names))
        parts = [declared, self.lower(default), *self._decorators(node)]
        return Node(Op.PARAMETER, name, parts, self.at(node))

    def _decorators(self, node: Syntax) -> list[Node]:
        """In TypeScript, those of a method come before it, and of a class before `export`."""
        found = [each for each in node.children if each.type == "decorator"]
        if node.parent.type in ("class_body", "export_statement"):
            siblings = node.parent.children
            index = siblings.index(node)
            while index and siblings[index - 1].type == "decorator":
                index -= 1
                found.append(siblings[index])
        return [self.lower(each.child(0)) for each in found]

    def _class(self, node: Syntax) -> Node:
        heritage = (each.child(0) for each in node.children if each.type == "class_heritage")
        bases = self.lower_all(each["value"] or each for each in heritage)
        members = [self._class_member(each) for each in node["body"].children]
        head = (Node(Op.LIST, "", bases), Node(Op.LIST, "", self._decorators(node)))
        return Node(Op.CLASS, qualified_name(node), [*head, *members], self.at(node))

    def _class_member(self, node: Syntax) -> Node:
        name = "" if "set" in node.marks else key_of(node["name"] or node["property"])
        if node.type in ("method_definition", "abstract_method_signature"):
            return Node(Op.KEYWORD, name, (self._function(node),))
        if node["value"].type in FUNCTIONS:
            return Node(Op.KEYWORD, name, (self._function(node["value"]),))
        if node.type.endswith("field_definition"):
            return Node(Op.KEYWORD, name, (self._declared(node, "", node["value"]),))
        return Node(Op.KEYWORD, "", (self.lower(node["body"]),))

    def _import(self, node: Syntax) -> Node:
        module = self.imported(key_of(node["source"] or node.child(0)["source"]))
        steps = [NOTHING]
        for name in (each for each in node.walk() if each.type == "identifier"):
            if not (name.field == "name" and name.parent["alias"]):
                self.scopes.declare(name.text)
                steps.append(self.bind(name.text, _imported_name(name.parent, module)))
        return Node(Op.SEQUENCE, "", steps)

    def _export(self, node: Syntax) -> Node:
        if node["source"] or node.child(0).type == "export_clause":
            self._export_names(node)
            return NOTHING
        declaration = node["declaration"]
        if not declaration:
            name = "default" if "default" in node.marks else "exports"
            self.exports[name] = Node(Op.NAME, self.scopes.declare(name))
            return self.bind(name, self.lower(node["value"] or node.child(0)), self.at(node))
        for name in declared_names(declaration):
            self.exports["default" if "default" in node.marks else name] = Node(Op.NAME, name)
        return self.lower(declaration)

    def _export_names(self, node: Syntax) -> None:
        module = self.imported(key_of(node["source"])) if node["source"] else None
        clause = node.child(0)
        if module and clause.type == "string":
            self.star_imports.append(module.text)
        elif module and clause.type == "namespace_export":
            self.exports[key_of(clause.child(0))] = module
        else:
            for each in clause.children:
                name = key_of(each["name"])
                value = Node(Op.ATTRIBUTE, name, (module,)) if module else Node(Op.NAME, name)
                self.exports[key_of(each["alias"]) or name] = value

    lowerings: ClassVar[Lowerings] = {
        **EXPRESSIONS,
        **STATEMENTS,
        **dict.fromkeys(FUNCTIONS, _function),
        **dict.fromkeys(NAMED, _declaration),
        "class": _class,
        "enum_declaration": _enum,
        "import_statement": _import,
        "export_statement": _export,
    }


def _is_also_a_field(parameter: Syntax) -> bool:
    has_access = any(each.type == "accessibility_modifier" for each in parameter.children)
    return has_access or "readonly" in parameter.marks


def _imported_name(holder: Syntax, module: Node) -> Node:
    if holder.type == "import_specifier":
        return Node(Op.ATTRIBUTE, key_of(holder["name"]), (module,))
    return Node(Op.ATTRIBUTE, "default", (module,)) if holder.type == "import_clause" else module


def _receiver(function: Syntax) -> str:
    is_field = function.parent.type.endswith("field_definition")
    member = function.parent if is_field else function
    if "static" in member.marks:
        return "class"
    # Without classes: a constructor function, or a function in an object or its prototype.
    is_held = function.parent.type in ("pair", "assignment_expression", "program")
    is_plain = function.type in ("function_expression", "function_declaration")
    is_method = "method_" in function.type or (is_plain and is_held and "this" in function.text)
    return "instance" if is_field or is_method else ""


def _declared_type(annotation: Syntax, is_optional: bool = False) -> Node:
    if annotation.type != "type_annotation":
        return NOTHING
    return typescript_type("undefined | " * is_optional + annotation.text.lstrip(": "))
