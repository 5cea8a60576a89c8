"""What the rules on request data share: finding the flows into a kind of sink, and placing them."""

from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile
from typing import Any

from msgspec import Struct

from qualint.analysis.calls import Call
from qualint.analysis.heuristics import (
    sounds_like_admin,
    sounds_like_diagnostic,
    sounds_like_folder_call,
    sounds_like_row_id,
)
from qualint.analysis.ir import Op
from qualint.analysis.lookups import inputs_of
from qualint.analysis.other_checks import may_be_checked, may_be_refused
from qualint.analysis.requests import Trace
from qualint.analysis.strings import parts_of, text_of
from qualint.analysis.taint import FROM_REQUEST, REQUEST_DATA, Role, Taint, identity
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, facts_against, finding_at
from qualint.analysis.values import Ref, is_term
from qualint.model import Rule, Severity
from qualint.parsing.patterns import regex
from qualint.settings.models import Sink

_SHELL = regex(r"(?:\S*/)?(?:(?:ba|z|da)?sh -\w*c|ssh|cmd(?:\.exe)? /c) ")
_BUILDING = (Role.BUILT, Role.JOINED, Role.RESOLVED)


class Injection(Struct, frozen=True):
    """A tainted value that reaches a sink."""

    trace: Trace
    call: Call
    sink: Sink
    argument: Ref
    taint: Taint
    is_certain: bool

    @property
    def site(self) -> Ref:
        """Where to fix it: where the text is built, or else where the value leaves its function."""
        sink, built = self.call.ref, self.taint.at(*_BUILDING)
        texts = ((ref, text_of(self.call.resolver, ref)) for ref in self.taint.at(Role.BUILT))
        words = [ref for ref, text in texts if " " not in text and "/" not in text]
        built.sort(key=words.__contains__)  # `name + ".txt"` shows little of the command or path
        if built and self.sink.kind == "sql":
            return next(filter(sink.frame.is_inside, built), built[0])
        returned = self.taint.at(Role.RETURNED)[::-1] if built else []
        places = (*built, *returned, *self.taint.at(Role.PASSED))
        site = next(filter(sink.frame.is_inside, places), sink)
        return sink if site.frame is sink.frame else site

    @property
    def bugs(self) -> list[object]:
        """A path that is built or handed on once is one bug, and so are two ways to one sink."""
        taint, sink = self.taint, self.call.ref
        if self.sink.kind != "path":
            return [(identity(taint), self.sink.kind == "url" or (sink.place, self.argument.index))]
        start = [*taint.at(Role.PASSED, *_BUILDING), sink][0]
        return [(taint.source.place, taint.field, start.place), (taint.source.place, sink.place)]

    def is_confined(self, unit: Unit) -> bool:
        """The key of a stored row is no path, and `cache_../a` names a folder that is not there."""
        if self.sink.kind != "path":
            return False
        is_built = "/" in self.text_before or self.taint.at(Role.JOINED, Role.RESOLVED)
        is_upload = self.sink.text == "fragment" and not is_built
        is_in_name = self.text_before.endswith(("_", "-")) and not self.taint.at(Role.RESOLVED)
        return is_upload or is_in_name or was_looked_up(unit, self.trace, self.call.ref, self.taint)

    @property
    def text_before(self) -> str:
        """The text that the program puts before the value."""
        resolver, pieces = self.call.resolver, []
        for step in reversed(self.taint.steps):
            if step.role == Role.BUILT:
                parts = (parts_of(resolver, step.ref) or [])[: step.part]
                pieces += [text_of(resolver, part) for part in parts]
        return "".join(pieces)

    @property
    def is_a_setting(self) -> bool:
        """Whether choosing is the feature: of any folder, or for an administrator, any place."""
        joins = self.taint.at(Role.JOINED, Role.RESOLVED)
        has_base = any(e.op == Op.ARITHMETIC or e.args[2:] or e.method == "joinpath" for e in joins)
        is_whole = self.sink.kind == "url" or not (has_base or self.text_before)
        is_test = any(map(sounds_like_diagnostic, self.trace.route_texts))
        is_admin = is_for_admins(self.trace)
        return is_whole and any((is_test, is_admin, sounds_like_folder_call(self.call.method)))

    def report(self, rule: Rule, harm: str, **details: Any) -> Iterator[Conclusion]:
        """`harm` says what the sink does with it, as in "runs it in a shell"."""
        site, sink, source = self.site, self.call.written, self.taint.source
        message = f"`{self.taint.shown}` comes from the request, and `{sink}` {harm}."
        if not self.is_certain:
            message += " A check on the way may or may not make it safe." * self.sink.certain
        if not self.is_certain or (self.sink.kind == "path" and self.is_a_setting):
            details["severity"] = Severity.WARNING
        flow = self.taint.flow(self.call.ref, FROM_REQUEST, f"`{sink}` {harm}")
        finding = finding_at(rule, site, message, flow=flow, **details)
        yield Pending(finding, facts_against(self.trace))
        yield Fact(harm_named(source))


