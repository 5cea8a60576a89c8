"""One run of `qualint check`, from a request to a report."""

from collections.abc import Sequence
from contextlib import closing

from msgspec.structs import replace

from qualint.engine import catalog
from qualint.engine.baseline import known_findings
from qualint.engine.cache import Cache, cache_folder
from qualint.engine.matching import Known, match
from qualint.engine.pins import pins_for
from qualint.engine.project import Project
from qualint.engine.request import Request
from qualint.engine.rows import Table
from qualint.engine.run import EngineRun
from qualint.engine.selection import Selection
from qualint.engine.sifting import Sifted, sift
from qualint.engine.source_text import source_of
from qualint.engine.targets import Target, earlier_target, target_of
from qualint.errors import QualintError
from qualint.model import Crash, Finding, Outcome, Report, Row, Severity, Skipped, SourceScore
from qualint.score.evidence import Scan, gather_score
from qualint.wording import counted
from qualint.workspace.repository import Repository

_SECURITY_CHECK = "code.input-validation"
_IN_THE_BASELINE = "in the baseline"
_ERRORS_WORTH_A_BASELINE = 20


def check(project: Project, request: Request) -> Report:
    selection = Selection(project.settings)
    target = target_of(project, request)
    with closing(target.repository.snapshot):
        known = (
            known_findings(project, target.repository, request.baseline)
            if request.use_baseline
            else []
        )
        run = _run(project, target, selection, request)
        sifted = sift(run, selection)
        if target.base and sifted.findings:
            earlier = _findings_at(target.base, project, target, selection, request)
            _hide(sifted, earlier, target, f"already on {request.diff}")
        mended = _hide(sifted, known, target, _IN_THE_BASELINE)
        report = _report(project, request, run, sifted)
        if target.scope.is_whole and request.use_baseline:
            report = replace(report, notes=_baseline_advice(report, project, known, mended))
        return _with_details(report, target.repository) if request.with_details else report


def scan_security(project: Project) -> Scan | None:
    """Our own scan, as the R-factor counts it. None if there is no code."""
    settings = replace(project.settings, select=(_SECURITY_CHECK,))
    project, request = Project(project.root, settings, project.in_git), Request()
    selection = Selection(settings)
    run = _run(project, target_of(project, request), selection, request)
    if crashes := _crashes(run):
        raise QualintError(f"The security scan failed on {crashes[0].path}: {crashes[0].message}")
    sifted = sift(run, selection)
    return _scan(run, Table(run, sifted, ()), sifted)


def _run(
    project: Project, target: Target, selection: Selection, request: Request, keep: bool = True
) -> EngineRun:
    cache = Cache(cache_folder(target.repository) if request.cache else None, writable=keep)
    run = EngineRun(target, project.settings, selection, request, cache)
    run.run_families()
    return run


def _findings_at(
    base: str, project: Project, target: Target, selection: Selection, request: Request
) -> list[Known]:
    earlier = earlier_target(project, target, base)
    with closing(earlier.repository.snapshot):
        # Old versions of files would only push today's out of the cache.
        run = _run(project, earlier, selection, request, keep=False)
        return [Known.of(finding) for finding in sift(run, selection).findings]


def _hide(sifted: Sifted, known: Sequence[Known], target: Target, cause: str) -> int:
    """Hold back the known findings. Returns how many known ones were not found."""
    if not known:
        return 0
    matched = match(sifted.findings, known, target.repository.exists, target.scope.renamed)
    sifted.findings = matched.new
    sifted.hidden[cause] = [finding for finding, _entry in matched.known]
    return len(matched.unpaired)


def _crashes(run: EngineRun) -> list[Crash]:
    crashes = set(run.results_of(Crash))
    return sorted(
        c for c in crashes if (not c.path or run.scope.touches(c.path)) and run.wants(c.check)
    )


def _report(project: Project, request: Request, run: EngineRun, sifted: Sifted) -> Report:
    crashes = _crashes(run)
    table = Table(run, sifted, crashes)
    rows = table.rows()
    skipped = {file for file in run.results_of(Skipped) if file.path in run.scope}
    scan = None if crashes else _scan(run, table, sifted)
    return Report(
        name=project.root.name,
        verdict=Outcome.ERROR if crashes else _verdict(rows, sifted.findings),
        rows=tuple(rows),
        findings=tuple(sifted.findings),
        skipped=tuple(sorted(skipped)),
        crashes=tuple(crashes),
        hidden={cause: len(found) for cause, found in sifted.hidden.items() if found},
        score=gather_score(project.root, project.settings.score, scan, request.required_evidence),
        sources=tuple(source for source in run.results_of(SourceScore) if source.path in run.scope),
    )


def _verdict(rows: Sequence[Row], findings: Sequence[Finding]) -> Outcome:
    failed = any(row.outcome is Outcome.FAIL for row in rows)
    return Outcome.FAIL if failed or _errors(findings) else Outcome.PASS


def _errors(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def _scan(run: EngineRun, table: Table, sifted: Sifted) -> Scan | None:
    """A baseline postpones a fault and does not mend it, so its errors count here."""
    files = table.files_examined(_SECURITY_CHECK) if run.wants(_SECURITY_CHECK) else 0
    postponed = [
        f for cause, found in sifted.hidden.items() if cause != "suppressed" for f in found
    ]
    errors = [f for f in _errors([*sifted.findings, *postponed]) if f.check == _SECURITY_CHECK]
    return Scan(files, len(errors)) if files else None


def _baseline_advice(
    report: Report, project: Project, known: Sequence[Known], mended: int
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
