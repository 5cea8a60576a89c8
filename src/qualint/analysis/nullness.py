"""Nullness: whether a value may be null or empty, and what the evidence is."""

from msgspec.structs import replace

from qualint.analysis.calls import Call, call_at
from qualint.analysis.guards import singles_out_error
from qualint.analysis.heuristics import sounds_like_check, sounds_like_reply
from qualint.analysis.ir import Op, Trait
from qualint.analysis.lookups import can_miss, guards_of, inputs_of, may_be_settled
from qualint.analysis.missing import Cause, Missing, is_optional
from qualint.analysis.null_results import NullResults
from qualint.analysis.resolver import Resolver
from qualint.analysis.summary import EITHER, ERROR_FIRST, FLAGGED, ROUNDS, UNSET, Guard
from qualint.analysis.values import (
    Closure,
    External,
    Frame,
    Instance,
    Ref,
    first,
    generic_frame,
    is_term,
)
from qualint.parsing.patterns import regex

_KEEPS_ITEMS = frozenset({"sorted", "list", "tuple", "reversed", "sort", "order_by", "reverse"})
_TAKES_AN_END = ("pop", "shift", "at")
_ANY_HTTP_ERROR = regex(r"(?i)axios|^hasattr")  # tests that every failed request passes
_PARTS = (Op.ATTRIBUTE, Op.INDEX)
_TIED = (EITHER, FLAGGED)


