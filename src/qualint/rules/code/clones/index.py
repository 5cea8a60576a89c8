"""A cached index of every file's seeds, so that a hook reads only files that share a seed."""

from msgspec import msgpack

from qualint.rules.code.checker import Project
from qualint.rules.code.clones.fingerprints import Fingerprints

_Index = dict[str, tuple[int, bytes]]  # by path: the digest of the file's facts, and its seeds
_MAX_STALE = 20  # reading this many files costs less than writing the index


def candidates(project: Project[Fingerprints]) -> list[str]:
    """The files that can hold a copy of something in scope."""
    index, scope = _index(project), project.run.scope
    seeds = {path: memoryview(data).cast("I") for path, (_, data) in index.items() if data}
    if scope.is_whole:
        return list(seeds)
    wanted = {seed for path in scope.changed & seeds.keys() for seed in seeds[path]} - {0}
    return [path for path, numbers in seeds.items() if not wanted.isdisjoint(numbers)]


def _index(project: Project[Fingerprints]) -> _Index:
    name, facts = f"{project.language} clone seeds", project.facts
    saved = project.run.recall(name)
    earlier = msgpack.decode(saved, type=_Index) if saved else {}
    index, stale = {}, 0
    for path in facts.paths:
        entry, digest = earlier.get(path), facts.file_digest(path)
        if entry is None or entry[0] != digest:
            entry, stale = (digest, facts[path].seeds if path in facts else b""), stale + 1
        index[path] = entry
    if stale > _MAX_STALE:
        project.run.remember(name, msgpack.encode(index))
    return index
