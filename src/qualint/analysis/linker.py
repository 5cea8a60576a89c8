"""Runs the data-flow rules over a project, again only on the files that a change can affect."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from msgspec import Raw, Struct, field, msgpack
from msgspec.structs import replace

from qualint import logs
from qualint.analysis.namesakes import definitions_in
from qualint.analysis.program import BY_NAME, IMPORT, Dependency, Program
from qualint.analysis.resolver import Resolver
from qualint.analysis.summary import MODULE, Digests, checksum
from qualint.analysis.taint import FROM_REQUEST
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, top_level_unit
from qualint.analysis.values import File
from qualint.model import Finding

Rules = Callable[[Unit], Iterator[Conclusion]]
_Dependents = dict[str, tuple[int, list[int]]]  # by key: its digest, and its readers' checksums
_QUICK_STEPS = 300  # a function that takes more likely has results, so it is not tried twice
_FEW_FILES = 20  # a hook is over before it needs to free anything


class LinkState(Struct, array_like=True):
    """What is kept between runs."""

    setup: int = 0  # a digest of the models
    layout: int = 0  # a digest of all that decides where imports lead
    files: dict[str, int] = field(default_factory=dict)  # the digest of each summary
    dependents: dict[str, Raw] = field(default_factory=dict)  # `_Dependents`, by path
    results: dict[str, Raw] = field(default_factory=dict)  # `Pending` and `Fact`, by path
    definitions: dict[str, str] = field(default_factory=dict)  # see `Program`


class Linker:
    def __init__(self, program: Program, state: LinkState, files: Mapping[str, int]) -> None:
        """`files` has the digest of each summary now."""
        self._program, self._state, self._files = program, state, files
        self._opened: dict[str, _Dependents] = {}
        self._digests = lru_cache(200)(self._digests_of)

    def update(self, layout: int, rules: Rules) -> None:
        state = self._state
        for count, path in enumerate(self._stale_files(layout), 1):
            state.results.pop(path, None)
            if file := self._program.file(path):
                self._link(file, rules)
            if count > _FEW_FILES:
                gc.collect(0)  # frames hold cycles, and are cheapest to free while they are new
        state.dependents |= {path: Raw(msgpack.encode(each)) for path, each in self._opened.items()}
        state.layout, state.files = layout, dict(self._files)

    def _stale_files(self, layout: int) -> list[str]:
        """Those that changed, and those that read what changed."""
        changed = {path for path, _digest in self._state.files.items() ^ self._files.items()}
        readers = set[int]().union(*map(self._invalidate, changed), *map(self._redefine, changed))
        if layout != self._state.layout:
            readers.update(*[self._invalidate(path, IMPORT) for path in self._state.dependents])
        stale = [path for path in self._files if checksum(path) in readers] if readers else []
        return sorted(changed.union(stale))

    def _link(self, file: File, rules: Rules) -> None:
        """Most functions have no results. They share a resolver, which makes that quick to see."""
        program, dependencies, facts = self._program, set[Dependency](), set[str]()
        shared, results = Resolver(program), list[Pending | Fact]()
        # A route's trace spares its handler's own, so routes and other callers should come first.
        for key in (MODULE, *reversed(file.summary.functions[MODULE].children)):
            program.begin(dependencies, _QUICK_STEPS)
            if _may_have_results(top_level_unit(shared, file, key, facts), rules):
                program.begin(set())
                found = self._results(top_level_unit(Resolver(program), file, key, facts), rules)
                facts.update(each.key for each in found if isinstance(each, Fact))
                dependencies |= program.dependencies
                shared, results = Resolver(program), found + results
        if results:
            self._state.results[file.path] = Raw(msgpack.encode(results))
        reader = checksum(file.path)
        for path, key in dependencies:
            if path != file.path or key.startswith(IMPORT):
                self._depend(reader, path, key)

    def _results(self, unit: Unit, rules: Rules) -> list[Pending | Fact]:
        """Each with the files that it depends on, so the unit's resolver must be new."""
        concluded = list(dict.fromkeys(rules(unit)))
        involves = tuple(sorted(self._program.files_read() | {unit.file.path})) if concluded else ()
        # Results name places in other files, which move when those files change at all.
        self._program.dependencies.update((path, Digests.WHOLE_FILE) for path in _shown(concluded))
        return [_with_involves(each, involves) for each in concluded]

    def _depend(self, reader: int, path: str, key: str) -> None:
        dependents = self._dependents(path)
        if key not in dependents:
            dependents[key] = (self._digest(path, key), [reader])
        elif reader not in dependents[key][1]:
            dependents[key][1].append(reader)

    def _invalidate(self, path: str, prefix: str = "") -> set[int]:
        """Forgets the parts of a file that changed, and returns the files that read them."""
        dependents = self._dependents(path)
        keys = [key for key in dependents if key.startswith(prefix)]
        outdated = [key for key in keys if dependents[key][0] != self._digest(path, key)]
        return {reader for key in outdated for reader in dependents.pop(key)[1]}

    def _redefine(self, path: str) -> set[int]:
        """Records a file's functions. Returns the files that looked for one that came or went."""
        file, before = self._program.file(path), self._state.definitions.pop(path, "")
        if now := " ".join(definitions_in(file)) if file else "":
            self._state.definitions[path] = now
        names = {name.rpartition(".")[2] for name in {*before.split()} ^ {*now.split()}}
        dependents = self._dependents(BY_NAME) if names else {}
        return {reader for name in names & dependents.keys() for reader in dependents.pop(name)[1]}

    def _dependents(self, path: str) -> _Dependents:
        if path not in self._opened:
            stored = self._state.dependents.get(path)
            self._opened[path] = _DEPENDENTS.decode(stored) if stored else {}
        return self._opened[path]

    def _digest(self, path: str, key: str) -> int:
        if key.startswith(IMPORT):
            located = self._program.locator.find(path, key.removeprefix(IMPORT))
            return checksum(repr(located))
        digests = self._digests(path)
        return digests.of(key) if digests else -1

    def _digests_of(self, path: str) -> Digests | None:
        file = self._program.file(path)
        return Digests(file.summary, self._files[path]) if file else None


