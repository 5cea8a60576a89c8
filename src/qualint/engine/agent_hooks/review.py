"""Checks an agent's work with the gate as it was before that work."""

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
from qualint.engine.weakening.suppressions import moved_suppressions
from qualint.errors import QualintError
from qualint.model import Finding, Report, Severity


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


def review_work(root: Path, base: str | None, paths: tuple[str, ...]) -> Review:
    """Without `paths`, all that differs from `base`. Without `base`, everything is new."""
    review = Review()
    if base is None:
        project = open_project(near=root)
        existing = tuple(path for path in paths if (root / path).is_file())
        if existing or not paths:
            review.add(check(project, Request(existing)), project.settings.strict)
        return review
    request, trusted = Request(paths, base=base), _project_at(root, base)
    target, is_strict = target_of(trusted, request), trusted.settings.strict
    review.add(_check_as_before(trusted, request, target), is_strict)
    try:
        project = open_project(near=root)
        Selection(project.settings)
        review.loosenings = weakenings(project, request, target)
    except QualintError as error:
        review.failures.append(str(error))
    review.blocking += [f for f in review.loosenings if is_strict or f.severity is Severity.ERROR]
    return review


def _check_as_before(trusted: Project, request: Request, target: Target) -> Report:
    """Checks files that the agent marked as generated, and honours comments that it only moved."""
    with open_change(trusted, target, None) as change:
        marked, moved = list(newly_skipped(change)), moved_suppressions(change)
    project = replace(trusted, settings=checking_anyway(trusted.settings, marked))
    report = check(project, replace(request, trusted=request.base))
    markers = {path: marker for marker in marked for path in marker.affected}

    def counts(finding: Finding) -> bool:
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
