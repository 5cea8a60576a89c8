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

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_common_options = combined(
    click.option("--no-cache", is_flag=True, help="Do not read or write the cache."),
    config_options,
)
assessment_options = combined(
    click.option("--online", is_flag=True, help="Look up metadata, citations and retractions."),
    click.option(
        "--as-of",
        type=click.DateTime(["%Y-%m-%d"]),
        metavar="YYYY-MM-DD",
        help="The assessment date. Default: today.",
    ),
)
_refs = click.argument("refs", nargs=-1, metavar="[REF|FILE]...")


@dataclass(frozen=True)
class Request:
    refs: tuple[str, ...]
    no_cache: bool
    config: Path | None
    isolated: bool
    online: bool = False
    as_of: datetime | None = None
    output_format: str = "text"

    @property
    def as_json(self) -> bool:
        return self.output_format == "json"


def with_options(*options: Decorator) -> Decorator:
    """Adds these and the common options, and passes them on as one `Request`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**values: Any) -> None:
            names = Request.__dataclass_fields__.keys() & values.keys()
            command(Request(**{name: values.pop(name) for name in names}), **values)

        return combined(_refs, *options, _common_options)(run)

    return decorate


with_request = with_options(assessment_options, text_or_json)


@contextmanager
def opened(request: Request, with_cited: bool = False) -> Iterator[SourceSet]:
    """The sources that were asked for. Exits 2 if one is not found."""
    project = open_project(request.config, request.isolated)
    as_of = request.as_of.date() if request.as_of else None
    wanted = SourceRequest(
        request.refs, request.online, as_of, not request.no_cache, project.isolated, with_cited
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
