"""Writing today's findings to the baseline, and pruning those that were mended."""

from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from qualint.engine.baseline import parse_baseline, write_baseline
from qualint.engine.catalog import find_rule
from qualint.engine.check import check
from qualint.engine.matching import BaselineEntry, Matcher
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.selection import Selection
from qualint.engine.suppressions import UNUSED_SUPPRESSION
from qualint.errors import QualintError
from qualint.model import Report
from qualint.workspace.files import read_file


class Recorded(Struct, frozen=True):
    entries: int
    added: int
    removed: int


def record_baseline(
    project: Project, file: Path, request: Request, prune: bool = False
) -> Recorded:
    """With `prune`, nothing is added and no size goes up. The file must then exist."""
    earlier = parse_baseline(read_file(file), file.name) if prune or file.exists() else []
    report = check(project, replace(request, use_baseline=False))
    if report.crashes:
        crash = report.crashes[0]
        cause = f"{crash.check} failed on {crash.path or 'the repository'}: {crash.message}"
        raise QualintError(f"No baseline was written: {cause}")
    matcher = Matcher(project.repository())
    matched = matcher.match(report.findings, earlier)
    unjudged = _unjudged(matched.unpaired, project, report)
    kept = matcher.remembered(finding for finding, _entry in matched.known)
    others = matched.grown if prune else matcher.remembered(matched.new)
    write_baseline(file, [*kept, *others, *unjudged])
    added = 0 if prune else len(matched.new) - len(matched.grown)
    return Recorded(
        len(kept) + len(others) + len(unjudged), added, len(matched.unpaired) - len(unjudged)
    )


def _unjudged(
    entries: list[BaselineEntry], project: Project, report: Report
) -> list[BaselineEntry]:
    """Entries whose rule did not run, or whose file was not read, may not be mended at all."""
    selection = Selection(project.settings)
    # Without a profile, the team checklist is selected and yet has no rows.
    checks = {UNUSED_SUPPRESSION.check, *(row.id for row in report.rows)}

    @cache
    def ran(name: str) -> bool:
        rule = find_rule(name)
        return rule is not None and rule.check in checks and selection.includes(name, rule.check)

    unread = {finding.path for finding in report.findings if finding.rule == "unparsable"}
    unread.update(file.path for file in report.skipped)
    return [entry for entry in entries if not ran(entry.rule) or entry.path in unread]
