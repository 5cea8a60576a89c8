"""code.error-handling: a caught error that reaches an HTTP response."""

import re
from collections.abc import Iterator
from functools import cached_property

from qualint.model import Finding
from qualint.parsing.script import FUNCTIONS, NOTHING, Node
from qualint.rules.code.declared.error_handling import ERROR_MAYBE_SENT, ERROR_SENT_TO_CLIENT
from qualint.rules.code.script import nodes
from qualint.rules.code.script.catches import Handler, error_reads, handlers
from qualint.rules.code.script.endpoints import shapes
from qualint.rules.code.script.endpoints.passes import is_schema_call
from qualint.rules.code.script.flow import stored_in
from qualint.rules.code.script.narrowing import Narrowing, asks_environment
from qualint.rules.code.script.unit import Unit
from qualint.workspace.file_kinds import FileKind as Kind
from qualint.workspace.file_kinds import kind_of

_TELLING = ("message", "stack", "toString", "sqlMessage", "sql")
_KEEPS_TEXT = ("toString", "trim", "slice", "substring", "split", "join", "replace", "toLowerCase")
_SPELLS_OUT = ("String", "stringify", "inspect", "serializeError")
_CONTAINERS = (
    *("object", "array", "spread_element", "template_string", "template_substitution"),
    "await_expression",
)
_HARMLESS = ("next", "json")
_CHECKS_A_SIGNATURE = ("constructEvent", "constructEventAsync")
_READS_THE_REQUEST = ("text", "arrayBuffer", "buffer", "getRawBody", "headers")
_SENDS = ("send", "json", "jsonp", "end", "write")

_ERROR = re.compile(r"_?(?:e|err|error|exception)")
_HTTP_EXCEPTIONS = ("HttpException", "InternalServerErrorException", "BadRequestException")
_RESPONSE_CLASSES = ("Response", "NextResponse")

# An expression, the part of the error that it holds, and whether it is the error itself.
_Trace = tuple[Node, str, bool]


def check(unit: Unit) -> Iterator[Finding]:
    responses = _Responses(unit)
    found: dict[Node, Finding] = {}
    caught = [(h.error, False) for h in handlers(unit) if not _only_validates(unit, h)]
    for error, is_middleware in [*caught, *((each, True) for each in _middleware_errors(unit))]:
        for response, text in _Tracer(unit, responses, error).leaks():
            is_sure = not is_middleware or text.endswith("stack")
            statement = nodes.statement_of(response)
            if is_sure or statement not in found:
                rule = ERROR_SENT_TO_CLIENT if is_sure else ERROR_MAYBE_SENT
                message = f"`{text}` is sent to the client, whatever the error is."
                found[statement] = unit.finding(rule, statement, message)
    yield from found.values()


def _only_validates(unit: Unit, handler: Handler) -> bool:
    """All that such a `try` can throw is written for the client."""
    tried = handler.node.parent["body"] if handler.node.type == "catch_clause" else NOTHING
    calls = [node for node in tried.walk() if node.type in nodes.CALLS]
    others = [call for call in calls if not is_schema_call(unit, call)]
    is_harmless = all(nodes.called_name(call) in _HARMLESS for call in others)
    return (len(others) < len(calls) and is_harmless) or _only_checks_a_signature(tried, calls)


def _only_checks_a_signature(tried: Node, calls: list[Node]) -> bool:
    """Of a webhook: it is the last step, and those before it only gather what it needs."""
    checks = [call for call in calls if nodes.called_name(call) in _CHECKS_A_SIGNATURE]
    waits = (call for call in calls if call.parent.type == "await_expression")
    return any(tried.children[-1].contains(check) for check in checks) and all(
        call in checks or nodes.called_name(call) in _READS_THE_REQUEST for call in waits
    )


def _middleware_errors(unit: Unit) -> Iterator[Node]:
    """Those of a test's own little application are meant to show everything."""
    for function in unit.functions if kind_of(unit.path) is not Kind.TEST else ():
        names = nodes.parameter_names(function)
        given_to = nodes.called_name(nodes.call_given(function))
        is_express = len(names) == 4 and (given_to == "use" or _ERROR.fullmatch(names[0]))
        if is_express or (given_to in ("setErrorHandler", "onError") and len(names) > 1):
            yield nodes.pattern_of(nodes.parameters(function)[0])


