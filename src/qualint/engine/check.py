"""One run of `qualint check`, from a request to a report."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from msgspec import Struct
from msgspec.structs import replace

from qualint.engine import catalog
from qualint.engine.baseline import known_findings
from qualint.engine.ci_locations import pins_for
from qualint.engine.filtering import Filtered, filter_findings
from qualint.engine.matching import BaselineEntry, Matcher
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.rows import Table
from qualint.engine.run import EngineRun
from qualint.engine.selection import Selection
from qualint.engine.source_text import source_of
from qualint.engine.targets import Target, earlier_target, target_of
from qualint.errors import QualintError
from qualint.model import Crash, Finding, Outcome, Report, Row, Severity, Skipped, SourceScore
from qualint.score.evidence import Scan, gather_score
from qualint.wording import counted
from qualint.workspace.cache import Cache, cache_folder
from qualint.workspace.repository import Repository
from qualint.workspace.scope import Scope

_SECURITY_CHECK = "code.input-validation"
_IN_THE_BASELINE = "in the baseline"
_ERRORS_WORTH_A_BASELINE = 20


def check(project: Project, request: Request) -> Report:
    selection, target = Selection(project.settings), target_of(project, request)
    with closing(target.repository.snapshot), closing(_cache_for(target, request)) as cache:
        checking = _Checking(project, request, selection, cache)
        use_baseline = request.use_baseline
        known = known_findings(project, target.repository, request) if use_baseline else []
        run, filtered = checking.run(target)
        if target.base and filtered.findings:
            known = checking.hide_older(filtered, target, target.base, known)
        mended = checking.hide_known(filtered, target, known) if known else 0
        report = _report(project, request, run, filtered)
        if target.scope.is_whole and use_baseline:
            report = replace(report, notes=_baseline_advice(report, project, known, mended))
        return _with_details(report, target.repository) if request.with_details else report


def scan_security(project: Project) -> Scan | None:
    """Our own scan, as the R-factor counts it. None if there is no code."""
    settings = replace(project.settings, select=(_SECURITY_CHECK,))
    project, request = Project(project.root, settings, project.in_git), Request()
    target = target_of(project, request)
    with closing(_cache_for(target, request)) as cache:
        run, filtered = _Checking(project, request, Selection(settings), cache).run(target)
    if crashes := _crashes(run):
        raise QualintError(f"The security scan failed on {crashes[0].path}: {crashes[0].message}")
    return _scan(run, Table(run, filtered, ()), filtered)


def _cache_for(target: Target, request: Request) -> Cache:
    folder = cache_folder(target.repository) if request.cache else None
    return Cache(folder, len(target.repository.snapshot.entries))


class _Checking(Struct, frozen=True):
    project: Project
    request: Request
    selection: Selection
    cache: Cache

    def run(self, target: Target) -> tuple[EngineRun, Filtered]:
        run = EngineRun(target, self.project, self.selection, self.request, self.cache)
        run.run_families()
        return run, filter_findings(run, self.selection, self.request.trusted)

    def hide_older(
        self, filtered: Filtered, target: Target, base: str, baseline: list[BaselineEntry]
    ) -> list[BaselineEntry]:
        """Hold back what `base` had too. Returns the baseline entries that this leaves unspent."""
        earlier = earlier_target(self.project, target, base)
        with closing(earlier.repository.snapshot):
            _run, then = self.run(earlier)
            known = Matcher(earlier.repository).remembered(then.findings)
        matcher = Matcher(target.repository, target.scope.renamed)
        matched = matcher.match(filtered.findings, known)
        older = [finding for finding, _entry in matched.known]
        filtered.findings, filtered.hidden[f"already on {self.request.diff}"] = matched.new, older
        return matcher.match(older, baseline).unpaired

    def hide_known(self, filtered: Filtered, target: Target, baseline: list[BaselineEntry]) -> int:
        """Hold back what the baseline lists. Returns how many of its entries were not found."""
        matcher = Matcher(target.repository, target.scope.renamed)
        matched = matcher.match(filtered.findings, baseline)
        moved = any(f.path != entry.path and not f.related for f, entry in matched.known)
        if moved and not target.scope.is_whole:
            # What moved may be in a file that this run leaves out, and ours only a copy of it.
            _run, everything = self.run(Target(target.repository, Scope()))
            elsewhere = [f for f in everything.findings if not target.scope.answers_for(f)]
            whole = matcher.match([*elsewhere, *filtered.findings], baseline)
            spent = Counter(entry for f, entry in whole.known if not target.scope.answers_for(f))
            matched = matcher.match(filtered.findings, (Counter(baseline) - spent).elements())
        filtered.findings = matched.new
        filtered.hidden[_IN_THE_BASELINE] = [finding for finding, _entry in matched.known]
        return len(matched.unpaired)


def _crashes(run: EngineRun) -> list[Crash]:
    crashes = set(run.results_of(Crash))
    return sorted(
        c for c in crashes if (not c.path or run.scope.touches(c.path)) and run.wants(c.check)
    )


def _report(project: Project, request: Request, run: EngineRun, filtered: Filtered) -> Report:
    crashes = _crashes(run)
    table = Table(run, filtered, crashes)
    rows = table.rows()
    scan = None if crashes else _scan(run, table, filtered)
    return Report(
        name=project.root.name,
        verdict=Outcome.ERROR if crashes else _verdict(rows, filtered.findings),
        rows=tuple(rows),
        findings=tuple(filtered.findings),
        skipped=_skipped(run),
        crashes=tuple(crashes),
        hidden={cause: len(found) for cause, found in filtered.hidden.items() if found},
        score=gather_score(project.root, project.settings.score, scan, request.required_evidence),
        sources=tuple(source for source in run.results_of(SourceScore) if source.path in run.scope),
    )


def _skipped(run: EngineRun) -> tuple[Skipped, ...]:
    """A link to something in the repository is checked there. Any other is never followed."""
    skipped = {file for file in run.results_of(Skipped) if file.path in run.scope}
    repository, told = run.repository, {file.path for file in skipped}
    for link in filter(run.scope.__contains__, set(repository.symlinks) - told):
        if repository.resolve(link) is None:
            skipped.add(Skipped(link, "a symlink that loops or leaves the repository"))
        elif not (repository.exists(link) or repository.is_opaque(link)):
            skipped.add(Skipped(link, "a symlink to nothing that git keeps"))
    return tuple(sorted(skipped))


def _verdict(rows: Sequence[Row], findings: Sequence[Finding]) -> Outcome:
    failed = any(row.outcome is Outcome.FAIL for row in rows)
    return Outcome.FAIL if failed or _errors(findings) else Outcome.PASS


def _errors(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def _scan(run: EngineRun, table: Table, filtered: Filtered) -> Scan | None:
    """A baseline postpones a fault and does not mend it, so its errors count here."""
    files = table.files_examined(_SECURITY_CHECK) if run.wants(_SECURITY_CHECK) else 0
    postponed = [
        f for cause, found in filtered.hidden.items() if cause != "suppressed" for f in found
    ]
    errors = [f for f in _errors([*filtered.findings, *postponed]) if f.check == _SECURITY_CHECK]
    return Scan(files, len(errors)) if files else None


def _baseline_advice(
    report: Report, project: Project, known: Sequence[BaselineEntry], mended: int
) -> tuple[str, ...]:
    if not known and len(_errors(report.findings)) >= _ERRORS_WORTH_A_BASELINE:
        return ("Run `qualint baseline` to record these findings. Only new ones will fail then.",)
    if mended and not (project.settings.select or project.settings.ignore):
        entries = counted(mended, "baseline entry", "baseline entries")
        return (f"{entries} no longer found. `qualint baseline --prune` removes what is mended.",)
    return ()


def _with_details(report: Report, repository: Repository) -> Report:
    from qualint.score.history import trend_points

    cells: dict[str, set[int | None]] = {}
    for finding in report.findings:
        for place in finding.places:
            cells.setdefault(place.path, set()).add(place.cell)
    sources = (source_of(repository, path) for path in cells)
    lines = {(s.path, cell): tuple(s.lines(cell)) for s in sources for cell in cells[s.path]}
    named = {finding.rule for finding in report.findings}
    rules = tuple(rule for name, rule in catalog.all_rules().items() if name in named)
    pins = pins_for(report.findings, repository)
    return replace(report, rules=rules, lines=lines, pins=pins, trend=trend_points(repository.root))
