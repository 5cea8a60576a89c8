"""Tokens and duration from the JSON Lines transcripts of Claude Code and Codex.

Only numbers, ids and times are decoded. The conversation itself is skipped.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct, field

from qualint.errors import UnreadableFileError
from qualint.score.evidence_files import evidence_text, matching_names

_Count = Annotated[int, Meta(ge=0, le=10**15)] | None
_Milliseconds = Annotated[float, Meta(ge=0, le=10**15)] | None


class Usage(NamedTuple):
    tokens: int
    seconds: float | None
    files: list[str]
    session: str | None  # stays the same while a session's transcript grows
    unreadable_lines: int  # their tokens, if any, are missing from the total


class _ClaudeUsage(Struct):
    input_tokens: _Count = None
    output_tokens: _Count = None
    cache_creation_input_tokens: _Count = None
    cache_read_input_tokens: _Count = None

    @property
    def total(self) -> int:
        return sum(filter(None, msgspec.structs.astuple(self)))


class _ModelUsage(Struct, rename="camel"):
    input_tokens: _Count = None
    output_tokens: _Count = None
    cache_creation_input_tokens: _Count = None
    cache_read_input_tokens: _Count = None


class _CodexUsage(Struct):
    input_tokens: _Count = None  # includes the cached ones
    output_tokens: _Count = None  # includes reasoning
    total_tokens: _Count = None

    @property
    def total(self) -> int:
        return self.total_tokens or (self.input_tokens or 0) + (self.output_tokens or 0)


class _CodexInfo(Struct):
    total_token_usage: _CodexUsage | None = None


class _Payload(Struct):
    type: str | None = None
    id: str | None = None
    info: _CodexInfo | None = None
    duration_ms: _Milliseconds = None


class _Message(Struct):
    id: str | None = None
    usage: _ClaudeUsage | None = None


class _Line(Struct):
    type: str | None = None
    subtype: str | None = None
    timestamp: Annotated[datetime, Meta(tz=True)] | None = None
    # Claude Code
    message: _Message | None = None
    session_id: str | None = field(default=None, name="sessionId")
    request_id: str | None = field(default=None, name="requestId")
    is_sidechain: bool | None = field(default=None, name="isSidechain")
    turn_ms: _Milliseconds = field(default=None, name="durationMs")
    # The `result` message of a headless Claude Code run
    duration_ms: _Milliseconds = None
    model_usage: dict[str, _ModelUsage] | None = field(default=None, name="modelUsage")
    # Codex
    payload: _Payload | None = None


_UNREADABLE = _Line(type="unreadable")


def read_usage(root: Path, patterns: Sequence[str]) -> Usage:
    """The total of all the transcripts, with Claude Code's subagents."""
    names = matching_names(root, patterns)
    files = {name: _transcript(root, name) for name in names}
    subagents = [name for name in _subagent_files(root, names) if name not in files]
    everything = [*files.values(), *(_lines(evidence_text(root, n)) for n in subagents)]
    # A subagent runs during its parent's turn, so its time is already counted.
    own = (lines for name, lines in files.items() if Path(name).parent.name != "subagents")
    seconds = sum(map(_seconds, own))
    return Usage(
        tokens=_tokens(everything) or 0,
        seconds=seconds or None,
        files=[*names, *subagents],
        session=_session(everything[0]),
        unreadable_lines=sum(lines.count(_UNREADABLE) for lines in everything),
    )


def _transcript(root: Path, name: str) -> list[_Line]:
    lines = _lines(evidence_text(root, name))
    if _tokens([lines]) is None:
        cause = "no token usage found; expected a Claude Code or Codex transcript (JSON Lines)"
        raise UnreadableFileError(name, cause)
    return lines


def _subagent_files(root: Path, names: Sequence[str]) -> Iterator[str]:
    for name in names:
        folder = Path(name).with_suffix("") / "subagents"
        for path in sorted((root / folder).rglob("*.jsonl")):
            yield (folder / path.relative_to(root / folder)).as_posix()


def _lines(text: str) -> list[_Line]:
    """A line that does not parse is not an error: the agent may still be writing it."""
    with suppress(msgspec.DecodeError, RecursionError):
        whole = msgspec.json.decode(text, type=_Line | list[_Line])  # `--output-format json`
        return whole if isinstance(whole, list) else [whole]
    decoder, lines = msgspec.json.Decoder(_Line), []
    for line in text.split("\n"):
        try:
            lines.append(decoder.decode(line))
        except (msgspec.DecodeError, RecursionError):
            lines += [_UNREADABLE] if line.strip() else []
    return lines


def _tokens(files: Sequence[Sequence[_Line]]) -> int | None:
    """None if no line has any usage."""
    totals = [_stated_total(lines) for lines in files]
    untotalled = (lines for lines, total in zip(files, totals, strict=True) if total is None)
    replies = _reply_tokens([line for lines in untotalled for line in lines])
    counts = [*(total for total in totals if total is not None), *replies]
    return sum(counts) if counts else None


def _stated_total(lines: Sequence[_Line]) -> int | None:
    """Codex's running total, or a headless Claude Code run's, which includes its subagents."""
    for line in reversed(lines):
        info = line.payload.info if line.payload else None
        if info and info.total_token_usage:
            return info.total_token_usage.total
        if line.type == "result" and line.model_usage:
            models = map(msgspec.structs.astuple, line.model_usage.values())
            return sum(count or 0 for counts in models for count in counts)
    return None


def _reply_tokens(lines: Sequence[_Line]) -> list[int]:
    """Claude Code writes one reply several times as it streams, and a subagent may repeat it."""
    replies = [
        (line, line.message, line.message.usage)
        for line in lines
        if line.message and line.message.usage
    ]
    in_main_chain = {message.id for line, message, _ in replies if not line.is_sidechain} - {None}
    largest: dict[object, int] = {}
    for number, (line, message, usage) in enumerate(replies):
        if not (line.is_sidechain and message.id in in_main_chain):
            key = (message.id, line.request_id) if message.id else number
            largest[key] = max(largest.get(key, 0), usage.total)
    return list(largest.values())


def _seconds(lines: Sequence[_Line]) -> float:
    """The time of the turns if it is recorded. The span of the timestamps includes idle time."""
    if milliseconds := sum(_turn_milliseconds(line) or 0 for line in lines):
        return milliseconds / 1000
    times = [line.timestamp for line in lines if line.timestamp]
    return (max(times) - min(times)).total_seconds() if times else 0


def _turn_milliseconds(line: _Line) -> float | None:
    if line.payload and line.payload.type in ("task_complete", "turn_complete"):
        return line.payload.duration_ms
    if line.type == "result":
        return line.duration_ms
    return line.turn_ms if line.subtype == "turn_duration" else None


def _session(lines: Sequence[_Line]) -> str | None:
    for line in lines:
        if line.type == "session_meta" and line.payload:
            return line.payload.id
        if line.session_id:
            return line.session_id
    return None
