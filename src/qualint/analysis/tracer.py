"""The taint analysis: searches back from a value to the sources that it can come from.

A search carries the fields that are wanted of the value. So `a.b` asks for field `b` of `a`, and
an object literal, a returned value or a `self` field gives only that field.
"""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from qualint.analysis.arguments import SPREAD
from qualint.analysis.calls import Call, call_at
from qualint.analysis.fixpoint import Fixpoint
from qualint.analysis.guards import after_check, restricted
from qualint.analysis.heuristics import is_debug_code, sounds_like_sanitizer
from qualint.analysis.ir import Op, Trait, TypeKind
from qualint.analysis.library_calls import (
    constructed,
    converted,
    keys_if_dict,
    made_path,
    through_library,
)
from qualint.analysis.lookups import was_tested
from qualint.analysis.resolver import Resolver
from qualint.analysis.sources import Sources
from qualint.analysis.strings import parts_of
from qualint.analysis.summary import EITHER, FLAGGED, Guard
from qualint.analysis.taint import (
    ERROR_TEXT,
    KEYS,
    PARAMETER,
    UNKNOWN_VALUE,
    Fields,
    Role,
    Step,
    Taint,
    Taints,
    doubted,
    identities,
    is_named,
    union,
)
from qualint.analysis.values import (
    UNKNOWN,
    Closure,
    External,
    File,
    Frame,
    Pack,
    Ref,
    Value,
    element_type,
    generic_frame,
    is_open_parameter,
    is_term,
)

MAX_FIELDS = 4
_FRAMES_FOR_SAME_TAINTS = 3
_SOURCE_WORDS = {"request", "req", "format_exc", "json", "text", "read"}
_GLOBAL_REQUESTS = frozenset({"flask", "quart", "cherrypy", "bottle"})


