"""Reports each way in which a change loosens the gate.

Every commit runs this, so the readers are imported only when one of their files has changed.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec.structs import replace

from qualint.engine.config import CONFIG_FILE, PYPROJECT, load_settings, stored_settings
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.selection import Selection
from qualint.engine.targets import Target
from qualint.engine.weakening.change import Change, Loosening, Side
from qualint.engine.weakening.rule import GATE_WEAKENED
from qualint.engine.weakening.suppressions import new_suppressions
from qualint.errors import QualintError
from qualint.model import Finding, Severity
from qualint.settings import Settings
from qualint.workspace import snapshots
from qualint.workspace.git import commit_id
from qualint.workspace.repository import Repository

_INDEX = ""  # as a revision: `:path`
_HOOK_FILE = re.compile(
    r"\.pre-commit-config\.ya?ml|prek\.toml|pyproject\.toml|(?:\.config/|\.)?lefthook\.\w+"
    r"|(?:.*/)?\.(?:husky|githooks)/pre-commit|\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml"
    r"|\.(?:claude|gemini)/settings\.json|\.(?:codex|cursor)/hooks\.json|\.github/hooks/[^/]+\.json"
)


def weakenings(project: Project, request: Request, target: Target) -> list[Finding]:
    """The `gate-weakened` findings, already selected and graded."""
    base = target.scope.base
    with ExitStack() as cleanup:
        change = _change(project, request, target, base, cleanup)
        found = _loosenings(change)
        if not found or commit_id(project.root, base) is None or not _is_on(project, change):
            return []
        if base == "HEAD" and (merged := commit_id(project.root, "MERGE_HEAD")):
            # What the merged branch already had was reported there.
            ours = _loosenings(_change(project, request, target, merged, cleanup))
            places = {(loosening.path, loosening.line) for loosening in ours}
            found = [each for each in found if (each.path, each.line) in places]

        from qualint.engine.weakening.evidence import with_hidden_findings

        findings = with_hidden_findings(found, change, project, request)
        return [_graded(finding, change) for finding in findings]


def _change(
    project: Project, request: Request, target: Target, base: str, cleanup: ExitStack
) -> Change:
    old = new = project.settings
    if _has_standard_config(project) and target.scope.changed & {CONFIG_FILE, PYPROJECT}:
        staged = request.staged
        new = (
            stored_settings(project.root, _INDEX) if staged else load_settings(project.config_file)
        )
        old = _valid_settings(project.root, base) or new

    def load_base() -> Repository:
        exists = commit_id(project.root, base) is not None
        files = (
            snapshots.commit(project.root, base) if exists else snapshots.Snapshot(project.root, {})
        )
        return Repository(cleanup.enter_context(closing(files)), old.exclude)

    return Change(Side(load_base, old), Side(lambda: target.repository, new), target.scope)


def _has_standard_config(project: Project) -> bool:
    return project.config_file in (None, project.root / CONFIG_FILE, project.root / PYPROJECT)


def _valid_settings(root: Path, revision: str) -> Settings | None:
    """Repairing a broken config is not a loosening."""
    try:
        settings = stored_settings(root, revision)
        Selection(settings)
    except QualintError:
        return None
    return settings


def _loosenings(change: Change) -> list[Loosening]:
    found = list(new_suppressions(change))
    old, new = change.before.settings, change.after.settings
    if new.baseline in change.scope.changed or old.baseline != new.baseline:
        from qualint.engine.weakening.baseline import baseline_growth

        found += baseline_growth(change)
    if old != new or any(map(_HOOK_FILE.fullmatch, change.scope.changed)):
        found += _in_setup(change)
    return found


def _in_setup(change: Change) -> Iterator[Loosening]:
    from qualint.engine.weakening.hooks import adopts_qualint, weakened_hooks
    from qualint.engine.weakening.settings import looser_settings

    paths = {*change.before.repository.paths, *change.after.repository.paths}
    hook_files = sorted(filter(_HOOK_FILE.fullmatch, paths))
    yield from weakened_hooks(change, hook_files)
    if change.before.settings == change.after.settings:
        return
    if change.before.settings != Settings() or not adopts_qualint(change, hook_files):
        names = [name for name in (CONFIG_FILE, PYPROJECT) if name in change.scope.changed]
        yield from looser_settings(change, change.after.source(names[0]))


def _is_on(project: Project, change: Change) -> bool:
    """A change cannot turn this rule off for itself. A command-line flag can."""
    before, after, with_flags = (
        Selection(settings).includes(GATE_WEAKENED.name, GATE_WEAKENED.check)
        for settings in (change.before.settings, change.after.settings, project.settings)
    )
    return with_flags or (before and not after)


def _graded(finding: Finding, change: Change) -> Finding:
    """The stricter of the old and the new config decides."""
    old, new = change.before.settings, change.after.settings
    severities = {Selection(settings).graded(finding).severity for settings in (old, new)}
    is_error = Severity.ERROR in severities or (old.strict and not new.strict)
    return replace(finding, severity=Severity.ERROR) if is_error else finding
