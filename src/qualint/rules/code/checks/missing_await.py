"""Coroutines and promises that nothing waits for."""

from collections.abc import Iterator
from itertools import repeat

from qualint.analysis.calls import Call, call_at
from qualint.analysis.heuristics import is_service, sounds_like_reply, sounds_like_startup
from qualint.analysis.ir import Op, Trait, TypeKind
from qualint.analysis.namesakes import guesses
from qualint.analysis.resolver import Resolver
from qualint.analysis.summary import Guard
from qualint.analysis.unit import Unit, finding_at
from qualint.analysis.values import (
    UNKNOWN,
    UNRESOLVED,
    Closure,
    Frame,
    Ref,
    Value,
    generic_frame,
    reads_in,
)
from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script
from qualint.workspace.text import words

_SAVE = ("async def save(db, book):", "    await db.insert(book)", "", "async def add(db, book):")
_SEND = "async function send(mail) { await post(mail); }"
# How the names of the own members of a promise, a jQuery deferred, a future or a coroutine start.
_OWN = tuple(words("then catch finally done fail always cancel add_done close send throw cr_ __"))
_MAY_BE_PENDING = (Op.CALL, Op.JOIN, Op.GUARD, Op.PARAMETER)
_AWAIT_FIRST = "Use `for...of` with `await`, or await the results with `Promise.all` first."
_CATCH_INSIDE = "Put a `try` around the awaits, inside the callback."
_IGNORE_RESULT = ("Promise", "setInterval", "setTimeout")
_ITERATORS = ("forEach", "map", "filter", "find", "some", "every")
_MAKE_PROMISE = ("Promise", "then", "catch", "finally")
_STREAMS = ("data", "defer")  # React Router sends their promises when they settle
_PLAIN_DECORATORS = {"staticmethod", "classmethod"}

MISSING_AWAIT = Rule(
    name="missing-await",
    check="code.error-handling",
    severity=Severity.ERROR,
    summary="A coroutine that is never awaited, or an async call that is used as its result.",
    reason="A Python coroutine does nothing until it is awaited. As a condition, a coroutine or a"
    " promise is always true.",
    help="Add `await`, or hand the coroutine to `asyncio.create_task`.",
    cwe=(252,),
    exemptions=("Functions with a decorator, which may make them plain functions.",),
    bad=(
        python(*_SAVE, "    save(db, book)"),
        script("async function isOpen() { return ask(); }", "if (isOpen()) lend();"),
    ),
    good=(python(*_SAVE, "    await save(db, book)"),),
)

FLOATING_PROMISE = Rule(
    name="floating-promise",
    check="code.error-handling",
    severity=Severity.WARNING,
    summary="A promise whose failure nothing handles, or an async callback that nothing awaits.",
    reason="The code after it runs before the work is done, and a rejection ends a Node process.",
    help="Await or return the promise, add `.catch(...)`, or mark it with `void`.",
    cwe=(248,),
    exemptions=("Functions that catch their own errors.", "Most calls in scripts and web pages."),
    bad=(script(_SEND, "async function order(mail) { send(mail); }"),),
    good=(script(_SEND, "async function order(mail) { await send(mail); }"),),
)


def _check(unit: Unit) -> Iterator[Finding]:
    for frame in dict.fromkeys((*unit.frames, *(trace.root for trace in unit.traces))):
        for value, problem in _misused(unit, frame):
            yield from (_never_awaited(call, problem) for call in _pending(unit, value))
        yield from _tested_look_ups(unit, frame)
        yield from _discarded(unit, frame)
        yield from _returned_past_catch(unit, frame)
    for call in filter(_runs_unguarded_callback, unit.calls_named(*_IGNORE_RESULT)):
        message = f"If this async callback fails, `{call.method}` leaves the rejection unhandled."
        yield finding_at(FLOATING_PROMISE, call.ref, message, help=_CATCH_INSIDE)
    for call in filter(_drops_async_callback, unit.calls_named(*_ITERATORS)):
        message = f"`{call.method}` does not wait for an async callback."
        yield finding_at(FLOATING_PROMISE, call.ref, message, help=_AWAIT_FIRST)


