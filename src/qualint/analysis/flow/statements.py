"""The flow pass over control flow. Branches narrow a copy of the state, and the copies join."""

from itertools import count

from qualint.analysis.flow.expressions import assign_name, is_name, note_conditions
from qualint.analysis.flow.narrowing import narrowed
from qualint.analysis.flow.state import LAST_CALL, LAST_TEST, Exit, Flow, State, Step
from qualint.analysis.heuristics import sounds_like_exit
from qualint.analysis.ir import Node, Op
from qualint.analysis.summary import ROUNDS, UNSET, Miss, Region, Term


def block(flow: Flow, node: Node) -> int:
    positions = flow.activation.summary.statements
    for statement in node.args:
        if statement.position:
            positions.append(statement.position)
        flow.state.pop(LAST_CALL, None)
        if not flow.is_reachable:
            flow.state = flow.state.copy()  # the branch's state is still held by what ended it
        flow.run(statement)
    return 0


def _branch(flow: Flow, before: State | None, test: int, truth: bool) -> None:
    first = len(flow.terms.rows)
    state = None if before is None else narrowed(flow.terms, before, test, truth)
    flow.state, flow.is_reachable = state or (before or flow.state).copy(), state is not None
    flow.state[LAST_TEST] = first + 1
    flow.state.pop(LAST_CALL, None)


def _conditional(flow: Flow, node: Node) -> int:
    """Both `if` and the ternary."""
    terms, first, test = flow.terms, len(flow.terms.rows), flow.run(node.args[0])
    note_conditions(flow, test)
    before, values, ends = flow.leave(), [], []
    for truth, branch in ((True, node.args[1]), (False, node.args[2])):
        _branch(flow, before, test, truth)
        values.append(flow.run(branch))
        ends.append(flow.leave())
    joins = len(terms.rows)
    flow.resume(terms.merge(ends[0], ends[1]))
    terms.note_flags(joins)
    if before is not None and None not in ends:
        flow.state[LAST_TEST] = before.get(LAST_TEST, 0)
    result = terms.join(values) if node.op == Op.CHOICE else 0
    flow.activation.summary.branches.append((test, first, len(terms.rows)))
    return result


def _loop(flow: Flow, node: Node) -> int:
    """One pass. Each variable that the loop assigns is a JOIN that takes in its own later value."""
    terms, activation, test_before = flow.terms, flow.activation, flow.state.get(LAST_TEST, 0)
    heads = _loop_heads(flow, node.text.split() if activation.outer else [])
    flow.last_effect, returns_before = len(terms.rows), len(activation.summary.returns)
    is_for_each, subject = _is_for_each(node), flow.run(node.args[0])
    items, test = (subject, 0) if is_for_each else (0, subject)
    note_conditions(flow, test)
    start, target, first = flow.leave(), Exit(is_loop=True), len(terms.rows)
    _branch(flow, start, test, True)
    again = terms.merge(_body(flow, node.args[1], target), target.continues)
    for name, head in heads.items():
        terms.rows[head].args += (terms.current(again, again[name]),) if again else ()
    ended = terms.merge(_unless_it_runs(start, terms.rows[items]), again, ROUNDS)
    _branch(flow, None if ended is None else {**ended, **heads}, test, False)
    flow.run(node.args[2])
    flow.resume(terms.merge(flow.leave(), target.breaks))
    flow.state[LAST_TEST] = test_before
    if is_for_each and again and not target.breaks:
        _keep_checks(flow, node.args[1], first, again)
    if _gives_result(flow, activation.summary.returns[returns_before:]):
        activation.cause = Miss.NOT_FOUND
    return 0


def _gives_result(flow: Flow, returns: list[int]) -> bool:
    """As a search does. A loop that only returns null rejects a bad item."""
    rows = flow.terms.rows
    return any(rows[rows[each].args[0]].op != Op.NULL for each in returns)


def _is_for_each(loop: Node) -> bool:
    """In place of a test, it has a temporary that holds the items."""
    return loop.args[0].op == Op.NAME and loop.args[0].text.startswith("#")


def _unless_it_runs(start: State | None, items: Term) -> State | None:
    """The state after no round at all, which a loop over listed items never has."""
    return None if (items.op, items.text) == (Op.LIST, "") and items.args[1:] else start


def _loop_heads(flow: Flow, assigned: list[str]) -> State:
    names = filter(flow.state.__contains__, assigned)
    heads: State = {name: flow.terms.add(Op.JOIN, "loop", (flow.state[name],)) for name in names}
    flow.state.update(heads)
    flow.terms.held.update(heads.values())
    return heads


def _keep_checks(flow: Flow, body: Node, first: int, end: State) -> None:
    """A loop that leaves the function at a bad item has checked all of them once it is over."""
    item = next(index for index in count(first) if flow.terms.rows[index].op == Op.ITEM)
    if item in end and any(map(_is_exit, body.walk())):
        flow.terms.guard_items(flow.state, item, end[item])


def _is_exit(node: Node) -> bool:
    is_abort = node.op == Op.CALL and sounds_like_exit(node.args[0].text)
    return is_abort or node.op in (Op.RETURN, Op.THROW)


