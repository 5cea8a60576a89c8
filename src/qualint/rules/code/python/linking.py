"""The cross-file rules: which suspects have a route, and which a schema somewhere covers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from qualint.model import Finding
from qualint.rules.api import Run
from qualint.rules.code.python.facts import (
    PARAMETER,
    REQUEST,
    Flow,
    Handoff,
    PythonFacts,
    Route,
    Suspect,
)
from qualint.rules.code.python.library import Found, Library
from qualint.rules.code.python.vocabulary import STORE_CALL, VALIDATOR_NAME, is_configured

_MOST_CALLS = 2
_MOST_BASES = 12
_MODEL_BASE = re.compile(r"^pydantic\.|(?:BaseModel|RootModel|SQLModel|BaseSettings|Schema)$")


def confirmed_suspects(run: Run, facts: Mapping[str, PythonFacts]) -> Iterator[Finding]:
    routes: dict[str, list[tuple[str, Route]]] = defaultdict(list)
    for path, each in facts.items():
        for route in each.routes:
            routes[_last(route.handler)].append((path, route))
    suspects = [
        suspect
        for each in facts.values()
        for suspect in each.suspects
        if run.wants(suspect.finding.check)
        and (not suspect.needs_route or _last(suspect.function) in routes)
    ]
    if suspects:
        yield from _Judge(run, routes).confirmed(suspects)


def _last(name: str) -> str:
    return name.rpartition(".")[2]


class _Judge:
    def __init__(self, run: Run, routes: Mapping[str, list[tuple[str, Route]]]) -> None:
        self._library = Library(run)
        self._routes = routes
        self._validators = run.settings.code.validators
        self._involved: set[str] = set()

    def confirmed(self, suspects: list[Suspect]) -> list[Finding]:
        """Judge again until no verdict has lacked a file."""
        while True:
            findings = [finding for each in suspects if (finding := self._verdict(each))]
            if not self._library.load():
                return findings

    def _verdict(self, suspect: Suspect) -> Finding | None:
        self._involved = set()
        path, routes = suspect.finding.path, list(self._routes_to(suspect))
        if suspect.needs_route:
            if not routes:
                return None
            self._involved.update(file for file, _ in routes)
        wanted = frozenset({suspect.label, REQUEST})
        if suspect.label and self._validates(path, suspect.flow, wanted, wanted, _MOST_CALLS):
            return None
        if suspect.label and routes and all(self._is_wrapped(*each, wanted) for each in routes):
            return None
        return replace(suspect.finding, involves=tuple(sorted(self._involved - {path})))

    def _routes_to(self, suspect: Suspect) -> Iterator[tuple[str, Route]]:
        """A route to a name that cannot be traced, such as `views.add` on an instance, counts."""
        candidates = self._routes.get(_last(suspect.function), [])
        for path, route in candidates:
            if suspect.needs_route or route.wrappers:
                found = self._library.find(route.handler, path)
                if found is None or found[:2] == (suspect.finding.path, suspect.function):
                    yield path, route

    def _is_wrapped(self, path: str, route: Route, wanted: frozenset[str]) -> bool:
        handoffs = tuple(
            Handoff(name, (("", (REQUEST,)),), bool(VALIDATOR_NAME.search(_last(name))))
            for name in route.wrappers
        )
        is_listed = any(is_configured(self._validators, name) for name in route.wrappers)
        flow = Flow(handoffs=handoffs)
        return is_listed or self._validates(path, flow, wanted, wanted, _MOST_CALLS)

    def _validates(
        self, path: str, flow: Flow, held: frozenset[str], wanted: frozenset[str], calls: int
    ) -> bool:
        """`held` are the labels that the wanted part of the request has inside this function."""
        if not held.isdisjoint(flow.validated):
            return True
        likeliest_first = sorted(flow.handoffs, key=lambda each: not each.named_as_validator)
        return any(self._takes(path, each, held, wanted, calls) for each in likeliest_first)

    def _takes(
        self, path: str, handoff: Handoff, held: frozenset[str], wanted: frozenset[str], calls: int
    ) -> bool:
        slots = [slot for slot, labels in handoff.arguments if not held.isdisjoint(labels)]
        may_see_it = slots or (handoff.sees_request and calls)
        found = self._find(handoff, path, is_evidence=bool(slots)) if may_see_it else None
        if found is None or found.flow is None:
            return bool(slots) and self._is_schema(handoff, found)
        inner = wanted | _parameter_labels(found.flow, slots)
        return calls > 0 and self._validates(found.path, found.flow, inner, wanted, calls - 1)

    def _is_schema(self, handoff: Handoff, found: Found | None) -> bool:
        """A class is judged by its bases, and what cannot be found by its name."""
        return self._is_model(found, _MOST_BASES) if found else handoff.named_as_validator

    def _find(self, handoff: Handoff, path: str, is_evidence: bool) -> Found | None:
        """A change to the files on the way can cause the finding, unless the call only stores."""
        self._library.consulted.clear()
        found = self._library.find(handoff.callee, path)
        if is_evidence and not STORE_CALL.match(_last(handoff.callee)):
            self._involved |= self._library.consulted
        return found

    def _is_model(self, found: Found, depth: int) -> bool:
        for base in found.bases if depth else ():
            parent = self._library.find(base, found.path)
            self._involved.update([parent.path] if parent else [])
            if self._is_model(parent, depth - 1) if parent else _MODEL_BASE.search(base):
                return True
        return False


def _parameter_labels(flow: Flow, slots: list[int | str]) -> set[str]:
    """Of the parameters that these arguments go to. With `*` or `**` it can be any."""
    named: dict[int | str, tuple[str, ...]] = {"": ()}
    for position, name in enumerate(flow.parameters):
        named[position] = named[name] = (name,)
    anywhere = (*flow.parameters, "args", "kwargs")
    return {PARAMETER + name for slot in slots for name in named.get(slot, anywhere)}
