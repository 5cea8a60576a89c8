"""code.edge-cases: HTTP calls that a silent server can keep waiting."""

import re
from collections.abc import Iterator

from qualint.model import Finding
from qualint.parsing.script import Node
from qualint.rules.code.declared.edge_cases import MAYBE_NO_TIMEOUT
from qualint.rules.code.script import nodes
from qualint.rules.code.script.browser import Browser
from qualint.rules.code.script.unit import Unit

_FETCH_PACKAGES = ("node-fetch", "cross-fetch", "undici", "isomorphic-fetch", "isomorphic-unfetch")
_GLOBALS = ("window", "globalThis", "self")
# Where each axios method takes its options.
_AXIOS = {"get": 1, "delete": 1, "head": 1, "options": 1, "post": 2, "put": 2, "patch": 2}
_NEEDS_NO_SERVER = re.compile(
    r"^.(?:data|blob):|(?:data|blob|object)_?ur[il]|import\.meta\.url", re.I
)
_MAX_URL = 200  # characters


def check(unit: Unit) -> Iterator[Finding]:
    """In a page, a stalled request holds up no one else, and ends when the user leaves."""
    browser = Browser(unit)
    for call, message in _untimed(unit):
        url = unit.names.value(nodes.argument(call, 0)).text[:_MAX_URL]
        if not (browser.runs(call) or _NEEDS_NO_SERVER.search(url)):
            yield unit.finding(MAYBE_NO_TIMEOUT, call, message)


def _untimed(unit: Unit) -> Iterator[tuple[Node, str]]:
    for call in unit.calls(["fetch"]):
        if _is_fetch(unit, call) and _lacks(nodes.argument(call, 1), "signal"):
            yield call, "`fetch` has no `signal`, so nothing limits how long it waits."
    if "axios" in unit.packages and b".defaults.timeout" not in unit.script.source.data:
        for call in unit.script.of("call_expression"):
            if _is_untimed_axios(unit, call):
                yield call, f"`{nodes.shown(nodes.callee(call))}` has no `timeout` or `signal`."


def _is_fetch(unit: Unit, call: Node) -> bool:
    """A `Request` that is passed on brings its own signal."""
    function, target = nodes.callee(call), nodes.argument(call, 0)
    given = nodes.called_name(unit.names.value(target)) or nodes.last_name(target)
    if given.lower() in ("request", "req") or target.type == "spread_element":
        return False
    if function.type != "identifier":
        return nodes.receiver(call).text in _GLOBALS
    return not unit.names.get(function) or unit.names.package(function) in _FETCH_PACKAGES


def _lacks(options: Node, *keys: str) -> bool:
    """Options that are spread, or passed by name, may hold anything."""
    return not options or (
        options.type == "object" and nodes.fields(options).keys().isdisjoint({"...", *keys})
    )


def _is_untimed_axios(unit: Unit, call: Node) -> bool:
    client = nodes.receiver(call) or nodes.callee(call)
    method = nodes.called_name(call) if nodes.receiver(call) else "request"
    options = [nodes.argument(call, _AXIOS.get(method, 0))]
    if method == "request" and options[0].type in ("string", "template_string"):
        options = [nodes.argument(call, 1)]
    made = unit.names.value(client)
    if nodes.called_name(made) == "create":
        client = nodes.receiver(made)
        options.append(nodes.argument(made, 0))
    is_request = method in (*_AXIOS, "request") and unit.names.package(client) == "axios"
    return is_request and all(_lacks(given, "timeout", "signal") for given in options)
