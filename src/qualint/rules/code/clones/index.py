"""A cached index of every file's seeds, so that a hook reads only files that share a seed."""

from msgspec import msgpack

from qualint.rules.code.checker import Project
from qualint.rules.code.clones.fingerprints import Fingerprints

_Index = dict[str, tuple[int, bytes]]  # by path: the digest of the file's facts, and its seeds
_MAX_STALE = 20  # reading this many files costs less than writing the index


def candidates(project: Project[Fingerprints]) -> list[str]:
    """The files that can hold a copy of something in scope."""
    seeds, scope = _seeds(project), project.run.scope
    if scope.is_whole:
        return list(seeds)
    wanted = {seed for path in scope.changed & seeds.keys() for seed in seeds[path]} - {0}
    return [path for path, numbers in seeds.items() if not wanted.isdisjoint(numbers)]


def _seeds(project: Project[Fingerprints]) -> dict[str, memoryview]:
    name, facts = f"{project.language} clone seeds", project.facts
    saved = project.run.recall(name)
    index = msgpack.decode(saved, type=_Index) if saved else {}
    stale = [p for p in facts.paths if p not in index or index[p][0] != facts.file_digest(p)]
    for path in stale:
        index[path] = (facts.file_digest(path), facts[path].seeds if path in facts else b"")
    if len(stale) > _MAX_STALE:
        project.run.remember(name, msgpack.encode({path: index[path] for path in facts.paths}))
    return {path: memoryview(seeds).cast("I") for path in facts.paths if (seeds := index[path][1])}
