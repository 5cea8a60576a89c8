"""Reports each way in which a change loosens the gate.

Every commit runs this, so the readers are imported only when one of their files has changed.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec.structs import replace

from qualint.engine.config import CONFIG_FILE, PYPROJECT, load_settings, stored_settings
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.selection import Selection
from qualint.engine.targets import Target
from qualint.engine.weakening.change import Change, Loosening, Side
from qualint.engine.weakening.generated import newly_skipped
from qualint.engine.weakening.rule import GATE_WEAKENED
from qualint.engine.weakening.suppressions import new_suppressions
from qualint.errors import QualintError
from qualint.model import Finding, Severity
from qualint.settings import Settings
from qualint.workspace import snapshots
from qualint.workspace.changes import merge_heads
from qualint.workspace.files import name_in
from qualint.workspace.git import commit_id
from qualint.workspace.newly_ignored import is_ignore_file
from qualint.workspace.repository import Repository
from qualint.workspace.scope import Scope

_INDEX = ""  # as a revision: `:path`
_HOOK_FILE = re.compile(
    r"\.pre-commit-config\.ya?ml|prek\.toml|pyproject\.toml|(?:\.config/|\.)?lefthook\.\w+"
    r"|(?:.*/)?\.(?:husky|githooks)/pre-commit|\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml"
    r"|\.(?:claude|gemini)/settings\.json|\.(?:codex|cursor)/hooks\.json|\.github/hooks/[^/]+\.json"
    r"|\.claude/settings\.local\.json"
)


def weakenings(project: Project, request: Request, target: Target) -> list[Finding]:
    """The `gate-weakened` findings, already selected and graded."""
    with open_change(project, target, request) as change:
        found = _loosenings(change)
        if not (found and commit_id(project.root, change.scope.base) and _is_on(project, change)):
            return []
        for head in merge_heads(project.root) if change.scope.base == "HEAD" else ():
            # What a merged branch already had was reported there.
            merged = replace(target, scope=replace(target.scope, base=head))
            with open_change(project, merged, request) as ours:
                places = {(each.path, each.line) for each in _loosenings(ours)}
            found = [each for each in found if (each.path, each.line) in places]
        return _findings(found, change, project, request)


def _findings(
    found: list[Loosening], change: Change, project: Project, request: Request
) -> list[Finding]:
    from qualint.engine.weakening.evidence import with_hidden_findings

    return [_graded(f, change) for f in with_hidden_findings(found, change, project, request)]


@contextmanager
def open_change(project: Project, target: Target, request: Request | None) -> Iterator[Change]:
    """Without a request, both sides get the project's settings and no config is read."""
    scope = target.scope
    if target.change and scope.named:  # pre-commit also names files that have not changed
        scope = replace(scope, named=scope.named & target.change.files.changed)
    old, new = _configs(project, request, scope) if request else (project.settings,) * 2
    with ExitStack() as cleanup:

        def load_base() -> Repository:
            if commit_id(project.root, scope.base) is None:
                return Repository(snapshots.Snapshot(project.root, {}))
            files = cleanup.enter_context(closing(snapshots.commit(project.root, scope.base)))
            return Repository(files, old.exclude)

        yield Change(
            Side(load_base, old),
            Side(lambda: target.repository, new),
            scope,
            _config_name(project, scope),
        )


def _config_name(project: Project, scope: Scope) -> str | None:
    """The config file that the change edits, adds or deletes."""
    in_use = project.config_file and name_in(project.root, project.config_file)
    names = (CONFIG_FILE, PYPROJECT) if in_use in (None, CONFIG_FILE, PYPROJECT) else (in_use,)
    return next((name for name in names if name in scope.changed), None)


def _configs(project: Project, request: Request, scope: Scope) -> tuple[Settings, Settings]:
    """Before and after. A changed config is read again, without the command-line flags."""
    name = _config_name(project, scope)
    if name is None:
        return project.settings, project.settings
    custom = None if name in (CONFIG_FILE, PYPROJECT) else name
    if request.staged:
        new = stored_settings(project.root, _INDEX, custom)
    else:
        new = load_settings(project.config_file)
    return _valid_settings(project.root, scope.base, custom) or new, new


def _valid_settings(root: Path, revision: str, name: str | None) -> Settings | None:
    """Repairing a broken config is not a loosening."""
    try:
        settings = stored_settings(root, revision, name)
        Selection(settings)
    except QualintError:
        return None
    return settings


def _loosenings(change: Change) -> list[Loosening]:
    found = [*new_suppressions(change), *newly_skipped(change)]
    old, new = change.before.settings, change.after.settings
    if new.baseline in change.scope.changed or old.baseline != new.baseline:
        from qualint.engine.weakening.baseline import baseline_growth

        found += baseline_growth(change)
    if any(map(is_ignore_file, change.scope.changed)):
        from qualint.engine.weakening.ignored import new_ignore_patterns

        found += new_ignore_patterns(change)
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
        yield from looser_settings(change, change.after.source(change.config or CONFIG_FILE))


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
