"""Reads the JSON event of any agent into one form."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from qualint.engine.agent_hooks.agents import CLAUDE, COPILOT, CURSOR, Agent, Moment, moment_of
from qualint.errors import QualintError
from qualint.workspace.text import decode

_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "target_file")
_PATCH_KEYS = ("command", "input", "patch")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.M)
_READING_TOOLS = frozenset({"read", "read_file", "view", "grep", "glob"})
_WRITING_TOOL = re.compile("(?!.*todo).*(?:write|edit|create|replace|patch)", re.I)


class Event(msgspec.Struct, frozen=True, kw_only=True):
    agent: Agent  # the sender, which may not be the agent that the command names
    moment: Moment
    name: str
    session: str
    cwd: Path
    project_folders: tuple[Path, ...]  # empty if the agent does not say
    files: tuple[Path, ...]  # written or deleted by an edit; empty if unknown
    retries: int  # how often the agent has been sent back in this turn


class _Payload(msgspec.Struct):
    """The fields of all agents together. Any of them may be null."""

    hook_event_name: str | None = None
    cwd: str | None = None
    session_id: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
    stop_hook_active: bool | None = None
    # Cursor
    cursor_version: str | None = None
    conversation_id: str | None = None
    workspace_roots: list[str] | None = None
    loop_count: int | None = None
    status: Any = None
    # Copilot
    timestamp: Any = None
    stop_reason: str | None = None
    source: Any = None
    prompt: Any = None


_CAMEL_CASE = {
    "hookEventName": "hook_event_name",
    "sessionId": "session_id",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "stopReason": "stop_reason",
}


def read_event(data: bytes, agent: Agent) -> Event | None:
    """None if there is nothing to do for this event."""
    payload = _payload(data)
    name = payload.hook_event_name or _unnamed_event(payload)
    moment = moment_of(name)
    if moment is None or _is_irrelevant(payload, moment):
        return None
    sender = _sender(payload) if agent is CLAUDE else agent
    folders = _project_folders(payload, sender)
    cwd = Path(payload.cwd) if payload.cwd else next(iter(folders), Path.cwd())
    return Event(
        agent=sender,
        moment=moment,
        name=name,
        session=payload.conversation_id or payload.session_id or "",
        cwd=cwd.absolute(),
        project_folders=folders,
        files=tuple(cwd.absolute() / path for path in _edited_paths(payload.tool_input)),
        retries=payload.loop_count or int(bool(payload.stop_hook_active)),
    )


def _payload(data: bytes) -> _Payload:
    try:
        # msgspec refuses half of a surrogate pair, which an agent sends when it cuts a long text.
        fields = json.loads(decode(data).text)
        if isinstance(fields, dict):
            fields = {_CAMEL_CASE.get(key, key): value for key, value in fields.items()}
        return msgspec.convert(fields, _Payload)
    except (ValueError, RecursionError) as error:
        raise QualintError(f"standard input is not a hook event: {error}") from error


def _unnamed_event(payload: _Payload) -> str:
    """Copilot's camelCase events carry no name, so their fields identify them."""
    if payload.tool_name is not None:
        return "postToolUse"
    if payload.stop_reason is not None or payload.stop_hook_active is not None:
        return "agentStop"
    if payload.source is not None:
        return "sessionStart"
    if payload.prompt is not None:
        return "userPromptSubmitted"
    if payload.cwd is None:
        raise QualintError("standard input is not a hook event: it has no `hook_event_name`")
    return ""


def _is_irrelevant(payload: _Payload, moment: Moment) -> bool:
    if moment is Moment.STOP:
        return payload.status in ("aborted", "error")
    if moment is not Moment.EDIT:
        return False
    tool = payload.tool_name or ""
    if any(_edited_paths(payload.tool_input)):
        return tool.casefold() in _READING_TOOLS
    return not _WRITING_TOOL.match(tool)


def _sender(payload: _Payload) -> Agent:
    """Cursor and Copilot also run the hooks in .claude/settings.json, with their own events."""
    if payload.cursor_version or payload.conversation_id or payload.workspace_roots:
        return CURSOR
    is_copilot = payload.timestamp or payload.stop_reason or not payload.hook_event_name
    return COPILOT if is_copilot or _are_copilot_arguments(payload.tool_input) else CLAUDE


def _are_copilot_arguments(arguments: object) -> bool:
    if isinstance(arguments, dict):
        return "path" in arguments and "file_path" not in arguments
    return isinstance(arguments, str)


def _project_folders(payload: _Payload, sender: Agent) -> tuple[Path, ...]:
    folders = payload.workspace_roots or [os.environ.get(sender.project_variable, "")]
    # Cursor on Windows writes `/c:/project`.
    return tuple(Path(re.sub(r"^/(?=[A-Za-z]:/)", "", folder)) for folder in folders if folder)


def _edited_paths(arguments: object) -> Iterator[str]:
    """A tool's arguments are an object, an object encoded in a string, or a bare patch."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    if isinstance(arguments, str):
        yield from map(str.strip, _PATCHED_FILE.findall(arguments))
    elif isinstance(arguments, dict):
        paths = map(arguments.get, _PATH_KEYS)
        yield from (path for path in paths if isinstance(path, str) and path and "\0" not in path)
        for key in _PATCH_KEYS:
            yield from _edited_paths(arguments.get(key))
