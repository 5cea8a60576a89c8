"""Replaces the outputs, but first sets aside any that a person or another tool has written to."""

import hashlib
import json
import logging
from collections.abc import Mapping
from pathlib import Path

from qualint.research.screening.layout import MAX_STORED_BYTES
from qualint.workspace.files import read_file, write_atomically

_LEDGER = ".written.json"
_SET_ASIDE = "replaced"
_GIT_CONFLICT = b"<<<<<<< "  # git has both sides of it

log = logging.getLogger("qualint")


def replace_outputs(folder: Path, texts: Mapping[str, str]) -> None:
    """`texts` is by file name."""
    known = _known_hashes(folder / _LEDGER)
    contents = {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}
    new = {name: _hash(content) for name, content in contents.items()}
    old = {}
    for name in contents:
        if (folder / name).exists():
            found = read_file(folder / name, MAX_STORED_BYTES)
            old[name] = _hash(found)
            if old[name] != new[name] and old[name] not in known and _GIT_CONFLICT not in found:
                _set_aside(folder / name, found)
    # Both are listed, so that a kill between two files leaves none that looks edited.
    ledger = {"version": 1, "sha256": sorted({*old.values(), *new.values()})}
    write_atomically(folder / _LEDGER, json.dumps(ledger))
    for name, content in contents.items():
        if old.get(name) != new[name]:
            write_atomically(folder / name, content)


def _hash(content: bytes) -> str:
    """Git may change line ends, which is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _known_hashes(ledger: Path) -> set[str]:
    try:
        return set(json.loads(read_file(ledger))["sha256"]) if ledger.exists() else set()
    except (ValueError, TypeError, KeyError):
        return set()  # at worst, a file is set aside needlessly


def _set_aside(path: Path, content: bytes) -> None:
    copy = path.parent / _SET_ASIDE / f"{path.stem}-{_hash(content)[:8]}{path.suffix}"
    write_atomically(copy, content)
    log.warning(
        "%s was changed outside qualint, and is now kept as %s. Decisions count only in "
        "human_review_decisions.csv.",
        path.name,
        copy,
    )