def _body(flow: Flow, body: Node, target: Exit) -> State | None:
    flow.activation.exits.append(target)
    block(flow, body if body.op in (Op.BLOCK, Op.SWITCH) else Node(Op.BLOCK, "", (body,)))
    flow.activation.exits.pop()
    return flow.leave()


def _switch(flow: Flow, node: Node) -> int:
    target = Exit(is_loop=False)
    flow.resume(flow.terms.merge(_body(flow, node, target), target.breaks))
    return 0


def _jump(flow: Flow, node: Node) -> int:
    is_break, state = node.op == Op.BREAK, flow.leave()
    target = next((e for e in reversed(flow.activation.exits) if is_break or e.is_loop), None)
    if target and is_break:
        target.breaks = flow.terms.merge(target.breaks, state)
    elif target:
        target.continues = flow.terms.merge(target.continues, state)
    return 0


def _try(flow: Flow, node: Node) -> int:
    terms, summary = flow.terms, flow.activation.summary
    body, otherwise, final, *catches = node.args
    before, was_reachable, first = flow.state.copy(), flow.is_reachable, len(terms.rows)
    flow.run(body)
    types = tuple(name for catch in catches for name in catch.text.split(" "))
    summary.regions.append(attempt := Region(first, len(terms.rows), types))
    failed = _interrupted(flow, before)
    flow.run(otherwise)
    after = flow.leave()
    for catch in catches:
        flow.state, flow.is_reachable = failed.copy(), was_reachable
        _catch(flow, catch, attempt)
        after = terms.merge(after, flow.leave())
    flow.state, flow.is_reachable = after or failed.copy(), was_reachable
    flow.run(final)
    flow.is_reachable = flow.is_reachable and after is not None
    return 0


def _interrupted(flow: Flow, before: State) -> State:
    """The body may have stopped anywhere, so its assignments may or may not have happened."""
    assigned = {key: value for key, value in flow.state.items() if is_name(key)}
    unset = (k for k in assigned if assigned[k] != before.get(k) and _is_unset(flow, before, k))
    before = before | {key: flow.terms.add(Op.NULL, UNSET) for key in unset}
    return flow.terms.merge(before, before | assigned) or before


def _is_unset(flow: Flow, state: State, name: str | int) -> bool:
    """After `let x;`, or for a Python local that is not yet assigned."""
    if name in state:
        return flow.terms.rows[state[name]].text == "implicit"
    is_local = flow.activation.outer and flow.activation.function.assignments.get(str(name))
    return flow.is_python and bool(is_local) and not flow.activation.exits


def _catch(flow: Flow, node: Node, attempt: Region) -> None:
    error = flow.terms.add(Op.CAUGHT, node.text, (), node.position)
    flow.activation.summary.caught[error] = attempt
    if len(node.args) > 1:
        assign_name(flow, node.args[1].text, error)
    flow.state[LAST_TEST] = len(flow.terms.rows)
    outer, flow.activation.cause = flow.activation.cause, Miss.FAILED
    flow.run(node.args[0])
    flow.activation.cause = outer


def _return(flow: Flow, node: Node) -> int:
    value = node.args[0]
    if value.op == Op.CHOICE and Op.NULL in (value.args[1].op, value.args[2].op):
        ends = (Node(Op.RETURN, "", (each,), node.position) for each in value.args[1:])
        return _conditional(flow, Node(Op.IF, "", (value.args[0], *ends)))
    leave_function(flow, flow.run(value), node.position)
    return 0


def _yield(flow: Flow, node: Node) -> int:
    """A generator returns the list of what it yields, and a context manager the one value."""
    value, activation = flow.run(node.args[0]), flow.activation
    is_whole = any(each.text.endswith("contextmanager") for each in activation.function.decorators)
    result = value if is_whole or node.text else flow.terms.add(Op.LIST, "mapped", (value,))
    activation.summary.returns.append(flow.terms.add(Op.RETURNED, "", (result,), node.position))
    return 0


def leave_function(flow: Flow, value: int, at: int) -> None:
    activation = flow.activation
    if (state := flow.leave()) is not None:
        args = (value, state[LAST_CALL]) if LAST_CALL in state else (value,)
        activation.summary.returns.append(flow.terms.add(Op.RETURNED, activation.cause, args, at))
        activation.returned.append(state)


def _throw(flow: Flow, node: Node) -> int:
    thrown = flow.terms.add(Op.THROW, node.text, (flow.run(node.args[0]),), node.position)
    flow.activation.summary.throws.append(thrown)
    flow.leave()
    return 0


STATEMENTS: dict[int, Step] = {
    **dict.fromkeys((Op.IF, Op.CHOICE), _conditional),
    **dict.fromkeys((Op.BREAK, Op.CONTINUE), _jump),
    Op.BLOCK: block,
    Op.LOOP: _loop,
    Op.SWITCH: _switch,
    Op.TRY: _try,
    Op.RETURN: _return,
    Op.YIELD: _yield,
    Op.THROW: _throw,
}
