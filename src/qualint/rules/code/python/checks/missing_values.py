"""Values that can be None or empty, and are used with no test."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from qualint.model import Severity
from qualint.rules.code.declared.edge_cases import (
    FIRST_OF_MAYBE_EMPTY,
    MAYBE_EMPTY_STRING,
    MAYBE_NULL_USED,
    UNCHECKED_INDEX,
)
from qualint.rules.code.python.reading.absence import ENVIRONMENT_READS, Lack, lack_of
from qualint.rules.code.python.reading.bindings import How
from qualint.rules.code.python.reading.doubts import may_be_sure, rests_on_callers
from qualint.rules.code.python.reading.guards import (
    ANY_MAPPING,
    ANY_OF,
    Probe,
    is_caught,
    is_known_to_exist,
    is_tested,
    query_key,
)
from qualint.rules.code.python.reading.literals import is_fixed
from qualint.rules.code.python.reading.module import Hit, Module, remembered, values_of
from qualint.rules.code.python.reading.nodes import (
    Collection,
    Expression,
    annotation_of,
    called,
    chain,
    dotted,
    has_spread,
    index_of,
    key_of,
    last_name,
    receiver,
    shown,
    unwrapped,
)
from qualint.rules.code.python.reading.rows import hides_its_sql
from qualint.rules.code.python.reading.suppliers import has_unseen_callers
from qualint.rules.code.python.vocabulary import (
    NEVER_EMPTY_PARAMETERS,
    REORDERING,
    words,
)

_Use = cst.Attribute | cst.Subscript

_MOST_HOPS = 4
_MOST_STEPS = 24  # of a chain of calls
_INDEX_ERRORS = words("IndexError LookupError")
_ANY_LENGTH = re.compile(
    r"$|(?:\w+\.)*(?:Optional\[(?:\w+\.)*)?(?:[lL]ist|(?:Mutable)?Sequence|deque|str|bytes|Any)\b"
)
_ENVIRONMENT_SPELLINGS = (*ENVIRONMENT_READS, "getenv", "environ.get")
_DIVISIONS = cst.Divide | cst.FloorDivide | cst.DivideAssign | cst.FloorDivideAssign
_VERDICTS = {
    Lack.ITEMS: (FIRST_OF_MAYBE_EMPTY, "can be empty"),
    Lack.TEXT: (MAYBE_EMPTY_STRING, "is empty for a blank string"),
    Lack.VALUE: (MAYBE_NULL_USED, "can be None"),
    Lack.KEY: (UNCHECKED_INDEX, "is None for a missing key"),
}


class _Trace(NamedTuple):
    """Where a used value was made, and a probe for each name that it had on the way."""

    source: Expression
    probes: tuple[Probe, ...]


def unguarded_results(module: Module) -> Iterator[Hit]:
    """Each source is reported once, at its first use that can fail."""
    tree, reported = module.tree, set[Expression]()
    uses = (each for each in tree.any_of(cst.Attribute, cst.Subscript) if _may_lack(each.value))
    for use in sorted(uses, key=tree.start.__getitem__):
        traces = list(_traces(module, use.value, (), _takes_an_end(use)))
        failing = {t.source: lack for t in traces if (lack := _failure(module, use, t))}
        if failing and reported.isdisjoint(failing):
            reported.update(failing)
            source, lack = next(iter(failing.items()))
            rule, how = _VERDICTS[lack]
            is_doubtful = _is_doubtful(module, use, source, has_others=len(traces) > len(failing))
            how_used = "it is used" if tree.holds(use, source) else f"{shown(use)} uses it"
            message = f"{shown(source)} {how}, and {how_used} with no test."
            yield _graded(
                module, Hit(UNCHECKED_INDEX if is_doubtful else rule, use, message), source
            )


def _graded(module: Module, hit: Hit, source: Expression) -> Hit:
    is_error = hit.rule.severity is Severity.ERROR
    return hit._replace(rests_on_callers=is_error and rests_on_callers(module, source))


def _may_lack(value: Expression) -> bool:
    """Only names and results are followed, not attributes or items."""
    return type(value) not in (cst.Attribute, cst.Subscript) and last_name(value) != "self"


def _is_doubtful(module: Module, use: _Use, source: Expression, has_others: bool) -> bool:
    """Whether the search may well be sure to succeed, or a condition may pick another value."""
    if may_be_sure(module, source) or _may_read_count(module, use, source):
        return True
    return (has_others or _was_looped_over(module, use)) and _is_under_later_test(
        module, use, source
    )


def _was_looped_over(module: Module, use: _Use) -> bool:
    """Then a later test may be of what the loop found."""
    loop = _first_loops(module, module.bindings.scope_of(use)).get(dotted(use.value))
    return loop is not None and module.tree.end[loop] <= module.tree.start[use]


@remembered({})
def _first_loops(module: Module, scope: cst.CSTNode) -> dict[str, cst.For]:
    inside = reversed(module.tree.inside(scope, cst.For))
    loops = (loop for loop in inside if module.bindings.scope_of(loop) is scope)
    return {loop.iter.value: loop for loop in loops if isinstance(loop.iter, cst.Name)}


def _is_under_later_test(module: Module, use: Expression, source: Expression) -> bool:
    around = (parent for parent, _ in module.tree.climb_in_function(use))
    return any(isinstance(each, cst.If) and not module.tree.holds(each, source) for each in around)


def _may_read_count(module: Module, use: Expression, source: Expression) -> bool:
    """`fetchone()[0]` is how a `COUNT` is read, so it is given the benefit of unseen SQL."""
    reads_scalar = called(source) == "fetchone" and _constant_index(use) == "0"
    return reads_scalar and isinstance(source, cst.Call) and hides_its_sql(module, source)


def first_of_parameter(module: Module) -> Iterator[Hit]:
    reported = set[cst.Param]()
    for use in module.tree.all_of(cst.Subscript):
        parameter = _parameter(module, use.value) if _constant_index(use) == "0" else None
        if parameter and parameter not in reported and _may_be_empty_list(module, parameter):
            reported.add(parameter)
            if not _is_guarded(module, use, use.value, _INDEX_ERRORS):
                message = f"{shown(use)} fails if a caller passes an empty {shown(use.value)}."
                yield Hit(UNCHECKED_INDEX, use, message)


def division_by_length(module: Module) -> Iterator[Hit]:
    """Only in functions: the author of a script or a notebook knows its data."""
    errors = words("ZeroDivisionError ArithmeticError")
    for node in module.tree.any_of(cst.BinaryOperation, cst.AugAssign):
        if isinstance(node.operator, _DIVISIONS) and module.function_of(node):
            divisor = node.value if isinstance(node, cst.AugAssign) else node.right
            yield from _division(module, node, divisor, errors)


def reduce_without_start(module: Module) -> Iterator[Hit]:
    for call in module.tree.all_of(cst.Call):
        is_short = len(call.args) == 2 and not has_spread(call)
        if is_short and module.qualified(call.func) == "functools.reduce":
            items = call.args[1].value
            sources = [items, *(each.iter for each in module.tree.inside(items, cst.CompFor))]
            if not any(_is_guarded(module, call, each, words("TypeError")) for each in sources):
                message = f"`reduce` has no start value, so it fails if {shown(items)} is empty."
                yield Hit(UNCHECKED_INDEX, call, message)


def _division(
    module: Module, node: cst.CSTNode, divisor: Expression, errors: frozenset[str]
) -> Iterator[Hit]:
    for source, probes in _traces(module, divisor, (), takes_an_end=False):
        if isinstance(source, cst.Call) and called(source) == "len" and source.args:
            items = source.args[0].value
            if not _is_guarded(module, node, items, errors) and not is_tested(module, node, probes):
                yield Hit(
                    UNCHECKED_INDEX, node, f"This divides by zero if {shown(items)} is empty."
                )


def _is_guarded(
    module: Module, use: cst.CSTNode, items: Expression, errors: frozenset[str]
) -> bool:
    values = values_of(module, items)
    is_filled = all(isinstance(value, Collection) and value.elements for value in values)
    is_constant = key_of(items).isupper() and is_fixed(module, items)
    is_safe = is_filled or is_constant or _is_trusted(module, items)
    return (
        is_safe or is_caught(module, use, errors) or is_tested(module, use, [Probe(key_of(items))])
    )


def _is_trusted(module: Module, items: Expression) -> bool:
    parameter = _parameter(module, items)
    return parameter is not None and not has_unseen_callers(module, parameter)


def _constant_index(use: Expression) -> str:
    index = index_of(use) if isinstance(use, cst.Subscript) else None
    return key_of(index) if isinstance(index, cst.Integer | cst.UnaryOperation) else ""


def _takes_an_end(use: Expression) -> bool:
    return _constant_index(use) in ("0", "-1")


def _traces(
    module: Module, node: Expression, probes: tuple[Probe, ...], takes_an_end: bool
) -> Iterator[_Trace]:
    node = unwrapped(node)
    if takes_an_end and isinstance(node, cst.Call) and called(node) in REORDERING and node.args:
        yield from _traces(module, node.args[0].value, probes, takes_an_end)
    elif not isinstance(node, cst.Name):
        yield _Trace(node, probes)
    elif len(probes) < _MOST_HOPS:
        for binding in module.bindings.reaching(node):
            if binding.how is How.VALUE and binding.value:
                probe = Probe(node.value, since=module.tree.start[binding.node])
                yield from _traces(module, binding.value, (*probes, probe), takes_an_end)


def _failure(module: Module, use: Expression, trace: _Trace) -> Lack | None:
    lack = lack_of(module, trace.source, use)
    if lack is None or (lack in (Lack.ITEMS, Lack.TEXT) and not _takes_an_end(use)):
        return None
    on_none = "AttributeError" if isinstance(use, cst.Attribute) else "TypeError"
    errors = _INDEX_ERRORS if lack in (Lack.ITEMS, Lack.TEXT) else frozenset({on_none})
    probes = [*trace.probes, *_source_probes(module, trace.source, lack)]
    is_safe = is_caught(module, use, errors) or is_known_to_exist(module, trace.source)
    return None if is_safe or is_tested(module, use, probes) else lack


def _source_probes(module: Module, source: Expression, lack: Lack) -> Iterator[Probe]:
    """Tests of the same expression, of the query or cursor behind it, or of the string."""
    yield Probe(key_of(source))
    yield Probe(query_key(source), of_size=True)
    if isinstance(source, cst.ListComp):
        yield Probe(ANY_OF + key_of(source.for_in.iter))
    if isinstance(source, cst.Call):
        yield from _call_probes(module, source, lack)


def _call_probes(module: Module, call: cst.Call, lack: Lack) -> list[Probe]:
    if lack is Lack.KEY or module.qualified(call.func) in ENVIRONMENT_READS:
        key = key_of(call.args[0].value) if call.args else ""
        reads = (f"{ANY_MAPPING}.get",) if lack is Lack.KEY else _ENVIRONMENT_SPELLINGS
        return [Probe(read + key) for read in reads]
    owner, is_same_items = receiver(call), lack is Lack.TEXT or called(call) in ("first", "all")
    steps = deque(chain(owner) if owner else (), maxlen=_MOST_STEPS)
    return [Probe(key_of(step), of_size=not is_same_items) for step in steps]


def _parameter(module: Module, node: Expression) -> cst.Param | None:
    bindings = module.bindings.reaching(node) if isinstance(node, cst.Name) else []
    only = bindings[0].node if len(bindings) == 1 else None
    return only if isinstance(only, cst.Param) else None


def _may_be_empty_list(module: Module, parameter: cst.Param) -> bool:
    """One that is also indexed by another number is a record, such as a point or a row."""
    is_special = parameter.star in ("*", "**") or parameter.name.value in NEVER_EMPTY_PARAMETERS
    if is_special or isinstance(parameter.default, cst.Tuple):
        return False
    is_record = parameter.name.value in _records(module, module.bindings.scope_of(parameter))
    return not is_record and bool(_ANY_LENGTH.match(annotation_of(parameter)))


@remembered(frozenset())
def _records(module: Module, function: cst.CSTNode) -> frozenset[str]:
    uses = module.tree.inside(function, cst.Subscript)
    return frozenset(
        key_of(use.value) for use in uses if _constant_index(use) not in ("", "0", "-1")
    )