def _tested_look_ups(unit: Unit, frame: Frame) -> Iterator[Finding]:
    """A query builder is no promise, since it has methods of its own. But it is always true."""
    could_wait = Trait.ASYNC in frame.function.traits
    for call in (call_at(unit.resolver, ref) for ref in (_tested(frame) if could_wait else ())):
        model = None if call.name.startswith(UNRESOLVED) else call.model(unit.library.lookups)
        if model and model.awaited:
            yield _never_awaited(call, "so this is always true")


def _discarded(unit: Unit, frame: Frame) -> Iterator[Finding]:
    for call in (call_at(unit.resolver, ref) for ref in frame.refs(frame.function.discarded)):
        if _never_starts(call):
            yield _never_awaited(call, "so it does not run")
        elif problem := _floating(call):
            yield finding_at(FLOATING_PROMISE, call.ref, problem)
    for call in (call_at(unit.resolver, ref) for ref in _unused_results(frame)):
        if call.frame and _is_async(call):
            yield _never_awaited(call, "so it does not run")


def _unused_results(frame: Frame) -> list[Ref]:
    """The calls of a Python coroutine whose result is only put in a variable that nothing reads."""
    function = frame.function
    if not (frame.is_python and Trait.ASYNC in function.traits):
        return []
    used = {each for term in frame.terms[slice(*function.span)] for each in term.args}
    used.update(function.variables.values())
    # `add_task(save)` is recorded as a call of `save`, and then itself at the same position.
    written = {frame.terms[each].position: each for each in function.calls}
    return frame.refs(each for each in written.values() if each not in used)


def _runs_unguarded_callback(call: Call) -> bool:
    callback = generic_frame(call.resolver.resolve(call.argument(0) or UNKNOWN))
    if callback is None or Trait.ASYNC not in callback.function.traits or not is_service(callback):
        return False
    waited = (each for each in _unhandled(callback) if each.op == Op.CALL)
    return any(_can_reject(call_at(call.resolver, each)) for each in waited)


def _drops_async_callback(call: Call) -> bool:
    """A test always passes. `forEach` matters where it can reject, or its function could wait."""
    callback = generic_frame(function := call.resolver.resolve(call.ref.arg(-1)))
    if callback is None or call.frame or not _returns_promise(call.resolver, function, 1):
        return False
    if call.method == "map":
        return _is_dropped(call.ref)
    waits = callback.refs(callback.function.throws)
    can_reject = not all(each.is_in_try for each in waits) and is_service(callback)
    could_wait = Trait.ASYNC in call.ref.frame.function.traits and bool(waits)
    return call.method != "forEach" or can_reject or could_wait


def _is_dropped(promises: Ref) -> bool:
    """Whether the list from `map` is unused, or is awaited as it is, which waits for nothing."""
    function, ref = promises.frame.function, promises.frame.ref
    awaited = (ref(each).arg() for each in function.throws if ref(each).op == Op.AWAIT)
    is_awaited = any((each.op, each.index) == (Op.LIST, promises.index + 1) for each in awaited)
    return is_awaited or promises.index in function.discarded


def _returned_past_catch(unit: Unit, frame: Frame) -> Iterator[Finding]:
    is_async = Trait.ASYNC in frame.function.traits and not unit.is_python
    ends = frame.refs(frame.function.returns if is_async else ())
    for call in (call for end in ends if end.is_in_try for call in _pending(unit, end.arg())):
        is_retry = call.method == frame.function.short_name  # which has the same `catch`
        if call.method != "json" and not is_retry and _can_reject(call):
            message = f"`{call.written}` is returned without `await`, so the `catch` misses it."
            yield finding_at(FLOATING_PROMISE, call.ref, message)


def _misused(unit: Unit, frame: Frame) -> Iterator[tuple[Ref, str]]:
    """The values that cannot be meant as coroutines or promises."""
    yield from zip(_tested(frame), repeat("so this is always true"))
    yield from zip(_used(unit, frame), repeat("but its result is used"))
    function = frame.function
    is_typed = frame.ref(function.declared_result).text == TypeKind.OBJECT  # maybe as `Awaitable`
    if Trait.ASYNC in function.traits and unit.is_python and not is_typed:
        ends = (part for each in _returned(frame) for part in _with_fields(each))
        yield from zip(ends, repeat("so a coroutine is returned"))


