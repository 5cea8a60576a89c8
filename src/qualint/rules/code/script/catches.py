"""code.error-handling: handlers that drop the error, or log it badly."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qualint.model import Finding
from qualint.parsing.script import FUNCTIONS, NOTHING, Node
from qualint.rules.code.declared.error_handling import EMPTY_CATCH, LOG_WITHOUT_CONTEXT, QUIET_CATCH
from qualint.rules.code.script import nodes
from qualint.rules.code.script.unit import Unit

_LEVELS = ("log", "error", "warn", "warning", "info", "debug", "trace", "fatal", "verbose")
_LOGGER = re.compile(r"console$|(?:^|_)log$|Log$|logger|logging|winston|pino|consola", re.I)
_TELLS_THE_USER = re.compile(r"(?:this\.\$?)?(?:toast|notifications?|snackbar)\b")
_PASSES_IT_ON = re.compile(r"reject$|next$|capture|report|exit$|fail$|throw")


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
    for handler in handlers(unit):
        if not _is_empty(handler.body):
            yield from _judge_handling(unit, handler)
        elif unit.has_comment(handler.node):
            message = "This handler drops every error; only a comment says why."
            yield unit.finding(QUIET_CATCH, handler.keyword, message)
        else:
            message = "This handler is empty, so every error vanishes."
            yield unit.finding(EMPTY_CATCH, handler.keyword, message)


def _is_empty(body: Node) -> bool:
    is_block = body.type == "statement_block"
    return is_block and all(child.type == "empty_statement" for child in body.children)


def _judge_handling(unit: Unit, handler: Handler) -> Iterator[Finding]:
    inside = list(handler.body.walk())
    if any(map(_raises, inside)):
        return
    logs, reads = list(filter(_is_log, inside)), error_reads(unit, handler.error)
    if not (logs or reads or _is_expected(handler, inside)):
        message = "This handler neither throws, logs nor uses the error."
        yield unit.finding(QUIET_CATCH, handler.keyword, message)
    elif logs and (fault := _fault_of(logs, reads)):
        message = f"`{nodes.shown(nodes.callee(logs[0]))}` {fault}."
        yield unit.finding(LOG_WITHOUT_CONTEXT, handler.keyword, message)


def _is_expected(handler: Handler, inside: list[Node]) -> bool:
    """The user is told on screen, or a body that is not JSON gets a fallback."""
    tried = nodes.receiver(nodes.call_given(handler.node))
    callees = (nodes.callee(node).text[:40] for node in inside if node.type == "call_expression")
    return nodes.called_name(tried) in ("json", "text") or any(map(_TELLS_THE_USER.match, callees))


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


def _fault_of(logs: list[Node], reads: list[Node]) -> str:
    """An error that is used in any other way may reach the log through a name."""
    if not reads:
        return "leaves out the error, so the cause is lost"
    given = [each for log in logs for each in nodes.arguments(log)]
    if given and all(nodes.root_of(each) in reads for each in given):
        return "logs the error with nothing to say what failed"
    return ""
