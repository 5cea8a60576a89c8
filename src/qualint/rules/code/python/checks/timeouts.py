"""HTTP calls that can wait for ever."""

from collections.abc import Iterator

import libcst as cst

from qualint.rules.code.declared.edge_cases import MAYBE_NO_TIMEOUT, NO_TIMEOUT
from qualint.rules.code.python.reading.module import Hit, Module, parameters_behind, values_of
from qualint.rules.code.python.reading.nodes import (
    annotation_of,
    argument,
    called,
    has_spread,
    is_none,
    receiver,
    shown,
)
from qualint.rules.code.python.vocabulary import HTTP_CALLS, words

_REQUESTS = frozenset(f"{m}.{name}" for m in ("requests", "requests.api") for name in HTTP_CALLS)
_SESSIONS = words("requests.Session requests.session requests.sessions.Session")
_HTTPX_CLIENTS = words("httpx.Client httpx.AsyncClient")
_HTTPX = _HTTPX_CLIENTS | {f"httpx.{name}" for name in (*HTTP_CALLS, "stream")}


def missing_timeouts(module: Module) -> Iterator[Hit]:
    for call in module.tree.all_of(cst.Call):
        name = module.imported(call.func)
        is_urlopen = name.endswith(".urlopen") and "urllib" in name
        timeout = argument(call, "timeout", 2 if is_urlopen else None)
        if is_none(timeout):
            if is_urlopen or name in _REQUESTS | _HTTPX or _is_on(module, call, _HTTPX_CLIENTS):
                yield Hit(NO_TIMEOUT, call, f"{shown(call.func)} has its time limit switched off.")
        elif timeout is None and _waits_by_default(module, call, name, is_urlopen):
            yield Hit(NO_TIMEOUT, call, f"{shown(call.func)} has no timeout, so it can hang.")


def session_timeouts(module: Module) -> Iterator[Hit]:
    for call in module.tree.all_of(cst.Call):
        timeout = argument(call, "timeout")
        is_unlimited = is_none(timeout) or (timeout is None and not has_spread(call))
        if is_unlimited and _is_on(module, call, _SESSIONS):
            message = f"{shown(call.func)} has no timeout, and a session has none of its own."
            yield Hit(MAYBE_NO_TIMEOUT, call, message)


def _waits_by_default(module: Module, call: cst.Call, name: str, is_urlopen: bool) -> bool:
    if is_urlopen:
        return not has_spread(call) and not module.names.mentions("setdefaulttimeout")
    return name in _REQUESTS and not any(each.star == "**" for each in call.args)


def _is_on(module: Module, call: cst.Call, classes: frozenset[str]) -> bool:
    """Whether it is an HTTP call on an instance of one of these classes."""
    owner = receiver(call)
    if owner is None or called(call) not in HTTP_CALLS:
        return False
    made = (each.func for each in values_of(module, owner) if isinstance(each, cst.Call))
    typed = (module.names.qualify(annotation_of(each)) for each in parameters_behind(module, owner))
    return not classes.isdisjoint([*map(module.imported, made), *typed])
