"""The expressions that can give None, or an empty list or string."""

import re
import warnings
from enum import Enum, auto
from re import _parser  # type: ignore[attr-defined]

import libcst as cst

from qualint.rules.code.python.reading.module import Module, steps_to, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    argument,
    called,
    has_spread,
    is_none,
    key_of,
    last_name,
    receiver,
    string_value,
)
from qualint.rules.code.python.reading.rows import always_finds
from qualint.rules.code.python.vocabulary import (
    ONE_OR_NONE,
    PATTERN_SEARCHES,
    QUERY_REFINEMENTS,
    STRING_CUTS,
    words,
)


class Lack(Enum):
    ITEMS = auto()  # an empty list
    VALUE = auto()  # None
    KEY = auto()  # None from a mapping's `get`
    TEXT = auto()  # nothing left of a blank string


ENVIRONMENT_READS = ("os.getenv", "os.environ.get")

_QUERY_STEPS = words(
    """objects query filter filter_by exclude order_by where scalars execute exec select_related
    prefetch_related values_list get_queryset queryset _default_manager"""
)
_FRAME_STEPS = words("groupby groupBy group_by_dynamic resample agg col rolling iloc loc")
_MATCH_ATTRIBUTES = words("group groups groupdict span start end expand lastgroup")
_NOT_A_MAPPING = re.compile(
    r"objects|session|client|http|api|requests|browser|driver|queue|manager|^self$|^super$|^app$"
    r"|queryset|^qs$",
    re.IGNORECASE,
)
_RESPONSE_ATTRIBUTES = words("json text content status_code raise_for_status headers ok")


def lack_of(module: Module, source: Expression, use: Expression) -> Lack | None:
    """How `source` can fail the attribute or subscript `use`, if it can."""
    if isinstance(source, cst.ListComp):
        return Lack.ITEMS if _is_filtered(source.for_in) else None
    if not isinstance(source, cst.Call) or has_spread(source):
        return None
    if _may_be_none(module, source, use):
        return Lack.VALUE
    if isinstance(use, cst.Subscript) and _may_be_empty(module, source):
        return Lack.ITEMS
    if _may_be_blank(source):
        return Lack.TEXT
    return Lack.KEY if _is_mapping_lookup(module, source, use) else None


def _is_filtered(loop: cst.CompFor | None) -> bool:
    return loop is not None and (bool(loop.ifs) or _is_filtered(loop.inner_for_in))


def _may_be_none(module: Module, call: cst.Call, use: Expression) -> bool:
    name = module.own_name(call.func)
    if name in PATTERN_SEARCHES:
        return _may_miss(module, call, is_match=last_name(use) in _MATCH_ATTRIBUTES)
    if name in ONE_OR_NONE or (name == "first" and _is_query(module, call)):
        return not call.args and not always_finds(module, call)
    if name in ("get", "getenv") and module.qualified(call.func) in ENVIRONMENT_READS:
        default = argument(call, "default", 1)
        return default is None or is_none(default)
    return False


def _may_be_empty(module: Module, call: cst.Call) -> bool:
    name = module.own_name(call.func)
    if name == "findall":
        return _may_miss(module, call, is_match=receiver(call) is not None)
    if name == "fetchall" or (name == "all" and _is_query(module, call)):
        return not call.args and not always_finds(module, call)
    if name in ("glob", "listdir"):
        return module.qualified(call.func) in ("glob.glob", "os.listdir")
    if name in QUERY_REFINEMENTS:
        names = set(map(last_name, steps_to(module, call)))
        return "objects" in names and not names.isdisjoint({"filter", "exclude"})
    return False


def _may_be_blank(call: cst.Call) -> bool:
    """`split` with a separator always gives a part."""
    text = receiver(call)
    if called(call) not in STRING_CUTS or text is None or isinstance(text, cst.BaseString):
        return False
    separator = argument(call, "sep", 0) if called(call) in ("split", "rsplit") else None
    return separator is None or is_none(separator)


def _is_mapping_lookup(module: Module, call: cst.Call, use: Expression) -> bool:
    owner = receiver(call)
    if called(call) != "get" or owner is None or len(call.args) != 1 or call.args[0].keyword:
        return False
    named = called(owner) or last_name(owner)
    is_fetch = last_name(use) in _RESPONSE_ATTRIBUTES or _NOT_A_MAPPING.search(named)
    is_module = isinstance(owner, cst.Name) and module.imported(owner) and named.islower()
    return not is_fetch and not is_module


def _is_query(module: Module, call: cst.Call) -> bool:
    """Whether `first()` or `all()` is called on a database query, and not on a data frame."""
    names = set(map(last_name, steps_to(module, call)))
    is_query = names & _QUERY_STEPS or any(name.endswith("_set") for name in names)
    uses_frames = module.names.packages & {"pandas", "polars", "pyspark", "numpy"}
    is_doubtful = uses_frames and names & _QUERY_STEPS <= {"query", "filter", "where"}
    is_model_query = any(_is_model_query(step) for step in steps_to(module, call))
    return bool(is_query) and not names & _FRAME_STEPS and (is_model_query or not is_doubtful)


def _is_model_query(step: Expression) -> bool:
    """`Book.query` or `session.query(Book)`, unlike a frame's `df.query("a > 1")`."""
    if isinstance(step, cst.Call) and called(step) == "query":
        return bool(step.args) and not isinstance(step.args[0].value, cst.BaseString)
    return isinstance(step, cst.Attribute) and last_name(step) == "query" and _is_class(step.value)


def _is_class(node: Expression) -> bool:
    return last_name(node)[:1].isupper()


def _may_miss(module: Module, call: cst.Call, is_match: bool) -> bool:
    """`is_match` settles it for a pattern whose definition is out of sight."""
    if module.qualified(call.func).rpartition(".")[0] in ("re", "regex"):
        return not _matches_nothing(module, call)
    owner = receiver(call)
    values = values_of(module, owner) if owner else ()
    compiled = [each for each in values if isinstance(each, cst.Call) and "compile" in called(each)]
    if compiled:
        return not any(_matches_nothing(module, each) for each in compiled)
    return is_match and owner is not None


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
