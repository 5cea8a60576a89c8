"""What the flow pass keeps of a file. It depends on the file's content alone, so it is cached.

A summary is a table of terms. A term is one value, in terms of other terms: `request.args["q"]`
is an INDEX of an ATTRIBUTE of a VARIABLE. Imports and calls stay symbolic until the resolver
links them. Terms are referred to by their place in the table, and term 0 is an unknown value.
"""

from typing import Final
from zlib import crc32

from msgspec import Struct, field

from qualint.analysis.ir import Op

MODULE: Final = ""  # the key of the function that holds a module's top-level code
ERROR_FIRST: Final = ("err", "error")  # the first parameter of a Node-style callback
FLAGGED: Final = "flagged"  # the text of a JOIN whose branches set a flag that is tested later
ROUNDS: Final = "rounds"  # the text of a JOIN of a value before a loop and after it
UNSET: Final = "unset"  # the text of a NULL for a variable whose assignment in a `try` failed
EITHER: Final = "either"  # the text of a JOIN of the ways in which `a and b` can be false


class Guard:
    """What a GUARD term says of its value. Its evidence is the term that was tested."""

    PRESENT: Final = "present"  # truthy, or not null
    NULL: Final = "null"
    FALSY: Final = "falsy"
    EQUAL: Final = "equal"  # evidence: the other side
    MEMBER: Final = "member"  # evidence: the collection
    INSTANCE: Final = "instance"  # evidence: the class, or the string that `typeof` gave
    PASSED: Final = "passed"  # the evidence, a call or `in` test on the value, was true
    FAILED: Final = "failed"
    TESTED: Final = "tested"  # a value made from it was tested; evidence: that value's guard
    AFTER: Final = "after"  # it was given to this call statement, which may check or change it
    EACH: Final = "each"  # all its items passed a test; evidence: an item after that test
    OPTIONAL: Final = "optional"  # it is before `?.`
    SUPER: Final = "super"
    REACHED: Final = "reached"  # one side of a JOIN, which counts only if this call returns


class Miss:
    """Where a `return` is, which tells what it means if it returns null."""

    NOT_FOUND: Final = "not found"  # after a search loop
    FAILED: Final = "failed"  # in an error handler


class Term(Struct, array_like=True, gc=False):
    op: int
    text: str = ""
    args: tuple[int, ...] = ()
    position: int = 0


class Use(Struct, array_like=True, gc=False):
    """The first use of a value that fails if it is null or empty: `.x`, `[0]`, a loop, `/`.

    An argument of a call is a use too. Whether that fails depends on the callee.
    """

    value: int
    access: int
    variable: str  # the name that holds the value, if any
    is_direct: bool  # no test of anything else lies between the value and the use
    position: int


class Region(Struct, array_like=True, gc=False):
    """The terms from `first` up to `end` are inside a `try`."""

    first: int
    end: int
    catches: tuple[str, ...]  # the types, with "" for all

    def __contains__(self, index: int) -> bool:
        return self.first <= index < self.end


class FunctionSummary(Struct, array_like=True, kw_only=True, gc=False):
    key: str  # unique in the file
    name: str = ""
    digest: int = 0  # of its source text
    position: int = 0
    parent: str | None = None
    owner: int = 0  # the CLASS or RECORD that it is a method of
    receiver: str = ""
    traits: frozenset[str] = frozenset()
    parameters: tuple[int, ...] = ()
    decorators: tuple[int, ...] = ()
    declared_result: int = 0
    returns: list[int] = field(default_factory=list)  # RETURNED terms; none if it always throws
    # By parameter, where it differs: its value once the function returns, or returns true.
    on_exit: dict[int, int] = field(default_factory=dict)
    if_true: dict[int, int] = field(default_factory=dict)
    if_false: dict[int, int] = field(default_factory=dict)
    declared: dict[int, int] = field(default_factory=dict)  # by value: its variable's TYPE
    variables: dict[str, int] = field(default_factory=dict)  # the locals that closures read
    calls: list[int] = field(default_factory=list)
    discarded: list[int] = field(default_factory=list)  # calls that are statements
    tested: list[int] = field(default_factory=list)  # calls that are conditions
    stores: list[int] = field(default_factory=list)  # UPDATED terms
    throws: list[int] = field(default_factory=list)  # THROW and AWAIT terms
    caught: dict[int, Region] = field(default_factory=dict)  # CAUGHT terms, with what was tried
    strings: list[int] = field(default_factory=list)  # the terms that build text
    uses: list[Use] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    # Each test, with the first and the end of the terms that depend on its outcome.
    branches: list[tuple[int, int, int]] = field(default_factory=list)
    statements: list[int] = field(default_factory=list)  # their positions
    children: list[str] = field(default_factory=list)
    span: tuple[int, int] = (0, 0)  # its terms, with those of the functions inside it

    @property
    def own_parameters(self) -> tuple[int, ...]:
        """Without `self` or `this`."""
        return self.parameters[bool(self.receiver) :]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


class Summary(Struct, array_like=True, kw_only=True):
    is_python: bool
    terms: list[Term]
    functions: dict[str, FunctionSummary]
    # Top-level names, `export NAME`, and the members of classes as `Class.member`.
    symbols: dict[str, int]
    star_imports: list[str]
    imports: list[str]
    packages: list[str]  # the first part of each import
    cells: list[tuple[int, int]] = field(default_factory=list)  # a notebook's: first line, number


class Digests:
    """Checksums of a file's parts that ignore positions, so that they outlast edits elsewhere."""

    WHOLE_FILE: Final = "*"
    STAR_IMPORTS: Final = "import *"

    def __init__(self, summary: Summary, file_digest: int) -> None:
        self._summary, self._file_digest = summary, file_digest
        self._terms: dict[int, int] = {}

    def of(self, key: str) -> int:
        """`key` is a symbol, or a function's key followed by `()`. 0 if there is no such part."""
        summary = self._summary
        if key == self.WHOLE_FILE:
            return self._file_digest
        if key == self.STAR_IMPORTS:
            return checksum(repr(summary.star_imports))
        if key.endswith("()"):
            function = summary.functions.get(key[:-2])
            return self._function(function) if function else 0
        return self._term(summary.symbols[key]) if key in summary.symbols else 0

    def _function(self, function: FunctionSummary) -> int:
        outside = [self._term(each) for each in (function.owner, *function.decorators)]
        return checksum(repr((function.digest, outside, sorted(function.traits))))

    def _term(self, index: int) -> int:
        if index not in self._terms:
            self._terms[index] = 1  # a loop's values refer to each other
            term = self._summary.terms[index]
            # Members are symbols of their own, so that a new method leaves the class unchanged.
            args = term.args[:2] if term.op == Op.CLASS else term.args
            declared = self._summary.functions[MODULE].declared.get(index)
            args += (declared,) if declared else ()
            self._terms[index] = checksum(repr((term.op, term.text, [*map(self._term, args)])))
        return self._terms[index]


def checksum(text: str) -> int:
    return crc32(text.encode("utf-8", "replace")) or 1
