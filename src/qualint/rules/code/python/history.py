"""What changed files held before the change, to tell the faults that it causes from older ones."""

from collections.abc import Iterable, Mapping

from qualint.errors import UnreadableFileError
from qualint.parsing.python.limits import LimitError
from qualint.parsing.python.outline import outline
from qualint.parsing.python.source import SourceError, decode_source, parse_source
from qualint.rules.api import Run
from qualint.rules.code.python.facts import Route
from qualint.rules.code.python.names import ModuleNames
from qualint.rules.code.python.routes import routes_in
from qualint.workspace.git import commit_id, stored_file


def former_contents(run: Run, paths: Iterable[str]) -> dict[str, bytes]:
    """Of those that differ from the base commit. A new file was empty."""
    paths = sorted(paths)
    base = commit_id(run.repository.root, run.scope.base) if paths else None
    stored = {path: stored_file(run.repository.root, base, path) for path in paths if base}
    return {path: data for path, data in stored.items() if _differs(run, path, data)}


def former_routes(contents: Mapping[str, bytes]) -> dict[str, tuple[Route, ...]]:
    return {path: _routes(path, data) for path, data in contents.items()}


def _differs(run: Run, path: str, data: bytes) -> bool:
    try:
        return run.repository.read_bytes(path).splitlines() != data.splitlines()
    except UnreadableFileError:
        return True


def _routes(path: str, data: bytes) -> tuple[Route, ...]:
    try:
        module = outline(parse_source(decode_source(data)).tree)
    except (SourceError, LimitError):
        return ()
    return tuple(routes_in(ModuleNames(path, module)))
