"""Whether a search with a regular expression can find nothing."""

import re
import warnings
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]

import libcst as cst

from qualint.rules.code.python.reading.literals import is_fixed
from qualint.rules.code.python.reading.module import Module, steps_to, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    argument,
    called,
    key_of,
    receiver,
    string_value,
)
from qualint.rules.code.python.vocabulary import PATTERN_SEARCHES


def may_miss(module: Module, call: cst.Call, is_match: bool) -> bool:
    """`is_match` settles it for a pattern whose definition is out of sight."""
    if _is_of_re(module, call):
        return not _matches_nothing(module, call) and not _has_just_matched(module, call)
    owner = receiver(call)
    values = values_of(module, owner) if owner else ()
    compiled = [each for each in values if isinstance(each, cst.Call) and "compile" in called(each)]
    if compiled:
        return not any(_matches_nothing(module, each) for each in compiled)
    return is_match and owner is not None


def searched_text(module: Module, call: cst.Call) -> Expression | None:
    return argument(call, "string", 1 if _is_of_re(module, call) else 0)


def has_built_pattern(module: Module, call: cst.Call) -> bool:
    """Whether the pattern takes in run-time values, and so may be made to fit the text."""
    owner = receiver(call)
    makers = [call] if _is_of_re(module, call) or owner is None else values_of(module, owner)
    given = (argument(each, "pattern", 0) for each in makers if isinstance(each, cst.Call))
    patterns = (value for each in given if each for value in values_of(module, each))
    return any(
        isinstance(each, cst.Call | cst.BinaryOperation | cst.FormattedString)
        and not is_fixed(module, each)
        for each in patterns
    )


def _is_of_re(module: Module, call: cst.Call) -> bool:
    return module.qualified(call.func).rpartition(".")[0] in ("re", "regex")


def _has_just_matched(module: Module, call: cst.Call) -> bool:
    """Whether it searches for a part of a pattern that is known to be in the text."""
    pattern, text = _pattern_of(call), argument(call, "string", 1)
    if not pattern or text is None or called(call) not in ("search", "findall"):
        return False
    tested = (each for each in _tests_around(module, call) if _text_of(each) == key_of(text))
    made_by = (each for each in steps_to(module, text) if isinstance(each, cst.Call))
    return any(pattern in _pattern_of(each) for each in (*tested, *made_by))


def _tests_around(module: Module, node: cst.CSTNode) -> Iterator[cst.Call]:
    for parent, child in module.tree.climb_in_function(node):
        if isinstance(parent, cst.If) and child is parent.body:
            yield from module.tree.inside(parent.test, cst.Call)


def _text_of(call: cst.Call) -> str:
    return key_of(argument(call, "string", 1) or call)


def _pattern_of(call: cst.Call) -> str:
    is_search = called(call) in PATTERN_SEARCHES or called(call) == "findall"
    return (is_search and string_value(argument(call, "pattern", 0))) or ""


def _matches_nothing(module: Module, call: cst.Call) -> bool:
    """Whether the call's pattern is a literal that the empty string satisfies. It is not run."""
    pattern = argument(call, "pattern", 0)
    texts = [string_value(value) for value in values_of(module, pattern)] if pattern else []
    is_verbose = re.search(r"VERBOSE|\.X\b", "".join(key_of(each.value) for each in call.args[1:]))
    try:
        with warnings.catch_warnings(action="ignore"):
            flags = re.VERBOSE if is_verbose else 0
            parsed = [_parser.parse(text, flags) for text in texts if text is not None]
    except (re.error, OverflowError, ValueError):
        return False
    return any(each.getwidth()[0] == 0 for each in parsed)