_DEPENDENTS = msgpack.Decoder(_Dependents)
_RESULTS = msgpack.Decoder(list[Pending | Fact])


def _may_have_results(unit: Unit, rules: Rules) -> bool:
    try:
        return unit.has_source or any(rules(unit))
    except Exception as error:  # the rules meet it again, and report it
        logs.traceback(unit.file.path, error)
        return True


def _with_involves(conclusion: Conclusion, involves: tuple[str, ...]) -> Pending | Fact:
    if isinstance(conclusion, Fact):  # one that holds leaves no finding that could depend on them
        return conclusion if conclusion.holds else replace(conclusion, involves=involves)
    pending = conclusion if isinstance(conclusion, Pending) else Pending(conclusion)
    others = tuple(path for path in involves if path != pending.finding.path)
    return replace(pending, finding=replace(pending.finding, involves=others))


def _shown(conclusions: Iterable[Conclusion]) -> Iterator[str]:
    for each in conclusions:
        if not isinstance(each, Fact):
            finding = each.finding if isinstance(each, Pending) else each
            yield from (finding.path, *(step.path for step in finding.flow))


def findings_in(state: LinkState, lost_facts: Callable[[str], Iterable[str]]) -> list[Finding]:
    """One for each check and place. `lost_facts(key)` gives the files that may have lost a fact."""
    pendings, facts = _stored(state)
    findings: dict[tuple[object, ...], Finding] = {}
    for pending in pendings:
        relevant = list(_supporting(facts, pending.unless))
        if not any(fact.holds for fact in relevant):
            finding = pending.finding
            others = [path for fact in relevant for path in fact.involves]
            others += [path for key in pending.unless for path in lost_facts(key)]
            place = (finding.check, finding.path, finding.cell, finding.line, finding.column)
            findings[place] = _merged(findings.get(place), finding, others)
    return list(findings.values())


def _stored(state: LinkState) -> tuple[list[Pending], dict[str, list[Fact]]]:
    pendings, facts = [], dict[str, list[Fact]]()
    for path in sorted(state.results):
        for each in _RESULTS.decode(state.results[path]):
            if isinstance(each, Fact):
                facts.setdefault(each.key, []).append(each)
            else:
                pendings.append(each)
    return pendings, facts


def _supporting(facts: Mapping[str, list[Fact]], wanted: Iterable[str]) -> Iterator[Fact]:
    keys = list(wanted)
    for key in keys:
        for fact in facts.get(key, ()):
            yield fact
            keys += [fact.given] if fact.given and fact.given not in keys else []


def _merged(earlier: Finding | None, finding: Finding, involves: list[str]) -> Finding:
    """An error wins over a warning, then a flow from a request, then the shorter flow."""
    both = [earlier, finding] if earlier else [finding]
    best = min(both, key=_rank)
    if earlier is None and not involves:
        return best
    paths = {path for each in both for path in each.involves}.union(involves) - {best.path}
    return replace(best, involves=tuple(sorted(paths)))


def _rank(finding: Finding) -> tuple[bool, bool, int]:
    is_from_request = any(step.note == FROM_REQUEST for step in finding.flow[:1])
    return finding.severity != "error", not is_from_request, len(finding.flow)
