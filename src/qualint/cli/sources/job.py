"""What the commands that assess have in common: their options, and getting ready."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from qualint.cli.main import COULD_NOT_RUN
from qualint.cli.options import combined, config_options, text_or_json
from qualint.cli.sources.output import print_document, print_notices, say
from qualint.engine.project import open_project
from qualint.report.terminal import progress
from qualint.research.collection import Source
from qualint.research.library import Reader, select, source_paths
from qualint.research.lookups.answers import Lookup
from qualint.research.quality import notices
from qualint.research.quality.assessment import Assessment
from qualint.research.quality.assessor import Assessor
from qualint.research.quality.corroboration import query_for
from qualint.research.quality.policy import Policy, load_policy
from qualint.research.quality.reports import SUMMARY_PATH, save_report, summary_report
from qualint.research.quality.venues import load_rankings
from qualint.research.roles import Roles
from qualint.workspace.cache import cache_folder, setup_id

_shared_options = combined(
    click.argument("refs", nargs=-1, metavar="[REF|FILE]..."),
    click.option("--online", is_flag=True, help="Look up citations, DOIs and retractions."),
    click.option(
        "--as-of",
        type=click.DateTime(["%Y-%m-%d"]),
        metavar="YYYY-MM-DD",
        help="The assessment date. Default: today.",
    ),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the caches."),
    text_or_json,
    config_options,
)


@dataclass(frozen=True)
class Request:
    refs: tuple[str, ...]
    online: bool
    as_of: datetime | None
    no_cache: bool
    output_format: str
    config: Path | None
    isolated: bool


def with_request(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the shared options, and passes them on as the first argument."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        shared = {name: values.pop(name) for name in Request.__dataclass_fields__}
        command(Request(**shared), **values)

    return _shared_options(run)


class Job:
    """The sources that were asked for, read and, with --online, looked up."""

    def __init__(self, request: Request) -> None:
        project = open_project(request.config, request.isolated)
        repository, settings = project.repository(), project.settings.sources
        self.root, self.as_json = project.root, request.output_format == "json"
        self.policy = load_policy(settings, repository, os.environ, project.isolated)
        if request.as_of:
            self.policy = replace(self.policy, as_of=request.as_of.date())
        self._rankings = load_rankings(settings, repository)
        self._cache = None if request.no_cache else cache_folder(repository)
        self._program = setup_id(b"")
        self._roles = Roles(settings.paths)
        paths = source_paths(repository, self._roles)
        with progress("Reading sources", len(paths)) as advance:
            reader = Reader(repository, self._cache, self._program)
            self.selection = select(request.refs, paths, reader, advance)
        self._stop_if_not_found()
        self.sources = self.selection.sources
        self.notices = list(notices.of_files(self.selection.files))
        self.unread = notices.unread(self.selection.files)
        self.lookups = self._look_up(self.sources) if request.online else {}

    def assessor(self, policy: Policy | None = None) -> Assessor:
        return Assessor(policy or self.policy, self._rankings, self._cache, self._program)

    def assess(self, sources: Iterable[Source], assessor: Assessor) -> list[Assessment]:
        return [assessor.assess(source, self.lookups.get(source.id)) for source in sources]

    def save_summary(self, assessor: Assessor, done: Iterable[Assessment]) -> None:
        """It covers every source, whichever were asked for."""
        known = {one.id: one for one in done}
        everything = [known.get(s.id) or assessor.latest(s) for s in self.selection.all_sources]
        text = summary_report(everything, self.policy, notices.unread(self.selection.all_files))
        save_report(self.root, SUMMARY_PATH, text)

    def say_if_empty(self) -> bool:
        if self.sources or self.as_json:
            return False
        if not self.unread:
            say(f"No sources in {', '.join(self._roles.folders)}.")
            say("Name a file, or add its folder to `paths` in [tool.qualint.sources].")
        return True

    def _stop_if_not_found(self) -> None:
        if missing := list(notices.not_found(self.selection)):
            if self.as_json:
                print_document({"sources": []}, missing)
            print_notices(missing)
            raise SystemExit(COULD_NOT_RUN)

    def _look_up(self, sources: Sequence[Source]) -> dict[str, Lookup]:
        from qualint.research.lookups.resolve import look_up

        queries = {source.id: query_for(source.record) for source in sources}
        found, outages = look_up(
            queries.values(), self.policy.apis, os.environ, self._cache, progress
        )
        self.notices += notices.of_outages(outages)
        return {name: found[query] for name, query in queries.items()}