class Tracer:
    def __init__(self, resolver: Resolver, start: File, all_values: bool = False) -> None:
        """With `all_values`, every value that is not known until run time is a source."""
        self.resolver, self._all_values = resolver, all_values
        self._sources = Sources(resolver.library, all_values)
        # With a global request, or a source from the config, any function may return a taint.
        has_request = not _GLOBAL_REQUESTS.isdisjoint(start.summary.packages)
        self._has_globals = has_request or bool(resolver.library.user_sources)
        self._constants = (Op.CLASS, Op.STRING, Op.CONSTANT) if all_values else (Op.CLASS,)
        self._answers: Fixpoint[Taint] = Fixpoint(self._follow, resolver.program.step)
        self._frames: dict[object, list[Frame | None]] = {}

    def trace(self, ref: Ref, fields: Fields = ()) -> Taints:
        """With no fields, the taints of the value and of all that it holds."""
        return self._answers.answer(ref, fields[:MAX_FIELDS]) if ref.op in _FOLLOW else ()

    def _follow(self, ref: Ref, fields: Fields) -> Taints:
        found = _FOLLOW[ref.op](self, ref, fields)
        return _outside_debug_code(ref, found) if found else found

    def trace_all(self, refs: Iterable[Ref], fields: Fields = ()) -> Taints:
        found = []
        for ref in refs:
            if ref.op in _FOLLOW and (taints := self.trace(ref, fields)):
                found.append(taints)
        return union(found) if len(found) > 1 else found[0] if found else ()

    def _variable(self, ref: Ref, fields: Fields) -> Taints:
        if (found := self._sources.named(self.resolver.name_of(ref), ref, fields)) is not None:
            return found
        value = self.resolver.definition(ref)
        is_local = isinstance(value, Ref) and value.frame.parent is not None
        return self._value(value, fields) if is_local else ()

    def _value(self, value: Value, fields: Fields) -> Taints:
        if isinstance(value, Pack) and fields[:1] == (KEYS,):  # only a `**mapping` brings its own
            return self._value(value.parts.get(SPREAD, UNKNOWN), fields)
        if isinstance(value, Pack):
            named = value.parts.get(fields[0]) if fields else None
            return self.trace_all([named] if named else value.parts.values(), fields[1:])
        return self.trace(value, fields) if isinstance(value, Ref) else ()

    def _part(self, ref: Ref, fields: Fields) -> Taints:
        value = self.resolver.resolve(ref)
        found = (
            self._sources.named(value.name, ref, fields) if isinstance(value, External) else None
        )
        if found is not None:
            return found
        if ref.text == "length" or isinstance(value, Closure) or is_term(value, *self._constants):
            return ()
        return self._read(ref, fields)

    def _read(self, ref: Ref, fields: Fields) -> Taints:
        getter = self.resolver.method(self.resolver.resolve(ref.arg()), ref.text)
        if getter and Trait.PROPERTY in getter.function.traits and self.trace(ref.arg()):
            frame = self.resolver.frames.of_call(replace(getter, receiver=ref.arg()), ref)
            return self.trace_all(frame.refs(frame.function.returns), fields)
        found = self.trace(ref.arg(), (ref.text, *fields))
        return tuple([t if t.steps or t.read else replace(t, read=ref) for t in found])

    def _parameter(self, ref: Ref, fields: Fields) -> Taints:
        frame, given = ref.frame, ref.frame.bound.get(ref.index)
        if isinstance(given, Ref | Pack):
            found = self._value(given, fields)
            found = doubted(found) if frame.is_namesake else found
            step = Step(frame.caller or ref, Role.PASSED, callee=_name(frame))
            return tuple([taint.then(step) for taint in found])
        if (named := self._sources.named(self.resolver.name_of(ref), ref, fields)) is not None:
            return named
        if given or frame.caller or _is_scalar(ref):
            return ()
        return self._sources.unknown(
            ref, fields, PARAMETER if is_open_parameter(ref) else UNKNOWN_VALUE
        )

    def _call(self, ref: Ref, fields: Fields) -> Taints:
        call = call_at(self.resolver, ref)
        key = [each.text for each in call.arguments[:1] if each.op == Op.STRING]
        for name in call.names:
            if (found := self._sources.named(name, ref, (*key, *fields))) is not None:
                return converted(call, found)
        if ref.text == "tag":  # the tag binds or escapes its values
            return ()
        if parts_of(self.resolver, ref) is not None:
            return self._text(ref, fields)
        if (found := through_library(call, fields, self.trace_all)) is not None:
            return found
        frame = self._frame_of(call)
        return self._returned(call, frame, fields) if frame else self._unseen(call, fields)

    def _frame_of(self, call: Call) -> Frame | None:
        """Calls with the same taints share frames, or each level of calls multiplies the work."""
        shared = generic_frame(call.callee)
        if self._all_values or shared is None or not isinstance(call.callee, Closure):
            return call.frame
        given = [self.trace(e) for e in (*call.select(["receiver", "all"]), *call.callee.given)]
        if not any(given):
            return shared
        frames = self._frames.setdefault((shared, *map(identities, given)), [])
        if call.frame not in frames and len(frames) < _FRAMES_FOR_SAME_TAINTS:
            frames.append(call.frame)
        return call.frame if call.frame in frames else frames[0]

    def _returned(self, call: Call, frame: Frame, fields: Fields) -> Taints:
        function = frame.function
        if not isinstance(call.callee, Closure) or (call.ref.text == "new" and function.receiver):
            return self._constructed(call, frame, fields)
        if not self._may_return_taint(frame):
            return ()
        found = union(self._from_end(call, end, fields) for end in frame.refs(function.returns))
        if sounds_like_sanitizer(call.method):  # it counts unless we saw it do nothing
            return doubted(found) if self._all_values else tuple(t for t in found if t.is_certain)
        return found

    def _from_end(self, call: Call, end: Ref, fields: Fields) -> list[Taint]:
        found = self.trace(end, fields)
        return [
            each.then(Step(call.ref, Role.RETURNED, 0, _name(end.frame), end)) for each in found
        ]

    def _constructed(self, call: Call, frame: Frame, fields: Fields) -> Taints:
        made = [frame.function.on_exit.get(each, 0) for each in frame.function.parameters[:1]]
        own = self.trace_all(frame.refs(made), fields)
        return union([own, constructed(call, fields, self.trace_all) if call.name else ()])

    def _may_return_taint(self, callee: Frame) -> bool:
        """A function that is given none is searched only if it may hold a source of its own."""
        if callee.terms[callee.function.declared_result].text.startswith(TypeKind.SCALAR):
            return False
        is_open = callee.caller or self._has_globals or callee.function.caught
        return bool(is_open) or callee.names_any(_SOURCE_WORDS)

    def _unseen(self, call: Call, fields: Fields) -> Taints:
        """An unknown function may return what it is given. An unknown method is a look-up."""
        if sounds_like_sanitizer(call.method):
            return ()
        if self._all_values:
            return self._sources.unknown(call.ref, fields)
        if fields or call.receiver:
            return ()
        return doubted(self.trace_all(call.arguments))

    def _text(self, ref: Ref, fields: Fields) -> Taints:
        if fields[:1] == (KEYS,):
            return ()
        found = []
        for place, part in enumerate(parts_of(self.resolver, ref) or ()):
            if isinstance(part, Ref):
                step = Step(ref, Role.BUILT, place)
                wanted = keys_if_dict(self.resolver, part) if ref.method == "join" else ()
                found.append([taint.then(step) for taint in self.trace(part, wanted)])
        return doubted(union(found)) if fields and is_named(fields[0]) else union(found)

    def _arithmetic(self, ref: Ref, fields: Fields) -> Taints:
        if not ref.is_python or ref.text not in ("/", "|"):
            return ()
        if ref.text == "|" or ref.arg(1).op == Op.CONSTANT:
            return self.trace_all(ref.args, fields) if ref.text == "|" else ()
        return made_path(self.trace_all(ref.args), Step(ref, Role.JOINED), fields)

    def _list(self, ref: Ref, fields: Fields) -> Taints:
        item = self.resolver.field(ref, fields[0]) if fields else None
        return self.trace(item, fields[1:]) if item else self._record(ref, fields)

    def _item(self, ref: Ref, fields: Fields) -> Taints:
        return self.trace(ref.arg(), keys_if_dict(self.resolver, ref.arg()) or ("", *fields))

    def _record(self, ref: Ref, fields: Fields) -> Taints:
        found = []
        for entry in _entries(ref, fields[0] if fields and fields[0] != KEYS else ""):
            name, parts = (entry.text, entry.args) if entry.op == Op.KEYWORD else ("", [entry])
            if entry.op == Op.SPREAD:
                found.append(self.trace(entry.arg(), fields))
            else:
                found.append(self._entry(name, parts, fields))
        return union(reversed(found))

    def _entry(self, name: str, parts: list[Ref], fields: Fields) -> Taints:
        """`parts` is the value, and the key if that is computed. An empty name matches any."""
        wanted = fields[0] if fields else ""
        if wanted == KEYS:
            keys = self.trace_all(parts[1:])
            # In `{key: convert(key, value) for ...}`, the call may refuse a key.
            return doubted(keys) if keys and parts[1] in parts[0].args else keys
        if name and wanted and name != wanted:
            return ()
        found = self.trace(parts[0], fields[1:])
        return doubted(found) if not name and is_named(wanted) else found

    def _updated(self, ref: Ref, fields: Fields) -> Taints:
        stored = self._entry(ref.text, ref.args[1:], fields)
        is_replaced = ref.text and fields[:1] == (ref.text,)
        return stored if is_replaced else union([self.trace(ref.arg(), fields), stored])

    def _guard(self, ref: Ref, fields: Fields) -> Taints:
        kind = ref.text
        if kind in (Guard.NULL, Guard.FALSY):
            return ()
        if kind == Guard.EACH:  # a loop over a dict checks its keys, and not its named fields
            is_field = any(map(is_named, fields[:1]))
            return self.trace(ref.arg(), fields) if is_field else self.trace(ref.arg(1), fields[1:])
        if kind in _CHECKED_BY_CALLEE and (found := self._through_callee(ref, fields)) is not None:
            return found
        found = self.trace(ref.arg(), fields)
        if not found or kind == Guard.PRESENT:
            return found
        if kind in (Guard.REACHED, Guard.AFTER):
            return _after_statement(call_at(self.resolver, ref.arg(1)), found, kind)
        kept = [restricted(self.resolver, ref, taint, fields) for taint in found]
        return tuple(filter(None, kept))

    def _through_callee(self, guard: Ref, fields: Fields) -> Taints | None:
        """The value as the project's function that checked or changed it left it."""
        evidence = guard.arg(1)
        if evidence.op != Op.CALL or not self._may_be_changed(guard, evidence):
            return None
        call = call_at(self.resolver, evidence)
        parameter = call.parameter_for(guard.arg())
        left = getattr(call.frame.function, _CHECKED_BY_CALLEE[guard.text]) if call.frame else {}
        frame = self._frame_of(call) if parameter in left and not call.is_to_logger else None
        if frame is None:
            return None
        found = self.trace(frame.ref(left[parameter]), fields)
        checked = [_without_detour(taint, call.ref) for taint in found]
        is_statement = guard.text == Guard.AFTER
        return tuple([after_check(call, taint) if is_statement else taint for taint in checked])

    def _may_be_changed(self, guard: Ref, call: Ref) -> bool:
        """Any call may check a value that holds data. Only a statement puts data into one."""
        if _holds_data(self.trace(guard.arg())):
            return True
        given = self.trace_all(call.args[1:]) if guard.text == Guard.AFTER else ()
        callee = generic_frame(self.resolver.callable(call.arg())) if given else None
        return _holds_data(given) or bool(callee and callee.function.stores)

    def _any_of(self, ref: Ref, fields: Fields) -> Taints:
        found = self.trace_all(ref.args, fields)
        # If a branch checked the value, a flag or the rest of the test may admit only that one.
        arms = ref.args if found and ref.text in (FLAGGED, EITHER) else ()
        return doubted(found) if any(self._is_safer(e, fields, found) for e in arms) else found

    def _is_safer(self, arm: Ref, fields: Fields, others: Taints) -> bool:
        if own := self.trace(arm, fields):
            return len(own[0].safe_for) > len(others[0].safe_for)  # the least safe is first
        return was_tested(arm, (Guard.MEMBER,))

    def _first(self, ref: Ref, fields: Fields) -> Taints:
        return self.trace(ref.arg(), fields)


