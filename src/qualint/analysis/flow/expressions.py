"""The flow pass over expressions: reads, assignments, and the uses that need a value."""

from qualint.analysis.flow.narrowing import call_shape, key_of, narrowed
from qualint.analysis.flow.state import ASSIGNED, LAST_TEST, RECEIVERS, Flow, Step
from qualint.analysis.ir import Node, Op, dotted
from qualint.analysis.summary import Guard, Use

_RESULTS = frozenset({Op.CALL, Op.AWAIT, Op.INDEX, Op.ATTRIBUTE})
# A use of any other value cannot fail for all that we know.
_MAY_BE_MISSING = _RESULTS | {Op.JOIN, Op.GUARD, Op.PARAMETER, Op.OR, Op.NULL, Op.LIST}
_LITERALS = frozenset({Op.NULL, Op.CONSTANT, Op.STRING, Op.LIST})
_DOUBTFUL = frozenset({Guard.NULL, Guard.FALSY, Guard.AFTER, Guard.REACHED})


def read(flow: Flow, node: Node) -> int:
    value = flow.state.get(node.text)
    if value is None:
        activation = flow.activation
        value = activation.free.get(node.text) or _free_variable(flow, node.text)
    return flow.state.get(flow.terms.numbers[value], value)


def _free_variable(flow: Flow, name: str) -> int:
    owner = flow.activation.owner_of(name)
    if owner is flow.activation and owner.outer:  # read before it is assigned
        return 0
    if owner:
        owner.captured.add(name)
    value = flow.activation.free[name] = flow.terms.add(Op.VARIABLE, name)
    flow.terms.held.add(value)
    return value


def note_use(
    flow: Flow, node: Node, value: int, access: int, at: int, is_final: bool = True
) -> None:
    """Records the first use of `value`, which `node` gave. `len(x)` leaves `x[0]` to be checked."""
    terms, state = flow.terms, flow.state
    term, used = terms.rows[value], ~terms.numbers[value]
    may_be_missing = term.op in _MAY_BE_MISSING or (term.op == Op.VARIABLE and term.text.isupper())
    if not may_be_missing or used in state or not flow.is_reachable:
        return
    if is_final:
        state[used] = 1
    if not _is_settled(flow, node, value):
        variable = node.text.partition("#")[0] if node.op == Op.NAME else ""
        flow.activation.summary.uses.append(
            Use(value, access, variable, _is_direct(flow, value), at)
        )


def _is_direct(flow: Flow, value: int) -> bool:
    """Inside a loop, that it runs at all is a test that comes between."""
    term = flow.terms.rows[value]
    if term.text == "loop" and flow.activation.exits:
        return False
    return term.op == Op.GUARD or flow.state.get(LAST_TEST, 0) <= value + 1


def _is_settled(flow: Flow, node: Node, value: int) -> bool:
    term = flow.terms.rows[value]
    if term.op == Op.GUARD and term.text not in _DOUBTFUL:
        return True
    is_call = term.op == Op.CALL and flow.terms.bare(term.args[0]).text in flow.terms.tested_callees
    if is_call and call_shape(flow.terms, value) in flow.state:
        return True
    if node.op == Op.NAME:
        return node.text in RECEIVERS or node.text in flow.activation.shared
    # What is known of a field is outdated by any call, which may have set it.
    return term.op in (Op.GUARD, Op.JOIN, Op.NULL) and value < flow.last_effect


def _attribute(flow: Flow, node: Node) -> int:
    holder = node.args[0]
    owner = flow.run(holder)
    part = flow.terms.add(Op.ATTRIBUTE, node.text, (owner,), node.position)
    is_final = node.text != "sort"  # it accepts an empty list, which `[0]` then does not
    note_use(flow, holder, owner, part, node.name_position or node.position, is_final)
    return flow.terms.read_part(flow.state, part, owner, node.text)


def _index(flow: Flow, node: Node) -> int:
    owner, key = flow.run_all(node.args)
    if item := _unpacked(flow, node, owner):
        return item
    part = flow.terms.add(Op.INDEX, node.text, (owner, key), node.position)
    if node.text.isdigit() and node.text != "0":  # an earlier use showed no more than one item
        flow.state.pop(~flow.terms.numbers[owner], None)
    note_use(flow, node.args[0], owner, part, node.name_position or node.position)
    return flow.terms.read_part(flow.state, part, owner, key_of(flow.terms, key))


def _unpacked(flow: Flow, index: Node, whole: int) -> int:
    """In `a, b = f(), g()`, each variable gets its own item."""
    listed, is_pattern = flow.terms.rows[whole], index.args[0].text.startswith("#")
    if not (is_pattern and index.text.isdigit()) or (listed.op, listed.text) != (Op.LIST, ""):
        return 0
    items = listed.args[: int(index.text) + 1]
    is_known = all(flow.terms.rows[each].op != Op.SPREAD for each in items)
    return items[-1] if is_known and len(items) > int(index.text) else 0


