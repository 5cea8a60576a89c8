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
_PLAIN_DECORATORS = ("staticmethod", "classmethod")

MISSING_AWAIT = Rule(
    name="missing-await",
    check="code.error-handling",
    severity=Severity.ERROR,
    summary="A coroutine that is never awaited, or an async call that is used as a condition.",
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
        for call in _calls(unit, frame, frame.function.tested):
            if _is_async(call):
                message = f"`{call.written}` is async and is not awaited, so this is always true."
                yield _never_awaited(call, message)
        for call in _calls(unit, frame, frame.function.discarded):
            if unit.is_python and _is_async(call):
                yield _never_awaited(
                    call, f"`{call.written}` is never awaited, so it does not run."
                )
            elif not unit.is_python and (problem := _floats(unit, call)):
                yield finding_at(FLOATING_PROMISE, call.ref, problem)


def _calls(unit: Unit, frame: Frame, indexes: list[int]) -> Iterator[Call]:
    return (Call(unit.resolver, frame.ref(index)) for index in indexes)


def _never_awaited(call: Call, message: str) -> Finding:
    flow = []
    if call.frame:
        defined = call.frame.ref(call.frame.function.span[0])
        flow = [defined.location("defined as async", call.frame.function.position)]
        flow.append(call.ref.location("called without `await`"))
    return finding_at(MISSING_AWAIT, call.ref, message, flow=tuple(flow))


def _is_async(call: Call) -> bool:
    callee = call.callee
    if not isinstance(callee, Closure):
        return bool(call.resolver.library.coroutines.get(call.name))
    function = callee.function
    decorators = (callee.parent.terms[index].text for index in function.decorators)
    is_plain = not callee.parent.file.summary.is_python or all(
        d in _PLAIN_DECORATORS for d in decorators
    )
    return is_plain and function.traits & {Trait.ASYNC, Trait.GENERATOR} == {Trait.ASYNC}


def _floats(unit: Unit, call: Call) -> str:
    frame = call.ref.frame
    is_in_async = Trait.ASYNC in frame.function.traits
    if call.method == "forEach" and call.arguments and is_in_async:
        callback = unit.resolver.resolve(call.arguments[0])
        if (
            isinstance(callback, Closure)
            and callback.function.throws
            and Trait.ASYNC in callback.function.traits
        ):
            return "`forEach` does not wait for an async callback. Use `for...of` or `Promise.all`."
    is_chain = call.method == "then" and len(call.arguments) == 1 and not _has_catch(call.ref)
    if not (is_chain or (is_in_async and _is_async(call) and _can_reject(call))):
        return ""
    if frame.parent is None or runs_in_browser(
        unit.file.path, unit.file.summary, frame.function.name
    ):
        return ""
    if is_chain:
        return "This promise chain has no rejection handler."
    return f"The promise of `{call.written}` is not awaited, and nothing handles its failure."


def _has_catch(link: Ref) -> bool:
    while link.term.op == Op.CALL and link.arg().term.op == Op.ATTRIBUTE:
        if link.arg().term.text == "catch":
            return True
        link = link.arg().arg()
    return False


def _can_reject(call: Call, depth: int = 5) -> bool:
    """Whether an `await` or a `throw` in the function, or in one that it awaits, is outside a `try`."""
    frame = call.frame
    if frame is None or not depth:
        return True
    for index in frame.function.throws:
        if not any(
            each.catches and each.first <= index < each.end for each in frame.function.regions
        ):
            awaited = frame.ref(index).arg()
            if awaited.term.op != Op.CALL or _can_reject(Call(call.resolver, awaited), depth - 1):
                return awaited.term.op != Op.CALL or not _has_catch(awaited)
    return False


CHECKER: Checker[None] = Checker(rules=(MISSING_AWAIT, FLOATING_PROMISE), check_flow=_check)