def _used(unit: Unit, frame: Frame) -> list[Ref]:
    if Trait.ASYNC in frame.function.traits:
        calls = frame.refs(frame.function.calls)
        spread = [each.arg() for each in frame.own_terms(Op.SPREAD) if each.text == "**"]
        return _read(frame) + spread + [each for call in calls for each in _needed(unit, call)]
    # A plain function may add a method to a promise before it hands that on.
    handed_on = [each.unguarded for each in _returned(frame)]
    return [each for each in _read(frame) if each not in handed_on]


def _tested(frame: Frame) -> list[Ref]:
    """The calls that are conditions. In `if (job) await job`, the test is only needless."""
    tested = frame.refs(frame.function.tested)
    waits = frame.refs(frame.function.throws) if tested else ()
    awaited = {each.arg().unguarded for each in waits}
    return [each for each in tested if each not in awaited]


def _read(frame: Frame) -> list[Ref]:
    """The values whose fields or items are read, or that are put into text."""
    terms = frame.terms
    uses = (use for _frame, use in reads_in([frame]))
    values = [use.value for use in uses if not terms[use.access].text.startswith(_OWN)]
    texts = (terms[each] for each in frame.function.strings)
    values += [part for text in texts if text.op == Op.CONCAT for part in text.args]
    return frame.refs([each for each in values if terms[each].op in _MAY_BE_PENDING])


def _needed(unit: Unit, ref: Ref) -> Iterator[Ref]:
    """The arguments that the callee reads or sends, with the fields of the objects among them."""
    parts = [part for each in ref.args[1:] for part in _with_fields(each)]
    if any(any(_pending(unit, part)) for part in parts):
        call = call_at(unit.resolver, ref)
        yield from parts if _reads_all(call) else _read_by(call)


def _reads_all(call: Call) -> bool:
    """As a conversion and a sink do."""
    is_sink = call.sinks and call.method not in _STREAMS
    return bool(is_sink or call.model(call.resolver.library.sanitizers))


def _read_by(call: Call) -> list[Ref]:
    if call.frame is None:
        return call.arguments if call.model(call.resolver.library.rejects_null) else []
    read = {each.unguarded.index for each in _read(call.frame)}
    return [each for each in call.arguments if call.parameter_for(each) in read]


def _with_fields(value: Ref) -> Iterator[Ref]:
    yield value
    for part in value.args if value.op in (Op.RECORD, Op.KEYWORD, Op.SPREAD) else ():
        yield from _with_fields(part)


def _pending(unit: Unit, value: Ref, depth: int = 6) -> Iterator[Call]:
    """The async calls that a value may be the unawaited result of."""
    if value.op == Op.CALL and _may_be_async(call := call_at(unit.resolver, value)):
        yield call
    elif depth and (value.op == Op.JOIN or value.text in (Guard.AFTER, Guard.REACHED)):
        for each in value.args if value.op == Op.JOIN else value.args[:1]:
            yield from _pending(unit, each, depth - 1)


def _never_awaited(call: Call, problem: str) -> Finding:
    flow, message = [], f"`{call.written}` is not awaited, {problem}."
    if call.frame:
        defined = call.frame.ref(call.frame.function.span[0])
        flow = [defined.location("defined as async", call.frame.function.position)]
        flow.append(call.ref.location("called without `await`"))
    is_certain = _is_async(call) or call.model(call.resolver.library.lazy)
    severity = Severity.ERROR if is_certain else Severity.WARNING
    return finding_at(MISSING_AWAIT, call.ref, message, flow=tuple(flow), severity=severity)


def _may_be_async(call: Call) -> bool:
    """Where it could be awaited, an unknown callee counts if all its namesakes are async."""
    if _is_async(call):
        return True
    could_wait = Trait.ASYNC in call.ref.frame.function.traits
    found = guesses(call) if could_wait and not _has_callback(call) else []
    return bool(found) and all(map(_is_declared_async, found))


