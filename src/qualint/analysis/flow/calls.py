"""The flow pass over calls, with the built-in methods that change a list or build text."""

from collections.abc import Sequence

from qualint.analysis.flow import callbacks
from qualint.analysis.flow.expressions import note_use, update
from qualint.analysis.flow.narrowing import key_of
from qualint.analysis.flow.state import LAST_CALL, Flow
from qualint.analysis.ir import Function, Node, Op
from qualint.analysis.summary import Guard, Term
from qualint.workspace.text import words

_ADDS = words("append push unshift add insert extend update set setdefault write")
_COLLECTIONS = words("set list dict map stringio")
_BUILDS_TEXT = frozenset({"format", "join", "replace", "concat"})
_TAKES_ANYTHING = words("append push format print str repr isinstance getattr hasattr setattr")
_MAY_BE_NULL = frozenset({Op.CALL, Op.AWAIT, Op.JOIN})
_UNCHANGING = frozenset({Op.VARIABLE, Op.CONCAT, Op.KEYWORD, Op.SPREAD, Op.NULL, Op.UNKNOWN})


def call(flow: Flow, node: Node) -> int:
    terms, summary, written = flow.terms, flow.activation.summary, node.args[0]
    if _is_super(node):
        return _super(flow)
    earlier, callee = len(summary.children), flow.run(written)
    if written.text == "catch":
        callbacks.catch_errors_of(flow, summary.children[earlier:])
    method = terms.rows[callee] if terms.rows[callee].op == Op.ATTRIBUTE else terms.bare(callee)
    arguments = _arguments(flow, node, callee, method)
    mapped = callbacks.call_given_function(flow, node, method, arguments)
    result = terms.add(Op.CALL, node.text, (callee, *arguments), node.position)
    if terms.rows[callee].op != Op.ATTRIBUTE:
        note_use(flow, written, callee, result, node.position)
    summary.calls.append(result)
    if written.text not in _TAKES_ANYTHING:
        _note_arguments(flow, node, arguments, result)
    if method.op == Op.ATTRIBUTE and arguments:
        return mapped or _after_method(flow, method, result, arguments)
    flow.last_effect = result
    return mapped or result


def _note_arguments(flow: Flow, node: Node, arguments: Sequence[int], call: int) -> None:
    """Records as uses those that are a call's result, or that may plainly be null."""
    rows = flow.terms.rows
    for written, value in zip(node.args[1:], arguments, strict=True):
        if written.op == Op.KEYWORD:
            written, value = written.args[0], rows[value].args[0]
        term = rows[value]
        is_optional = term.op == Op.PARAMETER and rows[term.args[0]].text.endswith("?")
        if term.op in _MAY_BE_NULL or is_optional or term.text == Guard.NULL:
            note_use(flow, written, value, call, node.position, is_final=False)


def _is_super(call: Node) -> bool:
    return call.args[0].text == "super" and call.args[0].op == Op.NAME


def _super(flow: Flow) -> int:
    """The same object as `self`, whose members are looked up from its base classes."""
    own = "".join(each.text for each in flow.activation.function.parameters[:1])
    receiver = flow.run(Node(Op.NAME, own if flow.is_python else "this"))
    return flow.terms.wrap(Op.GUARD, Guard.SUPER, (receiver, 0))


def _arguments(flow: Flow, node: Node, callee: int, method: Term) -> tuple[int, ...]:
    values: list[int] = []
    for argument in node.args[1:]:
        if isinstance(argument, Function):
            values.append(callbacks.run(flow, argument, method, (callee, *values)))
        else:
            values.append(flow.run(argument))
    return tuple(values)


def _after_method(flow: Flow, method: Term, result: int, arguments: Sequence[int]) -> int:
    terms, receiver = flow.terms, method.args[0]
    if method.text == "get" and len(arguments) == 1 and flow.is_python:  # the same as `[key]`
        return terms.read_part(flow.state, result, receiver, key_of(terms, arguments[0]))
    flow.last_effect = result
    if method.text in _BUILDS_TEXT:
        flow.activation.summary.strings.append(result)
    elif (terms.bare(receiver).text, method.text) == ("Object", "assign"):
        _extend(flow, arguments[0], arguments[1:], Op.RECORD)
    elif method.text in _ADDS:
        _add(flow, method, arguments)
    elif terms.rows[arguments[0]].op == Op.FUNCTION:
        return callbacks.collected(flow, method, terms.rows[arguments[0]].text) or result
    return result


def _add(flow: Flow, method: Term, arguments: Sequence[int]) -> None:
    """Only what is plainly a collection changes: `session.add(x)` does not make `session` x."""
    receiver = method.args[0]
    if _is_collection(flow, receiver) or method.text in ("append", "push"):
        op = Op.RECORD if method.text == "update" else Op.LIST
        if method.text not in ("update", "extend"):
            arguments = [flow.terms.add(Op.LIST, "", tuple(arguments[-1:]))]
        _extend(flow, receiver, arguments, op)


def _is_collection(flow: Flow, value: int) -> bool:
    term = flow.terms.bare(value)
    if term.op == Op.CALL:
        return flow.terms.bare(term.args[0]).text.lower() in _COLLECTIONS
    return term.op in (Op.LIST, Op.RECORD)


def _extend(flow: Flow, collection: int, additions: Sequence[int], op: int) -> None:
    terms = flow.terms
    parts = [
        each if terms.rows[each].op == Op.KEYWORD else terms.add(Op.SPREAD, "*", (each,))
        for each in (terms.current(flow.state, collection), *additions)
    ]
    extended = terms.add(op, "extended", tuple(parts))
    terms.numbers[extended] = terms.numbers[collection]
    if collection:
        update(flow, collection, extended)


def discard(flow: Flow, node: Node) -> int:
    """A call that is a statement is there to check or change its arguments, or to not return."""
    terms, summary = flow.terms, flow.activation.summary
    value = node.args[0]
    flow.run(value)
    if value.op in (Op.COMPREHENSION, Op.AND, Op.OR) and value.args[-1].op == Op.CALL:
        summary.discarded += summary.calls[-1:]
    awaited = value.args[0] if value.op == Op.AWAIT else value
    if awaited.op != Op.CALL or _is_super(awaited):
        return 0
    statement = flow.state[LAST_CALL] = summary.calls[-1]
    if awaited is value:
        summary.discarded.append(statement)
    callee, *arguments = terms.rows[statement].args
    for given in (*terms.bare(callee).args[:1], *arguments):
        if terms.bare(given).op not in _UNCHANGING:
            terms.guard(flow.state, given, Guard.AFTER, statement)
    return 0
