"""From fingerprints to groups of equal runs.

Runs whose seeds are equal are grown one statement at a time, and split where they differ. A seed
is passed over when all its runs also share the statement before, so a long copy is grown once.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain, compress, count, pairwise

from msgspec import Struct

from qualint.rules.code.clones.fingerprints import Fingerprints, Row, Thresholds, shortest_run
from qualint.workspace.scope import Scope

_ROW = struct.Struct(f"{len(Row.__struct_fields__)}I")


class File:
    """Reads rows straight from the packed bytes, so that a large run stays small in memory."""

    def __init__(self, path: str, facts: Fingerprints) -> None:
        self.path = path
        self.functions = facts.functions
        self.mentions = memoryview(facts.mentions).cast("I")
        self._rows = facts.rows
        self._size = len(facts.rows) // _ROW.size

    def row(self, index: int) -> Row:
        return Row(*_ROW.unpack_from(self._rows, index * _ROW.size))

    def rows_from(self, start: int) -> Iterator[Row]:
        """To the end of the block."""
        for index in range(start, self._size):
            row = self.row(index)
            if row.block > start:
                return
            yield row

    def key(self, start: int, first: int, end: int, exact: bool) -> Hashable:
        """What rows `first` to `end` must equal, in a run from `start`. None past the block."""
        if start < 0 or end > self._size:
            return None
        rows = [self.row(index) for index in range(first, end)]
        if rows[-1].block > start:
            return None
        origin = self.row(start).first_mention
        begin, stop = rows[0].first_mention, rows[-1].end_mention
        distances = enumerate(self.mentions[begin:stop], begin - origin)
        pattern = tuple([back if back <= reach else 0 for reach, back in distances])
        return pattern, tuple([(row.shape, row.tokens, exact and row.literals) for row in rows])


Start = tuple[File, int]


class Group(Struct, frozen=True):
    """Equal runs of `length` rows that do not overlap, in path and row order."""

    starts: list[Start]
    length: int
    exact: bool  # literals too

    def rows(self) -> list[Row]:
        file, start = self.starts[0]
        return [file.row(index) for index in range(start, start + self.length)]


def seeded(facts: Mapping[str, Fingerprints], copies: int, scope: Scope) -> Iterable[list[Start]]:
    """The places of each seed that occurs often enough, and at least once in scope."""
    seeds = {path: memoryview(facts[path].seeds).cast("I") for path in sorted(facts)}
    counts = Counter(chain.from_iterable(seeds.values()))
    in_scope = chain.from_iterable(seeds[path] for path in seeds if path in scope)
    wanted = {seed for seed in in_scope if seed and counts[seed] >= copies}
    places: dict[int, list[Start]] = defaultdict(list)
    for path, numbers in seeds.items():
        file = File(path, facts[path])
        for index in compress(count(), map(wanted.__contains__, numbers)):
            places[numbers[index]].append((file, index))
    return places.values()


class Matcher(Struct, frozen=True):
    thresholds: Thresholds
    exact: bool

    def groups(self, starts: list[Start]) -> Iterator[Group]:
        """The groups that grow from one seed, each as long as all its runs stay equal."""
        (file, start), *_ = starts
        length = shortest_run(file.rows_from(start), self.thresholds)
        if self._share_previous(starts, length):
            return
        for equal in self._split(starts, 0, length):
            if not self._share_previous(equal, length):
                yield from self._grow(_apart(equal, length), length)

    def _grow(self, starts: list[Start], length: int) -> Iterator[Group]:
        pending = [(starts, length)]
        while pending:
            starts, length = pending.pop()
            if len(starts) < self.thresholds.copies:
                continue
            longer = [] if self._is_periodic(starts, length) else self._longer(starts, length)
            if not any(len(part) == len(starts) for part in longer):
                yield Group(starts, length, self.exact)
            pending += [(part, length + 1) for part in longer]

    def _longer(self, starts: list[Start], length: int) -> list[list[Start]]:
        return [_apart(part, length + 1) for part in self._split(starts, length, length + 1)]

    def _split(self, starts: list[Start], first: int, end: int) -> list[list[Start]]:
        parts: dict[Hashable, list[Start]] = defaultdict(list)
        for file, at in starts:
            parts[file.key(at, at + first, at + end, self.exact)].append((file, at))
        return [part for key, part in parts.items() if key and len(part) >= self.thresholds.copies]

    def _share_previous(self, starts: list[Start], length: int) -> bool:
        keys = (file.key(at - 1, at - 1, at + length, self.exact) for file, at in starts)
        first = next(keys)
        return first is not None and all(key == first for key in keys)

    def _is_periodic(self, starts: list[Start], length: int) -> bool:
        """Whether enough runs are back to back. Longer ones would be mere multiples."""
        in_a_row = 1
        for (file, start), following in pairwise(starts):
            touches = following == (file, start + length) and file.row(following[1]).block <= start
            in_a_row = in_a_row + 1 if touches else 1
            if in_a_row >= self.thresholds.copies:
                return True
        return False


def _apart(starts: list[Start], length: int) -> list[Start]:
    """Without the runs that begin inside an earlier one."""
    kept = starts[:1]
    for file, start in starts[1:]:
        if file is not kept[-1][0] or start >= kept[-1][1] + length:
            kept.append((file, start))
    return kept