def _is_async(call: Call, depth: int = 3) -> bool:
    """Whether it gives a coroutine or a promise."""
    callee = call.callee
    if not isinstance(callee, Closure):
        return bool(call.resolver.library.coroutines.get(call.name)) and not _has_callback(call)
    if not (call.is_python or callee.others or Trait.ASYNC in callee.function.traits):
        return depth > 0 and _returns_promise(call.resolver, callee, depth - 1)
    return all(isinstance(e, Closure) and _is_declared_async(e) for e in (callee, *callee.others))


def _has_callback(call: Call) -> bool:
    """Many of Node's libraries give a promise only if they are given no callback."""
    last = call.ref.arg(-1)
    is_function = isinstance(call.resolver.resolve(last), Closure) or sounds_like_reply(last.text)
    return is_function and not call.is_python


def _returns_promise(resolver: Resolver, function: Value, depth: int) -> bool:
    frame = generic_frame(function)
    if frame and frame.function.traits & {Trait.ASYNC, Trait.PROMISE}:
        return True
    values = _returned(frame) if frame else []
    calls = (each.op == Op.CALL and call_at(resolver, each) for each in values)
    promises = (e and (e.method in _MAKE_PROMISE or _is_async(e, depth)) for e in calls)
    return bool(values) and all(promises)


def _returned(frame: Frame) -> list[Ref]:
    return [end.arg() for end in frame.refs(frame.function.returns)]


def _is_declared_async(callee: Closure) -> bool:
    if callee.function.traits & {Trait.ASYNC, Trait.GENERATOR} != {Trait.ASYNC}:
        return False
    decorators = {each.text for each in callee.parent.refs(callee.function.decorators)}
    return not callee.parent.is_python or decorators <= _PLAIN_DECORATORS


def _never_starts(call: Call) -> bool:
    """A JavaScript function starts at once, but many a query waits for its `await`."""
    if not call.is_python:
        return bool(call.model(call.resolver.library.lazy)) and not _has_callback(call)
    was_tested = call.ref.arg().op == Op.GUARD  # as by `iscoroutinefunction`
    starts_tasks = call.name == "asyncio.gather"
    return not (was_tested or starts_tasks) and _may_be_async(call)


def _floating(call: Call) -> str:
    frame = call.ref.frame
    if call.is_python or frame.parent is None or _has_catch(call.ref):
        return ""
    step = next((link for link in call.ref.chain() if link.method != "finally"), call.ref)
    if (step.method, len(step.term.args)) == ("then", 2):
        return "This promise chain has no rejection handler." if is_service(frame) else ""
    message = f"The promise of `{call.written}` is not awaited, so nothing handles its failure."
    return message if _should_wait(call) else ""


def _should_wait(call: Call) -> bool:
    """It takes two of: a `try` that should see it, a function that could wait, a process to end."""
    if not _is_async(call) or sounds_like_startup(call.method):
        return False
    frame = call.ref.frame
    outer = frame.parent if frame.parent and Trait.INLINE in frame.function.traits else frame
    signs = (call.ref.is_in_try, Trait.ASYNC in outer.function.traits, is_service(frame))
    return sum(signs) > 1 and _can_reject(call)


def _has_catch(promise: Ref) -> bool:
    return any(link.method == "catch" for link in promise.chain())


def _can_reject(call: Call, depth: int = 5) -> bool:
    """Whether the function, or one that it awaits, has an `await` or `throw` outside a `try`."""
    call.resolver.program.step()
    if call.frame is None or not depth:
        return not _has_catch(call.ref)
    is_plain = Trait.ASYNC not in call.frame.function.traits and _is_async(call)
    return any(
        each.op != Op.CALL or _can_reject(call_at(call.resolver, each), depth - 1)
        for each in (_returned if is_plain else _unhandled)(call.frame)
    )


def _unhandled(frame: Frame) -> list[Ref]:
    """What it throws or awaits outside a `try`. If a `try` has its main work, only the throws."""
    throws = frame.refs(frame.function.throws)
    is_careful = any(each.op == Op.AWAIT and each.is_in_try for each in throws)
    kinds = (Op.THROW,) if is_careful else (Op.THROW, Op.AWAIT)
    return [each.arg() for each in throws if each.op in kinds and not each.is_in_try]


CHECKER: Checker[None] = Checker(rules=(MISSING_AWAIT, FLOATING_PROMISE), check_flow=_check)
