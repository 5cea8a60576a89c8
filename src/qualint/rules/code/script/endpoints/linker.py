"""Following a term through members, calls and imports to what it stands for."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import msgpack

from qualint.rules.code.script.endpoints.imports import Imports
from qualint.rules.code.script.endpoints.model import WHOLE_EXPORT, Kind, Module, Term

_DECODER = msgpack.Decoder(Module)
_NOTHING = Term()
_MAX_STEPS = 20_000  # for one question; code that needs more is out of sight
_MAX_NESTING = 100
MAX_DEPTH = 6  # of wrappers, factories and lists
_OPTIONS = ("onRequest", "preParsing", "preValidation", "preHandler", "middleware", "middlewares")


class Value(NamedTuple):
    path: str
    number: int  # of the term in its module
    term: Term
    names: tuple[str, ...] = ()  # what it was called on the way, the nearest name last
    package: str = ""  # the installed package that it comes from
    is_lost: bool = False  # it comes from a file of the project that cannot be found
    is_injected: bool = False  # it comes from a parameter

    @property
    def kind(self) -> Kind:
        return self.term.kind

    @property
    def key(self) -> tuple[str, int]:
        """Equal for two mentions of one thing."""
        return self.path, self.number

    def called(self, *names: str) -> "Value":
        known = (name for name in self.names if name not in names)
        return self._replace(names=(*known, *dict.fromkeys(filter(None, names))))


class Linker:
    def __init__(self, encoded: Mapping[str, bytes], imports: Imports) -> None:
        self._encoded = encoded
        self._imports = imports
        self._modules: dict[str, Module] = {}
        self._followed: dict[tuple[str, int], tuple[Value, set[str]]] = {}
        self._steps = self._nesting = 0
        self.visited: set[str] = set()

    def begin(self) -> None:
        """Start a new question. `visited` then gathers the files on which its answer rests."""
        self._steps, self.visited = 0, set()

    def refuel(self) -> None:
        self._steps = 0

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = _DECODER.decode(self._encoded[path])
        return self._modules[path]

    def value(self, path: str, index: int) -> Value:
        """A module that is used as a value stands for its `module.exports` or its default."""
        value = self._follow(path, index)
        for _ in range(MAX_DEPTH):
            fields = value.term.fields if value.kind is Kind.MODULE else {}
            if not (main := fields.get(WHOLE_EXPORT) or fields.get("default")):
                break
            value = self._follow(value.path, main).called(*value.names)
        return value

    def items(self, value: Value) -> list[Value]:
        return [self.value(value.path, index) for index in value.term.items]

    def callee(self, call: Value) -> Value:
        return self.value(call.path, call.term.of)

    def field(self, owner: Value, key: str) -> Value | None:
        found = self._member(owner, key, MAX_DEPTH)
        return found and self.value(*found.key)._replace(names=found.names)

    def options(self, value: Value) -> list[Value]:
        """The middleware and then the handler of a route's options."""
        return [found for key in (*_OPTIONS, "handler") if (found := self.field(value, key))]

    def results(self, call: Value, depth: int = MAX_DEPTH) -> Iterator[Value]:
        """What a call may give back; for `new`, the class."""
        callee = self.callee(call)
        is_curried = callee.kind is Kind.CALL and depth
        for function in self.results(callee, depth - 1) if is_curried else [callee]:
            if function.kind is Kind.CLASS:
                yield function
            elif function.kind is Kind.FUNCTION:
                yield from self.items(function)

    def functions(self, value: Value, depth: int = MAX_DEPTH) -> Iterator[Value]:
        """The functions that run when this is used as a handler: wrappers first."""
        if value.kind is Kind.FUNCTION:
            yield value
        for inner in self._inside(value) if depth else ():
            yield from self.functions(inner, depth - 1)

    def _inside(self, value: Value) -> list[Value]:
        if value.kind is Kind.CALL:
            return [*self.results(value), *self.items(value)]
        if value.kind is Kind.OBJECT:
            return self.options(value)
        return self.items(value) if value.kind is Kind.LIST else []

    def _follow(self, path: str, index: int) -> Value:
        self._steps += 1
        lost, key = Value(path, 0, _NOTHING, is_lost=True), (path, index)
        if self._steps > _MAX_STEPS or self._nesting > _MAX_NESTING:
            return lost
        if key not in self._followed:
            self._followed[key] = lost, set()  # ends a cycle
            outer, self.visited = self.visited, {path}
            term = self.module(path).terms[index]
            self._nesting += 1
            value = self._step(Value(path, index, term)).called(term.alias)
            self._nesting -= 1
            self._followed[key] = value, self.visited
            self.visited = outer
        value, files = self._followed[key]
        self.visited |= files
        return value

    def _step(self, here: Value) -> Value:
        term = here.term
        if term.kind is Kind.IMPORT:
            return self._import(here)
        if term.kind is Kind.MEMBER:
            owner = self._follow(here.path, term.of)
            found = self._member(owner, term.name, MAX_DEPTH)
            return (found or self._unseen(owner, here)).called(term.name)
        if term.kind in (Kind.OPAQUE, Kind.PARAMETER):
            return here._replace(names=(term.name,), is_injected=term.kind is Kind.PARAMETER)
        return here

    def _import(self, here: Value) -> Value:
        specifier = here.term.name
        target = self._imports.target(here.path, specifier)
        self.visited.update(filter(None, (target.path, target.config)))
        if self._encoded.get(target.path):
            return self._follow(target.path, self.module(target.path).exports)
        if target.is_local:
            return here._replace(term=_NOTHING, is_lost=not target.path.endswith(".json"))
        return here._replace(term=_NOTHING, package=specifier)

    def _unseen(self, owner: Value, member: Value) -> Value:
        """A member that is out of sight is as far out of it as its owner."""
        for _ in range(_MAX_NESTING):
            if owner.kind is not Kind.CALL:
                break
            owner = self.callee(owner).called(*owner.names)
        is_missing = owner.kind in (Kind.MODULE, Kind.CLASS)
        return owner._replace(
            path=member.path,
            number=member.number,
            term=_NOTHING,
            is_lost=owner.is_lost or is_missing,
        )

    def _member(self, owner: Value, key: str, depth: int) -> Value | None:
        fields = owner.term.fields
        if key in fields:
            return self._follow(owner.path, fields[key])
        if key == "default" and owner.kind is Kind.MODULE and WHOLE_EXPORT in fields:
            return self._follow(owner.path, fields[WHOLE_EXPORT])
        for source in self._inherited(owner) if depth else ():
            if found := self._member(source, key, depth - 1):
                return found
        return owner if key == "default" and owner.kind is Kind.MODULE else None

    def _inherited(self, owner: Value) -> Iterator[Value]:
        """Where else a member may come from: spreads, bases, re-exports, or a call's result."""
        if owner.kind is Kind.CALL:
            yield from self.results(owner)
        elif owner.kind in (Kind.OBJECT, Kind.CLASS, Kind.MODULE):
            whole = owner.term.fields.get(WHOLE_EXPORT)
            for index in filter(None, (whole, *owner.term.items)):
                yield self._follow(owner.path, index)
