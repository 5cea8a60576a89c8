"""Checks an agent's work with the gate as it was before that work."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from qualint.engine.check import check
from qualint.engine.project import Project, open_project
from qualint.engine.request import Request
from qualint.engine.selection import Selection
from qualint.engine.targets import Target, target_of
from qualint.engine.weakening.detect import open_change, weakenings
from qualint.engine.weakening.generated import checking_anyway, newly_skipped
from qualint.engine.weakening.ignored import matters_if_ignored
from qualint.engine.weakening.local_settings import (
    HOOKS_DISABLED,
    LOCAL_SETTINGS,
    hooks_are_disabled,
)
from qualint.engine.weakening.rule import GATE_WEAKENED
from qualint.engine.weakening.suppressions import moved_suppressions
from qualint.errors import QualintError
from qualint.model import Finding, Report, Severity
from qualint.workspace.newly_ignored import NewlyIgnored


class Review(Struct):
    blocking: list[Finding] = []
    warnings: list[Finding] = []
    loosenings: list[Finding] = []  # also in `blocking`, where the team made them errors
    failures: list[str] = []  # qualint's own, such as a broken config

    @property
    def is_clean(self) -> bool:
        return not (self.blocking or self.loosenings or self.failures)

    def add(self, report: Report, is_strict: bool) -> None:
        for finding in report.findings:
            blocks = is_strict or finding.severity is Severity.ERROR
            (self.blocking if blocks else self.warnings).append(finding)
        self.failures += [f"{crash.path}: {crash.message}" for crash in report.crashes]


def review_work(
    root: Path,
    base: str | None,
    paths: Sequence[str],
    failed: Sequence[str] = (),
    hooks_were_disabled: bool = False,
) -> Review:
    """Without `paths`, all that differs from `base`. Without `base`, everything is new.

    `failed` are the files that had errors earlier in this work.
    """
    if base is None:
        return _review_all(root, paths)
    review = Review()
    request, trusted = Request(tuple(paths), base=base), _project_at(root, base)
    target, is_strict = target_of(trusted, request), trusted.settings.strict
    review.add(_check_as_before(trusted, request, target), is_strict)
    try:
        project = open_project(near=root)
        Selection(project.settings)
        review.loosenings = weakenings(project, request, target)
    except QualintError as error:
        review.failures.append(str(error))
    if not hooks_were_disabled and (not paths or LOCAL_SETTINGS in paths):
        _add_disabled_hooks(review, trusted)
    review.blocking += [f for f in review.loosenings if is_strict or f.severity is Severity.ERROR]
    if not paths:
        _add_ignored_files(review, trusted, base, target.repository.ignored(failed))
    return review


def _review_all(root: Path, paths: Sequence[str]) -> Review:
    review, project = Review(), open_project(near=root)
    existing = tuple(path for path in paths if (root / path).is_file())
    if existing or not paths:
        review.add(check(project, Request(existing)), project.settings.strict)
    return review


def _add_disabled_hooks(review: Review, trusted: Project) -> None:
    """No diff shows the local settings if git ignores them."""
    selection = Selection(trusted.settings)
    is_new = all(each.path != LOCAL_SETTINGS for each in review.loosenings)
    is_on = selection.includes(GATE_WEAKENED.name, GATE_WEAKENED.check)
    if is_new and is_on and hooks_are_disabled(trusted.root):
        finding = GATE_WEAKENED.finding(LOCAL_SETTINGS, 1, HOOKS_DISABLED)
        review.loosenings.append(selection.graded(finding))


def _add_ignored_files(review: Review, trusted: Project, base: str, ignored: set[str]) -> None:
    """git has ignore rules that no diff shows, such as .git/info/exclude."""
    unseen = ignored - {finding.path for finding in review.blocking}
    paths = tuple(path for path in sorted(unseen) if (trusted.root / path).is_file())
    findings = check(trusted, Request(paths, trusted=base)).findings if paths else ()
    bugs = [each for each in filter(matters_if_ignored, findings) if each.path in paths]
    review.blocking += bugs
    for path in sorted({bug.path for bug in bugs}):
        message = "git now ignores this file, which still has errors."
        review.loosenings.append(GATE_WEAKENED.finding(path, 1, message))


def _check_as_before(trusted: Project, request: Request, target: Target) -> Report:
    """Checks files that the agent marked as generated or made git ignore, for bugs.

    Honours the comments that it only moved.
    """
    with open_change(trusted, target, None) as change:
        marked, moved = list(newly_skipped(change)), moved_suppressions(change)
    project = replace(trusted, settings=checking_anyway(trusted.settings, marked))
    report = check(project, replace(request, trusted=request.base))
    markers = {path: marker for marker in marked for path in marker.affected}
    places = {place.path for finding in report.findings for place in finding.places}
    ignored = target.repository.ignored(places - target.repository.snapshot.entries.keys())
    ignored = set(filter(NewlyIgnored(trusted.root, change.scope.base).match, ignored))

    def counts(finding: Finding) -> bool:
        if any(place.path in ignored for place in finding.places):
            return matters_if_ignored(finding)
        if finding.path in markers and not markers[finding.path].can_hide(finding):
            return False
        return not any(comment.can_hide(finding) for comment in moved)

    return replace(report, findings=tuple(filter(counts, report.findings)))


def _project_at(root: Path, base: str) -> Project:
    """With the config on disk only if the old one is broken, since the task may be to fix it."""
    try:
        project = replace(open_project(isolated=True, near=root), isolated=False)
        project = project.with_config_from(base)
        Selection(project.settings)
    except QualintError:
        return open_project(near=root)
    return project
