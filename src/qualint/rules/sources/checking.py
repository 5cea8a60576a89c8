"""Runs the rules on the files of each role."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from qualint.model import Finding, Severity, SourceScore
from qualint.research.collection import Source, SourceFile, collect, read_source_file
from qualint.research.formats.native import id_in_name
from qualint.research.quality.assessment import Assessment, assess
from qualint.research.quality.fair import fair
from qualint.research.quality.policy import Policy, load_policy
from qualint.research.quality.venues import load_rankings
from qualint.research.record import Format
from qualint.research.roles import Role, Roles, can_block, is_test_data, must_prove_itself
from qualint.rules.api import Analysis, Analyzer, Examined, Result, Run, guarded
from qualint.rules.sources.fair import fair_findings
from qualint.rules.sources.files import UNREADABLE_METADATA, file_findings
from qualint.rules.sources.quality import quality_findings, quality_row
from qualint.rules.sources.records import record_findings
from qualint.rules.sources.subject import Subject
from qualint.workspace.files import MEBIBYTE

_BIBLIOGRAPHY_CHECKS = ("sources.metadata", "sources.findable")
_RECORD_CHECKS = (
    *_BIBLIOGRAPHY_CHECKS,
    *("sources.accessible", "sources.interoperable", "sources.reusable"),
)
_MAX_FILE_BYTES = 128 * MEBIBYTE  # a whole field's bibliography can be one file
_LICENCE_FILE = re.compile(r"(?:un)?licen[sc]e.*|copying.*|.+-licen[sc]e(?:\.txt|\.md)?", re.I)


def check(run: Run, roles: Roles) -> Iterator[Result]:
    paths = roles.sort(run.repository.files)
    bibliographies = _read(
        run, Role.BIBLIOGRAPHY, filter(run.scope.touches, paths[Role.BIBLIOGRAPHY])
    )
    yield from (Examined(name, list(bibliographies)) for name in _BIBLIOGRAPHY_CHECKS)
    own = [path for path in paths[Role.OWN] if run.scope.touches(path) or _lost_licences(run, path)]
    # A source's files merge, so one of them in scope needs the facts of all.
    is_touched = run.scope.is_whole or Role.SOURCE in map(roles.of, run.scope.changed)
    sources = paths[Role.SOURCE] if is_touched else []
    if own or sources:
        policy = load_policy(run.settings.sources, run.repository, os.environ, run.isolated)
        yield from _check_own_files(run, _read(run, Role.OWN, own), policy)
        yield from _check_sources(run, _read(run, Role.SOURCE, sources), policy)


def analyze_file(path: str, data: bytes, role: Role) -> Analysis[SourceFile]:
    """A file that is none of ours gives no facts."""
    file = read_source_file(path, data)
    is_csl = file.format is Format.CSL and file.records
    if role is Role.BIBLIOGRAPHY and must_prove_itself(path) and not is_csl:
        return Analysis()
    findings = _by_place(file_findings(path, file, role), path, role)
    if role is Role.SOURCE and not (file.records or file.problems):
        return Analysis()
    return Analysis([*findings], SourceFile() if role is Role.BIBLIOGRAPHY else file)


def _read(run: Run, role: Role, paths: Iterable[str]) -> Mapping[str, SourceFile]:
    analyzer = Analyzer(
        f"research files ({role})",
        "sources",
        analyze_file,
        SourceFile,
        UNREADABLE_METADATA,
        _MAX_FILE_BYTES,
    )
    wanted = list(paths)
    return run.analyze(analyzer, wanted, role) if wanted else {}


def _by_place(findings: Iterable[Finding], path: str, role: Role) -> Iterable[Finding]:
    if can_block(path, role):
        return findings
    return (replace(finding, severity=Severity.WARNING) for finding in findings)


def _check_own_files(run: Run, files: Mapping[str, SourceFile], policy: Policy) -> Iterator[Result]:
    yield from (Examined(name, list(files)) for name in _RECORD_CHECKS)
    for path, file in files.items():
        beside = run.repository.list_dir(posixpath.dirname(path))
        licence = next(filter(_LICENCE_FILE.fullmatch, beside), None)
        for source in collect({path: file}):
            subject = Subject(source, Role.OWN, policy, _lost_licences(run, path), licence)
            found = [*record_findings(subject), *fair_findings(subject, fair(source, policy))]
            if is_test_data(path):  # nobody will register a DOI for a fixture
                found = [finding for finding in found if finding.severity is Severity.ERROR]
            yield from _by_place(found, path, Role.OWN)


def _lost_licences(run: Run, path: str) -> tuple[str, ...]:
    folder = posixpath.dirname(path)
    beside = (gone for gone in run.scope.deleted if posixpath.dirname(gone) == folder)
    return tuple(sorted(g for g in beside if _LICENCE_FILE.fullmatch(posixpath.basename(g))))


def _check_sources(run: Run, files: Mapping[str, SourceFile], policy: Policy) -> Iterator[Result]:
    if not files:
        return
    yield from (Examined(name, list(files)) for name in _RECORD_CHECKS)
    rankings = load_rankings(run.settings.sources, run.repository)
    verdicts = []
    for subject in _subjects(run, collect(files), policy):
        assessment = assess(subject.source, policy, rankings)
        verdicts.append(assessment.verdict)
        yield _source_score(assessment)
        yield from guarded("sources", subject.source.path, partial(_findings, subject, assessment))
    unread = sum(len(files[path].unread) for path in files if path in run.scope)
    if verdicts or unread:
        yield quality_row(verdicts, unread)


def _subjects(run: Run, sources: Sequence[Source], policy: Policy) -> Iterator[Subject]:
    """The sources that the run answers for."""
    # A deleted file cannot be read, so its name is all that says whose it was.
    deleted = {id_in_name(path): path for path in sorted(run.scope.deleted)}
    for source in sources:
        involves = (*source.paths, *filter(None, [deleted.get(source.id.upper())]))
        if any(map(run.scope.touches, involves)):
            yield Subject(source, Role.SOURCE, policy, involves)


def _findings(subject: Subject, assessment: Assessment) -> Iterator[Finding]:
    if not subject.source.has_unread_part:
        yield from record_findings(subject)
        yield from fair_findings(subject, assessment.fair)
        yield from quality_findings(subject, assessment)


def _source_score(assessment: Assessment) -> SourceScore:
    return SourceScore(
        id=assessment.id,
        path=assessment.path,
        title=assessment.title,
        score=assessment.quality.score,
        evidence_coverage=assessment.quality.evidence_coverage,
        verdict=assessment.verdict.value,
        grade=assessment.grade.rating,
        fair_letters=assessment.fair.met,
    )
