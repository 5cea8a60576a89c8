"""What an `except` clause catches, and which calls log."""

import re

import libcst as cst

from qualint.rules.code.python.reading.module import Module
from qualint.rules.code.python.reading.nodes import (
    Expression,
    Handler,
    alternatives,
    called,
    chain,
    dotted,
    last_name,
    receiver,
)
from qualint.rules.code.python.vocabulary import BROAD_ERRORS, words

_LOG_LEVELS = words("debug info warning warn error critical fatal exception log write print")
_LOGGER = re.compile(r"log|stderr|stdout|console|warnings", re.IGNORECASE)
_LOG_FUNCTION = re.compile(r"p?print$|_*log(?:_|$)|s?echo$|warn$")


def handlers_in(module: Module) -> list[Handler]:
    return module.tree.any_of(cst.ExceptHandler, cst.ExceptStarHandler)


def caught_names(module: Module, handler: Handler) -> set[str]:
    return {module.own_name(each) for each in alternatives(handler.type)}


def is_broad(module: Module, handler: Handler) -> bool:
    return handler.type is None or is_broad_type(module, handler.type)


def is_broad_type(module: Module, caught: Expression) -> bool:
    """Python's own `Exception` or `BaseException`, and not a library's class of that name."""
    names = (module.names.qualify(dotted(each)) for each in alternatives(caught))
    return any(name.removeprefix("builtins.") in BROAD_ERRORS for name in names)


def is_log_call(module: Module, call: cst.Call) -> bool:
    owner = receiver(call)
    if _LOG_FUNCTION.match(module.own_name(call.func)):
        return True
    steps = chain(owner) if owner and called(call) in _LOG_LEVELS else ()
    return any(_LOGGER.search(last_name(step)) for step in steps)
