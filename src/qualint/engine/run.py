"""One pass of the families over a repository, with the per-file work cached and spread out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from qualint import logs
from qualint.engine.cache import Cache, Stored, content_id, setup_id
from qualint.engine.catalog import families
from qualint.engine.file_analysis import FileResults, Task
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.scheduling import perform
from qualint.engine.selection import Selection
from qualint.engine.suppressions import Suppression
from qualint.engine.targets import Target
from qualint.errors import QualintError, UnreadableFileError
from qualint.model import Crash, Skipped
from qualint.rules.api import Analyzer, Facts, Options, Result, crash_from

Kind = TypeVar("Kind", bound=Result)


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
        project: Project,
        selection: Selection,
        request: Request,
        cache: Cache,
    ) -> None:
        self.repository, self.scope = target.repository, target.scope
        self.settings, self.isolated = project.settings, project.isolated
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
            for done in perform(analyzer, options, tasks, len(paths) - len(ready), self._request):
                ready[done.path] = done.stored
                self.results += done.crashes
                if not done.crashes:
                    fresh[done.path] = done.stored
        finally:  # an interrupted run keeps what it has done
            self._cache.save(analyzer.name, setup, fresh, cached.keys() - entries.keys())
        logs.info("%s: %d files, %d analyzed anew", analyzer.name, len(ready), len(fresh))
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
                yield Task(path, content, data, cached[path].results if path in cached else b"")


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
    cause = error.__cause__
    is_refused = isinstance(cause, OSError) and not isinstance(cause, FileNotFoundError)
    if analyzer.unreadable and is_refused:
        remedy = "Make it readable, or exclude it."
        return analyzer.unreadable.finding(path, 1, f"The file {error.cause}.", help=remedy)
    return Skipped(path, error.cause)