_CHECKED_BY_CALLEE = {Guard.AFTER: "on_exit", Guard.PASSED: "if_true", Guard.FAILED: "if_false"}
_FOLLOW: dict[int, Callable[[Tracer, Ref, Fields], Taints]] = {
    **dict.fromkeys((Op.ATTRIBUTE, Op.INDEX), Tracer._part),
    **dict.fromkeys((Op.CONCAT, Op.PERCENT), Tracer._text),
    **dict.fromkeys((Op.JOIN, Op.OR), Tracer._any_of),
    **dict.fromkeys((Op.AWAIT, Op.RETURNED, Op.KEYWORD, Op.SPREAD, Op.SLICE), Tracer._first),
    Op.AND: lambda tracer, ref, fields: tracer.trace(ref.arg(-1), fields),
    Op.ITEM: Tracer._item,
    Op.LIST: Tracer._list,
    Op.RECORD: Tracer._record,
    Op.VARIABLE: Tracer._variable,
    Op.PARAMETER: Tracer._parameter,
    Op.CALL: Tracer._call,
    Op.ARITHMETIC: Tracer._arithmetic,
    Op.UPDATED: Tracer._updated,
    Op.GUARD: Tracer._guard,
    Op.CAUGHT: lambda tracer, ref, fields: tracer._sources.caught(ref, fields),
}


