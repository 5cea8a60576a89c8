"""The baseline file: a header line, then one known finding a line, sorted."""

import json
from collections.abc import Iterable
from pathlib import Path

import msgspec

from qualint.engine.matching import BaselineEntry
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.errors import QualintError, require_known_format
from qualint.workspace.files import MAX_FILE_BYTES, read_file, write_atomically
from qualint.workspace.git import stored_file
from qualint.workspace.repository import Repository
from qualint.workspace.text import decode, split_lines

VERSION = 1
_HEADER_KEY = "qualint_baseline"
_MERGE_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")


def known_findings(
    project: Project, repository: Repository, request: Request
) -> list[BaselineEntry]:
    """Those of the named baseline, or of the configured one as this view holds it."""
    if named := request.baseline:
        return parse_baseline(read_file(named), str(named))
    path = project.settings.baseline
    if request.trusted and not (project.isolated or repository.is_opaque(path)):
        return parse_baseline(stored_file(project.root, request.trusted, path), path)
    if project.isolated or not (repository.is_file(path) or (project.root / path).is_file()):
        return []
    if repository.is_opaque(path) or Path(path).is_absolute():
        return parse_baseline(read_file(project.root / path), path)
    return parse_baseline(repository.read_bytes(path, MAX_FILE_BYTES), path)


def parse_baseline(data: bytes, name: str) -> list[BaselineEntry]:
    lines = [(n, text) for n, text in enumerate(split_lines(decode(data).text), 1) if text.strip()]
    if lines:
        _check_header(lines[0][1], name)
    decoder, known = msgspec.json.Decoder(BaselineEntry), []
    for number, text in lines[1:]:
        try:
            known.append(decoder.decode(text))
        except (msgspec.DecodeError, RecursionError) as error:
            cause = f"not a baseline entry ({error})"
            if text.startswith(_MERGE_MARKERS):
                cause = "a merge conflict. Keep both sides, then run `qualint baseline --prune`"
            raise QualintError(f"{name}:{number}: {cause}.") from error
    return known


def _check_header(text: str, name: str) -> None:
    try:
        version = msgspec.json.decode(text, type=dict[str, int])[_HEADER_KEY]
    except (msgspec.DecodeError, KeyError) as error:
        raise QualintError(f"{name}: not a qualint baseline, by its first line.") from error
    require_known_format(name, version, VERSION)


def write_baseline(file: Path, known: Iterable[BaselineEntry]) -> None:
    entries = sorted(json.dumps(msgspec.to_builtins(entry), ensure_ascii=False) for entry in known)
    write_atomically(file, "\n".join([json.dumps({_HEADER_KEY: VERSION}), *entries, ""]))
