"""A call with its callee resolved, as rules and the taint analysis read it."""

from collections.abc import Iterable

from qualint.analysis.heuristics import sounds_like_exit, sounds_like_logging
from qualint.analysis.ir import Op, Trait
from qualint.analysis.library import PROJECT, Entry, Table
from qualint.analysis.resolver import Resolver
from qualint.analysis.values import Closure, External, Frame, Instance, Ref, Value, is_term

_MAX_EXIT_DEPTH = 10
_LOG_LEVELS = frozenset({"trace", "debug", "verbose", "log", "info", "warn", "warning", "error"})
_NEVER = ("NoReturn", "Never", "never")
_NO_ROW = (("DoesNotExist",), ("NoResultFound",))
_WRAPPED = (Op.KEYWORD, Op.SPREAD)


class Call:
    def __init__(self, resolver: Resolver, ref: Ref) -> None:
        self.resolver, self.ref, self.is_python = resolver, ref, ref.frame.is_python
        self.written = written = ref.frame.ref(ref.term.args[0]).unguarded
        self.callee = callee = resolver.callable(written)
        self.method = written.text  # the last name of the callee as it is written
        # What models know it by. A project's class goes by its library base class, if any.
        self.name = callee.name if isinstance(callee, External) else ""
        if isinstance(callee, Ref):
            self.name = resolver.classes.library_base(callee)
        self.names = names_for(resolver, callee, self.name, self.method)
        self.sinks = resolver.library.sinks.all(*self.names)
        self._arguments: list[Ref] | None = None
        ref.as_call = self

    @property
    def receiver(self) -> Ref | None:
        return self.written.arg() if self.written.op == Op.ATTRIBUTE else None

    @property
    def arguments(self) -> list[Ref]:
        """Positional, named and spread."""
        if self._arguments is None:
            terms, given = self.ref.frame.terms, self.ref.term.args[1:]
            values = [terms[i].args[0] if terms[i].op in _WRAPPED else i for i in given]
            self._arguments = self.ref.frame.refs(values)
        return self._arguments

    def model(self, table: Table[Entry]) -> Entry | None:
        """The first entry of a library's table that describes it."""
        return table.get(*self.names)

    @property
    def is_modelled(self) -> bool:
        library = self.resolver.library
        tables = (library.sources, library.sanitizers, library.propagators, library.lookups)
        return any(table.get(*self.names) for table in tables)

    @property
    def has_spread(self) -> bool:
        return any(each.op == Op.SPREAD for each in self.ref.args)

    def select(self, wanted: Iterable[int | str]) -> list[Ref]:
        """The arguments that a model names."""
        found: list[Ref] = []
        for key in wanted:
            if key == "all":
                found += self.arguments
            elif argument := self.receiver if key == "receiver" else self.argument(key):
                found.append(argument)
        return found

    def argument(self, key: int | str) -> Ref | None:
        """By position, or by name: a keyword in Python, or a field of an options object."""
        given = self.ref.args[1:]
        if isinstance(key, int):
            is_there = key < len(given) and given[key].op != Op.KEYWORD
            return _value(given[key]) if is_there else None
        for each in given:
            if each.op == Op.KEYWORD and each.text == key:
                return each.arg()
            is_options = each.op == Op.SPREAD or not self.is_python
            if found := is_options and self.resolver.field_of(_value(each), key):
                return found
        return None

    @property
    def frame(self) -> Frame | None:
        """The frame of the project's function or constructor that it runs."""
        if isinstance(self.callee, Closure):
            return self.resolver.frames.of_call(self.callee, self.ref)
        if is_term(self.callee, Op.CLASS):
            return self.resolver.constructor_frame(Instance(self.callee, self.ref))
        return None

    @property
    def frames(self) -> list[Frame]:
        """With those of the other functions that it may run, as through a dispatch table."""
        others = self.callee.others if isinstance(self.callee, Closure) else ()
        frames = (
            self.resolver.frames.of_call(e, self.ref) for e in others if isinstance(e, Closure)
        )
        return [frame, *frames] if (frame := self.frame) else []

    def parameter_for(self, argument: Ref) -> int | None:
        """The callee's parameter that gets this argument or receiver."""
        for parameter, given in self.frame.bound.items() if self.frame else ():
            if isinstance(given, Ref) and given.unguarded is argument.unguarded:
                return parameter
        return None

    @property
    def finds_row(self) -> bool:
        """Whether it looks up a stored row by what it is given."""
        library = self.resolver.library
        raises = any(each.errors[:1] in _NO_ROW for each in library.raises.all(self.name))
        searches = (each for each in library.lookups.all(self.name) if each.result == "null")
        returns = any(each.key == "query" or each.awaited for each in searches)
        return raises or returns or self.method.endswith("_or_404")

    @property
    def is_logging(self) -> bool:
        return sounds_like_logging(str(self.written))

    @property
    def is_to_logger(self) -> bool:
        """As `logger.warn(text)`. It is not followed, since nearly every handler leads there."""
        is_level = self.method in _LOG_LEVELS and self.receiver is not None
        return is_level and sounds_like_logging(self.written.arg().unguarded.text)

    def never_returns(self, depth: int = _MAX_EXIT_DEPTH) -> bool:
        if self.model(self.resolver.library.never_returns):
            return True
        if not isinstance(self.callee, Closure):
            return sounds_like_exit(self.method)
        self.resolver.program.step()
        frame = self.frame
        return frame is not None and depth > 0 and _never_returns(self.resolver, frame, depth)


def _never_returns(resolver: Resolver, frame: Frame, depth: int) -> bool:
    function = frame.function
    if any(each.text in _NEVER for each in frame.ref(function.declared_result).args):
        return True
    lasts = (end.arg(-1) for end in frame.refs(function.returns))  # returned, or called just before
    is_endless = (e.op == Op.CALL and call_at(resolver, e).never_returns(depth - 1) for e in lasts)
    return Trait.GENERATOR not in function.traits and all(is_endless)


def call_at(resolver: Resolver, ref: Ref) -> Call:
    return ref.as_call or Call(resolver, ref)


def names_for(resolver: Resolver, value: Value, name: str, written: str) -> tuple[str, ...]:
    """A user's model may also call a function by its module and name, or by the name used here."""
    if not resolver.library.has_user_models:
        return (name,)
    if not isinstance(value, Closure):
        return name, f"{PROJECT}.{written}"
    module = value.parent.file.path.rpartition(".")[0].replace("/", ".")
    return name, f"{PROJECT}{module}.{value.function.name}", f"{PROJECT}.{written}"


def _value(argument: Ref) -> Ref:
    return argument.arg() if argument.op in _WRAPPED else argument
