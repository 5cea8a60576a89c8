"""The flow pass over functions, classes and the module. `summarize` is where it starts."""

from collections.abc import Sequence
from functools import partial
from itertools import repeat
from operator import contains

from qualint.analysis.flow.calls import call, discard
from qualint.analysis.flow.expressions import EXPRESSIONS, assign_name, compound, is_name
from qualint.analysis.flow.narrowing import narrowed
from qualint.analysis.flow.state import LAST_CALL, LAST_TEST, Activation, Flow, State, Step
from qualint.analysis.flow.statements import STATEMENTS, block, leave_function
from qualint.analysis.heuristics import sounds_like_test
from qualint.analysis.ir import Function, Module, Node, Op, Trait
from qualint.analysis.summary import MODULE, FunctionSummary, Guard, Region, Summary

_TESTS = frozenset({Op.NOT, Op.AND, Op.OR, Op.COMPARE, Op.CONSTANT, Op.CALL})
_MAX_PREDICATE_RETURNS = 16


def summarize(module: Module) -> Summary:
    top = Activation(module.body, FunctionSummary(key=MODULE, traits=module.body.traits), None)
    flow = Flow(_STEPS, top, module.is_python)
    block(flow, module.body)
    for name in module.body.assignments:
        if "#" not in name[:1]:
            flow.symbols[name] = _final_value(flow, top, name)
    for name, node in module.exports.items():
        value = flow.symbols.get(node.text) if node.op == Op.NAME else None
        flow.symbols[f"export {name}"] = value or flow.run(node)
    top.summary.span = (0, len(flow.terms.rows))
    return Summary(
        is_python=module.is_python,
        terms=flow.terms.rows,
        functions=flow.functions,
        symbols=flow.symbols,
        star_imports=module.star_imports,
        imports=list(dict.fromkeys(module.imports)),
        packages=sorted({name.partition(".")[0] for name in module.imports}),
    )


def _final_value(flow: Flow, activation: Activation, name: str) -> int:
    """What other functions see of a variable. They may run at any time, so it is never null."""
    if name in flow.state and name not in activation.shared and not activation.outer:
        values = [flow.state[name]]
    else:
        values = activation.assigned.get(name, [])
    values = [flow.terms.current(flow.state, value) for value in values]
    return flow.terms.join(value for value in values if flow.terms.bare(value).op != Op.NULL)


def _function(flow: Flow, node: Node) -> int:
    assert isinstance(node, Function)
    given, flow.callback_arguments = flow.callback_arguments, None
    outer, state, was_reachable = flow.activation, flow.state, flow.is_reachable
    summary = _declare(flow, node)
    first = len(flow.terms.rows)
    summary.decorators = flow.run_all(node.decorators)
    summary.declared_result = flow.run(node.returns)
    summary.parameters = flow.run_all(node.parameters)
    flow.activation = inner = Activation(node, summary, outer)
    flow.resume(_captured_state(outer, state, node, is_callback=given is not None))
    if Trait.INLINE not in node.traits:  # any field may have changed by the time it runs
        flow.last_effect = len(flow.terms.rows)
    _bind_parameters(flow, given or ())
    block(flow, node)
    leave_function(flow, flow.terms.add(Op.NULL, "implicit"), node.position)
    _finish(flow, inner)
    summary.span = (first, len(flow.terms.rows))
    flow.activation, flow.state, flow.is_reachable = outer, state, was_reachable
    if given is not None and outer.outer:
        _keep_changes(flow, inner)
    return flow.terms.add(Op.FUNCTION, summary.key, (), node.position)


def _declare(flow: Flow, node: Function) -> FunctionSummary:
    key, parent = node.text or "(anonymous)", flow.activation.summary
    while key in flow.functions:
        key = f"{node.text}#{len(flow.functions)}" if "#" not in key else f"{key}+"
    parent.children.append(key)
    summary = FunctionSummary(key=key, name=node.text, position=node.position, parent=parent.key)
    summary.receiver, summary.traits = node.receiver if node.parameters else "", node.traits
    summary.digest, flow.functions[key] = node.digest, summary
    return summary


def _captured_state(outer: Activation, state: State, node: Function, is_callback: bool) -> State:
    """A closure sees a variable's present value if it runs at once, or if that never changes."""
    if outer.outer is None:
        return {}
    captured: State = {}
    for key, value in state.items():
        if isinstance(key, int):
            captured[key] = value
        elif is_name(key) and key not in node.assignments:
            owner = outer.owner_of(key)
            if is_callback or owner is None or owner.function.assignments[key] <= 1:
                captured[key] = value
    return captured


