"""Overwrites the outputs, after backing up any that a person or another tool has edited."""

import hashlib
import json
import logging
from collections.abc import Mapping
from pathlib import Path

from qualint.research.screening.layout import MAX_STORED_BYTES
from qualint.workspace.files import read_file, write_atomically

_HASHES_FILE = ".written.json"
_BACKUP_FOLDER = "replaced"
_GIT_CONFLICT = b"<<<<<<< "  # git has both sides of it

log = logging.getLogger("qualint")


def replace_outputs(folder: Path, texts: Mapping[str, str]) -> None:
    """`texts` is by file name."""
    known = _known_hashes(folder / _HASHES_FILE)
    contents = {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}
    new = {name: _hash(content) for name, content in contents.items()}
    old = {}
    for name in contents:
        if (folder / name).exists():
            found = read_file(folder / name, MAX_STORED_BYTES)
            old[name] = _hash(found)
            if old[name] != new[name] and old[name] not in known and _GIT_CONFLICT not in found:
                _back_up(folder / name, found)
    # Both are listed, so that a kill between two files leaves none that looks edited.
    hashes_file = {"version": 1, "sha256": sorted({*old.values(), *new.values()})}
    write_atomically(folder / _HASHES_FILE, json.dumps(hashes_file))
    for name, content in contents.items():
        if old.get(name) != new[name]:
            write_atomically(folder / name, content)


def _hash(content: bytes) -> str:
    """Git may change line ends, which is not an edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _known_hashes(hashes_file: Path) -> set[str]:
    try:
        return set(json.loads(read_file(hashes_file))["sha256"]) if hashes_file.exists() else set()
    except (ValueError, TypeError, KeyError):
        return set()  # at worst, a file is backed up needlessly


def _back_up(path: Path, content: bytes) -> None:
    copy = path.parent / _BACKUP_FOLDER / f"{path.stem}-{_hash(content)[:8]}{path.suffix}"
    write_atomically(copy, content)
    log.warning(
        "%s was edited outside qualint, so it is backed up as %s. To change a decision, edit "
        "human_review_decisions.csv.",
        path.name,
        copy,
    )
