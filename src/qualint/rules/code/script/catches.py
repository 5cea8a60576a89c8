"""code.error-handling: handlers that drop the error, or log it badly."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qualint.model import Finding
from qualint.parsing.script import FUNCTIONS, NOTHING, Node
from qualint.rules.code.declared.error_handling import EMPTY_CATCH, LOG_WITHOUT_CONTEXT, QUIET_CATCH
from qualint.rules.code.script import expected, flow, nodes
from qualint.rules.code.script.browser import Browser
from qualint.rules.code.script.unit import Unit
from qualint.workspace.file_kinds import FileKind as Kind
from qualint.workspace.file_kinds import kind_of

_LEVELS = ("log", "error", "err", "warn", "warning", "info", "debug", "trace", "fatal", "verbose")
_MAX_READS = 20
_ASIDES = ("debug", "trace", "verbose")  # levels for what is expected
_LOGGER = re.compile(r"console$|(?:^|_)log$|Log$|logger|logging|winston|pino|consola", re.I)
_PASSES_IT_ON = re.compile(r"reject$|next$|capture|report|exit$|fail$|throw|\w+(?:Exit$|Throw)")


class Handler(NamedTuple):
    """A `catch` clause, or the function given to `.catch()`."""

    node: Node
    keyword: Node  # where it is reported
    error: Node  # its name or pattern, if it has one

    @property
    def body(self) -> Node:
        return self.node["body"]


def handlers(unit: Unit) -> Iterator[Handler]:
    for clause in unit.script.of("catch_clause"):
        yield Handler(clause, clause, clause["parameter"])
    for call in unit.calls(["catch"]):
        function = nodes.argument(call, 0)
        is_default_of_schema = unit.names.package(nodes.root_of(call)).startswith("zod")
        if function.type in FUNCTIONS and nodes.receiver(call) and not is_default_of_schema:
            first = next(iter(nodes.parameters(function)), NOTHING)
            yield Handler(function, nodes.callee(call)["property"], nodes.pattern_of(first))


def error_reads(unit: Unit, error: Node) -> list[Node]:
    """The mentions of a caught error, or of the names that it is taken apart into."""
    bindings = filter(None, map(unit.names.get, error.walk()))
    return [read for binding in bindings for read in binding.reads]


def check(unit: Unit) -> Iterator[Finding]:
    """A test has no log that anyone reads, so there only the empty handler counts."""
    browser, is_test = Browser(unit), kind_of(unit.path) is Kind.TEST
    for handler in handlers(unit):
        if _is_used_again(unit, nodes.receiver(nodes.call_given(handler.node))):
            continue
        if _is_empty(handler.body) and not unit.has_comment(handler.node):
            message = "This handler is empty, so every error vanishes."
            yield unit.finding(EMPTY_CATCH, handler.keyword, message)
        elif not is_test:
            yield from _judge_handling(unit, browser, handler)


def _is_used_again(unit: Unit, promise: Node) -> bool:
    """`job.catch(() => {})` takes the error from no one else who waits for `job`."""
    binding = unit.names.get(promise)
    return binding is not None and any(map(_is_waited_for, binding.reads[:_MAX_READS]))


def _is_waited_for(promise: Node) -> bool:
    if promise.parent.type == "array":
        return nodes.receiver(nodes.call_given(promise.parent)).text == "Promise"
    return promise.parent.type in ("await_expression", "return_statement")


def _is_empty(body: Node) -> bool:
    is_block = body.type == "statement_block"
    return is_block and all(child.type == "empty_statement" for child in body.children)


def _judge_handling(unit: Unit, browser: Browser, handler: Handler) -> Iterator[Finding]:
    inside = list(handler.body.walk())
    if any(map(_raises, inside)):
        return
    logs, reads = list(filter(_is_log, inside)), error_reads(unit, handler.error)
    if not (logs or reads or _is_deliberate(unit, handler, inside)):
        message = (
            "This handler drops every error; only a comment says why."
            if _is_empty(handler.body)
            else "This handler neither throws, logs nor uses the error."
        )
        yield unit.finding(QUIET_CATCH, handler.keyword, message)
    elif logs and (fault := _fault_of(browser, handler, logs, reads)):
        message = f"`{nodes.shown(nodes.callee(logs[0]))}` {fault}."
        yield unit.finding(LOG_WITHOUT_CONTEXT, handler.keyword, message)


def _is_deliberate(unit: Unit, handler: Handler, inside: list[Node]) -> bool:
    if expected.admits_a_fault(inside):
        return False
    return (
        expected.only_probes(handler.node)
        or expected.cleans_up(handler.node)
        or expected.has_a_plan(handler.node, inside)
        or (not _is_empty(handler.body) and unit.has_comment(handler.node))
    )


def _raises(node: Node) -> bool:
    return node.type == "throw_statement" or bool(_PASSES_IT_ON.match(nodes.called_name(node)))


def _is_log(node: Node) -> bool:
    if node.type != "call_expression":
        return False
    name, subject = nodes.called_name(node), nodes.receiver(node)
    if not subject:
        return name in ("log", "debug", "warn", "logError")
    logger = nodes.last_name(subject) or nodes.called_name(subject)
    return name in _LEVELS and bool(_LOGGER.search(logger))


def _fault_of(browser: Browser, handler: Handler, logs: list[Node], reads: list[Node]) -> str:
    if not reads:
        return "leaves out the error, so the cause is lost" if _needs_cause(handler, logs) else ""
    given = [each for log in logs for each in nodes.arguments(log)]
    is_bare = given and all(nodes.root_of(each) in reads for each in given)
    if is_bare and not _speaks_for_itself(browser, handler, given, reads):
        return "logs the error with nothing to say what failed"
    return ""


def _needs_cause(handler: Handler, logs: list[Node]) -> bool:
    is_aside = all(nodes.called_name(log) in _ASIDES for log in logs)
    return not (is_aside or expected.only_probes(handler.node))


def _speaks_for_itself(
    browser: Browser, handler: Handler, logged: list[Node], reads: list[Node]
) -> bool:
    """The stack is logged, and more is known: a browser's console shows the line that logged."""
    has_stack = any(each in reads or nodes.last_name(each) == "stack" for each in logged)
    is_passed_on = sum(not flow.is_tested(read) for read in reads) > len(logged)
    return has_stack and (is_passed_on or _ends_the_program(handler) or browser.runs(handler.node))


def _ends_the_program(handler: Handler) -> bool:
    """`main().catch(..)` at the top of a file, where what failed is all of it."""
    call = nodes.call_given(handler.node)
    return call.function.type == "program" and any(
        link.type == "call_expression" and not (nodes.receiver(link) or nodes.arguments(link))
        for link in nodes.links(call)
    )
