"""The sources that one command works on: read, optionally looked up, and ready to assess."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from msgspec.structs import replace

from qualint.errors import QualintError
from qualint.research.lookups.model import Lookup
from qualint.research.lookups.options import LookupOptions, Progress
from qualint.research.quality import notices
from qualint.research.quality.assessment import Assessment
from qualint.research.quality.assessor import Assessor
from qualint.research.quality.policy import Policy, load_policy
from qualint.research.quality.reports import SUMMARY_PATH, save_report, summary_report
from qualint.research.quality.venues import load_rankings
from qualint.research.record import Format, Record
from qualint.research.roles import Role, Roles, is_sample
from qualint.research.selection import SourceReader, select
from qualint.research.source import Source, collect
from qualint.research.verification import Verification, query_for, verify
from qualint.settings.sources import SourceSettings
from qualint.wording import listed
from qualint.workspace.cache import Cache, cache_folder
from qualint.workspace.repository import Repository


@dataclass(frozen=True)
class SourceRequest:
    refs: tuple[str, ...] = ()  # ids, DOIs, files or folders; none means every source
    online: bool = False
    as_of: date | None = None
    use_cache: bool = True
    isolated: bool = False
    with_cited: bool = False  # with no `refs`, always include the manuscripts' bibliographies


class VerifiedReference(NamedTuple):
    id: str
    record: Record
    verification: Verification


class SourcesNotFoundError(Exception):
    def __init__(self, missing: list[notices.Notice]) -> None:
        super().__init__(missing)
        self.notices = missing


@contextmanager
def open_sources(
    repository: Repository, settings: SourceSettings, request: SourceRequest, progress: Progress
) -> Iterator["SourceSet"]:
    """Raises `SourcesNotFoundError` if an argument names no source."""
    with closing(Cache(cache_folder(repository) if request.use_cache else None)) as cache:
        yield SourceSet(repository, settings, request, cache, progress)


class SourceSet:
    def __init__(
        self,
        repository: Repository,
        settings: SourceSettings,
        request: SourceRequest,
        cache: Cache,
        progress: Progress,
    ) -> None:
        self.root, self.is_online = repository.root, request.online
        self.roles = Roles(settings.paths)
        policy = load_policy(settings, repository, os.environ, request.isolated)
        self.policy = replace(policy, as_of=request.as_of or policy.as_of)
        self._rankings = load_rankings(settings, repository)
        self._cache, self._progress = cache, progress
        reader = self._reader = SourceReader(repository, cache)
        self.selection = select(request.refs, self.roles, reader, progress, request.with_cited)
        if missing := list(notices.not_found(self.selection)):
            raise SourcesNotFoundError(missing)
        if not (request.refs or self.selection.sources or notices.unread(self.selection.files)):
            _ask_which_file(self.roles.sort(repository.files)[Role.BIBLIOGRAPHY])
        self.sources = self.selection.sources
        self.notices = list(notices.of_files(self.selection.files))
        self.unread = notices.unread(self.selection.files)
        self.lookups = self._lookups_by_id() if request.online else {}

    def assessor(self, policy: Policy | None = None) -> Assessor:
        return Assessor(policy or self.policy, self._rankings, self._cache)

    def assess(self, sources: Iterable[Source], assessor: Assessor) -> list[Assessment]:
        return [assessor.assess(source, self.lookups.get(source.id)) for source in sources]

    def reassess(self, source: Source) -> tuple[Source, Assessment]:
        """The source as its files are now, and its assessment."""
        files = self._reader.read_named(source.paths, ())
        first = source.parts[0]
        place = (first.path, first.line, first.id)
        same = (
            one for one in collect(files) if (one.path, one.record.line, one.record.id) == place
        )
        fresh = dataclasses.replace(next(same, source), id=source.id)
        return fresh, self.assessor().assess(fresh, self.lookups.get(source.id))

    def summarize(self) -> list[Assessment]:
        """Writes the summary. Offline, an unchanged source keeps its last look-up."""
        assessor = self.assessor()
        if self.is_online:
            assessments = self.assess(self.sources, assessor)
        else:
            assessments = list(map(assessor.latest, self.sources))
        if assessments:
            self.save_summary(assessor, assessments)
        return assessments

    def save_summary(self, assessor: Assessor, done: Iterable[Assessment]) -> None:
        """The summary covers every source, not only those that were named."""
        known = {one.id: one for one in done}
        everything = [known.get(s.id) or assessor.latest(s) for s in self.selection.all_sources]
        text = summary_report(everything, self.policy, notices.unread(self.selection.all_files))
        save_report(self.root, SUMMARY_PATH, text)

    def verify(self) -> list[VerifiedReference]:
        """Looks up every reference, also if several files give it the same key."""
        entries = [(source, record) for source in self.sources for record in _references(source)]
        options = replace(self.policy.apis, needs_counts=False)
        lookups = self._look_up([record for _, record in entries], options)
        return [
            VerifiedReference(source.id, record, verify(record, lookup))
            for (source, record), lookup in zip(entries, lookups, strict=True)
        ]

    def _lookups_by_id(self) -> dict[str, Lookup]:
        lookups = self._look_up([source.record for source in self.sources], self.policy.apis)
        return {source.id: one for source, one in zip(self.sources, lookups, strict=True)}

    def _look_up(self, records: Sequence[Record], options: LookupOptions) -> list[Lookup]:
        from qualint.research.lookups.resolve import look_up

        queries = list(map(query_for, records))
        found, outages = look_up(queries, options, os.environ, self._cache, self._progress)
        self.notices += notices.of_outages(outages)
        return [found[query] for query in queries]


def _references(source: Source) -> Sequence[Record]:
    entries = [part for part in source.parts if part.format in (Format.BIBTEX, Format.CSL)]
    return entries if len(entries) > 1 else [source.record]


def _ask_which_file(bibliographies: Sequence[str]) -> None:
    """Doing nothing would look like a pass."""
    if candidates := [path for path in bibliographies if not is_sample(path)]:
        raise QualintError(
            f"No manuscript names a bibliography. Name the file to use: {listed(candidates)}."
        )
