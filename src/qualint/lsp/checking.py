"""Checks the editor's open files, each as part of its project."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from qualint import logs
from qualint.engine.check import check
from qualint.engine.config import find_config, load_settings
from qualint.engine.project import Project
from qualint.engine.request import ProgressBar, Request
from qualint.engine.source_text import SourceText
from qualint.engine.targets import target_of
from qualint.errors import QualintError, UnreadableFileError
from qualint.model import Finding, Location, Report
from qualint.workspace.files import read_file
from qualint.workspace.git import git_line, git_root
from qualint.workspace.repository import Repository


@dataclass(frozen=True)
class CheckedFile:
    root: Path
    path: str
    text: str  # as it was checked
    findings: Sequence[Finding] = ()
    failures: Sequence[str] = ()  # why it was not checked, or only in part
    project: Project | None = None
    request: Request = field(default_factory=Request)

    def repository(self) -> Repository:
        assert self.project is not None
        return target_of(self.project, self.request).repository


@dataclass(frozen=True)
class _Root:
    folder: Path
    in_git: bool = False
    is_project: bool = True  # else the file is checked alone


class Checker:
    def __init__(self) -> None:
        self._roots: dict[Path, _Root | None] = {}

    def check(
        self, texts: Mapping[Path, str], workspace: Sequence[Path], progress: ProgressBar
    ) -> dict[Path, CheckedFile]:
        """One run for each project, so that an edit also updates the files that depend on it."""
        known = self._roots
        self._roots = {f: known[f] if f in known else _root_of(f, workspace) for f in texts}
        by_root: dict[_Root, dict[Path, str]] = defaultdict(dict)
        checked = {file: CheckedFile(file.parent, file.name, text) for file, text in texts.items()}
        for file, root in self._roots.items():
            if root is not None:
                by_root[root][file] = texts[file]
        for root, files in by_root.items():
            named = {file.relative_to(root.folder).as_posix(): files[file] for file in files}
            checked |= {file.root / file.path: file for file in _check_root(root, named, progress)}
        return checked


def _root_of(file: Path, workspace: Sequence[Path]) -> _Root | None:
    """None for a file that git ignores, such as a local `.env` or an installed package."""
    folders = [folder for folder in file.parents if os.path.isdir(folder)]  # noqa: PTH112
    if top := git_root(next(iter(folders), file.parent)):
        is_ignored = git_line(top, "check-ignore", "--", str(file)) is not None
        return None if is_ignored or not file.is_relative_to(top) else _Root(top, in_git=True)
    marked = (up for up in folders if up in workspace or _has_config(up))
    folder = next(marked, None)
    return _Root(folder) if folder else _Root(file.parent, is_project=False)


def _check_root(root: _Root, texts: dict[str, str], progress: ProgressBar) -> Iterator[CheckedFile]:
    try:
        project, request, report = _run(root, texts, progress)
    except Exception as error:
        logs.traceback("The check failed", error)
        cause = str(error) if isinstance(error, QualintError) else f"internal error: {error!r}"
        yield from (CheckedFile(root.folder, p, t, failures=[cause]) for p, t in texts.items())
        return
    for path, text in texts.items():
        failures = [crash.message for crash in report.crashes if crash.path in (path, "")]
        findings = list(_findings_in(path, report))
        yield CheckedFile(root.folder, path, text, findings, failures, project, request)


def _run(
    root: _Root, texts: dict[str, str], progress: ProgressBar
) -> tuple[Project, Request, Report]:
    has_notebook = any(path.endswith(".ipynb") for path in texts)
    request = Request(tuple(texts), with_details=has_notebook, progress=progress)
    config = find_config(root.folder) if root.is_project else None
    project = Project(root.folder, load_settings(config), root.in_git, config)
    if root.is_project:
        unsaved = {p: text for p, text in texts.items() if text != _saved_text(root.folder, p)}
        request = replace(request, overlay=unsaved)
        return project, request, check(project, request)
    # Its folder may be the home folder, which must not be scanned.
    with tempfile.TemporaryDirectory() as empty:
        alone = replace(project, root=Path(empty).resolve())
        settings = replace(project.settings, select=("code",), ignore=("code.imports",))
        request = replace(request, overlay=texts, cache=False)
        return alone, request, check(replace(alone, settings=settings), request)


def _has_config(folder: Path) -> bool:
    try:
        return find_config(folder) is not None
    except QualintError:
        return True  # a broken one, which the check reports


def _saved_text(root: Path, path: str) -> str | None:
    with suppress(UnreadableFileError):
        return SourceText(path, read_file(root / path)).decoded.raw
    return None


def _findings_in(path: str, report: Report) -> Iterator[Finding]:
    """A duplicate is reported once, but the editor shows it at every copy."""
    for finding in report.findings:
        places = finding.places if finding.check == "code.duplication" else finding.places[:1]
        yield from (_shown_at(at, finding, report) for at in places if at.path == path)


def _shown_at(place: Location, finding: Finding, report: Report) -> Finding:
    """The editor has a notebook as JSON, so a cell's line becomes a line of that."""
    if place != finding.places[0]:
        others = tuple(other for other in finding.places if other != place)
        moved = {"path": place.path, "line": place.line, "cell": place.cell}
        finding = replace(finding, column=1, related=others, **moved)
    in_json = report.pins.get((place.path, place.cell, place.line)) if place.cell else None
    return replace(finding, line=in_json.line, column=1) if in_json else finding
