"""The expressions that can give None, or an empty list or string."""

import re
from enum import Enum, auto

import libcst as cst

from qualint.rules.code.python.reading.module import Module, parameters_behind, steps_to, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    annotation_of,
    argument,
    called,
    has_spread,
    is_none,
    last_name,
    receiver,
)
from qualint.rules.code.python.reading.patterns import may_miss
from qualint.rules.code.python.reading.rows import always_finds
from qualint.rules.code.python.vocabulary import (
    CLASS_NAME,
    ONE_OR_NONE,
    PATTERN_SEARCHES,
    QUERY_REFINEMENTS,
    QUERY_STEPS,
    STRING_CUTS,
    words,
)


class Lack(Enum):
    ITEMS = auto()  # an empty list
    VALUE = auto()  # None
    KEY = auto()  # None from a mapping's `get`
    TEXT = auto()  # nothing left of a blank string


ENVIRONMENT_READS = ("os.getenv", "os.environ.get")

_FRAME_STEPS = words("groupby groupBy group_by_dynamic resample agg col rolling iloc loc")
_MATCH_ATTRIBUTES = words("group groups groupdict span start end expand lastgroup")
_NOT_A_MAPPING = re.compile(
    r"objects|session|client|http|api|requests|browser|driver|queue|manager|^self$|^super$|^app$"
    r"|queryset|^qs$",
    re.IGNORECASE,
)
_MAPPING_TYPE = re.compile(r"dict|map|json|counter|\bAny\b", re.IGNORECASE)
_ORMS = words("django rest_framework sqlalchemy flask_sqlalchemy sqlmodel")
_FRAME_PACKAGES = words("pandas polars pyspark numpy")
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
    if _may_be_blank(module, source):
        return Lack.TEXT
    return Lack.KEY if _is_mapping_lookup(module, source, use) else None


def _is_filtered(loop: cst.CompFor | None) -> bool:
    return loop is not None and (bool(loop.ifs) or _is_filtered(loop.inner_for_in))


def _may_be_none(module: Module, call: cst.Call, use: Expression) -> bool:
    name = module.own_name(call.func)
    if name in PATTERN_SEARCHES:
        return may_miss(module, call, is_match=last_name(use) in _MATCH_ATTRIBUTES)
    if name in ONE_OR_NONE or (name == "first" and _is_query(module, call)):
        return not call.args and not always_finds(module, call)
    if name in ("get", "getenv") and module.qualified(call.func) in ENVIRONMENT_READS:
        default = argument(call, "default", 1)
        return default is None or is_none(default)
    return False


def _may_be_empty(module: Module, call: cst.Call) -> bool:
    name = module.own_name(call.func)
    if name == "findall":
        return may_miss(module, call, is_match=receiver(call) is not None)
    if name == "fetchall" or (name == "all" and _is_query(module, call)):
        return not call.args and not always_finds(module, call)
    if name in ("glob", "listdir"):
        return module.qualified(call.func) in ("glob.glob", "os.listdir")
    if name in QUERY_REFINEMENTS:
        names = set(map(last_name, steps_to(module, call)))
        is_query = "objects" in names and "aggregate" not in names  # which gives a dict
        return is_query and not names.isdisjoint({"filter", "exclude"})
    return False


def _may_be_blank(module: Module, call: cst.Call) -> bool:
    """`split` with a separator always gives a part."""
    text = receiver(call)
    if called(call) not in STRING_CUTS or text is None or isinstance(text, cst.BaseString):
        return False
    if module.qualified(text) == "sys.version":
        return False
    separator = argument(call, "sep", 0) if called(call) in ("split", "rsplit") else None
    return separator is None or is_none(separator)


def _is_mapping_lookup(module: Module, call: cst.Call, use: Expression) -> bool:
    owner = receiver(call)
    if called(call) != "get" or owner is None or len(call.args) != 1 or call.args[0].keyword:
        return False
    named = called(owner) or last_name(owner)
    is_fetch = last_name(use) in _RESPONSE_ATTRIBUTES or _NOT_A_MAPPING.search(named)
    is_awaited = isinstance(module.tree.parent.get(call), cst.Await)
    return not (is_fetch or is_awaited or _is_no_mapping(module, owner))


def _is_no_mapping(module: Module, owner: Expression) -> bool:
    """Whether it is a module, or its annotation, constructor or name shows another class."""
    if isinstance(owner, cst.Name) and module.imported(owner) and owner.value.islower():
        return True
    made = (called(each) for each in values_of(module, owner))
    typed = (annotation_of(each) for each in parameters_behind(module, owner))
    names = filter(CLASS_NAME.match, (*made, last_name(owner)))
    return any(name and not _MAPPING_TYPE.search(name) for name in (*names, *typed))


def _is_query(module: Module, call: cst.Call) -> bool:
    """Whether `first()` or `all()` is called on a database query, and not on a data frame."""
    names = set(map(last_name, steps_to(module, call)))
    if names & _FRAME_STEPS:
        return False
    steps = (names & QUERY_STEPS) | {name for name in names if name.endswith("_set")}
    if module.names.packages & _FRAME_PACKAGES:
        is_model_query = any(map(_is_model_query, steps_to(module, call)))
        return is_model_query or bool(steps - {"query", "filter", "where"})
    return bool(steps) or _is_on_relation(module, call)


def _is_on_relation(module: Module, call: cst.Call) -> bool:
    """As in `author.books.first()`, in a file that uses an ORM."""
    return isinstance(receiver(call), cst.Attribute) and bool(module.names.packages & _ORMS)


def _is_model_query(step: Expression) -> bool:
    """`Book.query` or `session.query(Book)`, unlike a frame's `df.query("a > 1")`."""
    if isinstance(step, cst.Call) and called(step) == "query":
        return bool(step.args) and not isinstance(step.args[0].value, cst.BaseString)
    return isinstance(step, cst.Attribute) and last_name(step) == "query" and _is_class(step.value)


def _is_class(node: Expression) -> bool:
    return last_name(node)[:1].isupper()