def _bind_parameters(flow: Flow, given: Sequence[int]) -> None:
    activation = flow.activation
    # It is not known when a closure runs, so no use of an outer value is direct.
    flow.state[LAST_TEST] = min(
        [*filter(None, given), *activation.summary.parameters, len(flow.terms.rows)]
    )
    for place, parameter in enumerate(activation.summary.parameters):
        value = (given[place] if place < len(given) else 0) or parameter
        assign_name(flow, flow.terms.rows[parameter].text.lstrip("*"), value)
        if flow.terms.rows[value].op == Op.CAUGHT:
            activation.summary.caught[value] = Region(0, 0, ())


def _finish(flow: Flow, activation: Activation) -> None:
    summary, states = activation.summary, activation.returned
    summary.on_exit = _parameter_values(flow, summary, states)
    flow.state = states[-1] if states else flow.state
    for name in sorted(activation.captured):
        summary.variables[name] = _final_value(flow, activation, name)
    flow.fields[summary.key] = activation.fields
    results = [flow.terms.rows[each].args[0] for each in summary.returns]
    if Trait.GENERATOR not in summary.traits and _is_predicate(flow, results):
        for truth, values in ((True, summary.if_true), (False, summary.if_false)):
            ends = map(partial(narrowed, flow.terms, truth=truth), states, results)
            values.update(_parameter_values(flow, summary, [e for e in ends if e is not None]))


def _is_predicate(flow: Flow, results: Sequence[int]) -> bool:
    """Most functions that return a call's result are no predicates."""
    terms = [flow.terms.bare(each) for each in results]
    if len(terms) > _MAX_PREDICATE_RETURNS or any(term.op not in _TESTS for term in terms):
        return False
    return any(t.op != Op.CALL or sounds_like_test(flow.terms.bare(t.args[0]).text) for t in terms)


def _parameter_values(
    flow: Flow, summary: FunctionSummary, ends: Sequence[State]
) -> dict[int, int]:
    changed = {}
    for parameter in summary.parameters:
        if any(map(contains, ends, repeat(parameter))):
            changed[parameter] = flow.terms.join([_at_end(flow, parameter, end) for end in ends])
    return changed


def _at_end(flow: Flow, parameter: int, end: State) -> int:
    value = end.get(parameter, parameter)
    if LAST_CALL in end:
        return flow.terms.wrap(Op.GUARD, Guard.REACHED, (value, end[LAST_CALL]))
    return value


def _keep_changes(flow: Flow, callback: Activation) -> None:
    """A callback may have run, as in `items.forEach((item) => parts.push(item))`."""
    state, first = flow.state, callback.summary.span[0]
    for end in callback.returned:
        for key, value in end.items():
            if value >= first and state.get(key) != value and _outlives(flow, callback, key, value):
                earlier = state.get(key, key) if isinstance(key, int) else state[key]
                state[key] = flow.terms.join((earlier, value))
                flow.terms.hold(state[key])


def _outlives(flow: Flow, callback: Activation, key: str | int, value: int) -> bool:
    if isinstance(key, int):
        return 0 < key < callback.summary.span[0] and _is_changed(flow, value)
    is_outer = is_name(key) and key in flow.state and key not in callback.function.assignments
    return is_outer and flow.terms.bare(value).op != Op.NULL  # a listener resets it much later


def _is_changed(flow: Flow, value: int) -> bool:
    term = flow.terms.rows[value]
    if term.op in (Op.GUARD, Op.JOIN):
        return _is_changed(flow, term.args[0])
    return term.op == Op.UPDATED or term.text == "extended"


def _class(flow: Flow, node: Node) -> int:
    terms = flow.terms
    result = _record(flow, node)
    name = terms.rows[result].text = node.text or "(anonymous)"
    members = [terms.rows[each] for each in terms.rows[result].args[2:]]
    stored: dict[str, list[int]] = {}
    for member in filter(lambda each: each.text, members):
        value = terms.rows[member.args[0]]
        stored.setdefault(member.text, []).append(member.args[0])
        for field, held in flow.fields.get(value.text, []) if value.op == Op.FUNCTION else []:
            if terms.bare(held).op != Op.NULL:
                stored.setdefault(field, []).append(terms.add(Op.FIELD, value.text, (held,)))
    flow.symbols |= {f"{name}.{field}": terms.join(values) for field, values in stored.items()}
    return result


def _record(flow: Flow, node: Node) -> int:
    siblings = flow.activation.summary.children
    count, result = len(siblings), compound(flow, node)
    for key in siblings[count:]:
        flow.functions[key].owner = flow.functions[key].owner or result
    return result


_STEPS: dict[int, Step] = {
    **EXPRESSIONS,
    **STATEMENTS,
    Op.CALL: call,
    Op.DISCARD: discard,
    Op.FUNCTION: _function,
    Op.CLASS: _class,
    Op.RECORD: _record,
}
