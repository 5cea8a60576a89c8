"""The options that the `sources` commands share."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from qualint.cli.main import COULD_NOT_RUN
from qualint.cli.options import combined, config_options, text_or_json
from qualint.cli.sources.output import print_document, print_notices
from qualint.engine.project import open_project
from qualint.report.terminal import progress
from qualint.research.source_set import SourceRequest, SourceSet, SourcesNotFoundError, open_sources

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

    @property
    def as_json(self) -> bool:
        return self.output_format == "json"


def with_request(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the shared options, and passes them on as the first argument."""

    @functools.wraps(command)
    def run(**values: Any) -> None:
        shared = {name: values.pop(name) for name in Request.__dataclass_fields__}
        command(Request(**shared), **values)

    return _shared_options(run)


@contextmanager
def opened(request: Request) -> Iterator[SourceSet]:
    """The sources that were asked for. Exits 2 if one is not found."""
    project = open_project(request.config, request.isolated)
    as_of = request.as_of.date() if request.as_of else None
    wanted = SourceRequest(
        request.refs, request.online, as_of, not request.no_cache, project.isolated
    )
    try:
        with open_sources(
            project.repository(), project.settings.sources, wanted, progress
        ) as found:
            yield found
    except SourcesNotFoundError as error:
        if request.as_json:
            print_document({"sources": []}, error.notices)
        print_notices(error.notices)
        raise SystemExit(COULD_NOT_RUN) from None
