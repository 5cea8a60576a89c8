"""What the resolver works with: terms in the context of a call, and what they refer to."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeGuard, TypeVar

from msgspec import Struct

from qualint.analysis.ir import Op, Trait, TypeKind, line_and_column
from qualint.analysis.summary import MODULE, FunctionSummary, Summary, Term, Use
from qualint.model import Location

if TYPE_CHECKING:
    from qualint.analysis.calls import Call

UNRESOLVED = "?"  # starts the name of a value that comes from code we cannot see
_MAX_SHOWN = 60
_VIEWS = frozenset({Op.GUARD, Op.UPDATED, Op.AWAIT, Op.RETURNED})
_DATA = frozenset({Op.STRING, Op.CONSTANT, Op.NULL, Op.KEYWORD, Op.LIST, Op.RECORD})
_NAMES = frozenset({Op.VARIABLE, Op.ATTRIBUTE})

Item = TypeVar("Item")


class File:
    def __init__(self, path: str, summary: Summary) -> None:
        self.path, self.summary = path, summary
        self._names: dict[str, set[str]] = {}
        self._literals: dict[int, bool] = {}

    def names_in(self, function: FunctionSummary) -> set[str]:
        """The outer variables and the attributes that a function mentions."""
        if function.key not in self._names:
            terms = self.summary.terms[slice(*function.span)]
            self._names[function.key] = {term.text for term in terms if term.op in _NAMES}
        return self._names[function.key]

    def is_literal(self, index: int) -> bool:
        """Whether it is plain data. Large tables are, and every route may read them."""
        if index not in self._literals:
            term = self.summary.terms[index]
            self._literals[index] = term.op in _DATA and all(map(self.is_literal, term.args))
        return self._literals[index]

    def place(self, position: int) -> tuple[int | None, int, int]:
        """The notebook cell if any, the line and the column."""
        line, column = line_and_column(position)
        index = bisect_right(self.summary.cells, line, key=lambda cell: cell[0])
        first, cell = self.summary.cells[index - 1] if index else (1, None)
        return cell, max(line - first + 1, 1), max(column, 1)


class _Refs(dict[int, "Ref"]):
    """A frame's terms, each wrapped on first use. Those of outer functions are their frames'."""

    def __init__(self, frame: Frame) -> None:
        self._frame, (self._first, self._end) = frame, frame.function.span

    def __missing__(self, index: int) -> Ref:
        frame = self._frame
        if frame.parent and not self._first <= index < self._end:
            ref = frame.parent.ref(index)
        else:
            term = frame.terms[index]
            ref = Ref(frame, index, term.op, term.text, term)
        self[index] = ref
        return ref


class Frame:
    """One call of a function. A generic frame has no caller, and its parameters are unknown."""

    def __init__(self, file: File, function: FunctionSummary, parent: Frame | None) -> None:
        self.file, self.function, self.terms = file, function, file.summary.terms
        self.is_python = file.summary.is_python
        self.parent = parent  # the frame of the enclosing function
        self.caller: Ref | None = None
        self.is_namesake = False  # only its name suggests that the caller runs it
        self.bound: dict[int, Value] = {}  # by PARAMETER term
        self.inner: dict[str, Frame] = {}
        self.ref: Callable[[int], Ref] = _Refs(self).__getitem__

    @property
    def is_guessed(self) -> bool:
        outer = self.caller.frame if self.caller else self.parent
        return self.is_namesake or (outer is not None and outer.is_guessed)

    def refs(self, indexes: Iterable[int]) -> list[Ref]:
        return list(map(self.ref, indexes))

    def own_terms(self, op: int) -> list[Ref]:
        """With those of the functions inside it."""
        return self.refs(i for i in range(*self.function.span) if self.terms[i].op == op)

    def holds(self, ref: Ref) -> bool:
        """Whether the term is written in this function, or in one inside it."""
        return ref.frame.file is self.file and ref.index in range(*self.function.span)

    def names_any(self, words: Iterable[str]) -> bool:
        return not self.file.names_in(self.function).isdisjoint(words)

    def child(self, key: str) -> Frame:
        """The generic frame of a function that is defined in this one."""
        if key not in self.inner:
            self.inner[key] = Frame(self.file, self.file.summary.functions[key], self)
        return self.inner[key]

    def catches(self, index: int, errors: tuple[str, ...]) -> bool:
        names = (name for each in self.function.regions if index in each for name in each.catches)
        if any(name.rpartition(".")[2] in ("", *errors) for name in names):
            return True
        if self.parent and Trait.INLINE in self.function.traits:
            return self.parent.catches(index, errors)
        return self.caller is not None and self.caller.catches(errors)

    def is_inside(self, ref: Ref) -> bool:
        """Whether the term's function is this one, or is running while this one does."""
        frame: Frame | None = self
        while frame and frame.function is not ref.frame.function:
            frame = frame.caller.frame if frame.caller else frame.parent
        return frame is not None


