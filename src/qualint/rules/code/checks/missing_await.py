"""Coroutines and promises that nothing waits for."""

from collections.abc import Iterator

from qualint.analysis.calls import Call
from qualint.analysis.heuristics import runs_in_browser
from qualint.analysis.ir import Op, Trait
from qualint.analysis.unit import Unit, finding_at
from qualint.analysis.values import Closure, Frame, Ref
from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script

_SAVE = ("async def save(db, book):", "    await db.insert(book)", "", "async def add(db, book):")
_SEND = "async function send(mail) { await post(mail); }"
_OF_PROMISES = ("then", "catch", "finally", "close", "send", "throw", "cr_", "__")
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
    summary="A promise whose failure nothing handles, or an async callback to `forEach`.",
    reason="The code after it runs before the work is done, and a rejection ends a Node process.",
    help="Await or return the promise, add `.catch(...)`, or mark it with `void`.",
    cwe=(248,),
    exemptions=("Functions that catch their own errors.", "Code that runs in a browser."),
    bad=(script(_SEND, "async function order(mail) { send(mail); }"),),
    good=(script(_SEND, "async function order(mail) { await send(mail); }"),),
)


def _check(unit: Unit) -> Iterator[Finding]:
    for frame in unit.frames:
        for call in filter(_is_async, _calls(unit, frame, frame.function.tested)):
            yield _never_awaited(call, "is async and is not awaited, so this is always true")
        for call in filter(_is_async, _calls(unit, frame, _used_as_results(frame))):
            yield _never_awaited(call, "is async and is not awaited, but its result is used")
        for call in _calls(unit, frame, frame.function.discarded):
            if unit.is_python and _is_async(call):
                yield _never_awaited(call, "is never awaited, so it does not run")
            elif not unit.is_python and (problem := _floating(call)):
                yield finding_at(FLOATING_PROMISE, call.ref, problem)


def _calls(unit: Unit, frame: Frame, indexes: list[int]) -> Iterator[Call]:
    return (Call(unit.resolver, frame.ref(index)) for index in indexes)


def _used_as_results(frame: Frame) -> list[int]:
    """The calls whose value is read in a way that no coroutine or promise allows."""
    uses = ((frame.ref(use.value), frame.ref(use.access)) for use in frame.function.uses)
    reads = (value for value, access in uses if not access.text.startswith(_OF_PROMISES))
    return [value.index for value in reads if value.op == Op.CALL]


def _never_awaited(call: Call, problem: str) -> Finding:
    flow = []
    if call.frame:
        defined = call.frame.ref(call.frame.function.span[0])
        flow = [defined.location("defined as async", call.frame.function.position)]
        flow.append(call.ref.location("called without `await`"))
    return finding_at(MISSING_AWAIT, call.ref, f"`{call.written}` {problem}.", flow=tuple(flow))


def _is_async(call: Call) -> bool:
    callee = call.callee
    if not isinstance(callee, Closure):
        return bool(call.resolver.library.coroutines.get(call.name))
    function = callee.function
    decorators = {each.text for each in callee.parent.refs(function.decorators)}
    is_plain = not call.is_python or decorators <= _PLAIN_DECORATORS
    return is_plain and function.traits & {Trait.ASYNC, Trait.GENERATOR} == {Trait.ASYNC}


def _floating(call: Call) -> str:
    frame = call.ref.frame
    is_in_async = Trait.ASYNC in frame.function.traits
    if call.method == "forEach" and is_in_async and _has_async_callback(call):
        return "`forEach` does not wait for an async callback. Use `for...of` or `Promise.all`."
    problem = _unhandled(call, is_in_async) if frame.parent else ""
    return "" if not problem or runs_in_browser(frame) else problem


def _has_async_callback(call: Call) -> bool:
    callbacks = (e for e in map(call.resolver.resolve, call.arguments) if isinstance(e, Closure))
    return any(each.function.throws and Trait.ASYNC in each.function.traits for each in callbacks)


def _unhandled(call: Call, is_in_async: bool) -> str:
    if call.method == "then" and len(call.arguments) == 1 and not _has_catch(call.ref):
        return "This promise chain has no rejection handler."
    if is_in_async and _is_async(call) and _can_reject(call):
        return f"The promise of `{call.written}` is not awaited, and nothing handles its failure."
    return ""


def _has_catch(promise: Ref) -> bool:
    return any(link.method == "catch" for link in promise.chain())


def _can_reject(call: Call, depth: int = 5) -> bool:
    """Whether the function, or one that it awaits, has an `await` or `throw` outside a `try`."""
    call.resolver.program.step()
    frame = call.frame
    if frame is None or not depth:
        return True
    tries = [each for each in frame.function.regions if each.catches]
    exposed = frame.refs(i for i in frame.function.throws if not any(i in each for each in tries))
    return any(_rejects(call, each.arg(), depth - 1) for each in exposed)


def _rejects(outer: Call, awaited: Ref, depth: int) -> bool:
    if awaited.op != Op.CALL:
        return True
    return not _has_catch(awaited) and _can_reject(Call(outer.resolver, awaited), depth)


CHECKER: Checker[None] = Checker(rules=(MISSING_AWAIT, FLOATING_PROMISE), check_flow=_check)
