"""Writes today's findings to the baseline, and prunes those that were fixed."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from qualint.engine.baseline import RULES_DATE, Baseline, read_baseline, write_baseline
from qualint.engine.catalog import find_rule
from qualint.engine.checker import Checker, open_checker
from qualint.engine.matching import BaselineEntry, Matcher
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.run import EngineRun
from qualint.engine.suppression_use import without_old_size_suppressions
from qualint.engine.unread import Gaps
from qualint.errors import QualintError
from qualint.model import Finding, Row
from qualint.workspace.files import read_file


class RaisedSize(Struct, frozen=True):
    path: str
    line: int
    rule: str
    before: int | None
    after: int | None


class Recorded(Struct, frozen=True):
    entries: int
    added: int
    removed: int
    raised: tuple[RaisedSize, ...] = ()
    not_rechecked: int = 0  # entries that were kept because their findings could not be recomputed


def record_baseline(
    project: Project, file: Path, request: Request, prune: bool = False
) -> Recorded:
    """With `prune`, nothing is added and no size goes up. The file must then exist."""
    old = read_baseline(read_file(file), file.name) if prune or file.exists() else Baseline()
    with open_checker(project, request) as checker:
        run, findings = _findings(checker)
        matcher, is_rechecked = Matcher(run.repository), _recheck_test(checker, run, old)
        matched = matcher.match(findings, old.entries)
        # A duplicate seems to shrink when one of its copies cannot be read.
        current = {f for f, e in matched.known.items() if not f.related or is_rechecked(e)}
        pairs = matched.pairs
        added = [] if prune else [f for f in findings if f not in pairs]
        raised = {} if prune else matched.grown
        updated = current.union(added, raised)
        unchanged = [entry for f, entry in pairs.items() if f not in updated]
        kept = [entry for entry in matched.unpaired if not is_rechecked(entry)]
        entries = [*matcher.entries_for(f for f in findings if f in updated), *unchanged, *kept]
    is_partial = prune or request.select or request.ignore or run.repository.snapshot.sparse
    write_baseline(file, entries, old.rules_date if is_partial else max(old.rules_date, RULES_DATE))
    sizes = (RaisedSize(f.path, f.line, f.rule, e.measure, f.measure) for f, e in raised.items())
    removed = len(matched.unpaired) - len(kept)
    return Recorded(len(entries), len(added), removed, tuple(sizes), len(kept))


def _findings(checker: Checker) -> tuple[EngineRun, list[Finding]]:
    run, filtered = checker.run()
    if crashes := run.crashes():
        check, path, message = crashes[0].check, crashes[0].path, crashes[0].message
        cause = f"{check} failed on {path or 'the repository'}: {message}"
        raise QualintError(f"No baseline was written: {cause}")
    return run, without_old_size_suppressions(checker, filtered.findings)


def _recheck_test(
    checker: Checker, run: EngineRun, baseline: Baseline
) -> Callable[[BaselineEntry], bool]:
    """Whether this run would have found an entry's finding, if it were still there."""
    gaps = Gaps(run, baseline)
    # Without a profile, the team checklist is selected but does not run.
    has_team_run = any(row.id.startswith("team.") for row in run.results_of(Row))

    def is_rechecked(entry: BaselineEntry) -> bool:
        rule = find_rule(entry.rule)
        if rule is None or not checker.selection.applies(rule.name, rule.check, entry.path):
            return False
        has_run = has_team_run or not rule.check.startswith("team.")
        return has_run and not gaps.could_hide(rule.check, entry.path)

    return is_rechecked
