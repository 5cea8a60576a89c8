"""`check --fix`: reports the fixes on standard error, and a preview on standard output."""

import sys

import click

from qualint.engine.fixes.applying import Fixed, fix
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.errors import QualintError
from qualint.model import Report
from qualint.report.terminal import plain, wants_colour
from qualint.wording import counted

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def fix_and_report(project: Project, request: Request, unsafe: bool, preview: bool) -> Report:
    if request.staged:
        raise QualintError("--fix edits the files on disk, so it cannot go with --staged.")
    report, fixed = fix(project, request, unsafe, write=not preview)
    if preview:
        for line in (line for change in fixed.changes for line in change.diff()):
            shown = "\t".join(map(plain, line.split("\t")))
            click.secho(shown, fg=_DIFF_COLOURS.get(line[:1]), color=wants_colour(sys.stdout))
    for failure in fixed.failures.values():
        click.echo(plain(f"Not fixed: {failure}"), err=True)
    click.echo(_summary(fixed, "Would fix" if preview else "Fixed"), err=True)
    return report


def _summary(fixed: Fixed, verb: str) -> str:
    findings = counted(sum(len(change.fixes) for change in fixed.changes), "finding")
    files = counted(len({change.file.path for change in fixed.changes}), "file")
    more = f" --unsafe-fixes would fix {fixed.unsafe_left:,} more, and may change behaviour."
    return f"{verb} {findings} in {files}.{more if fixed.unsafe_left else ''}"
