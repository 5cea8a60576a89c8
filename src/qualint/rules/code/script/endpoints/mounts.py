"""The middleware that a route inherits from `use`, on its own router and on those above it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from qualint.rules.code.script.endpoints.linker import MAX_DEPTH, Linker, Value
from qualint.rules.code.script.endpoints.model import Kind, Mount, Route

Key = tuple[str, int]


class _Placed(NamedTuple):
    path: str
    mount: Mount
    router: Key


class Mounts:
    def __init__(self, linker: Linker, wiring: Sequence[str]) -> None:
        self._linker = linker
        self._on: dict[Key, list[_Placed]] = defaultdict(list)
        self._parents: dict[Key, list[tuple[_Placed, int]]] = defaultdict(list)
        self._open_ended: list[tuple[_Placed, int]] = []  # they mount what a loop gives them
        self._routers_in: dict[str, set[Key]] = {}
        self.middleware: set[Key] = set()  # the functions that are given to `use`
        for path in wiring:
            for mount in linker.module(path).mounts:
                self._add(_Placed(path, mount, self._router(path, mount.router)))

    def before(self, path: str, route: Route) -> Iterator[Value]:
        if route.router:
            router = self._router(path, route.router)
            yield from self._inherited(router, route.path, (path, route.order), MAX_DEPTH)

    def perhaps_before(self, path: str, route: Route) -> Iterator[Value]:
        """For a router that is mounted nowhere in sight: what a mount in a loop would bring."""
        if route.router and self._router(path, route.router) not in self._parents:
            for placed, position in self._open_ended:
                yield from self._through(placed, position, "", MAX_DEPTH)

    def all_middleware(self) -> Iterator[Value]:
        for placed in chain.from_iterable(self._on.values()):
            self._linker.refuel()
            yield from self._middleware(placed, len(placed.mount.items))

    def _is_router(self, value: Value) -> bool:
        path = value.path
        if path not in self._routers_in:
            routes = self._linker.module(path).routes
            self._routers_in[path] = {self._router(path, route.router) for route in routes}
        return value.key in self._on or value.key in self._routers_in[path]

    def _router(self, path: str, index: int) -> Key:
        """A router that a function gets as its parameter goes by that function."""
        self._linker.refuel()
        value = self._linker.value(path, index)
        return (value.path, value.term.of) if value.kind is Kind.PARAMETER else value.key

    def _add(self, placed: _Placed) -> None:
        self._on[placed.router].append(placed)
        for position, index in enumerate(placed.mount.items):
            value = self._linker.value(placed.path, index)
            functions = {function.key for function in self._linker.functions(value)}
            self.middleware |= functions
            made = self._linker.results(value) if value.kind is Kind.CALL else ()
            for key in sorted({value.key, *functions, *(each.key for each in made)}):
                self._parents[key].append((placed, position))
            if value.is_injected:
                self._open_ended.append((placed, position))

    def _inherited(self, router: Key, url: str, at: tuple[str, int], depth: int) -> Iterator[Value]:
        for placed in self._on.get(router, ()):
            is_earlier = placed.path != at[0] or placed.mount.order < at[1]
            if is_earlier and _is_under(url, placed.mount.path):
                yield from self._middleware(placed, len(placed.mount.items))
        for placed, position in self._parents.get(router, ()) if depth else ():
            yield from self._through(placed, position, url, depth - 1)

    def _through(self, placed: _Placed, position: int, url: str, depth: int) -> Iterator[Value]:
        yield from self._middleware(placed, position)
        self._linker.visited.add(placed.path)
        mount = placed.mount
        full = url and f"{mount.path}/{url}"
        yield from self._inherited(placed.router, full, (placed.path, mount.order), depth)

    def _middleware(self, placed: _Placed, count: int) -> Iterator[Value]:
        """Other routers are not middleware, and the files that hold them are no evidence."""
        for index in placed.mount.items[:count]:
            visited = set(self._linker.visited)
            value = self._linker.value(placed.path, index)
            if self._is_router(value) or value.is_injected:
                self._linker.visited = visited
            else:
                yield value


def _is_under(url: str, prefix: str) -> bool:
    """An empty `url` is one that is computed, and may be under anything."""
    wanted, actual = (list(filter(None, each.split("/"))) for each in (prefix, url))
    is_long_enough = len(actual) >= len(wanted) - wanted.count("*")
    return not url or (is_long_enough and all(map(_segment_matches, wanted, actual)))


def _segment_matches(wanted: str, actual: str) -> bool:
    is_wild = wanted.startswith(":") or (wanted.endswith("*") and actual.startswith(wanted[:-1]))
    return is_wild or wanted == actual