def is_for_admins(trace: Trace) -> bool:
    guards = (*trace.middleware, *trace.root.refs(trace.root.function.parameters))
    return any(sounds_like_admin(ref.text) for each in guards for ref in (each, *inputs_of(each)))


def harm_named(source: Ref) -> str:
    """The key of the fact that a finding says what harm this request value does."""
    return f"harm {source.frame.file.path} {source.frame.function.key} {source}"


def injections(caller: Unit, kind: str) -> Iterator[Injection]:
    for unit, trace in caller.requests:
        reported: set[object] = set()
        for injection in sorted(_flows(unit, trace, kind), key=lambda each: not each.is_certain):
            if reported.isdisjoint(injection.bugs) and not injection.is_confined(unit):
                yield injection
            reported.update(injection.bugs)


def _flows(unit: Unit, trace: Trace, kind: str) -> Iterator[Injection]:
    for call, sink, argument in sinks_among(trace.calls, kind):
        for taint in unit.tracer.trace(argument):
            is_unsafe = taint.kind in REQUEST_DATA and kind not in taint.safe_for
            if (is_open := is_unsafe and unit.lets_through(trace, taint)) is not False:
                is_free = kind == "sql" or not _may_be_matched(trace, taint)
                is_certain = all((taint.is_certain, is_open, is_free, sink.certain))
                is_certain = is_certain and not (
                    may_be_checked(unit, trace, taint, kind)
                    or may_be_refused(unit, trace, taint, call)
                )
                yield Injection(trace, call, sink, argument, taint, is_certain)


def _may_be_matched(trace: Trace, taint: Taint) -> bool:
    """A route that we do not see may admit only a number, or only one part of a path."""
    name = taint.name
    return trace.hides_route_of(taint) and (sounds_like_row_id(name) or name.endswith("path"))


def was_looked_up(unit: Unit, trace: Trace, before: Ref, taint: Taint) -> bool:
    """Whether a stored row has been looked up by the value, earlier in the request."""
    own = [link.arg() for link in before.chain() if link.op == Op.CALL]
    earlier = takewhile(lambda call: call.ref.arg() not in own, trace.calls)
    keys = (ref for call in earlier if call.finds_row for ref in inputs_of(call.ref))
    return any(key.shown == taint.shown for key in unit.tracer.trace_all(keys))


def sinks_among(calls: Iterable[Call], kind: str) -> Iterator[tuple[Call, Sink, Ref]]:
    for call in calls:
        for sink in call.sinks:
            if sink.kind == kind and (given := _exposed(call, sink)):
                texts = (each for each in given if kind == "response" or _is_text(call, each))
                yield from ((call, sink, each) for each in texts)
                break


def _is_text(call: Call, argument: Ref) -> bool:
    """An object of options is not, though a model may name one of its fields."""
    return not is_term(call.resolver.resolve(argument), Op.RECORD, Op.UPDATED)


def _exposed(call: Call, sink: Sink) -> list[Ref]:
    """The arguments that can do harm, given the call's options."""
    if sink.needs and not _is_set(call.argument(sink.needs)):
        return _run_by_a_shell(call, sink) if sink.kind == "shell" else []
    is_safe = call.ref.text == "tag" or (sink.unless and call.argument(sink.unless))
    return [] if is_safe else call.select(sink.arguments)


def _run_by_a_shell(call: Call, sink: Sink) -> list[Ref]:
    """`["sudo", "sh", "-c", text]` and `["ssh", host, text]` start one with no option."""
    given = call.arguments
    items = [item for each in given for item in (each.args if each.op == Op.LIST else [each])]
    for (shell, option), script in zip(pairwise(items), items[2:], strict=False):
        if _SHELL.fullmatch(f"{shell.text} {option.text} "):
            return [script]
    starts_one = _SHELL.match(" ".join(text_of(call.resolver, each) for each in given[:2]))
    return call.select(sink.arguments) if starts_one else []


def _is_set(option: Ref | None) -> bool:
    if is_term(option, Op.PARAMETER) and option.frame.caller:
        given = option.frame.bound.get(option.index)
        return _is_set(given if isinstance(given, Ref) else option.arg(1))
    return option is not None and option.text not in ("false", "")