class Nullness:
    """One search for the reason that a value may be missing."""

    def __init__(self, resolver: Resolver, result: str = "null") -> None:
        """`result` is what is looked for: "null", "empty" or "blank"."""
        self._resolver, self._result = resolver, result
        self._seen: set[Ref] = set()

    def of(self, ref: Ref, is_awaited: bool = False) -> Missing | None:
        op = ref.op
        if ref in self._seen:
            return None
        self._seen.add(ref)
        if op in (Op.AWAIT, Op.RETURNED):
            return self.of(ref.arg(), is_awaited or op == Op.AWAIT)
        if op in (Op.JOIN, Op.OR):
            return self._join(ref, is_awaited)
        if op == Op.GUARD:
            return self._guard(ref, is_awaited)
        if op == Op.CALL:
            self._resolver.program.step()
            return self._call(call_at(self._resolver, ref), is_awaited)
        return self._null(ref) if self._result == "null" else self._empty(ref)

    def _join(self, ref: Ref, is_awaited: bool) -> Missing | None:
        starts_empty = any((e.op, e.text, e.term.args) == (Op.LIST, "", ()) for e in ref.args)
        if self._result == "empty" and starts_empty and ref.text != ROUNDS:  # a branch fills it
            return Missing(Cause.EMPTY, ref, "filled", is_certain=False)
        found = self.of_any(ref.args[-1:] if ref.op == Op.OR else ref.args, is_awaited)
        return _if_tied(ref, found) if found and ref.text in _TIED else found

    def of_any(self, arms: list[Ref], is_awaited: bool = False) -> Missing | None:
        found = [missing for arm in arms if (missing := self.of(arm, is_awaited))]
        return min(found, key=lambda each: (not each.is_tested, not each.is_certain), default=None)

    def _guard(self, ref: Ref, is_awaited: bool) -> Missing | None:
        kind = ref.text
        if kind in (Guard.NULL, Guard.FALSY):
            is_certain = kind == Guard.NULL or len(self._seen) == 1  # or else see `_reached`
            inner = self.of(ref.arg(), is_awaited)
            if inner is None and self._result == "null" and ref.unguarded.op != Op.VARIABLE:
                inner = Missing(Cause.TESTED, ref.unguarded, kind, is_certain=is_certain)
            return inner and replace(inner, is_tested=True)
        inner = self.of(ref.arg(), is_awaited) if kind in (Guard.AFTER, Guard.REACHED) else None
        if inner is None:
            return None
        call = call_at(self._resolver, ref.arg(1))
        return self._after(call, ref, inner) if kind == Guard.AFTER else _reached(call, inner)

    def _after(self, call: Call, guard: Ref, missing: Missing) -> Missing | None:
        """The value was given to a call, which may have raised if it was missing."""
        parameter = call.parameter_for(guard.arg())
        if call.frame and parameter in call.frame.function.on_exit:
            left = call.frame.ref(call.frame.function.on_exit[parameter])
            return missing if Nullness(self._resolver, self._result).of(left) else None
        return None if sounds_like_check(str(call.written)) else missing

    def _null(self, ref: Ref) -> Missing | None:
        op, name = ref.op, ref.text
        if op == Op.NULL and name in ("", UNSET):
            return Missing(Cause.UNSET if name else Cause.ASSIGNED, ref)
        if op == Op.PARAMETER:
            return self._parameter(ref)
        setting = self._setting(ref) if name.isupper() else None
        if setting or op not in _PARTS:
            return setting
        return self._field(ref, name) if name else self._entry(ref)

    def _entry(self, ref: Ref) -> Missing | None:
        """`rooms[id]`, in a JavaScript object that is used as a table."""
        table = None if ref.is_python else self._resolver.resolve(ref.arg())
        is_untested = is_term(table, Op.RECORD) and ref.arg().op in (Op.VARIABLE, Op.ATTRIBUTE)
        return Missing(Cause.LOOKUP, ref, "table", is_certain=False) if is_untested else None

    def _field(self, ref: Ref, name: str) -> Missing | None:
        lookups = self._resolver.library.lookups
        lookup = lookups.get(self._resolver.name_of(ref)) if name in lookups.patterns else None
        if lookup and lookup.key == "uncertain":
            return Missing(Cause.OPTIONAL, ref)
        if name == "response" and _may_have_no_response(ref.arg()):
            return Missing(Cause.NO_RESPONSE, ref, "uncertain")
        return self._declared_field(ref) if ref.is_python else self._javascript_field(ref, name)

    def _declared_field(self, ref: Ref) -> Missing | None:
        """A field of an annotated parameter, an item or a result that nothing has tested yet."""
        owner = ref.arg()
        is_typed = owner.op in (Op.ITEM, Op.CALL, Op.AWAIT) or (
            owner.op == Op.PARAMETER and owner.arg().index
        )
        if ref.op != Op.ATTRIBUTE or not is_typed:
            return None
        holder, classes = self._resolver.resolve(ref.arg()), self._resolver.classes
        field = isinstance(holder, Instance) and classes.member(holder.cls, ref.text)
        may_be_null = field and is_term(field, Op.PARAMETER) and field.arg().text.endswith("?")
        return Missing(Cause.OPTIONAL, ref) if may_be_null else None

    def _javascript_field(self, ref: Ref, name: str) -> Missing | None:
        holder = ref.arg()
        if (holder.op, holder.text, str(holder)) == (Op.ATTRIBUTE, "env", "process.env"):
            return Missing(Cause.LOOKUP, ref, "environment", is_certain=False)
        if name in _optional_fields(holder):
            return Missing(Cause.OPTIONAL, ref)
        return self._first_item(holder) if name == "0" else self._request_field(ref, holder)

    def _setting(self, ref: Ref) -> Missing | None:
        """A constant that is read from the environment, in any module."""
        value = self._resolver.resolve(ref)
        read = self.of(value.call) if isinstance(value, External) and value.call else None
        if read is None or read.key not in ("environment", "default"):
            return None
        return Missing(
            Cause.LOOKUP, ref, "setting", steps=(read.origin.location("it may be unset"),)
        )

    def _first_item(self, items: Ref) -> Missing | None:
        empty = Nullness(self._resolver, "empty").of(items)
        # The first item of an awaited query may be the `rows` of `[rows, fields]`.
        is_pair = empty and (items.op, items.text, empty.key) == (Op.AWAIT, "", "query")
        return replace(empty, cause=Cause.NO_ITEM) if empty and not is_pair else None

    def _request_field(self, ref: Ref, holder: Ref) -> Missing | None:
        source = self._resolver.library.sources.get(self._resolver.name_of(holder))
        is_guarded = holder.op == Op.GUARD and holder.text in (Guard.PASSED, Guard.AFTER)
        name = ref.arg(-1).text if ref.op == Op.CALL else ref.text
        is_sure = name.lower() == "host" or f"{name}]" in ref.frame.file.path  # `pages/[id].js`
        may_be_null = source and source.optional and not (is_guarded or is_sure)
        return Missing(Cause.REQUEST, ref) if may_be_null else None

    def _parameter(self, ref: Ref) -> Missing | None:
        if isinstance(given := ref.frame.bound.get(ref.index), Ref):
            passed = self.of(given)
            if passed is None or ref.arg(1).index or ref.frame.caller is None:
                return None
            step = ref.frame.caller.location(f"passed to `{ref.frame.function.name}`")
            is_certain = passed.is_certain and not passed.search  # a test may precede the call
            return replace(passed, steps=(*passed.steps, step), is_certain=is_certain)
        return Missing(Cause.OPTIONAL, ref) if is_optional(ref) and not ref.frame.caller else None

    def _empty(self, ref: Ref) -> Missing | None:
        if ref.op == Op.LIST and ref.text == "filtered" and self._result == "empty":
            return Missing(Cause.EMPTY, ref, is_certain=not may_be_settled(ref, inputs_of(ref)))
        # Node's database drivers give `{ rows }` or `[rows, fields]`.
        holds_rows = ref.op in _PARTS and ref.text in ("rows", "0") and not ref.is_python
        missing = self.of(ref.arg()) if holds_rows else None
        return missing if missing and missing.key == "query" else None

    def _call(self, call: Call, is_awaited: bool) -> Missing | None:
        if isinstance(call.callee, Closure) and call.frame:
            is_promise = Trait.ASYNC in call.frame.function.traits and not is_awaited
            results = NullResults(self._resolver, self._inside)
            search = results.of if self._result == "null" else self._items_of
            return None if is_promise else search(call, call.frame)
        if self._result != "null":
            given = call.select(["receiver", 0])[:1] if call.method in _KEEPS_ITEMS else []
            return self.of_any(given, is_awaited) or self._lookup(call, is_awaited)
        return self._null_result(call, is_awaited) or self._lookup(call, is_awaited)

    def _inside(self, ref: Ref, is_awaited: bool, result: str) -> Missing | None:
        search = self if result == self._result else Nullness(self._resolver, result)
        return search.of(ref, is_awaited)

    def _null_result(self, call: Call, is_awaited: bool) -> Missing | None:
        if is_awaited and call.method == "catch" and _gives_null(call):
            return Missing(Cause.RETURNED, call.ref, "failure", is_certain=False)
        if call.method in _TAKES_AN_END and call.receiver and not call.is_python:
            return self._first_item(call.receiver)
        if call.name == "JSON.parse":
            return self.of_any(call.arguments[:1], is_awaited)
        return self._request_call(call)

    def _request_call(self, call: Call) -> Missing | None:
        """`request.args.get("q")`, or `req.header("Origin")`."""
        given = len(call.arguments) - len(call.select(["type"]))
        if given != 1 or not isinstance(call.callee, External):
            return None
        holder = call.receiver if call.method == "get" else None
        named = call.arguments[0].op == Op.STRING and self._request_field(call.ref, call.written)
        return named or (self._request_field(call.ref, holder) if holder else None)

    def _lookup(self, call: Call, is_awaited: bool) -> Missing | None:
        lookups = self._resolver.library.lookups.all(*call.names)
        lookup = first(e for e in lookups if e.result == self._result and is_awaited >= e.awaited)
        if lookup is None or (is_certain := can_miss(call, lookup, is_awaited)) is None:
            return None
        if self._result == "blank":
            return Missing(Cause.BLANK, call.ref, is_certain=False) if is_certain else None
        cause = Cause.LOOKUP if self._result == "null" else Cause.EMPTY
        return Missing(cause, call.ref, lookup.key, is_certain=is_certain, search=call.ref)

    def _items_of(self, call: Call, frame: Frame) -> Missing | None:
        """A helper that searches a page. Callers of any other may know that there is a result."""
        inner = self.of_any(frame.refs(frame.function.returns), True)
        return replace(inner, origin=call.ref) if inner and inner.key == "uncertain" else None


