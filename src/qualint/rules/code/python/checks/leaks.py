"""The text of an unexpected error in an HTTP response."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import libcst as cst

from qualint.parsing.python.lowering import code_of
from qualint.rules.code.declared.error_handling import ERROR_MAYBE_SENT, ERROR_SENT_TO_CLIENT
from qualint.rules.code.python.reading.bindings import Binding, How
from qualint.rules.code.python.reading.errors import is_broad_type
from qualint.rules.code.python.reading.handlers import is_django_style, is_routed, is_web
from qualint.rules.code.python.reading.module import Hit, Module, remembered, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    Handler,
    alternatives,
    argument,
    called,
    last_name,
    leaves_function,
    members,
    parameters,
    receiver,
    shown,
)
from qualint.rules.code.python.vocabulary import (
    DRIVERS,
    ERROR_HANDLERS,
    RESPONSE,
    SYSTEM_ERRORS,
    TRACEBACK_TEXTS,
    WEB_PACKAGES,
    words,
)
from qualint.rules.code.vocabulary import names_environment

_PLAINLY_HTTP = re.compile(
    r"(?:jsonify|json_response|HTTPException|(?:JSON|Json|Http)Response\w*)$"
)
_TEXT_ATTRIBUTES = words("args message msg strerror orig detail __dict__ __cause__ __traceback__")
_TEXT_CALLS = words("str repr format join dumps dict list escape vars __str__ __repr__")
_TEXT_TESTS = words("startswith endswith count find")
_HIDING_CALL = re.compile(r"log|sanit|redact|mask|safe|hash|report|captur|^(?:len|bool|type)$")


class _Risk(IntEnum):
    NONE = 0
    LIKELY = 1  # a database or system error
    CERTAIN = 2  # any error at all


class _Leak(NamedTuple):
    risk: _Risk
    is_text: bool = False  # already turned into text, as opposed to the error object
    origin: Expression | None = None


_SAFE = _Leak(_Risk.NONE)


def errors_in_responses(module: Module) -> Iterator[Hit]:
    """A response that is built first and returned later is reported where it is built."""
    reported: set[cst.CSTNode | None] = set()
    for node, leak, needs_route in sorted(_responses(module), key=lambda each: each[2]):
        statement = module.tree.statement_of(node)
        is_new = reported.isdisjoint((statement, leak.origin))
        if leak.origin and is_new and not _is_held_back(module, node):
            is_final = isinstance(statement, cst.Return | cst.Raise)
            reported.add(statement if is_final else leak.origin)
            is_certain = leak.risk is _Risk.CERTAIN
            cause = "any error at all" if is_certain else "a database or system error"
            message = f"The response holds {shown(leak.origin)}, which can be {cause}."
            rule = ERROR_SENT_TO_CLIENT if is_certain else ERROR_MAYBE_SENT
            yield Hit(rule, statement, message, needs_route)


def _responses(module: Module) -> Iterator[tuple[cst.CSTNode, _Leak, bool]]:
    """What responds, what it leaks, and whether that holds only if its function has a route."""
    for call in module.tree.all_of(cst.Call):
        if RESPONSE.search(module.own_name(call.func)) and _is_http(module, call):
            yield call, _worst(module, [each.value for each in call.args]), False
    for statement in module.tree.all_of(cst.Return):
        function = module.function_of(statement)
        if function and statement.value:
            yield statement, _leak(module, statement.value), not _responds(module, function)


def _responds(module: Module, function: cst.FunctionDef) -> bool:
    return is_routed(module, function) or _handled_by(module, function) is not None


def _is_http(module: Module, call: cst.Call) -> bool:
    """A `ToolResponse` in a worker is not, nor is the `HTTPError` of an HTTP client."""
    origin, function = module.imported(call.func).partition(".")[0], module.function_of(call)
    if origin in WEB_PACKAGES or _PLAINLY_HTTP.match(module.own_name(call.func)):
        return True
    if not function or not isinstance(module.tree.statement_of(call), cst.Return | cst.Raise):
        return False
    return _responds(module, function) or (is_django_style(module, function) and is_web(module))


def _handled_by(module: Module, function: cst.FunctionDef) -> _Risk | None:
    """The risk of the errors that an error handler is given. None for other functions."""
    calls = [each.decorator for each in function.decorators if isinstance(each.decorator, cst.Call)]
    caught = [c.args[0].value for c in calls if called(c) in ERROR_HANDLERS and c.args]
    registered = module.names.error_handlers.get(function.name.value)
    caught += [cst.parse_expression(registered)] if registered else []
    return max((_risk_of(module, each) for each in caught), default=None)


def _risk_of(module: Module, caught: Expression | None) -> _Risk:
    if caught is None or is_broad_type(module, caught):
        return _Risk.CERTAIN
    for each in alternatives(caught):
        package, name = module.imported(each).partition(".")[0], module.own_name(each)
        if name in SYSTEM_ERRORS or (package in DRIVERS and name.endswith("Error")):
            return _Risk.LIKELY
    return _Risk.NONE


def _worst(module: Module, nodes: list[Expression]) -> _Leak:
    return max((_leak(module, node) for node in nodes), key=lambda leak: leak[:2], default=_SAFE)


@remembered(_SAFE)
def _leak(module: Module, node: Expression) -> _Leak:
    if isinstance(node, cst.Name):
        found = (_bound(module, node, each) for each in module.bindings.reaching(node))
        leak = max(found, key=lambda each: each[:2], default=_SAFE)
    elif isinstance(node, cst.Call):
        leak = _called(module, node)
    elif isinstance(node, cst.Attribute):
        leak = _as_text(_leak(module, node.value)) if last_name(node) in _TEXT_ATTRIBUTES else _SAFE
    elif isinstance(node, cst.Subscript):
        leak = _leak(module, node.value)
    else:
        leak = _as_text(_worst(module, members(node)))
    return _SAFE if leak.risk and _is_held_back(module, node) else leak


def _as_text(leak: _Leak) -> _Leak:
    return leak._replace(is_text=True) if leak.risk else _SAFE


def _from(risk: _Risk | None, origin: Expression) -> _Leak:
    return _Leak(risk, False, origin) if risk else _SAFE


def _bound(module: Module, use: cst.Name, binding: Binding) -> _Leak:
    node = binding.node
    if isinstance(node, Handler):
        return _from(_risk_of(module, node.type), use)
    if binding.value:
        return _worst(module, [binding.value, *([binding.target] * (binding.how is How.GROWN))])
    function = module.function_of(node)
    is_error = function is not None and parameters(function)[-1:] == [node]
    return _from(_handled_by(module, function), use) if function and is_error else _SAFE


def _called(module: Module, call: cst.Call) -> _Leak:
    name, owner = module.own_name(call.func), receiver(call)
    if name in TRACEBACK_TEXTS:
        return _as_text(_from(_risk_around(module, call), call))
    given = _worst(module, [each.value for each in call.args])
    held = _leak(module, owner) if owner else _SAFE
    if name in _TEXT_CALLS or RESPONSE.search(name):
        return _as_text(max(given, held, key=lambda leak: leak.risk))
    if held.is_text:
        return _SAFE if name in _TEXT_TESTS else held
    return given if given.is_text and _passes_text_on(module, call) else _SAFE


def _passes_text_on(module: Module, call: cst.Call) -> bool:
    """A function that is given the error may choose what to show. One given its text shows it."""
    name = called(call)
    is_wrapper = isinstance(module.tree.statement_of(call), cst.Return) or name[:1].isupper()
    return is_wrapper and not _HIDING_CALL.search(name)


def _risk_around(module: Module, node: cst.CSTNode) -> _Risk | None:
    """A traceback is never written for the user, whichever error it is of."""
    for parent, _ in module.tree.climb_in_function(node):
        if isinstance(parent, Handler):
            return max(_risk_of(module, parent.type), _Risk.LIKELY)
    function = module.function_of(node)
    return _Risk.CERTAIN if function and _handled_by(module, function) is not None else None


def _is_held_back(module: Module, node: cst.CSTNode) -> bool:
    """Whether it runs only in development, or only for errors of a narrow type."""
    for parent, child in module.tree.climb_in_function(node):
        if _is_conditional(module, parent, child):
            return True
        if isinstance(parent, Handler) and not _is_debugging(module, parent):
            break
    return False


def _is_debugging(module: Module, handler: Handler) -> bool:
    tests = (getattr(parent, "test", None) for parent, _ in module.tree.climb_in_function(handler))
    return any(test and names_environment(code_of(test)) for test in tests)


def _is_conditional(module: Module, parent: cst.CSTNode, child: cst.CSTNode) -> bool:
    """Whether such a condition stands between a node and its child."""
    if isinstance(parent, cst.If | cst.IfExp) and child is not parent.test:
        return _holds_back(module, parent.test, child is parent.body)
    if isinstance(parent, cst.BooleanOperation) and child is parent.right:
        return _holds_back(module, parent.left, isinstance(parent.operator, cst.And))
    if isinstance(parent, cst.MatchCase) and isinstance(parent.pattern, cst.MatchClass):
        subject = cst.ensure_type(module.tree.parent[parent], cst.Match).subject
        return _narrows_error(module, subject, parent.pattern.cls)
    way_out = _first_way_out(module, parent) if isinstance(parent, cst.IndentedBlock) else None
    return way_out is not None and module.tree.end[way_out] <= module.tree.start[child]


@remembered(None)
def _first_way_out(module: Module, block: cst.IndentedBlock) -> cst.If | None:
    """A statement such as `if not debug: return ...`, which holds back all that follows."""
    exits = (each for each in block.body if isinstance(each, cst.If) and leaves_function(each.body))
    return next((each for each in exits if _holds_back(module, each.test, passed=False)), None)


def _holds_back(module: Module, test: Expression, passed: bool) -> bool:
    if isinstance(test, cst.UnaryOperation):
        return _holds_back(module, test.expression, not passed)
    if isinstance(test, cst.BooleanOperation):
        return any(_holds_back(module, side, passed) for side in members(test))
    if isinstance(test, cst.Call) and called(test) == "isinstance":
        return passed and _narrows_error(
            module, argument(test, "obj", 0), argument(test, "class", 1)
        )
    code = _condition_code(module, test)
    is_debug_off = not passed and not isinstance(test, cst.Comparison) and "debug" in code.lower()
    return not is_debug_off and names_environment(code)


def _condition_code(module: Module, test: Expression) -> str:
    """With what a name stands for, as after `verbose = app.debug`."""
    values = values_of(module, test) if isinstance(test, cst.Name) else ()
    return " ".join(
        map(code_of, (test, *(each for each in values if not isinstance(each, cst.Call))))
    )


def _narrows_error(module: Module, value: Expression | None, kind: Expression | None) -> bool:
    if not isinstance(value, cst.Name) or kind is None or is_broad_type(module, kind):
        return False
    return any(_bound(module, value, each).risk for each in module.bindings.reaching(value))
