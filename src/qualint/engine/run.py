"""One pass of the families over a repository, with the per-file work cached and spread out."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

import msgspec

from qualint.engine.cache import Cache, Stored, content_id, setup_id
from qualint.engine.catalog import families
from qualint.engine.file_analysis import FileResults, Finished, Task, analyze_batch, failed
from qualint.engine.request import Request
from qualint.engine.selection import Selection
from qualint.engine.suppressions import Suppression
from qualint.engine.targets import Target
from qualint.errors import QualintError, UnreadableFileError
from qualint.model import Crash, Skipped
from qualint.rules.api import Analyzer, Facts, Options, Result, crash_from
from qualint.settings import Settings

_BATCH_BYTES = 200_000
_BATCH_FILES = 100
# Below this, starting processes costs more than they save.
_BATCHES_WORTH_WORKERS = 5
_MAX_DEFAULT_JOBS = 8  # each worker holds its own parsers, at about 60 MB

Kind = TypeVar("Kind", bound=Result)

log = logging.getLogger("qualint")


class _LazyFacts(Mapping[str, Facts]):
    def __init__(self, encoded: dict[str, bytes], facts_type: type[Facts]) -> None:
        self._encoded = encoded
        self._decoder = msgspec.msgpack.Decoder(facts_type)
        self._decoded: dict[str, Facts] = {}

    def __getitem__(self, path: str) -> Facts:
        if path not in self._decoded:
            self._decoded[path] = self._decoder.decode(self._encoded[path])
        return self._decoded[path]

    def __contains__(self, path: object) -> bool:
        return path in self._encoded

    def __iter__(self) -> Iterator[str]:
        return iter(self._encoded)

    def __len__(self) -> int:
        return len(self._encoded)


class EngineRun:
    """The engine's side of `rules.api.Run`. `results` is unfiltered."""

    def __init__(
        self,
        target: Target,
        settings: Settings,
        selection: Selection,
        request: Request,
        cache: Cache,
    ) -> None:
        self.repository, self.scope, self.settings = target.repository, target.scope, settings
        self.wants = selection.wants
        self.results: list[Result] = []
        self.suppressions: dict[str, Sequence[Suppression]] = {}  # of the analyzed files in scope
        self._request, self._cache = request, cache

    def results_of(self, kind: type[Kind]) -> list[Kind]:
        return [result for result in self.results if isinstance(result, kind)]

    def run_families(self) -> None:
        for family in families():
            if not any(map(self.wants, family.prefixes)):
                continue
            try:
                for result in family.run(self):
                    self.results.append(result)
            except UnreadableFileError as error:
                self.results += [Crash(check, "", str(error)) for check in family.prefixes]
            except QualintError:
                raise
            except Exception as error:
                self.results += [crash_from(error, check, "") for check in family.prefixes]

    def analyze(
        self, analyzer: Analyzer[Options, Facts], paths: Sequence[str], options: Options
    ) -> Mapping[str, Facts]:
        setup = setup_id(msgspec.json.encode(options, order="deterministic"))
        cached = self._cache.load(analyzer.name, setup) if paths else {}
        entries = self.repository.snapshot.entries
        ready = {
            p: cached[p] for p in paths if p in cached and cached[p].content == self._known_id(p)
        }
        tasks = self._tasks(analyzer, [path for path in paths if path not in ready], cached, ready)
        fresh: dict[str, Stored] = {}
        try:
            for done in self._perform(analyzer, options, tasks, len(paths) - len(ready)):
                ready[done.path] = done.stored
                self.results += done.crashes
                if not done.crashes:
                    fresh[done.path] = done.stored
        finally:  # an interrupted run keeps what it has done
            self._cache.save(analyzer.name, setup, fresh, cached.keys() - entries.keys())
        log.info("%s: %d files, %d analyzed anew", analyzer.name, len(ready), len(fresh))
        return self._unpack(analyzer, dict(sorted(ready.items())))

    def _unpack(
        self, analyzer: Analyzer[Any, Facts], ready: dict[str, Stored]
    ) -> Mapping[str, Facts]:
        decoder = msgspec.msgpack.Decoder(FileResults)
        for path in filter(self.scope.__contains__, ready):
            found = decoder.decode(ready[path].results)
            self.results += [*found.findings, *found.skipped]
            self.suppressions[path] = found.suppressions
        return _LazyFacts({p: s.facts for p, s in ready.items() if s.facts}, analyzer.facts_type)

    def _known_id(self, path: str) -> str | None:
        entry = self.repository.snapshot.entries.get(path)
        return entry[1] if entry else None

    def _tasks(
        self,
        analyzer: Analyzer[Any, Any],
        paths: list[str],
        cached: dict[str, Stored],
        ready: dict[str, Stored],
    ) -> Iterator[Task]:
        """Reads the files. Those that prove to be cached after all go into `ready`."""
        for path in paths:
            try:
                data = self.repository.read_bytes(_printable(path), analyzer.max_bytes)
            except UnreadableFileError as error:
                self.results.append(_unread(analyzer, path, error))
                continue
            content = _content_id(data, self._known_id(path))
            if path in cached and cached[path].content == content:
                ready[path] = cached[path]
            else:
                yield Task(path, content, data)

    def _perform(
        self, analyzer: Analyzer[Any, Any], options: object, tasks: Iterator[Task], most: int
    ) -> Iterator[Finished]:
        work, batches = partial(analyze_batch, analyzer, options), _batches(tasks)
        first = list(islice(batches, _BATCHES_WORTH_WORKERS))
        if len(first) < _BATCHES_WORTH_WORKERS:
            yield from chain.from_iterable(map(work, first))
            return
        jobs, batches = self._request.jobs or _default_jobs(), chain(first, batches)
        finished: Iterable[Finished] = chain.from_iterable(map(work, batches))
        if jobs > 1:
            from qualint.engine.workers import in_workers

            log.info("%s: starting %d workers", analyzer.name, jobs)
            finished = in_workers(work, batches, jobs, partial(_died, analyzer))
        with self._request.progress(f"Checking {analyzer.name}", most) as advance:
            for done in finished:
                advance(1)
                yield done


def _printable(path: str) -> str:
    if not path.isascii() and any("\udc80" <= letter <= "\udcff" for letter in path):
        raise UnreadableFileError(path, "its name is not valid UTF-8")
    return path


def _content_id(data: bytes, known: str | None) -> str:
    """git's id holds if only the line ends differ, and not if the file has just changed."""
    actual = content_id(data)
    if known and actual != known and content_id(data.replace(b"\r\n", b"\n")) == known:
        return known
    return actual


def _unread(analyzer: Analyzer[Any, Any], path: str, error: UnreadableFileError) -> Result:
    is_fault = isinstance(error.__cause__, OSError) and not isinstance(
        error.__cause__, FileNotFoundError
    )
    if analyzer.unreadable and is_fault:
        return analyzer.unreadable.finding(
            path, 1, f"The file {error.cause}.", help="Make it readable, or exclude it."
        )
    return Skipped(path, error.cause)


def _died(analyzer: Analyzer[Any, Any], task: Task) -> Finished:
    return failed(task, Crash(analyzer.check, task.path, "the process that checked it died"))


def _batches(tasks: Iterator[Task]) -> Iterator[list[Task]]:
    batch: list[Task] = []
    size = 0
    for task in tasks:
        batch.append(task)
        size += len(task.data)
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_JOBS)
