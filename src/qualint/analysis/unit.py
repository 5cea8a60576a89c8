"""One top-level function with the functions inside it, as the data-flow rules see it."""

from collections.abc import Container, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

from msgspec import Struct

from qualint.analysis.calls import Call, call_at
from qualint.analysis.entry_points import Entry, declared_entries, exported_entries, first_fitting
from qualint.analysis.ir import Op
from qualint.analysis.library import Table
from qualint.analysis.requests import Explorer, Trace, reads_request, trace_request
from qualint.analysis.resolver import Resolver
from qualint.analysis.routes import registered_entries
from qualint.analysis.summary import MODULE, Summary, Term
from qualint.analysis.taint import Taint
from qualint.analysis.tracer import Tracer
from qualint.analysis.validation import Validation, Validators
from qualint.analysis.values import External, File, Frame, Ref, first, generic_frame, is_term
from qualint.model import Finding, Rule, Severity


class Fact(Struct, frozen=True, tag=True):
    """Something that one function shows, and that findings elsewhere depend on.

    A fact that does not hold is still given, so that the files which could make it hold are known.
    The last word of `key` is one that the code which shows the fact contains.
    """

    key: str
    holds: bool = True
    given: str = ""  # it also holds if this other fact does
    involves: tuple[str, ...] = ()


class Pending(Struct, frozen=True, tag=True):
    """A finding that is reported unless one of some facts holds anywhere in the project."""

    finding: Finding
    unless: tuple[str, ...] = ()


Conclusion = Finding | Pending | Fact


class Unit:
    def __init__(self, resolver: Resolver, root: Frame, facts: Container[str]) -> None:
        """`facts` has the keys of those that other functions of the file have shown."""
        file = self.file = root.file
        self.is_python = root.is_python
        self.resolver, self.library = resolver, resolver.library
        self.tracer = Tracer(resolver, file)
        self.validators = Validators(self.tracer)
        self.frames = [root] if root.parent is None else list(_with_inner(root))
        self._facts = facts
        self._validations: dict[Trace, Validation] = {}
        self._calls: dict[str, list[tuple[Frame, int]]] = {}  # by the callee's last name
        for frame in self.frames:
            for index in frame.function.calls:
                self._calls.setdefault(_last_name(file.summary, index), []).append((frame, index))

    def calls_named(self, *names: str) -> list[Call]:
        """The calls of functions and methods whose last name is one of these."""
        if self._calls.keys().isdisjoint(names):
            return []
        places = (place for name in names for place in self._calls.get(name, ()))
        return [call_at(self.resolver, frame.ref(index)) for frame, index in places]

    @cached_property
    def calls_of_functions(self) -> list[Call]:
        """The calls with arguments of this file's top-level names, and of modules' members."""
        places = (place for calls in self._calls.values() for place in calls)
        refs = (frame.ref(i) for frame, i in places if self._is_top_level(frame.terms[i]))
        return [call_at(self.resolver, ref) for ref in refs]

    def _is_top_level(self, call: Term) -> bool:
        terms, symbols = self.file.summary.terms, self.file.summary.symbols
        callee = terms[call.args[0]]
        name = terms[callee.args[0]] if callee.op == Op.ATTRIBUTE else callee
        is_global = name.op == Op.VARIABLE and name.text in symbols
        return len(call.args) > 1 and (is_global or name.op in (Op.IMPORT, Op.FUNCTION))

    def calls_in(self, table: Table[Any]) -> list[Call]:
        """The calls that an entry of the table may describe."""
        return self.calls_named(*filter(table.patterns.__contains__, self._calls))

    @cached_property
    def requests(self) -> list[tuple["Unit", Trace]]:
        """Its traces, and those of the functions that it hands services to, to add routes."""
        calls = (each for each in self.calls_of_functions if _is_given_services(each))
        routers = (Unit(self.resolver, each.frame, ()) for each in calls if each.frame)
        return [(unit, trace) for unit in (self, *routers) for trace in unit.traces]

    @cached_property
    def _entries(self) -> list[Entry]:
        entries: list[Entry] = []
        for call in self.calls_in(self.library.registrations):
            entries += registered_entries(call)
        if self.frames[0].parent is None:
            entries += exported_entries(self.resolver, self.file)
        for frame in self.frames:
            entries += first_fitting(self.resolver, declared_entries(self.resolver, frame))
        return entries

    @cached_property
    def _request_readers(self) -> list[Frame]:
        return [frame for frame in self.frames if reads_request(self.resolver, frame)]

    @property
    def has_source(self) -> bool:
        """Whether a request starts here. Such a function is slow to check."""
        return bool(self._entries or self._request_readers)

    @cached_property
    def traces(self) -> list[Trace]:
        """One for each entry point, and for each other function that holds a taint source."""
        guesses = [entry.is_guess for entry in self._entries]
        is_covered = guesses == [True] and routed(self.frames[0]) in self._facts  # by its caller
        return [] if is_covered else self._trace_sources()

    def _trace_sources(self) -> list[Trace]:
        traces = []
        for entry in self._entries:
            traces.append(trace_request(self.tracer, entry))
            self.resolver.program.extend()
        followed = {id(frame.function) for trace in traces for frame in trace.frames}
        for frame in self.frames:
            start = None if id(frame.function) in followed else self._first_source(frame)
            if start is not None:
                traces.append(Explorer(self.tracer, Trace(frame)).explore(frame, start))
            if start == 0:
                followed.update(id(each.function) for each in _with_inner(frame))
        return traces

    def _first_source(self, frame: Frame) -> int | None:
        if frame in self._request_readers:
            return 0
        return first(i for i in frame.function.caught if self.tracer.trace(frame.ref(i)))

    def lets_through(self, trace: Trace, taint: Taint) -> bool | None:
        """Whether the schemas let any text into the tainted field. None if that is not known."""
        return self.validators.lets_through(self.validation(trace), taint)

    def validation(self, trace: Trace) -> Validation:
        if trace not in self._validations:
            self._validations[trace] = self.validators.of(trace)
        return self._validations[trace]


