"""Handlers whose routes have no schema, and handlers whose routes cannot be found."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from qualint.model import Finding
from qualint.rules.code.script.endpoints.coverage import Coverage, Verdict
from qualint.rules.code.script.endpoints.linker import Linker, Value
from qualint.rules.code.script.endpoints.model import Kind, Part, Read, Route
from qualint.rules.code.script.endpoints.mounts import Key, Mounts
from qualint.rules.code.script.endpoints.reach import Files
from qualint.rules.code.script.endpoints.wording import uncovered
from qualint.wording import listed

_TAKE_NO_BODY = ("GET", "HEAD", "OPTIONS")
_PARTS = (Part.BODY, Part.QUERY)


class _Endpoint(NamedTuple):
    path: str
    route: Route
    functions: list[Value]  # in the order in which they run

    @property
    def label(self) -> str:
        return f"{self.route.method} {self.route.path}".strip() or "its route"


class _Gap(NamedTuple):
    """A read that one route leaves uncovered."""

    verdict: Verdict
    label: str
    handler: Value
    read: Read
    files: set[str]


def check(linker: Linker, coverage: Coverage, files: Files) -> Iterator[Finding]:
    judge = _Judge(linker, coverage, files)
    gaps: dict[tuple[Key, Part], list[_Gap]] = defaultdict(list)
    for path in files.to_judge(judge.shared_files()):
        for endpoint, part in product(judge.endpoints(path), _PARTS):
            if gap := judge.gap(endpoint, part):
                gaps[gap.handler.key, part].append(gap)
    yield from map(_finding, gaps.values())
    for path in filter(files.scope.touches, files.reached):
        yield from judge.unrouted(path)


def _finding(gaps: list[_Gap]) -> Finding:
    """One for a handler, however many routes lead to it."""
    worst = min(gaps, key=lambda gap: gap.verdict)
    alike = [gap for gap in gaps if gap.verdict is worst.verdict]
    cause = f"no schema covers it on {listed(list(dict.fromkeys(gap.label for gap in alike)))}"
    if worst.verdict is Verdict.UNKNOWN:
        cause += ", unless middleware that cannot be found does"
    files = (path for gap in alike for path in gap.files)
    return uncovered(worst.handler, worst.read, worst.verdict, cause, files)


class _Judge:
    def __init__(self, linker: Linker, coverage: Coverage, files: Files) -> None:
        self._linker = linker
        self._coverage = coverage
        self._wiring = files.wiring
        self._mounts = Mounts(linker, files.wiring)
        self._endpoints: dict[str, list[_Endpoint]] = {}
        self._routes_of = Counter[Key]()  # by function, among the endpoints made so far
        self._uncounted = iter(files.serving)

    def endpoints(self, path: str) -> list[_Endpoint]:
        if path not in self._endpoints:
            found = [self._endpoint(path, route) for route in self._linker.module(path).routes]
            self._routes_of.update(f.key for endpoint in found for f in endpoint.functions)
            self._endpoints[path] = found
        return self._endpoints[path]

    def shared_files(self) -> Iterator[str]:
        """The files with mounts, and those that say what the mounted middleware does."""
        yield from self._wiring
        self._linker.begin()
        for value in self._mounts.all_middleware():
            for part in _PARTS:
                self._coverage.of_chain([value], part)
        yield from self._linker.visited

    def gap(self, endpoint: _Endpoint, part: Part) -> _Gap | None:
        reader = self._reader(endpoint, part)
        if reader is None:
            return None
        self._linker.begin()
        path, route, _ = endpoint
        chain = [self._linker.value(path, index) for index in route.chain]
        is_raw = part is Part.BODY and any(map(self._keeps_raw_bytes, chain))
        if is_raw and not reader[1].is_parsed:
            return None
        verdict = self._coverage.of_chain([*chain, *self._mounts.before(path, route)], part)
        files = set(self._linker.visited)
        if verdict is Verdict.NO:
            perhaps = self._coverage.of_chain(self._mounts.perhaps_before(path, route), part)
            verdict = min(perhaps, Verdict.UNKNOWN)
        return None if verdict is Verdict.YES else _Gap(verdict, endpoint.label, *reader, files)

    def unrouted(self, path: str) -> Iterator[Finding]:
        for number, term in enumerate(self._linker.module(path).terms):
            read = term.read(Part.BODY)
            if read and term.has_handler_shape and not self._is_placed((path, number)):
                self._linker.begin()
                handler = self._linker.value(path, number)
                if self._coverage.of_chain([handler], Part.BODY) is not Verdict.YES:
                    cause = "neither a schema nor a route was found for it"
                    yield uncovered(handler, read, Verdict.UNKNOWN, cause, ())

    def _is_placed(self, function: Key) -> bool:
        return function in self._routes_of or function in self._mounts.middleware

    def _is_shared(self, function: Value) -> bool:
        """Whether two routes run it. Other files are read only until that is known."""
        while self._routes_of[function.key] < 2 and (path := next(self._uncounted, "")):
            self.endpoints(path)
        return self._routes_of[function.key] > 1

    def _endpoint(self, path: str, route: Route) -> _Endpoint:
        self._linker.begin()
        chain = (self._linker.value(path, index) for index in route.chain)
        functions = [function for value in chain for function in self._linker.functions(value)]
        delegates = [
            each for function in functions[-1:] for each in self._delegates(function, route)
        ]
        return _Endpoint(path, route, functions + delegates)

    def _delegates(self, function: Value, route: Route) -> Iterator[Value]:
        """`create` in `(req, res) => controller.create(req, res)`."""
        for each in function.term.passes:
            if each.callee and (each.parameter, each.argument, each.part) == (0, 0, Part.WHOLE):
                called = self._linker.functions(self._linker.value(function.path, each.callee))
                yield from (f for f in called if f.term.has_handler_shape and not route.is_fetch)

    def _reader(self, endpoint: _Endpoint, part: Part) -> tuple[Value, Read] | None:
        """The last function that reads the part. Shared middleware that peeks is no handler."""
        route, functions = endpoint.route, endpoint.functions
        for function in reversed(functions):
            read = function.term.read(part)
            if not read or (route.is_fetch and read.is_stream):
                continue
            if function is functions[-1] or not (
                route.method in _TAKE_NO_BODY or self._is_shared(function)
            ):
                return function, read
        return None

    def _keeps_raw_bytes(self, value: Value) -> bool:
        """`express.raw()` on the route: the body is a buffer, for a signature or a file."""
        maker = self._linker.callee(value)
        return maker.names[-1:] == ("raw",) and maker.kind is not Kind.FUNCTION
