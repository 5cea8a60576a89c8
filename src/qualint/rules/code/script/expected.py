"""Signs that a caught error is an expected answer, and no fault that anyone would look into."""

import re

from qualint.parsing.script import NOTHING, Node
from qualint.rules.code.script import nodes

# The only way in which these can say "malformed", "invalid" or "not there" is to throw.
_PROBE = re.compile(
    r"(?:parse|decode)(?!Int$|Float$)\w*|atob|URL|RegExp|BigInt|DateTimeFormat|getItem"
    r"|(?:verify|validate|check|assert)(?:[A-Z]\w*)?"
    r"|require|(?:l?stat|access|realpath|readlink|readdir|readFile)(?:Sync)?"
)
_READS_A_BODY = ("json", "text")
_MAX_CALLS = 8  # a longer `try` does other work too
_PROMISES_NO_THROW = re.compile(
    r"_?(?:is|has|can|supports|try|safe|maybe)[A-Z]|.*(?:[eE]xists|Safe|OrNull|OrUndefined)$"
)
_TELLS_THE_USER = re.compile(
    r"(?:this\.\$?|window\.)?(?:toast|notifications?|snackbar|alert|message\.(?:error|warning))\b"
    r"|(?:.*\.)?(?:(?:set|show)\w*Error\w*|\w+(?:Toast|Alert|Snackbar)|notify)$"
)
_SERVER_FAULT = re.compile(r"5\d\d|INTERNAL_SERVER_ERROR")
_MAX_CALLEE = 60  # characters


def only_probes(handler: Node) -> bool:
    """Whether what was tried asks if some input is well formed, or if a file is there."""
    if handler.type != "catch_clause":
        return _is_probe(nodes.receiver(nodes.call_given(handler)))
    calls: list[Node] = []
    for node in handler.parent["body"].walk():
        calls += [node] if node.type in nodes.CALLS else []
        waits = node.type == "await_expression" and not _is_probe(node.child(0))
        if waits or len(calls) > _MAX_CALLS:
            return False
    return any(map(_is_probe, calls))


def cleans_up(handler: Node) -> bool:
    """In a `catch` or `finally`, where a second error would only hide the first."""
    return any(outer.field in ("handler", "finalizer") for outer in _attempt(handler).outward())


def has_a_plan(handler: Node, inside: list[Node]) -> bool:
    """It tells the user or the caller, has another way, or is in a function such as `tryRead`."""
    name = nodes.qualified_name(_attempt(handler).function).rpartition(".")[2]
    if _PROMISES_NO_THROW.match(name) or _answers_yes_or_no(handler) or _has_a_default(handler):
        return True
    return any(_tells_the_user(node) or _tries_again(node) for node in inside)


def admits_a_fault(inside: list[Node]) -> bool:
    """A 5xx response says that the error was not expected."""
    codes = (node for node in inside if node.type in ("number", "property_identifier"))
    return any(_SERVER_FAULT.fullmatch(code.text) for code in codes)


def _attempt(handler: Node) -> Node:
    """The `try` statement, or the call of `.catch()`."""
    return nodes.call_given(handler) or handler.parent


def _is_probe(call: Node) -> bool:
    name = nodes.called_name(call)
    if name in _READS_A_BODY:
        return not nodes.arguments(call)
    if name == "stringify":
        return not (nodes.call_given(call) or call.parent.type == "pair")
    return bool(_PROBE.fullmatch(name)) or nodes.receiver(call).text == "require"


def _answers_yes_or_no(handler: Node) -> bool:
    return {_result(handler.parent["body"]).type, _result(handler["body"]).type} == {
        "true",
        "false",
    }


def _has_a_default(handler: Node) -> bool:
    """For a value that is computed on the spot. What is waited for can fail for any reason."""
    tried = handler.parent["body"]
    waits = any(node.type in ("await_expression", "yield_expression") for node in tried.walk())
    return bool(_result(tried) and _result(handler["body"])) and not waits


def _result(block: Node) -> Node:
    """What its last statement returns or assigns."""
    last = block.children[-1] if block.children else NOTHING
    value = last.child(0)
    if last.type == "return_statement":
        return value
    return value["right"] if value.type == "assignment_expression" else NOTHING


def _tells_the_user(node: Node) -> bool:
    is_call = node.type == "call_expression"
    return is_call and bool(_TELLS_THE_USER.match(nodes.callee(node).text[:_MAX_CALLEE]))


def _tries_again(node: Node) -> bool:
    return node.type == "await_expression" and node.parent.type != "expression_statement"