def _using_first(flow: Flow, node: Node) -> int:
    result = compound(flow, node)
    if node.position:
        note_use(flow, node.args[0], flow.terms.rows[result].args[0], result, node.position)
    return result


def compound(flow: Flow, node: Node) -> int:
    return flow.terms.add(node.op, node.text, flow.run_all(node.args), node.position)


def _unknown(flow: Flow, node: Node) -> int:
    return flow.terms.add(Op.UNKNOWN) if node.args and flow.run_all(node.args) else 0


def _literal(flow: Flow, node: Node) -> int:
    return flow.terms.literal(node.op, node.text)


def _text(flow: Flow, node: Node) -> int:
    result = compound(flow, node)
    flow.activation.summary.strings.append(result)
    if node.text == "+":
        _use_operands(flow, node, result)
    return result


def _arithmetic(flow: Flow, node: Node) -> int:
    result = compound(flow, node)
    if node.text in ("/", "//"):
        divisor = flow.terms.rows[result].args[1]
        flow.state.pop(~flow.terms.numbers[divisor], None)
        note_use(flow, node.args[1], divisor, result, node.position)
    elif node.text in ("-", "*"):
        _use_operands(flow, node, result)
    return result


def _comparison(flow: Flow, node: Node) -> int:
    result = compound(flow, node)
    if node.text == "in":
        note_use(flow, node.args[1], flow.terms.rows[result].args[1], result, node.position)
    elif node.text == "<":
        _use_operands(flow, node, result)
    note_conditions(flow, result)
    return result


def _negation(flow: Flow, node: Node) -> int:
    note_conditions(flow, result := compound(flow, node))
    return result


def _use_operands(flow: Flow, node: Node, result: int) -> None:
    """Python raises for `None + 1` and `None < 1`, where JavaScript converts."""
    if flow.is_python and node.position:
        access = flow.terms.add(Op.UNKNOWN, "", (), node.position)
        for operand, value in zip(node.args, flow.terms.rows[result].args, strict=True):
            note_use(flow, operand, value, access, node.position, is_final=False)


def _await(flow: Flow, node: Node) -> int:
    flow.last_effect = result = compound(flow, node)
    flow.activation.summary.throws.append(result)
    return _gathered(flow, node.args[0], flow.terms.rows[result].args[0]) or result


def _gathered(flow: Flow, written: Node, call: int) -> int:
    """The list that `await Promise.all([a, b])` or `await asyncio.gather(a, b)` gives."""
    terms = flow.terms
    if written.op != Op.CALL or dotted(written) not in ("Promise.all", "asyncio.gather"):
        return 0
    given = terms.rows[call].args[1:]
    items = given if flow.is_python else terms.rows[(*given, 0)[0]].args
    is_listed = flow.is_python or [each.op for each in written.args[1:]] == [Op.LIST]
    if not is_listed or any(terms.rows[each].op in (Op.SPREAD, Op.KEYWORD) for each in items):
        return 0
    awaited = [terms.add(Op.AWAIT, "", (each,), terms.rows[each].position) for each in items]
    return terms.add(Op.LIST, "", tuple(awaited))


def _present(flow: Flow, node: Node) -> int:
    value = flow.run(node.args[0])
    asserted = node.text == "!" and flow.terms.guard(flow.state, value, Guard.TESTED)
    is_known = not value or flow.terms.bare(value).op == Op.IMPORT
    kind = Guard.OPTIONAL if node.text == "?." else Guard.TESTED
    return asserted or (value if is_known else flow.terms.wrap(Op.GUARD, kind, (value, 0)))


def _sequence(flow: Flow, node: Node) -> int:
    return flow.run_all(node.args)[-1]


def _boolean(flow: Flow, node: Node) -> int:
    """Each operand is evaluated knowing the outcome of those before it."""
    operands = [flow.run(node.args[0])]
    before, first = flow.state, len(flow.terms.rows)
    for operand in node.args[1:]:
        enter_branch(flow, operands[-1], node.op == Op.AND)
        operands.append(flow.run(operand))
    # Keep what the later operands assigned, but not what was narrowed for them.
    names = {key: value for key, value in flow.state.items() - before.items() if is_name(key)}
    for name in sorted(names, key=str):
        before[name] = flow.terms.join((before.get(name, names[name]), names[name]))
        flow.terms.hold(before[name])
    flow.state = before
    if node.op == Op.AND:
        flow.activation.summary.branches.append((operands[0], first, len(flow.terms.rows)))
    return flow.terms.add(node.op, node.text, tuple(operands))


def is_name(key: str | int) -> bool:
    return isinstance(key, str) and not key.startswith("#")