class Ref(Struct, eq=False):
    """A term in a frame. There is one object for each, so it can be a key."""

    frame: Frame
    index: int
    op: int
    text: str
    term: Term
    resolved: Value | None = None  # the resolver's result, once it is known
    as_call: Call | None = None  # see `call_at`

    @property
    def position(self) -> int:
        return self.term.position

    @property
    def is_python(self) -> bool:
        return self.frame.is_python

    @property
    def args(self) -> list[Ref]:
        return list(map(self.frame.ref, self.term.args))

    def arg(self, place: int = 0) -> Ref:
        return self.frame.ref(self.term.args[place])

    @property
    def unguarded(self) -> Ref:
        ref = self
        while ref.op in _VIEWS:
            ref = ref.frame.ref(ref.term.args[0])
        return ref

    @property
    def method(self) -> str:
        """Of a call: the last name of its callee. Empty for any other term."""
        return self.arg().unguarded.text if self.op == Op.CALL else ""

    @property
    def statement(self) -> int:
        """The position of the statement that holds it."""
        starts = self.frame.function.statements
        return max((start for start in starts if start <= self.position), default=self.position)

    def callers(self) -> Iterator[Ref]:
        """Itself, then each call that led to it."""
        yield self
        yield from self.frame.caller.callers() if self.frame.caller else ()

    def chain(self) -> Iterator[Ref]:
        """`a(1).b(2)` gives itself, then `a(1)`."""
        yield self
        if self.op == Op.CALL and self.arg().op == Op.ATTRIBUTE:
            yield from self.arg().arg().unguarded.chain()

    @property
    def place(self) -> str:
        """Identifies where it is written, in every frame."""
        return f"{self.frame.file.path}:{self.position}"

    def location(self, note: str, position: int = 0) -> Location:
        file = self.frame.file
        cell, line, _column = file.place(position or self.position)
        return Location(file.path, line, cell=cell, note=note)

    @property
    def is_in_try(self) -> bool:
        return any(each.catches and self.index in each for each in self.frame.function.regions)

    def catches(self, errors: tuple[str, ...]) -> bool:
        """Whether a `try` around it, here or in a caller, catches one of these types."""
        return self.frame.catches(self.index, errors)

    def __str__(self) -> str:
        text = _shown(self.frame.terms, self.index, 6)
        return text if len(text) <= _MAX_SHOWN else f"...{text[3 - _MAX_SHOWN :]}"


class External(Struct, frozen=True):
    """A value from a library, by its qualified name: `requests.Session().get`."""

    name: str
    made_by: Ref | None = None  # the first call in the name, or else the unknown parameter
    call: Ref | None = None  # the call that returned this very value

    @property
    def is_unresolved(self) -> bool:
        return self.name.startswith(UNRESOLVED)


UNKNOWN = External(UNRESOLVED)


class ModuleValue(Struct, frozen=True):
    importer: str
    specifier: str
    file: File | None  # None for a Python namespace package


class Closure(Struct, frozen=True):
    function: FunctionSummary
    parent: Frame
    receiver: Value | None = None
    given: tuple[Ref, ...] = ()  # the arguments that `partial` or `bind` has fixed
    fields: Ref | None = None  # an UPDATED term with what was assigned to it, such as `prototype`
    others: tuple[Closure | Instance, ...] = ()  # what else the value may be