def top_level_unit(resolver: Resolver, file: File, key: str, facts: Container[str]) -> Unit:
    module = resolver.frames.of_module(file)
    return Unit(resolver, module if key == MODULE else module.child(key), facts)


def _is_given_services(call: Call) -> bool:
    """Whether the callee names a route's path, and is given one of the project's own objects."""
    callee = generic_frame(call.callee)
    if callee is None or (callee.is_python and not callee.function.children):
        return False
    given = (callee.terms[each].args[1:2] for each in callee.function.calls)
    if not any(callee.terms[each].text.startswith("/") for each in chain.from_iterable(given)):
        return False
    values = map(call.resolver.resolve, call.arguments)
    return any(not isinstance(each, External | Ref) or is_term(each, Op.RECORD) for each in values)


def finding_at(rule: Rule, ref: Ref, message: str, position: int = 0, **details: Any) -> Finding:
    """At the term, or at another position in its file."""
    file, subject = ref.frame.file, "" if ref.is_python else ref.frame.function.name
    cell, line, column = file.place(position or ref.position)
    details |= {"severity": Severity.WARNING} if ref.frame.is_guessed else {}
    return rule.finding(
        file.path, line, message, column=column, cell=cell, subject=subject, **details
    )


def routed(frame: Frame) -> str:
    """The key of the fact that some route leads to this handler."""
    return f"routed {frame.file.path} {frame.function.key} {frame.function.short_name}"


def facts_against(trace: Trace) -> tuple[str, ...]:
    """Where a handler's route is found, the trace from there knows more, and replaces this one.

    A guessed callee's fact never holds. It ties the finding to files that lose a namesake.
    """
    guesses = (f"defined {each.function.short_name}" for each in trace.frames if each.is_namesake)
    return (routed(trace.root), *guesses) if trace.is_guess else tuple(guesses)


def _last_name(summary: Summary, call: int) -> str:
    """Of the callee, without resolving it. An import may have renamed it."""
    terms = summary.terms
    callee = terms[terms[call].args[0]]
    while callee.op in (Op.GUARD, Op.UPDATED):
        callee = terms[callee.args[0]]
    if callee.op == Op.VARIABLE:
        imported = terms[summary.symbols.get(callee.text, 0)]
        if imported.op == Op.ATTRIBUTE and imported.text != "default":
            return imported.text
    return "[]" if callee.op == Op.INDEX else callee.text


def _with_inner(frame: Frame) -> Iterator[Frame]:
    yield frame
    for key in frame.function.children:
        yield from _with_inner(frame.child(key))
