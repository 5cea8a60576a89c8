"""pre-commit splits a long list of files over several runs, which would share one report file."""

import os
from pathlib import Path

import msgspec

from qualint.errors import UnreadableFileError
from qualint.workspace.files import read_file, write_atomically
from qualint.workspace.git import git_text


class _Parts(msgspec.Struct):
    caller: int = 0  # the process id of pre-commit
    by_report: dict[str, list[bytes]] = {}


def with_earlier_parts(root: Path, paths: tuple[str, ...], report_file: Path) -> tuple[str, ...]:
    """The paths, with those that the same pre-commit process has passed for this report."""
    if not os.environ.get("PRE_COMMIT"):
        return paths
    file = root / git_text(root, "rev-parse", "--git-path", "qualint-hook-parts")
    parts, key = _load(file), ascii(str(report_file))
    earlier = [os.fsdecode(path) for path in parts.by_report.get(key, ())]
    # The parts of one run share no file. If these do, the process id has been reused.
    combined = (*earlier, *paths) if set(earlier).isdisjoint(paths) else paths
    parts.by_report[key] = list(map(os.fsencode, combined))
    write_atomically(file, msgspec.msgpack.encode(parts))
    return combined


def _load(file: Path) -> _Parts:
    try:
        parts = msgspec.msgpack.decode(read_file(file), type=_Parts)
    except (UnreadableFileError, msgspec.DecodeError):
        parts = _Parts()
    return parts if parts.caller == os.getppid() else _Parts(os.getppid())