def _entries(record: Ref, wanted: str) -> Iterator[Ref]:
    """From the last, those that may give the wanted field. All of them, if none is named."""
    frame = record.frame
    for index in () if frame.file.is_literal(record.index) else reversed(record.term.args):
        entry = frame.terms[index]
        name = entry.text if entry.op == Op.KEYWORD and wanted else ""
        if name in ("", wanted):
            yield frame.ref(index)
            if name:
                return


def _holds_data(found: Taints) -> bool:
    """Unlike the request object itself."""
    return any(taint.kind not in ("request", "response") for taint in found)


def _name(frame: Frame) -> str:
    return frame.function.name.removesuffix(".__init__").removesuffix(".constructor")


def _is_scalar(parameter: Ref) -> bool:
    if any(each.text.endswith("Pipe") for marker in parameter.args[2:] for each in marker.args):
        return True
    declared = element_type(parameter.arg())
    if not declared.index:
        return parameter.arg(1).op == Op.CONSTANT
    return declared.text.startswith(TypeKind.SCALAR)


def _after_statement(call: Call, found: Taints, kind: str) -> Taints:
    if kind == Guard.REACHED:
        return () if call.never_returns() else found
    return tuple([after_check(call, taint) for taint in found])


def _without_detour(taint: Taint, call: Ref) -> Taint:
    """A call that only checked the value is no step on its way to a sink."""
    is_detour = taint.steps and taint.steps[-1].ref is call
    return replace(taint, steps=taint.steps[:-1]) if is_detour else taint


def _outside_debug_code(ref: Ref, found: Taints) -> Taints:
    others = tuple([taint for taint in found if taint.kind not in ERROR_TEXT])
    return others if len(others) < len(found) and is_debug_code(ref) else found
