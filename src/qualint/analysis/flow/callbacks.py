"""Functions that a library runs for the program: what they are given, and what comes of them."""

from collections.abc import Sequence

from msgspec.structs import replace

from qualint.analysis.flow.narrowing import narrowed
from qualint.analysis.flow.state import Flow
from qualint.analysis.ir import Function, Node, Op, Trait
from qualint.analysis.summary import ERROR_FIRST, Guard, Region, Term
from qualint.workspace.text import words

_ITERATES = words("map flatMap forEach each filter find findIndex some every reduce")
_EVENTS = ("data", "connection", "upgrade")  # what they hand over is the field `on:NAME`
_ERROR_CALLBACKS = {"catch": 1, "then": 2}  # by method: the position of the callback
# Calls that run their first argument with the others.
_RUNS_LATER = words("to_thread run_in_threadpool run_sync add_task submit enqueue call_soon")
_METHODS = words("forEach map every some then call apply delay apply_async")
_RUNS_SECOND = words("run_in_executor call_later callLater")  # after an executor or a delay
# Those that never await what the function returns.
_PLAIN_RUNNERS = _RUNS_SECOND | words("Thread to_thread run_in_threadpool call_soon")
_RUNNERS = _RUNS_LATER | _RUNS_SECOND | _METHODS | {"Thread", "Process"}


def run(flow: Flow, callback: Function, method: Term, call: tuple[int, ...]) -> int:
    """Walks a function that is an argument. `call` is the callee and the arguments before it."""
    terms = flow.terms
    given = flow.callback_arguments = _given_to(flow, callback, method, call)
    if method.text not in _ITERATES or Trait.ASYNC in callback.traits:
        return flow.run(callback)
    function = flow.run(replace(callback, traits=callback.traits | {Trait.INLINE}))
    returns = flow.functions[terms.rows[function].text].returns
    if len(returns) == 1 and given and given[0]:
        item, test = terms.mappings[function] = given[0], terms.rows[returns[0]].args[0]
        passed = method.text in ("filter", "find") and narrowed(terms, {}, test, True)
        if passed and item in passed:
            method.args = (terms.wrap(Op.GUARD, Guard.EACH, (method.args[0], passed[item])),)
    return function


def _given_to(flow: Flow, callback: Function, method: Term, call: tuple[int, ...]) -> Sequence[int]:
    """The values of the callback's parameters, as far as they are known."""
    names = [each.text for each in callback.parameters]
    if len(call) > 1 and len(names) in (2, 3) and names[0] in ERROR_FIRST:
        result = flow.terms.add(Op.CALL, "", call, callback.position)  # as `await` would give it
        return [0, flow.terms.add(Op.AWAIT, "callback", (result,), callback.position)]
    return _given_by(flow, method, call[1:], callback) if method.op == Op.ATTRIBUTE else ()


def _given_by(flow: Flow, method: Term, earlier: Sequence[int], callback: Node) -> Sequence[int]:
    terms, place = flow.terms, len(earlier) + 1
    if _ERROR_CALLBACKS.get(method.text) == place:
        return [terms.add(Op.CAUGHT, "", (), callback.position)]
    if method.text == "then":
        return [terms.add(Op.AWAIT, "", method.args, method.position)]
    if method.text in ("on", "once") and place == 2 and terms.rows[earlier[0]].text in _EVENTS:
        name = f"on:{terms.rows[earlier[0]].text}"
        return [terms.add(Op.ATTRIBUTE, name, method.args, callback.position)]
    return _iterated(flow, method, earlier) if method.text in _ITERATES else ()


def _iterated(flow: Flow, method: Term, earlier: Sequence[int]) -> Sequence[int]:
    """For `items.map(callback)` and `_.map(items, callback)`."""
    terms = flow.terms
    if earlier and terms.bare(method.args[0]).text not in ("_", "lodash", "async"):
        return ()
    item = terms.add(Op.ITEM, "", (*earlier, *method.args)[:1], method.position)
    return [0, item] if method.text == "reduce" else [item, terms.literal(Op.CONSTANT, "i")]


def call_given_function(flow: Flow, node: Node, method: Term, arguments: tuple[int, ...]) -> int:
    """Records the call in `items.forEach(save)` or `Thread(target=save, args=(item,))`.

    For `map`, returns the list of its results.
    """
    started = _in_python if flow.is_python else _in_javascript
    call = started(flow, node, method, arguments) if method.text in _RUNNERS and arguments else ()
    if not call:
        return 0
    flow.activation.summary.calls.append(made := flow.terms.add(Op.CALL, "", call, node.position))
    flow.terms.mappings[call[0]] = (call[-1], made)
    if method.text in _PLAIN_RUNNERS:
        flow.activation.summary.discarded.append(made)
    is_map = method.text == "map" and (method.op == Op.VARIABLE or not flow.is_python)
    return flow.terms.add(Op.LIST, "mapped", (made,), node.position) if is_map else 0


def _in_javascript(
    flow: Flow, node: Node, method: Term, arguments: tuple[int, ...]
) -> tuple[int, ...]:
    if method.op != Op.ATTRIBUTE:
        return ()
    if method.text in ("call", "apply"):
        passed = arguments[1:] if method.text == "call" else _listed(flow, arguments[-1])
        return (method.args[0], *passed)
    given = _given_by(flow, method, (), node) if node.args[1].op in (Op.NAME, Op.ATTRIBUTE) else ()
    flow.terms.held.update(given[:1])
    return (arguments[0], given[0]) if given else ()


def _in_python(flow: Flow, node: Node, method: Term, arguments: tuple[int, ...]) -> tuple[int, ...]:
    terms, name = flow.terms, method.text
    if name in _RUNS_LATER:
        return arguments
    if name in _RUNS_SECOND:
        return arguments[1:]
    if name == "map" and len(arguments) == 2:
        return arguments[0], terms.add(Op.ITEM, "", arguments[1:], node.position)
    if name == "delay":
        return method.args and (method.args[0], *arguments)
    return _with_listed_arguments(flow, method, arguments)


def _with_listed_arguments(flow: Flow, method: Term, arguments: tuple[int, ...]) -> tuple[int, ...]:
    """For `Thread(target=save, args=[item])` and `save.apply_async([item])`."""
    given = (flow.terms.rows[each] for each in arguments)
    named = {each.text: each.args[:1] for each in given if each.op == Op.KEYWORD}
    target = method.args[:1] if method.text == "apply_async" else named.get("target", ())
    values = _listed(flow, named.get("args", arguments)[0])
    return (*target, *values) if target else ()


def _listed(flow: Flow, values: int) -> tuple[int, ...]:
    term = flow.terms.bare(values)
    return term.args if term.op == Op.LIST else ()


def catch_errors_of(flow: Flow, callbacks: list[str]) -> None:
    """A chain's `.catch()` is a `try` around the callbacks before it."""
    for key in callbacks:
        flow.functions[key].regions.append(Region(*flow.functions[key].span, ("",)))


def collected(flow: Flow, method: Term, callback: str) -> int:
    """The list that `map` makes of its callback's results, or the text that `reduce` builds."""
    terms, returns = flow.terms, flow.functions[callback].returns
    if method.text in ("map", "flatMap"):
        return terms.add(Op.LIST, "mapped", tuple(returns), method.position)
    texts = (each for each in returns if terms.bare(terms.rows[each].args[0]).op == Op.CONCAT)
    return terms.join(texts) if method.text == "reduce" else 0