class Instance(Struct, frozen=True):
    cls: Ref
    made_by: Ref | None = None
    is_super: bool = False
    others: tuple[Closure | Instance, ...] = ()


class Pack(Struct, frozen=True):
    """The arguments that `*args` or `**kwargs` collects, by position or keyword."""

    parts: dict[str, Ref]


# A `Ref` is a value when its term is a literal, a class, or too varied to name.
Value = Ref | External | ModuleValue | Closure | Instance | Pack


def first(items: Iterable[Item | None]) -> Item | None:
    """The first that is there."""
    return next(filter(None, items), None)


def is_term(value: Value | None, *ops: int) -> TypeGuard[Ref]:
    return isinstance(value, Ref) and value.op in ops


def generic_frame(function: Value) -> Frame | None:
    return function.parent.child(function.function.key) if isinstance(function, Closure) else None


def uses_in(frames: Iterable[Frame], op: int | None = None) -> Iterator[tuple[Frame, Use]]:
    """With an `op`, only the uses by such a term."""
    for frame in frames:
        for use in frame.function.uses:
            if op is None or frame.terms[use.access].op == op:
                yield frame, use


def reads_in(frames: Iterable[Frame]) -> Iterator[tuple[Frame, Use]]:
    """The uses that read a part of the value, unlike calling it or passing it to a call."""
    return (each for each in uses_in(frames) if each[0].terms[each[1].access].op != Op.CALL)


def stores_in(frames: Iterable[Frame]) -> list[Ref]:
    """Each assignment to a field, as an UPDATED term."""
    return [store for frame in frames for store in frame.refs(frame.function.stores)]


def element_type(declared: Ref) -> Ref:
    """Of a list type, the type of its items. Any other type is itself."""
    is_list = declared.text.startswith(TypeKind.LIST) and len(declared.term.args) > 1
    return declared.arg(1) if is_list else declared


def is_open_parameter(ref: Ref) -> bool:
    """Whether callers that we do not see can pass it: it is not `self`, nor a local function's."""
    function = ref.frame.function
    if ref.op != Op.PARAMETER or (function.receiver and ref.index == function.parameters[0]):
        return False
    is_reachable = function.parent == MODULE or function.owner or function.decorators
    return bool(is_reachable) and function.name != "lambda" and not is_injected(ref)


def is_injected(parameter: Ref) -> bool:
    """Whether FastAPI fills it with the result of one of the program's own functions."""
    marks = (*parameter.args[1:], *parameter.arg().args[1:])
    return any(each.method in ("Depends", "Security") for each in marks)


def _shown_alone(term: Term) -> str:
    if term.op in (Op.VARIABLE, Op.PARAMETER, Op.CONSTANT, Op.IMPORT):
        return term.text.partition("#")[0] or "..."
    if term.op == Op.FUNCTION and (name := term.text.rpartition(".")[2]).isidentifier():
        return name
    if term.op == Op.LIST:
        return "[...]"
    is_short = term.op == Op.STRING and len(term.text) <= 24 and term.text.isprintable()
    return f'"{term.text}"' if is_short else "..."


def _shown(terms: list[Term], index: int, depth: int) -> str:
    term = terms[index]
    if term.op not in _SHOWN_THROUGH or not depth:
        return _shown_alone(term)
    inner = _shown(terms, term.args[0], depth - (term.op != Op.GUARD))
    if term.op == Op.ATTRIBUTE:
        return term.text if inner == "..." else f"{inner}.{term.text}"
    if term.op in (Op.CALL, Op.INDEX):
        given = ", ".join(_shown(terms, arg, 0) for arg in term.args[1:]).replace("..., ...", "...")
        return f"{inner}({given})" if term.op == Op.CALL else f"{inner}[{given}]"
    return inner


_SHOWN_THROUGH = frozenset(
    {Op.ATTRIBUTE, Op.CALL, Op.INDEX, Op.GUARD, Op.UPDATED, Op.AWAIT, Op.JOIN, Op.OR, Op.RETURNED}
)