def optional_link(value: Ref) -> Ref | None:
    """For `a?.b.c()`, the value `a`: the whole is undefined if that is."""
    while value.op in (*_PARTS, Op.CALL):
        value = value.arg()
    is_link = (value.op, value.text) == (Op.GUARD, Guard.OPTIONAL)
    return value.arg() if is_link else None


def _if_tied(join: Ref, missing: Missing) -> Missing:
    """A flag, or the other half of a condition, may well be tied to the value.

    Not in `if user is None or late:`, where the first test alone leads into the branch.
    """
    while (join.op, join.text) == (Op.JOIN, EITHER):
        join = join.arg()
    is_shown = join.op == Op.GUARD and join.text in (Guard.NULL, Guard.FALSY)
    is_firm = missing.is_certain or missing.cause == Cause.TESTED
    return replace(missing, is_certain=is_shown and is_firm)


def unless_it_failed(resolver: Resolver, value: Ref, access: Ref) -> Missing | None:
    """The result in `(error, result) => ...`, after no test of the error, or one that goes on."""
    frame = access.frame
    is_own = value.index + 1 == frame.function.span[0]  # and not an outer callback's
    if (value.op, value.text) != (Op.AWAIT, "callback") or not is_own:
        return None
    views = _narrowings(frame.ref(frame.function.parameters[0]), access)
    ends = (call_at(resolver, each.arg(1)) for each in views if each.text == Guard.REACHED)
    is_handled = views[-1].op == Op.GUARD or any(each.never_returns() for each in ends)
    return None if is_handled else Missing(Cause.FAILED, value)


