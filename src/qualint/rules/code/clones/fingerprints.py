"""One file's statements, packed into the few numbers that matching needs."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from msgspec import Struct, field
from msgspec.structs import astuple

from qualint.settings.limits import Limits


class Thresholds(NamedTuple):
    """The least that is reported as a duplicate."""

    copies: int
    statements: int
    tokens: int

    @staticmethod
    def of(limits: Limits) -> "Thresholds":
        statements, tokens = limits.duplicate_statements, limits.duplicate_tokens
        return Thresholds(limits.duplicate_copies, statements, tokens)


class Statement(Struct):
    """What a language supplies. All but `blocks` describe the statement without those nested in it.

    Leave out what is not logic: comments, docstrings, annotations, imports, decorators.
    """

    line: int
    column: int
    end_line: int
    # What must be equal in a copy: keywords or node types, operators, attributes and global names,
    # with one fixed word in place of each local name, and another in place of each literal.
    words: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # the parameters and locals, at each mention
    literals: list[str] = field(default_factory=list)  # their values, whatever the quotes
    tokens: int = 0  # an estimate will do, but equal words must give equal counts
    branches: bool = False  # an `if`, a loop or a `try`
    blocks: list[list["Statement"]] = field(default_factory=list)  # also nested functions' bodies


class Body(NamedTuple):
    """The statements of a function that is not inside another."""

    name: str
    statements: Sequence[Statement]
    cell: int | None = None


class Fingerprints(Struct, frozen=True, array_like=True):
    """The bytes are arrays of 32-bit numbers. The statements of a block are adjacent rows."""

    seeds: bytes = b""  # by row: the hash of the shortest run from it that is big enough, or 0
    rows: bytes = b""  # by row: the fields of `Row`
    mentions: bytes = b""  # by mention of a local: how far back the last one was, or 0
    functions: tuple[tuple[str, int | None], ...] = ()  # name and cell


class Row(Struct, gc=False):
    """A statement with everything nested in it."""

    shape: int
    literals: int
    statements: int
    tokens: int
    branches: int
    first_mention: int
    end_mention: int
    order: int  # among the file's statements; those nested in it come next
    block: int  # the row at which its block starts
    function: int
    line: int
    column: int
    end_line: int


def fingerprint(bodies: Iterable[Body], thresholds: Thresholds) -> Fingerprints:
    """Blocks that are too small to be a duplicate are left out."""
    packer = _Packer(thresholds)
    for body in bodies:
        packer.add(body)
    seeds, rows, mentions = map(bytes, (packer.seeds, packer.rows, packer.mentions))
    return Fingerprints(seeds, rows, mentions, tuple(packer.functions))


def shortest_run(rows: Iterable[Row], thresholds: Thresholds) -> int:
    """How many of these statements make a big enough duplicate; 0 if all of them do not."""
    statements = tokens = 0
    for length, row in enumerate(rows, 1):
        statements += row.statements
        tokens += row.tokens
        if statements >= thresholds.statements and tokens >= thresholds.tokens:
            return length
    return 0


def _hash(words: list[str]) -> int:
    return crc32("\0".join(words).encode("utf-8", "surrogatepass"))


def count_statements(block: Sequence[Any]) -> int:
    """With those in the `blocks` of each."""
    return len(block) + sum([count_statements(inner) for each in block for inner in each.blocks])


class _Packer:
    def __init__(self, thresholds: Thresholds) -> None:
        self.seeds, self.rows, self.mentions = array("I"), array("I"), array("I")
        self.functions: list[tuple[str, int | None]] = []
        self._thresholds = thresholds
        self._last_mention: dict[str, int] = {}
        self._order = 0

    def add(self, body: Body) -> None:
        if count_statements(body.statements) >= self._thresholds.statements:
            self._last_mention.clear()
            self._block(body.statements)
            self.functions.append((body.name, body.cell))

    def _block(self, statements: Sequence[Statement]) -> list[Row]:
        first, rows = self._order, list(map(self._row, statements))
        has_enough = self._order - first >= self._thresholds.statements
        if has_enough and shortest_run(rows, self._thresholds):
            block = len(self.seeds)
            shapes = array("I", [row.shape for row in rows])
            for start, row in enumerate(rows):
                onward = map(rows.__getitem__, range(start, len(rows)))
                length = shortest_run(onward, self._thresholds)
                self.seeds.append(length and (crc32(shapes[start : start + length]) or 1))
                row.block = block
                self.rows.extend(astuple(row))
        return rows

    def _row(self, statement: Statement) -> Row:
        first_mention, order = len(self.mentions), self._order
        self._order += 1
        self._mention(statement.names)
        shape = _hash(statement.words)
        literals = _hash(statement.literals) if statement.literals else 0
        tokens, branches = statement.tokens, int(statement.branches)
        for block in statement.blocks:
            shape = crc32(b"{", shape)
            for row in self._block(block):
                shape = crc32(b"%d;" % row.shape, shape)
                literals = crc32(b"%d;" % row.literals, literals)
                tokens += row.tokens
                branches |= row.branches
        size = (self._order - order, tokens, branches)
        span = (first_mention, len(self.mentions), order, 0, len(self.functions))
        place = (statement.line, statement.column, statement.end_line)
        return Row(shape, literals, *size, *span, *place)

    def _mention(self, names: list[str]) -> None:
        """Distances are the same after any consistent renaming, and after no other."""
        last, append = self._last_mention, self.mentions.append
        for index, name in enumerate(names, len(self.mentions)):
            append(index - last.get(name, index))
            last[name] = index
