"""From the expressions of one file to terms that another file can follow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from qualint.parsing.script import FUNCTIONS, NOTHING, Node
from qualint.rules.code.script import names, nodes
from qualint.rules.code.script.endpoints import shapes
from qualint.rules.code.script.endpoints.model import Kind, Term
from qualint.rules.code.script.endpoints.passes import Passes
from qualint.rules.code.script.endpoints.reads import first_reads
from qualint.rules.code.script.endpoints.requests import Requests
from qualint.rules.code.script.unit import Unit

# These give back their receiver, or as good as.
_CHAINING = ("bind", "use", "route", "routes", "basePath", "prefix", "withTypeProvider", "register")
_FIELDS = ("public_field_definition", "field_definition")
_CHOICES = ("ternary_expression", "array")
_MAX_ITEMS = 200
_MAX_TEXT = 12  # only words such as "json" and "query" matter


class Terms:
    """Each expression gets one term, made on first request."""

    def __init__(self, unit: Unit) -> None:
        self.table = [Term()]
        self._unit = unit
        self._known: dict[object, int] = {NOTHING: 0}
        requests = Requests(unit)
        self.reads = first_reads(unit, requests)
        self._passes = Passes(unit, requests)
        self._returns: dict[Node, list[Node]] = defaultdict(list)
        for node in unit.script.of("return_statement"):
            self._returns[node.function].append(node.child(0))

    def add(self, term: Term) -> int:
        self.table.append(term)
        return len(self.table) - 1

    def all(self, given: Iterable[Node]) -> tuple[int, ...]:
        return tuple(filter(None, map(self.of, given)))[:_MAX_ITEMS]

    def of(self, node: Node) -> int:
        if node not in self._known:
            self._known[node] = 0  # ends a cycle
            self._known[node] = self._convert(node)
        return self._known[node]

    def member(self, owner: int, *keys: str) -> int:
        for key in keys:
            owner = self._shared(Kind.MEMBER, key, owner)
        return owner

    def imported(self, source: Node, *keys: str) -> int:
        return self.member(self._shared(Kind.IMPORT, nodes.string_of(source) or ""), *keys)

    def named(self, name: str, scope: Node) -> int:
        binding = self._unit.names.find(name, scope)
        if binding is None:
            return self._shared(Kind.OPAQUE, name)
        if binding not in self._known:
            self._known[binding] = 0
            self._known[binding] = self._bound(binding)
        return self._known[binding] or self._known.get(binding.value, 0)

    def _shared(self, kind: Kind, name: str, of: int = 0) -> int:
        if (kind, name, of) not in self._known:
            self._known[kind, name, of] = self.add(Term(kind, name, of))
        return self._known[kind, name, of]

    def _start(self, node: Node, kind: Kind) -> tuple[int, Term]:
        """Make the term known before its parts, which may refer back to it."""
        self._known[node] = index = self.add(Term(kind))
        return index, self.table[index]

    def _convert(self, node: Node) -> int:
        kind = node.type
        if kind in nodes.MENTIONS:
            return self.named(node.text, node.scope)
        if kind in nodes.ACCESSES:
            return self.member(self.of(node["object"]), nodes.key_of(node))
        if kind in nodes.CALLS:
            return self._call(node)
        if kind in FUNCTIONS:
            return self._function(node)
        if kind in (*nodes.CLASSES, "this"):
            return self.of(nodes.this_of(node)) if kind == "this" else self._class(node)
        return self._literal(node)

    def _literal(self, node: Node) -> int:
        kind = node.type
        if kind in ("await_expression", "spread_element", "assignment_expression"):
            return self.of(node["right"] or node.child(0))
        if kind == "object":
            return self._object(node)
        if kind in _CHOICES or nodes.is_logical(node):
            items = self.all(child for child in node.children if child.field != "condition")
            return self.add(Term(Kind.LIST, items=items))
        is_word = kind == "string" and node.end - node.start <= _MAX_TEXT
        return self._shared(Kind.TEXT, node.text[1:-1]) if is_word else 0

    def _bound(self, binding: names.Binding) -> int:
        name = binding.node.text
        if binding.kind is names.Kind.IMPORT:
            index = self.imported(binding.value, *binding.path)
        elif binding.kind in (names.Kind.VARIABLE, names.Kind.DEFINITION):
            given = binding.value or next(map(names.assigned, binding.writes), NOTHING)
            index = self.member(self.of(given), *binding.path)
        else:
            is_first = binding.kind is names.Kind.PARAMETER and binding.position == 0
            return self._shared(Kind.PARAMETER, name, self.of(binding.scope) if is_first else 0)
        if index:
            self.table[index].alias = self.table[index].alias or name
            self._add_assigned_members(self.table[index], binding)
        return index

    def _add_assigned_members(self, term: Term, binding: names.Binding) -> None:
        """`controller.create = ..`."""
        if term.kind in (Kind.OBJECT, Kind.FUNCTION, Kind.CLASS):
            for access in (read.parent for read in binding.reads if read.field == "object"):
                if access.field == "left" and access.parent.type == "assignment_expression":
                    term.fields[nodes.key_of(access)] = self.of(names.assigned(access))

    def _call(self, call: Node) -> int:
        name, subject = nodes.called_name(call), nodes.receiver(call)
        if names.required(call):
            return self.imported(nodes.argument(call, 0))
        if subject and (name in _CHAINING or shapes.route_path(self._unit, call)):
            return self.of(subject)
        if name == "freeze":
            return self.of(nodes.argument(call, 0))
        index, term = self._start(call, Kind.CALL)
        term.of, term.items = self.of(nodes.callee(call)), self.all(nodes.arguments(call))
        return index

    def _object(self, node: Node) -> int:
        index, term = self._start(node, Kind.OBJECT)
        for part in node.children[:_MAX_ITEMS]:
            if part.type == "spread_element":
                term.items += self.all([part])
            else:
                computed = part["key"].type == "computed_property_name"
                key = (
                    nodes.last_name(part["key"].child(0)).lower()
                    if computed
                    else nodes.key_of(part)
                )
                term.fields[key] = self.of(part["value"] or part)
        return index

    def _function(self, node: Node) -> int:
        index, term = self._start(node, Kind.FUNCTION)
        body = node["body"]
        term.items = self.all(self._returns[node] if body.type == "statement_block" else [body])
        term.passes = self._passes.of(node, self.of)
        if node in self.reads:
            term.name, term.reads = nodes.qualified_name(node), tuple(self.reads[node])
        term.has_handler_shape = shapes.has_handler_shape(node)
        return index

    def _class(self, node: Node) -> int:
        index, term = self._start(node, Kind.CLASS)
        heritage = next((c for c in node.children if c.type == "class_heritage"), NOTHING).child(0)
        term.name, term.items = node["name"].text, self.all([heritage["value"] or heritage])
        for part in node["body"].children:
            if part.type == "method_definition":
                term.fields[nodes.key_of(part)] = self.of(part)
            elif part.type in _FIELDS:
                term.fields[nodes.key_of(part)] = self.of(part["value"]) or self.type_of(part)
                term.decorators += self.all(map(_decorator_name, nodes.decorators(part)))
        for key, given in self._constructed(node):
            term.fields[key] = term.fields.get(key) or given
        term.decorators = tuple(sorted(set(term.decorators)))
        return index

    def _constructed(self, node: Node) -> Iterator[tuple[str, int]]:
        """The fields that a constructor declares as parameters, or assigns."""
        for method in node["body"].children:
            if method["name"].text == "constructor":
                for parameter in nodes.parameters(method):
                    if parameter["type"]:
                        yield nodes.pattern_of(parameter).text, self.type_of(parameter)
                for write in (statement.child(0) for statement in method["body"].children):
                    if write["left"]["object"].type == "this":
                        yield nodes.key_of(write["left"]), self.of(write["right"])

    def type_of(self, node: Node) -> int:
        """The class that an annotation names, if it is a plain name."""
        first, *rest = nodes.type_text(node).partition("<")[0].split(".")
        if not first.isidentifier() or not self._unit.names.find(first, node.scope):
            return 0
        return self.member(self.named(first, node.scope), *rest)


def _decorator_name(decorator: Node) -> Node:
    return nodes.callee(decorator) or decorator