def _narrowings(value: Ref, until: Ref) -> list[Ref]:
    """The value, then each guard of it and each join of those, in order."""
    views = [value]
    for ref in map(value.frame.ref, range(value.index, until.index)):
        views += [ref] if ref.op in (Op.GUARD, Op.JOIN) and ref.arg() in views else []
    return views


def _optional_fields(value: Ref) -> list[str]:
    """Those that the TypeScript type of a parameter declares, if no caller is known."""
    is_open = value.op == Op.PARAMETER and not value.frame.bound
    return [each.text for each in value.arg().args if each.op == Op.STRING] if is_open else []


def _may_have_no_response(error: Ref) -> bool:
    """Unlike one whose type or status a test has shown. That does have a response."""
    caught = error.unguarded
    if error.is_python:
        is_error = caught.op == Op.CAUGHT and caught.text.endswith("RequestException")
    else:
        is_error = caught.op == Op.CAUGHT or caught.text in ERROR_FIRST
    tests = (each for each in guards_of(error) if not _ANY_HTTP_ERROR.search(str(each.arg(1))))
    return is_error and not any(map(singles_out_error, tests))


def _gives_null(catch: Call) -> bool:
    """As `.catch(() => null)` does, or a callback that only logs."""
    frame = generic_frame(catch.resolver.resolve(catch.ref.arg(-1)))
    ends = frame.refs(frame.function.returns) if frame else []
    logs = all(call_at(catch.resolver, last).is_logging for end in ends for last in end.args[1:])
    return logs and {end.arg().op for end in ends} == {Op.NULL}


def _reached(call: Call, missing: Missing) -> Missing | None:
    """The branch in which the value is missing ends with this call."""
    if call.is_logging or sounds_like_reply(str(call.written)):  # so a false value is a miss
        missing = replace(missing, is_certain=missing.is_certain or missing.key == Guard.FALSY)
    elif not call.frame or missing.origin.op in (Op.VARIABLE, Op.ATTRIBUTE):  # it may set the value
        missing = replace(missing, is_certain=False)
    return None if call.never_returns() else missing
