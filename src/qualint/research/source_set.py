"""The sources that one command works on: read, optionally looked up, and ready to assess."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from qualint.research.collection import Source
from qualint.research.library import Reader, select, source_paths
from qualint.research.lookups.answers import Lookup
from qualint.research.lookups.options import Progress
from qualint.research.quality import notices
from qualint.research.quality.assessment import Assessment
from qualint.research.quality.assessor import Assessor
from qualint.research.quality.corroboration import query_for
from qualint.research.quality.policy import Policy, load_policy
from qualint.research.quality.reports import SUMMARY_PATH, save_report, summary_report
from qualint.research.quality.venues import load_rankings
from qualint.research.roles import Roles
from qualint.settings.sources import SourceSettings
from qualint.workspace.cache import Cache, cache_folder
from qualint.workspace.repository import Repository


@dataclass(frozen=True)
class SourceRequest:
    refs: tuple[str, ...] = ()  # ids, DOIs, files or folders; none means every source
    online: bool = False
    as_of: date | None = None
    use_cache: bool = True
    isolated: bool = False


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
        paths = source_paths(repository, self.roles)
        with progress("Reading sources", len(paths)) as advance:
            self.selection = select(request.refs, paths, Reader(repository, cache), advance)
        if missing := list(notices.not_found(self.selection)):
            raise SourcesNotFoundError(missing)
        self.sources = self.selection.sources
        self.notices = list(notices.of_files(self.selection.files))
        self.unread = notices.unread(self.selection.files)
        self.lookups = self._look_up() if request.online else {}

    def assessor(self, policy: Policy | None = None) -> Assessor:
        return Assessor(policy or self.policy, self._rankings, self._cache)

    def assess(self, sources: Iterable[Source], assessor: Assessor) -> list[Assessment]:
        return [assessor.assess(source, self.lookups.get(source.id)) for source in sources]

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

    def _look_up(self) -> dict[str, Lookup]:
        from qualint.research.lookups.resolve import look_up

        queries = {source.id: query_for(source.record) for source in self.sources}
        found, outages = look_up(
            queries.values(), self.policy.apis, os.environ, self._cache, self._progress
        )
        self.notices += notices.of_outages(outages)
        return {name: found[query] for name, query in queries.items()}