class _Tracer:
    """Follows the text of one error outwards and onwards."""

    def __init__(self, unit: Unit, responses: "_Responses", error: Node) -> None:
        self._unit = unit
        self._responses = responses
        self._error = error
        self._reads = error_reads(unit, error)
        self._narrowing = Narrowing(unit, self._reads, error.scope)

    def leaks(self) -> Iterator[tuple[Node, str]]:
        """Each response, with the part of the error that is in it."""
        pending = [(read, self._error.text, True) for read in self._named(self._error)]
        pending += self._parts(self._error)
        seen = set()
        while pending:
            node, text, is_whole = state = pending.pop()
            if state in seen or self._narrowing.protects(node):
                continue
            seen.add(state)
            if response := self._responses.sending(node):
                yield response, text
            else:
                pending += self._steps(node, text, is_whole)

    def _steps(self, node: Node, text: str, is_whole: bool) -> list[_Trace]:
        if node.field == "object":
            return _members(node.parent, text, is_whole)
        if target := stored_in(node):
            onward = [(read, text, is_whole) for read in self._named(target)]
            return onward + (self._parts(target) if is_whole else [])
        outer = _enclosing_value(node)
        is_choice = outer.type == "ternary_expression" or nodes.is_logical(outer)
        return [(outer, text, is_whole and is_choice)] if outer else []

    def _named(self, target: Node) -> list[Node]:
        """The later reads of a name, or of the object whose property is set."""
        binding = self._unit.names.get(nodes.root_of(target))
        if binding is None:
            return []
        ends = (write.start for write in binding.writes if self._replaces(write, target))
        end = next(ends, binding.scope.end)
        reads = [read for read in binding.reads if target.end <= read.start < end]
        return [r for r in reads if target.type not in nodes.ACCESSES or r.field != "object"]

    def _replaces(self, write: Node, target: Node) -> bool:
        """Whether a later assignment always drops the text, or does so in production."""
        if write.start <= target.start or write.parent.marks != ("=",):
            return False
        statement = nodes.statement_of(write)
        conditions = (outer["condition"] for outer in statement.outward())
        is_certain = statement.parent.type == "statement_block" and statement.parent.contains(
            target
        )
        return is_certain or any(map(asks_environment, conditions))

    def _parts(self, pattern: Node) -> list[_Trace]:
        parts = nodes.elements(pattern) if pattern.type == "object_pattern" else ()
        telling = ((key, name) for key, name, _ in parts if key in _TELLING)
        return [(read, key, False) for key, name in telling for read in self._named(name)]


def _members(access: Node, text: str, is_whole: bool) -> list[_Trace]:
    key = nodes.key_of(access)
    if is_whole and key in _TELLING:
        return [(nodes.call_of(access) or access, nodes.shown(access), False)]
    return [(nodes.call_of(access), text, False)] if key in _KEEPS_TEXT else []


def _enclosing_value(node: Node) -> Node:
    """The expression whose value holds this one's."""
    parent = node.parent
    if parent.type == "binary_expression":
        passes = ("+", "||", "??") if node.field == "left" else ("+", *nodes.LOGICAL)
        return parent if nodes.operator(parent) in passes else NOTHING
    if parent.type == "pair":
        return parent if nodes.key_of(parent) != "cause" else NOTHING
    if parent.type in _CONTAINERS or node.field in ("consequence", "alternative"):
        return parent
    call = nodes.call_given(node)
    return call if nodes.called_name(call) in _SPELLS_OUT else NOTHING


class _Responses:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    @cached_property
    def _handlers(self) -> set[Node]:
        return shapes.routed_functions(self._unit)

    def sending(self, node: Node) -> Node:
        """The call, assignment or `return` that makes this value a response."""
        call = nodes.call_given(node)
        if call and self._responds(call):
            return call
        target = stored_in(node)
        if nodes.last_name(target) == "body" and self._is_context(nodes.root_of(target)):
            return node.parent
        is_returned = node.parent.type == "return_statement" and node.function in self._handlers
        return node.parent if is_returned and not self._unit.imports("express") else NOTHING

    def _responds(self, call: Node) -> bool:
        name, subject = nodes.called_name(call), nodes.receiver(call)
        if call.type == "new_expression":
            is_http = name.endswith("Exception") and self._unit.imports("@nestjs/", "hono")
            return is_http or name in _RESPONSE_CLASSES or name in _HTTP_EXCEPTIONS
        if subject.text in _RESPONSE_CLASSES:
            return name == "json"
        if name in ("json", "text", "html") and self._is_context(subject):
            return True
        return name in _SENDS and self._is_response(subject)

    def _is_context(self, node: Node) -> bool:
        function, position = self._parameter(node)
        return position in (0, 1) and bool(
            shapes.CONTEXT.fullmatch(node.text) or (position == 0 and function in self._handlers)
        )

    def _is_response(self, subject: Node) -> bool:
        root = nodes.root_of(subject)
        if nodes.called_name(subject) in ("status", "code"):
            return True
        function, position = self._parameter(root)
        if position < 0:
            return False
        names = nodes.parameter_names(function)
        follows_request = position > 0 and shapes.REQUEST.fullmatch(names[position - 1])
        is_second = position == 1 and function in self._handlers
        return bool(shapes.RESPONSE.fullmatch(root.text) or follows_request or is_second)

    def _parameter(self, node: Node) -> tuple[Node, int]:
        binding = self._unit.names.get(node)
        if binding and binding.scope.type in FUNCTIONS:
            given = nodes.parameters(binding.scope)
            if binding.value in given:
                return binding.scope, binding.position
        return NOTHING, -1
