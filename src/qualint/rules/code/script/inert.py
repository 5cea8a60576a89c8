"""Values that cannot carry SQL: numbers, dates, literals, and what is made only of those."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from enum import Enum, auto

from qualint.parsing.script import FUNCTIONS, NOTHING, Node
from qualint.rules.code.script import contents, nodes
from qualint.rules.code.script.annotations import Annotations
from qualint.rules.code.script.endpoints.requests import is_filled_by_client
from qualint.rules.code.script.names import Binding, Kind, assigned
from qualint.rules.code.script.number_checks import NumberChecks
from qualint.rules.code.script.unit import Unit

TEXTLESS = ("number", "true", "false", "null", "undefined", "unary_expression", "update_expression")

_GIVES_NO_TEXT = re.compile(
    r"Number|parseInt|parseFloat|BigInt|Boolean|toFixed|to(?:Number|Integer|SafeInteger)"
    r"|(?:lastI|i)ndexOf|findIndex|push|includes|has|some|every|test|Date|now|toISOString|getTime"
)
# With an argument, a function by one of these names may hand it back.
_MAKES_NO_TEXT = re.compile(
    r"randomUUID|uuid(?:v\d)?|unix|toISO(?:Date)?|to(?:SQLDate|Millis|DateString)"
    r"|get(?:UTC)?(?:FullYear|Month|Date|Hours|Minutes|Seconds)"
)
_LOGIN = re.compile(r"(?:req|request|ctx\.state)\??\.(?:user|session)$|jwt\.verify\(")
_TEXTLESS_MODULES = ("Math", "bcrypt", "bcryptjs", "argon2")
_DATE_PATTERN = re.compile(r"""["'`](?:YY|yy|MM|DD|dd|HH)[YyMDdHhmsSTZ :/.-]*["'`]""")
_LOADS_ROWS = re.compile(r"find\w*|get(?:Raw)?(?:One|Many)|query|execute|select|save|create")
# Methods that keep the content of their receiver, and which of their arguments can join it.
_KEEPS_CONTENT = {
    **dict.fromkeys(("toString", "trim", "slice", "substring", "substr", "split"), slice(0)),
    **dict.fromkeys(("toLowerCase", "toUpperCase", "filter", "sort", "reverse"), slice(0)),
    **dict.fromkeys(("replace", "replaceAll", "padStart"), slice(1, None)),
    **dict.fromkeys(("join", "concat"), slice(None)),
}
_MUTATES = ("push", "unshift", "splice", "fill")
_PARSING_PIPE = re.compile(r"\bParse(?:Int|Float|Bool|UUID|Enum)Pipe\b")
_MAX_STEPS = 300
_MAX_READS = 200

# The keys that lead from a value to the part of it that is asked about.
Path = tuple[str, ...]


def gives_no_text(call: Node) -> bool:
    """As with `parseInt` and `Math.min`."""
    name = nodes.called_name(call)
    if name in ("format", "toFormat"):
        return any(_DATE_PATTERN.fullmatch(given.text) for given in nodes.arguments(call)[-1:])
    if name in ("digest", "toString"):
        return nodes.string_of(nodes.argument(call, 0)) in ("hex", "base64", "base64url")
    if _MAKES_NO_TEXT.fullmatch(name):
        return not nodes.arguments(call)
    return bool(_GIVES_NO_TEXT.fullmatch(name)) or nodes.receiver(call).text in _TEXTLESS_MODULES


class Evidence(Enum):
    """What is taken as enough. Each takes in the one before."""

    PROOF = auto()
    TYPES = auto()  # written, or shown by every caller; nothing enforces them at run time
    # For a value outside quotes, where only a number makes a query that works: a type that is out
    # of sight, such as a column's or an imported one, is presumed to be that.
    UNSEEN_TYPES = auto()


class Inertness:
    def __init__(self, unit: Unit, evidence: Evidence) -> None:
        trusts_types = evidence is not Evidence.PROOF
        self._names = unit.names
        self._presumes = evidence is Evidence.UNSEEN_TYPES
        self._annotations = Annotations(unit, self._presumes) if trusts_types else None
        self._infers_types = trusts_types and unit.path.endswith(("ts", "tsx"))
        self._checks = NumberChecks(unit.names)
        self._members: dict[Node, dict[str, Node]] = {}
        self._open: set[tuple[Node, Path]] = set()
        self._steps = 0

    def holds(self, node: Node) -> bool:
        self._steps = 0
        return self._all([node], ())

    def _all(self, values: Iterable[Node], path: Path) -> bool:
        return all(self._is_inert(value, path) for value in values)

    def _is_inert(self, node: Node, path: Path) -> bool:
        """A value that is made from itself, as in `n = n + 1`, is as its other parts are."""
        if (node, path) in self._open:
            return True
        self._steps += 1
        if self._steps > _MAX_STEPS:
            return False
        self._open.add((node, path))
        is_inert = self._is_vouched_for(node, path) or self._judge(node, path)
        self._open.remove((node, path))
        return is_inert

    def _is_vouched_for(self, node: Node, path: Path) -> bool:
        if not path:
            return self._checks.guard(node)
        return self._presumes and (_is_row(node, path[0]) or _is_login(node))

    def _judge(self, node: Node, path: Path) -> bool:
        if node.type in TEXTLESS or node.type == "string":
            return True
        if node.type in nodes.CALLS:
            return gives_no_text(node) or self._call(node, path)
        if node.type in nodes.ACCESSES:
            return self._member(node["object"], nodes.key_of(node), path)
        if node.type in ("object", "array"):
            return self._collection(node, path)
        if binding := self._names.get(node):
            return self._name(binding, node, path)
        sources = _sources(node)
        return sources is not None and self._all(sources, path)

    def _collection(self, node: Node, path: Path) -> bool:
        if node.type == "array":
            return self._all(node.children, nodes.inside_item(path))
        fields = nodes.fields(node)
        is_plain = bool(path) and fields.keys().isdisjoint(("...", nodes.ANY_KEY))
        return is_plain and self._is_inert(fields.get(path[0], NOTHING), path[1:])

    def _member(self, owner: Node, key: str, path: Path) -> bool:
        if owner.type != "this":
            return key == "length" or self._is_inert(owner, (key, *path))
        return self._is_promised(self._own_member(owner, key), path)

    def _own_member(self, this: Node, name: str) -> Node:
        owner = nodes.this_of(this)
        if owner not in self._members:
            self._members[owner] = {nodes.key_of(each): each for each in owner["body"].children}
        return self._members[owner].get(name, NOTHING)

    def _call(self, call: Node, path: Path) -> bool:
        name, subject = nodes.called_name(call), nodes.receiver(call)
        if name == "map":
            items = contents.results(nodes.argument(call, 0))
            return items is not None and self._all(items, nodes.inside_item(path))
        if name == "String":
            return self._all(nodes.arguments(call), ())
        if subject.type != "this" and name in _KEEPS_CONTENT:
            return self._all([subject, *nodes.arguments(call)[_KEEPS_CONTENT[name]]], path)
        is_own = subject.type == "this"
        function = (
            self._own_member(subject, name) if is_own else self._names.value(nodes.callee(call))
        )
        return function.type in FUNCTIONS and self._returns(function, path)

    def _returns(self, function: Node, path: Path) -> bool:
        if self._annotations and self._annotations.rules_out_text(function["return_type"], path):
            return True
        results = contents.results(function)
        return bool(results) and self._all(results or (), path)

    def _name(self, binding: Binding, use: Node, path: Path) -> bool:
        whole_path = (*binding.path, *path)
        if self._is_promised(_declaration(binding), whole_path):
            return True
        writes, keeps_first = _writes_that_reach(binding, use)
        return (
            not _is_changed_in_place(binding)
            and all(self._is_inert_write(target, path) for target in writes)
            and (not keeps_first or self._starts_inert(binding, whole_path))
        )

    def _is_inert_write(self, target: Node, path: Path) -> bool:
        is_arithmetic = nodes.operator(target.parent) in ("-=", "*=", "/=", "%=", "|=")
        return is_arithmetic or (
            not target.parent.type.endswith("_pattern") and self._is_inert(assigned(target), path)
        )

    def _starts_inert(self, binding: Binding, path: Path) -> bool:
        if binding.kind is Kind.VARIABLE:
            default = binding.node.parent["right"]
            return self._all(filter(None, (binding.value, default)), path)
        if binding.kind is Kind.PARAMETER:
            return self._is_given_inert(binding, path)
        is_item = "of" in binding.scope.marks
        return is_item and self._is_inert(binding.listing, (nodes.ANY_KEY, *path))

    def _is_given_inert(self, parameter: Binding, path: Path) -> bool:
        if decorators := nodes.decorators(parameter.value):
            return any(_PARSING_PIPE.search(each.text) for each in decorators)
        if parameter.listing and parameter.position == 0:
            return self._is_inert(parameter.listing, (nodes.ANY_KEY, *path))
        # Today's callers prove nothing of the next one.
        given = contents.all_arguments(self._names, parameter) if self._annotations else []
        return bool(given) and self._all(given, path)

    def _is_promised(self, declaration: Node, path: Path) -> bool:
        """By its annotation, or by the type that TypeScript infers from a default."""
        if self._annotations and declaration["type"]:
            return self._annotations.rules_out_text(declaration["type"], path)
        return self._infers_types and declaration["value"].type in ("number", "true", "false")


def _sources(node: Node) -> list[Node] | None:
    """The expressions whose text can end up in this one's; None if that is not known."""
    sign = nodes.operator(node)
    if node.type == "binary_expression":
        return node.children[sign == "&&" :] if sign in ("+", *nodes.LOGICAL) else []
    if node.type == "ternary_expression":
        return [node["consequence"], node["alternative"]]
    if node.type == "template_string":
        return [part.child(0) for part in node.children if part.type == "template_substitution"]
    return node.children if node.type == "await_expression" else None


def _is_row(node: Node, key: str) -> bool:
    """Whether the key leads into what a database gave."""
    load = node.child(0) if node.type == "await_expression" else NOTHING
    if nodes.callee(load).text == "Promise.all":
        loads = enumerate(nodes.argument(load, 0).children)
        load = next((each for index, each in loads if str(index) == key), NOTHING)
    return any(_LOADS_ROWS.fullmatch(nodes.called_name(link)) for link in nodes.links(load))


def _is_login(node: Node) -> bool:
    """What the server itself has stored or signed about the user."""
    return bool(_LOGIN.match(node.text[:40]))


def _declaration(binding: Binding) -> Node:
    """Where its type stands. NestJS fills some parameters from the request, whatever their type."""
    if binding.kind is Kind.PARAMETER:
        return NOTHING if is_filled_by_client(binding.value) else binding.value
    around = binding.node.outward() if binding.kind is Kind.VARIABLE else ()
    return next((each for each in around if each.type == "variable_declarator"), NOTHING)


def _writes_that_reach(binding: Binding, use: Node) -> tuple[list[Node], bool]:
    """From the last that surely replaces the value; and whether there is none such."""
    writes = binding.writes
    before = bisect_right(writes, use.start, key=lambda write: write.parent.end)
    for index in reversed(range(max(before - _MAX_READS, 0), before)):
        statement = writes[index].parent.parent
        is_certain = statement.type == "expression_statement" and not statement.field
        if is_certain and writes[index].parent.marks == ("=",) and statement.parent.contains(use):
            return writes[index:], False
    return writes, True


def _is_changed_in_place(binding: Binding) -> bool:
    """By `value.key = ..`, `value.push(..)` or `Object.assign(value, ..)`."""
    return len(binding.reads) > _MAX_READS or any(
        (read.field == "object" and _is_mutation(read.parent))
        or nodes.called_name(nodes.call_given(read)) == "assign"
        for read in binding.reads
    )


def _is_mutation(access: Node) -> bool:
    while access.field == "object":
        access = access.parent
    is_assigned = access.field == "left" and access.parent.type.endswith("assignment_expression")
    return is_assigned or nodes.called_name(nodes.call_of(access)) in _MUTATES
