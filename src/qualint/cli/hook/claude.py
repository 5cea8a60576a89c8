"""`qualint hook claude`: tells a coding agent of the faults that it has just written.

To Claude Code, status 2 means "show this to the model", and on Stop "go on working". So none of
our own failures may exit 2: the agent could not mend them, and would never be let go.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec

from qualint.engine.check import check
from qualint.engine.project import Project, open_project
from qualint.engine.request import Request
from qualint.errors import QualintError
from qualint.model import Finding, Report, Severity
from qualint.report.summary import place_of
from qualint.report.terminal import plain
from qualint.wording import counted
from qualint.workspace.git import commit_id
from qualint.workspace.text import decode

_BLOCK, _OUR_FAILURE = 2, 1
_MOST_FINDINGS = 10
_MOST_CHARACTERS_EACH = 700  # the client cuts the whole text at 10,000


class _ToolInput(msgspec.Struct):
    file_path: str = ""
    notebook_path: str = ""


class _Event(msgspec.Struct):
    hook_event_name: str
    cwd: str = "."
    tool_input: _ToolInput | None = None
    stop_hook_active: bool = False


class _NeverBlocksByMistake(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise _failure(error) from error

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            raise _failure(error) from error


def _failure(error: Exception) -> SystemExit:
    click.echo(f"qualint hook claude: {plain(str(error))}", err=True)
    return SystemExit(_OUR_FAILURE)


@click.command("claude", cls=_NeverBlocksByMistake)
def claude() -> None:
    """Answer Claude Code's PostToolUse or Stop event, read as JSON from standard input."""
    try:
        event = msgspec.json.decode(decode(sys.stdin.buffer.read()).text, type=_Event)
    except msgspec.DecodeError as error:
        raise QualintError(f"standard input is not a hook event: {error}") from error
    project = open_project(near=Path(event.cwd))
    if request := _request(event, project):
        _answer(event, check(project, request), project.settings.strict)


def _request(event: _Event, project: Project) -> Request | None:
    """What differs from the last commit is the agent's work. Older faults are not."""
    since = "HEAD" if project.in_git and commit_id(project.root, "HEAD") else None
    if event.hook_event_name in ("Stop", "SubagentStop"):
        return None if event.stop_hook_active or not project.in_git else Request(diff=since)
    written = _written_file(event, project)
    return Request((written,), diff=since) if written else None


def _written_file(event: _Event, project: Project) -> str | None:
    if event.hook_event_name != "PostToolUse" or event.tool_input is None:
        return None
    file = Path(event.cwd, event.tool_input.file_path or event.tool_input.notebook_path)
    is_ours = file.is_file() and file.parent.resolve().is_relative_to(project.root)
    return project.relative(file) if is_ours else None


def _answer(event: _Event, report: Report, strict: bool) -> None:
    if blocking := [f for f in report.findings if strict or f.severity is Severity.ERROR]:
        click.echo(_brief(blocking, "that would block the commit"), err=True)
        raise SystemExit(_BLOCK)
    if report.crashes:
        raise QualintError(f"{report.crashes[0].path}: {report.crashes[0].message}")
    if not report.findings:
        return
    text = _brief(report.findings, "to consider")
    context = {"hookEventName": event.hook_event_name, "additionalContext": text}
    # On Stop, more context would keep the agent working, so only the user is told.
    after_edit = event.hook_event_name == "PostToolUse"
    click.echo(
        json.dumps({"hookSpecificOutput": context} if after_edit else {"systemMessage": text})
    )


def _brief(findings: Sequence[Finding], kind: str) -> str:
    lines = [f"qualint found {counted(len(findings), 'new fault')} {kind}:"]
    for finding in findings[:_MOST_FINDINGS]:
        line = f"{place_of(finding)} [{finding.rule}] {finding.message} {finding.help}"
        lines.append(plain(line)[:_MOST_CHARACTERS_EACH])
    if len(findings) > _MOST_FINDINGS:
        lines.append("`qualint check --diff HEAD` lists the rest.")
    return "\n".join(lines)
