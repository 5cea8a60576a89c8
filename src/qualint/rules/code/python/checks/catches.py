"""Handlers that drop an error, or log it in a way that nobody can use."""

import re
from collections.abc import Iterator

import libcst as cst

from qualint.parsing.python.lowering import code_of
from qualint.rules.code.declared.error_handling import (
    EMPTY_CATCH,
    LOG_WITHOUT_CONTEXT,
    QUIET_CATCH,
)
from qualint.rules.code.python.reading.errors import (
    caught_names,
    handlers_in,
    is_broad,
    is_log_call,
)
from qualint.rules.code.python.reading.module import Hit, Module
from qualint.rules.code.python.reading.nodes import (
    Expression,
    Handler,
    argument,
    called,
    last_name,
    positional,
    receiver,
    shown,
    statements,
)
from qualint.rules.code.python.vocabulary import (
    BROAD_ERRORS,
    HARMLESS_ERRORS,
    TRACEBACK_TEXTS,
    words,
)

_REPORTING_CALLS = words(
    "exception print_exc print_exception capture_exception captureException notice_error"
)
_ABSENCE_ERRORS = words("AttributeError NameError Empty DoesNotExist ObjectDoesNotExist")
_RAISING_CALLS = words("abort exit _exit fail reraise")
_COMMENT = re.compile(r"#.*")
# A suppression, qualint's or another linter's, gives no reason to ignore an error.
_SUPPRESSION = re.compile(
    r"qualint:.*|(?:noqa|nosec)\b(?::?(?:[\s,]*+[A-Z]++\d++)++)?", re.IGNORECASE
)


def dropped_errors(module: Module) -> Iterator[Hit]:
    for handler in handlers_in(module):
        if all(map(_does_nothing, statements(handler.body))):
            yield from _empty(module, handler)
        elif is_broad(module, handler) and not _raises(module, handler):
            yield from _unreported(module, handler)


def broad_suppression(module: Module) -> Iterator[Hit]:
    for call in module.tree.all_of(cst.Call):
        is_broad_call = not BROAD_ERRORS.isdisjoint(map(last_name, positional(call)))
        if is_broad_call and module.qualified(call.func) == "contextlib.suppress":
            yield Hit(QUIET_CATCH, call, f"{shown(call)} hides every error in its block.")


def _clause(handler: Handler) -> str:
    return shown(handler.type) if handler.type else "every error"


def _does_nothing(statement: cst.CSTNode) -> bool:
    is_note = isinstance(getattr(statement, "value", None), cst.Ellipsis | cst.SimpleString)
    is_bare_note = is_note and isinstance(statement, cst.Expr)
    return is_bare_note or isinstance(statement, cst.Pass | cst.Continue)


def _empty(module: Module, handler: Handler) -> Iterator[Hit]:
    caught, explained = _clause(handler), _is_explained(handler)
    if is_broad(module, handler) and explained:
        yield Hit(QUIET_CATCH, handler, f"This catches {caught} and leaves no trace of it.")
    elif is_broad(module, handler):
        yield Hit(EMPTY_CATCH, handler, f"This catches {caught} and does nothing.")
    elif not explained and not _speaks_for_itself(module, handler):
        yield Hit(QUIET_CATCH, handler, f"This ignores {caught} without saying why.")


def _speaks_for_itself(module: Module, handler: Handler) -> bool:
    """A `try` with an `else` is a test, and so is one statement that asks if a thing is there."""
    attempt, caught = module.tree.parent[handler], caught_names(module, handler) - HARMLESS_ERRORS
    if not caught or not isinstance(attempt, cst.Try):
        return not caught
    is_probe = len(attempt.body.body) == 1 and caught <= _ABSENCE_ERRORS
    return is_probe or attempt.orelse is not None


def _is_explained(handler: Handler) -> bool:
    """Whether a comment, or a string in place of one, stands in it or on its first line."""
    body = code_of(handler.body)
    if "'" in _COMMENT.sub("", body) or '"' in _COMMENT.sub("", body):
        return True
    comments = _COMMENT.findall(body + code_of(handler.type or cst.Pass()))
    return any(re.search(r"\w", _SUPPRESSION.sub("", comment)) for comment in comments)


def _raises(module: Module, handler: Handler) -> bool:
    calls = map(called, module.tree.inside(handler.body, cst.Call))
    return bool(module.tree.inside(handler.body, cst.Raise)) or not _RAISING_CALLS.isdisjoint(calls)


def _unreported(module: Module, handler: Handler) -> Iterator[Hit]:
    calls = module.tree.inside(handler.body, cst.Call)
    if any(map(_reports_fully, calls)):
        return
    logs = [call for call in calls if is_log_call(module, call)]
    mentions = _mentions(module, handler)
    if logs:
        yield from _poor_log(handler, logs, mentions)
    elif not mentions:
        message = f"This catches {_clause(handler)} and neither logs, raises nor uses it."
        yield Hit(QUIET_CATCH, handler, message)


def _poor_log(handler: Handler, logs: list[cst.Call], mentions: set[Expression]) -> Iterator[Hit]:
    if not logs or (mentions and not all(_is_bare(log, mentions) for log in logs)):
        return
    fault = "does not say what was going on" if mentions else "leaves out the error itself"
    yield Hit(LOG_WITHOUT_CONTEXT, handler, f"{shown(logs[0])} {fault}.")


def _reports_fully(call: cst.Call) -> bool:
    traceback = argument(call, "exc_info") or argument(call, "exception")
    has_traceback = traceback is not None and last_name(traceback) not in ("False", "None")
    return has_traceback or called(call) in _REPORTING_CALLS


def _mentions(module: Module, handler: Handler) -> set[Expression]:
    """Where the handler takes hold of the error."""
    name = last_name(handler.name.name) if handler.name else None
    names = (each for each in module.tree.inside(handler.body, cst.Name) if each.value == name)
    calls = module.tree.inside(handler.body, cst.Call)
    return {*names, *(each for each in calls if module.own_name(each.func) in TRACEBACK_TEXTS)}


def _is_bare(log: cst.Call, mentions: set[Expression]) -> bool:
    """Whether it logs the error's own text and nothing else."""
    given = [_inside_conversion(each) for each in positional(log)]
    is_error = [each in mentions and isinstance(each, cst.Name) for each in given]
    return bool(given) and all(is_error) and not argument(log, "extra")


def _inside_conversion(node: Expression) -> Expression:
    if isinstance(node, cst.FormattedString) and len(node.parts) == 1:
        return getattr(node.parts[0], "expression", node)
    is_conversion = called(node) in ("str", "repr") and not receiver(node)
    return (
        node.args[0].value if isinstance(node, cst.Call) and is_conversion and node.args else node
    )
