"""`qualint check`, whose options `qualint hook pre-commit` shares."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from msgspec import Struct
from msgspec.structs import replace

from qualint.cli.options import (
    FILE,
    combined,
    config_options,
    run_options,
    split_names,
    with_selection,
)
from qualint.cli.outputs import (
    FORMATS,
    Output,
    outputs_from,
    print_passed,
    print_report,
    write_files,
)
from qualint.engine.check import check
from qualint.engine.project import Project, open_project
from qualint.engine.request import Request
from qualint.model import Outcome, Report
from qualint.report.terminal import progress
from qualint.settings import Settings
from qualint.workspace.files import name_in

_STATUS = {Outcome.PASS: 0, Outcome.FAIL: 1, Outcome.ERROR: 2}
_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
shared_options = combined(
    run_options,
    click.option(
        "--format",
        "formats",
        multiple=True,
        metavar="F[:FILE]",
        help=f"One of {', '.join(FORMATS)}. Repeat it for several.",
    ),
    click.option(
        "--output", "files", multiple=True, type=FILE, help="Write the report to this file."
    ),
    click.option(
        "--all",
        "list_all",
        is_flag=True,
        help="List every finding, suppression and skip.",
    ),
    click.option("--baseline", type=_EXISTING_FILE, help="Use this baseline file."),
    click.option("--no-baseline", is_flag=True, help="Also report the findings in the baseline."),
    click.option("--strict", is_flag=True, help="Fail on warnings and MANUAL rows too."),
    click.option(
        "--junit", multiple=True, type=_EXISTING_FILE, help="Test results for the R-factor."
    ),
    click.option("--fix", is_flag=True, help="Apply the safe fixes."),
    click.option(
        "--unsafe-fixes", is_flag=True, help="Also apply fixes that may change behaviour."
    ),
    click.option("--preview", is_flag=True, help="Print the fixes as a diff, and change nothing."),
    config_options,
)


class CheckOptions(Struct, frozen=True):
    paths: Sequence[Path]
    select: Sequence[str]
    ignore: Sequence[str]
    profile: str | None
    formats: Sequence[str]
    files: Sequence[Path]
    list_all: bool
    baseline: Path | None
    no_baseline: bool
    strict: bool
    jobs: int | None
    no_cache: bool
    junit: Sequence[Path]
    fix: bool
    unsafe_fixes: bool
    preview: bool
    config: Path | None
    isolated: bool
    staged: bool = False
    diff: str | None = None
    hook: bool = False
    quiet: bool = False


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option("--staged", is_flag=True, help="Check the changes staged for the next commit.")
@click.option(
    "--diff", metavar="REF", help="Report only findings that are new since the merge base with REF."
)
@click.option(
    "--quiet", is_flag=True, help="When the run passes, print only the warnings on changed lines."
)
@shared_options
def command(**options: Any) -> None:
    """Check code, agent trees and research sources: PATHS, or the whole repository."""
    run_check(CheckOptions(**options))


def run_check(options: CheckOptions) -> None:
    outputs = outputs_from(options.formats, options.files)
    project = _project(options)
    request = _request(options, project, any(output.needs_details for output in outputs))
    if options.fix or options.unsafe_fixes or options.preview:
        from qualint.cli.fixing import fix_and_report

        report = fix_and_report(project, request, options.unsafe_fixes, options.preview)
    else:
        report = check(project, request)
    if not options.preview:
        _write(report, outputs, options, project, request)
    raise SystemExit(_STATUS[report.verdict])


def _write(
    report: Report, outputs: list[Output], options: CheckOptions, project: Project, request: Request
) -> None:
    saved, files = report, [output.file for output in outputs if output.file]
    if options.hook and files:
        from qualint.engine.split_runs import with_earlier_parts

        paths = with_earlier_parts(project.root, request.paths, files[0])
        saved = report if paths == request.paths else check(project, replace(request, paths=paths))
    write_files(saved, outputs)
    if options.quiet and report.verdict is Outcome.PASS and not options.list_all:
        from qualint.engine.changed_lines import on_changed_lines

        print_passed(report, outputs, on_changed_lines(project, request, report))
    else:
        print_report(report, outputs, options.list_all, is_commit=options.hook or options.staged)


def _request(options: CheckOptions, project: Project, with_details: bool) -> Request:
    return Request(
        paths=tuple(map(project.relative, options.paths)),
        staged=options.staged,
        diff=options.diff,
        hook=options.hook,
        baseline=options.baseline,
        use_baseline=not options.no_baseline,
        required_evidence=("junit",) if options.junit else (),
        select=split_names(options.select),
        ignore=split_names(options.ignore),
        current_folder="" if options.paths else name_in(project.root, Path.cwd().resolve()),
        list_suppressed=options.list_all,
        jobs=options.jobs,
        cache=not options.no_cache,
        with_details=with_details,
        progress=progress,
    )


def _project(options: CheckOptions) -> Project:
    near = options.paths[0] if options.paths and not options.hook else None
    for path in options.paths if near else ():
        if not os.path.lexists(path):
            raise click.UsageError(f"{click.format_filename(path)} does not exist.")
    project = open_project(options.config, options.isolated, near)
    return replace(project, settings=_with_flags(project, options))


def _with_flags(project: Project, options: CheckOptions) -> Settings:
    settings = with_selection(project.settings, options.select, options.ignore, options.profile)
    junit = tuple(name_in(project.root, file.resolve()) for file in options.junit)
    return replace(
        settings,
        strict=options.strict or settings.strict,
        score=replace(settings.score, junit=junit or settings.score.junit),
    )