def note_conditions(flow: Flow, test: int) -> None:
    """Records the calls whose results are tested, or compared with a literal."""
    terms = flow.terms
    if terms.rows[test].op == Op.CALL and test not in flow.activation.summary.tested[-1:]:
        flow.activation.summary.tested.append(test)
    term = terms.bare(test)
    is_literal_test = term.op == Op.COMPARE and terms.rows[term.args[1]].op in _LITERALS
    for operand in term.args if is_literal_test or term.op in (Op.NOT, Op.AND, Op.OR) else ():
        note_conditions(flow, operand)


def enter_branch(flow: Flow, test: int, truth: bool) -> None:
    if flow.terms.rows[test].op not in (Op.AND, Op.OR):  # `ready && load() || other` tests no load
        note_conditions(flow, test)
    first = len(flow.terms.rows)
    flow.state = narrowed(flow.terms, flow.state, test, truth) or flow.state.copy()
    flow.state[LAST_TEST] = first + 1  # what the test itself narrows comes after it


def _comprehension(flow: Flow, node: Node) -> int:
    before, flow.state, values = flow.state, flow.state.copy(), []
    for clause in node.args[:-1]:
        values.append(flow.run(clause))
        if clause.op not in (Op.ASSIGN, Op.SEQUENCE) or clause.position:
            enter_branch(flow, values[-1], True)
    element, op = flow.run(node.args[-1]), Op.RECORD if node.args[-1].op == Op.KEYWORD else Op.LIST
    flow.state, result = before, flow.terms.add(op, node.text, (element,), node.position)
    if len(values) == 1:
        flow.terms.mappings[result] = (values[0], element)
    return result


def _assignment(flow: Flow, node: Node) -> int:
    target, value = node.args[0], flow.run(node.args[1])
    if node.args[2:]:
        flow.activation.summary.declared[value] = flow.run(node.args[2])
    if target.op == Op.NAME:
        assign_name(flow, target.text, value, is_temporary=bool(node.text))
    elif target.op in (Op.ATTRIBUTE, Op.INDEX):
        owner = flow.run(target.args[0])
        subscript = flow.run_all(target.args[1:])
        key = key_of(flow.terms, subscript[0]) if subscript else target.text
        part = flow.terms.add(Op.ATTRIBUTE, target.text, (owner, *subscript), target.position)
        note_use(flow, target.args[0], owner, part, target.position)
        flow.terms.read_part(flow.state, part, owner, key)
        update(flow, part, value)
    return value


def assign_name(flow: Flow, name: str, value: int, is_temporary: bool = False) -> None:
    flow.state[name] = value
    flow.terms.hold(value)
    owner = None if is_temporary else flow.activation.owner_of(name)
    if owner:
        owner.assigned.setdefault(name, []).append(value)
        if owner is not flow.activation:
            owner.shared.add(name)


def update(flow: Flow, old: int, new: int) -> None:
    """Replaces a value wherever it is held, as `a.b = new` and `a.b.append(x)` do."""
    terms, activation = flow.terms, flow.activation
    number = terms.numbers[old]
    terms.hold(new)
    flow.state[number if terms.numbers[new] == number else number + ASSIGNED] = new
    part = terms.rows[old] if terms.rows[old].op == Op.ATTRIBUTE else terms.bare(old)
    if part.op not in (Op.ATTRIBUTE, Op.INDEX) or not part.args[0]:
        return
    owner = terms.current(flow.state, part.args[0])
    updated = terms.wrap(Op.UPDATED, part.text, (owner, new, *part.args[1:]), part.position)
    activation.summary.stores.append(updated)
    if activation.summary.receiver and terms.numbers[owner] == activation.summary.parameters[0]:
        activation.fields.append((part.text, new))
    update(flow, terms.numbers[owner], updated)


EXPRESSIONS: dict[int, Step] = {
    **dict.fromkeys((Op.STRING, Op.CONSTANT, Op.REGEX), _literal),
    **dict.fromkeys((Op.NULL, Op.KEYWORD, Op.LIST), compound),
    **dict.fromkeys((Op.IMPORT, Op.TYPE, Op.PARAMETER), compound),
    **dict.fromkeys((Op.SLICE, Op.ITEM, Op.SPREAD), _using_first),
    **dict.fromkeys((Op.CONCAT, Op.PERCENT), _text),
    **dict.fromkeys((Op.AND, Op.OR), _boolean),
    Op.UNKNOWN: _unknown,
    Op.NAME: read,
    Op.ATTRIBUTE: _attribute,
    Op.INDEX: _index,
    Op.ARITHMETIC: _arithmetic,
    Op.COMPARE: _comparison,
    Op.NOT: _negation,
    Op.AWAIT: _await,
    Op.PRESENT: _present,
    Op.SEQUENCE: _sequence,
    Op.COMPREHENSION: _comprehension,
    Op.ASSIGN: _assignment,
}
