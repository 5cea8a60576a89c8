"""Runs the rules on the files of each role."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from qualint.model import (
    FairLetter,
    Finding,
    Severity,
    SourceCriterion,
    SourceDimension,
    SourceScore,
)
from qualint.research.citations.bibliography import keys_of
from qualint.research.formats.native import id_in_name
from qualint.research.quality.advice import flags
from qualint.research.quality.assessment import Assessment, assess
from qualint.research.quality.fair import PRINCIPLES, Fair, fair
from qualint.research.quality.policy import Policy, load_policy
from qualint.research.quality.score import Dimension
from qualint.research.quality.venues import load_rankings
from qualint.research.roles import Role, Roles, is_test_data
from qualint.research.source import Source, SourceFile, collect, read_source_file
from qualint.rules.api import Analysis, Analyzer, Examined, Result, Run, guarded
from qualint.rules.sources.bibliographies import (
    BIBLIOGRAPHY_CHECKS,
    MAX_BIBLIOGRAPHY_BYTES,
    check_bibliographies,
    find_manuscripts_in,
    loaded_by,
)
from qualint.rules.sources.context import SourceContext
from qualint.rules.sources.fair import fair_findings
from qualint.rules.sources.files import UNREADABLE_METADATA, file_findings, with_severity_for
from qualint.rules.sources.quality import quality_findings, quality_row
from qualint.rules.sources.records import record_findings

_RECORD_CHECKS = (
    *BIBLIOGRAPHY_CHECKS,
    *("sources.accessible", "sources.interoperable", "sources.reusable"),
)
_LICENCE_FILE = re.compile(r"(?:un)?licen[sc]e.*|copying.*|.+-licen[sc]e(?:\.txt|\.md)?", re.I)


def check(run: Run, roles: Roles, manuscript_files: Sequence[str]) -> Iterator[Result]:
    paths = roles.sort(run.repository.files)
    manuscripts = find_manuscripts_in(run, manuscript_files)
    cited_sources = loaded_by(manuscripts).intersection(paths[Role.SOURCE])
    # A source's files merge, so one of them in scope needs the facts of all.
    is_touched = run.scope.is_whole or Role.SOURCE in map(roles.of, run.scope.changed)
    sources = _read(run, Role.SOURCE, paths[Role.SOURCE] if is_touched else cited_sources)
    source_keys = {path: keys_of(sources.get(path, SourceFile())) for path in cited_sources}
    yield from check_bibliographies(run, manuscripts, paths[Role.BIBLIOGRAPHY], source_keys)
    yield from _check_records(run, paths[Role.OWN], sources if is_touched else {})


def _check_records(
    run: Run, own_paths: Sequence[str], sources: Mapping[str, SourceFile]
) -> Iterator[Result]:
    own = [path for path in own_paths if run.scope.touches(path) or _lost_licences(run, path)]
    if own or sources:
        policy = load_policy(run.settings.sources, run.repository, os.environ, run.isolated)
        yield from _check_own_files(run, _read(run, Role.OWN, own), policy)
        yield from _check_sources(run, sources, policy)


def analyze_file(path: str, data: bytes, role: Role) -> Analysis[SourceFile]:
    """A file that holds no record gives no facts."""
    file = read_source_file(path, data)
    if role is Role.SOURCE and not (file.records or file.problems):
        return Analysis()
    return Analysis([*with_severity_for(path, role, file_findings(path, file, role))], file)


def _read(run: Run, role: Role, paths: Iterable[str]) -> Mapping[str, SourceFile]:
    analyzer = Analyzer(
        f"research files ({role})",
        "sources",
        analyze_file,
        SourceFile,
        UNREADABLE_METADATA,
        MAX_BIBLIOGRAPHY_BYTES,
    )
    wanted = sorted(paths)
    return run.analyze(analyzer, wanted, role) if wanted else {}


def _check_own_files(run: Run, files: Mapping[str, SourceFile], policy: Policy) -> Iterator[Result]:
    yield from (Examined(name, list(files)) for name in _RECORD_CHECKS)
    for path, file in files.items():
        beside = run.repository.list_dir(posixpath.dirname(path))
        licence = next(filter(_LICENCE_FILE.fullmatch, beside), None)
        for source in collect({path: file}):
            context = SourceContext(source, Role.OWN, policy, _lost_licences(run, path), licence)
            found = [*record_findings(context), *fair_findings(context, fair(source, policy))]
            if is_test_data(path):  # nobody will register a DOI for a fixture
                found = [finding for finding in found if finding.severity is Severity.ERROR]
            yield from with_severity_for(path, Role.OWN, found)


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
    for context in _sources_in_scope(run, collect(files), policy):
        assessment = assess(context.source, policy, rankings)
        verdicts.append(assessment.verdict)
        yield _source_score(assessment)
        yield from guarded("sources", context.source.path, partial(_findings, context, assessment))
    unread = sum(len(files[path].unread) for path in files if path in run.scope)
    if verdicts or unread:
        yield quality_row(verdicts, unread)


def _sources_in_scope(
    run: Run, sources: Sequence[Source], policy: Policy
) -> Iterator[SourceContext]:
    """The sources that are in this run's scope."""
    # A deleted file cannot be read, so only its name shows which source it belonged to.
    deleted = {id_in_name(path): path for path in sorted(run.scope.deleted)}
    for source in sources:
        involves = (*source.paths, *filter(None, [deleted.get(source.id.upper())]))
        if any(map(run.scope.touches, involves)):
            yield SourceContext(source, Role.SOURCE, policy, involves)


def _findings(context: SourceContext, assessment: Assessment) -> Iterator[Finding]:
    if not context.source.has_unread_part:
        yield from record_findings(context)
        yield from fair_findings(context, assessment.fair)
        yield from quality_findings(context, assessment)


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
        dimensions=tuple(map(_dimension, assessment.quality.dimensions)),
        grade_reasoning=assessment.grade.reasoning,
        fair=tuple(_fair_letter(assessment.fair, letter) for letter in PRINCIPLES),
        waiver=assessment.waiver,
        possible_range=assessment.quality.possible_range,
        notes=tuple(flags(assessment)),
    )


def _dimension(dimension: Dimension) -> SourceDimension:
    criteria = (SourceCriterion(c.field, c.points, c.maximum, c.reason) for c in dimension.criteria)
    return SourceDimension(
        dimension.name, dimension.weight, dimension.score, dimension.earned, tuple(criteria)
    )


def _fair_letter(result: Fair, letter: str) -> FairLetter:
    name = PRINCIPLES[letter]
    is_met = result.principles[name]
    tests = result.tests if is_met else result.failures
    return FairLetter(name, is_met, tuple(t.evidence for t in tests if t.id.startswith(letter)))
