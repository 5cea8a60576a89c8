"""The cross-file rules: which suspects have a route, and which a schema somewhere covers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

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
from qualint.rules.code.python.importing import ModuleIndex
from qualint.rules.code.python.library import Found, Library
from qualint.rules.code.python.vocabulary import STORE_CALL
from qualint.rules.code.vocabulary import VALIDATOR_NAME, is_configured

_MOST_CALLS = 2
_MOST_BASES = 12
_MODEL_BASE = re.compile(r"^pydantic\.|(?:BaseModel|RootModel|SQLModel|BaseSettings|Schema)$")

_Routes = dict[str, list[tuple[str, Route]]]  # by the handler's last name, each with its file


class _Verdict(NamedTuple):
    suspect: Suspect
    consulted: set[str]  # the other files that were read for it
    evidence: set[str]  # those of them that are likely to bear on it


def confirmed_suspects(run: Run, facts: Mapping[str, PythonFacts]) -> Iterator[Finding]:
    routes = _by_handler({path: each.routes for path, each in facts.items()})
    suspects = [
        suspect
        for each in facts.values()
        for suspect in each.suspects
        if run.wants(suspect.finding.check)
        and not suspect.rests_on_callers
        and (not suspect.needs_route or _last(suspect.function) in routes)
    ]
    if suspects:
        index = ModuleIndex((*run.repository.paths, *run.scope.deleted))
        verdicts = _Judge(run, Library(run, index), routes).confirmed(suspects)
        yield from _blamed(run, index, verdicts, facts)


def _blamed(
    run: Run, index: ModuleIndex, verdicts: list[_Verdict], facts: Mapping[str, PythonFacts]
) -> Iterator[Finding]:
    """A changed file answers for a fault in an untouched handler only if the change caused it."""
    untouched = (each for each in verdicts if each.suspect.finding.path not in run.scope)
    doubtful = [each for each in untouched if each.consulted & run.scope.changed]
    edited, older = _before_the_change(run, index, doubtful, facts) if doubtful else (set(), [])
    for suspect, consulted, evidence in verdicts:
        involved = consulted if consulted & edited else evidence
        yield replace(suspect.finding, involves=() if suspect in older else tuple(sorted(involved)))


def _before_the_change(
    run: Run, index: ModuleIndex, verdicts: list[_Verdict], facts: Mapping[str, PythonFacts]
) -> tuple[set[str], list[Suspect]]:
    """Which of their files the change edits, and which of them stood without those edits."""
    from qualint.rules.code.python.history import former_contents, former_routes

    consulted = {path for each in verdicts for path in each.consulted}
    before = former_contents(run, consulted & run.scope.changed)
    routes = {path: each.routes for path, each in facts.items()} | former_routes(before)
    judge = _Judge(run, Library(run, index, before), _by_handler(routes))
    affected = [each.suspect for each in verdicts if not each.consulted.isdisjoint(before)]
    return set(before), [each.suspect for each in judge.confirmed(affected)]


def _by_handler(routes: Mapping[str, Iterable[Route]]) -> _Routes:
    found: _Routes = defaultdict(list)
    for path, listed in routes.items():
        for route in listed:
            found[_last(route.handler)].append((path, route))
    return found


def _last(name: str) -> str:
    return name.rpartition(".")[2]


class _Judge:
    def __init__(self, run: Run, library: Library, routes: _Routes) -> None:
        self._library = library
        self._routes = routes
        self._validators = run.settings.code.validators
        self._evidence: set[str] = set()

    def confirmed(self, suspects: list[Suspect]) -> list[_Verdict]:
        """Each is judged again until its verdict has lacked no file."""
        verdicts: dict[int, _Verdict | None] = {}
        pending = list(range(len(suspects)))
        while pending:
            unsettled = []
            for index in pending:
                verdicts[index] = self._verdict(suspects[index])
                if self._library.lacked:
                    unsettled.append(index)
            self._library.load()
            pending = unsettled
        return list(filter(None, verdicts.values()))

    def _verdict(self, suspect: Suspect) -> _Verdict | None:
        self._library.lacked = False
        routes, own = list(self._routes_to(suspect)), {suspect.finding.path}
        self._evidence = {file for file, _ in routes}
        self._library.consulted = []
        if (suspect.needs_route and not routes) or not self._reads_body(suspect):
            return None
        if suspect.label and self._is_covered(suspect, routes):
            return None
        consulted = self._evidence.union(self._library.consulted)
        return _Verdict(suspect, consulted - own, self._evidence - own)

    def _reads_body(self, suspect: Suspect) -> bool:
        if not suspect.reader:
            return True
        found = self._library.find(suspect.reader, suspect.finding.path)
        return bool(found and found.flow and found.flow.returns_body)

    def _is_covered(self, suspect: Suspect, routes: list[tuple[str, Route]]) -> bool:
        wanted = frozenset({suspect.label, REQUEST})
        if self._validates(suspect.finding.path, suspect.flow, wanted, wanted, _MOST_CALLS):
            return True
        return bool(routes) and all(self._is_wrapped(*each, wanted) for each in routes)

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
        earlier = len(self._library.consulted)
        found = self._library.find(handoff.callee, path)
        if is_evidence and not STORE_CALL.match(_last(handoff.callee)):
            self._evidence.update(self._library.consulted[earlier:])
        return found

    def _is_model(self, found: Found, depth: int) -> bool:
        for base in found.bases if depth else ():
            parent = self._library.find(base, found.path)
            self._evidence.update([parent.path] if parent else [])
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
