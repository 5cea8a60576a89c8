"""Runs the rules on bibliographies, and on the manuscripts that load them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from qualint.model import Finding
from qualint.research.citations.bibliography import BibliographyKeys, keys_of
from qualint.research.citations.comparison import Comparison
from qualint.research.citations.discovery import find_manuscripts, read_facts
from qualint.research.citations.facts import FileFacts
from qualint.research.citations.filenames import MAX_MANUSCRIPT_BYTES
from qualint.research.citations.manuscript import Manuscript
from qualint.research.record import Format, ProblemKind
from qualint.research.roles import Role, has_generic_name
from qualint.research.source import SourceFile, read_source_file
from qualint.rules.api import Analysis, Analyzer, Examined, Result, Run, guarded
from qualint.rules.sources import citations
from qualint.rules.sources.files import UNREADABLE_METADATA, file_findings, with_severity_for
from qualint.workspace.files import MEBIBYTE

BIBLIOGRAPHY_CHECKS = ("sources.metadata", "sources.findable")
MAX_BIBLIOGRAPHY_BYTES = 128 * MEBIBYTE  # a whole field's bibliography can be one file

# These matter only in a file that is cited from. Databases export them all the time.
_CITING_PROBLEMS = (ProblemKind.REPEATED_ID, ProblemKind.SIMILAR_ID, ProblemKind.AUTHOR_COMMAS)


def find_manuscripts_in(run: Run, starts: Sequence[str]) -> list[Manuscript]:
    """The manuscripts that this run's files belong to."""
    analyzer: Analyzer[None, FileFacts] = Analyzer(
        "manuscripts", citations.CHECK, analyze_manuscript, FileFacts, None, MAX_MANUSCRIPT_BYTES
    )
    found = find_manuscripts(run.repository, starts, lambda new: run.analyze(analyzer, new, None))
    return [one for one in found if any(map(run.scope.touches, one.paths))]


def loaded_by(manuscripts: Sequence[Manuscript]) -> set[str]:
    return {path for one in manuscripts for path in one.bibliography_paths}


def analyze_manuscript(path: str, data: bytes, _options: None) -> Analysis[FileFacts]:
    return Analysis(facts=read_facts(path, data))


def check_bibliographies(
    run: Run,
    manuscripts: Sequence[Manuscript],
    bibliographies: Sequence[str],
    source_keys: Mapping[str, BibliographyKeys],
) -> Iterator[Result]:
    """`source_keys` are those of the loaded bibliographies that were already read as sources."""
    loaded = loaded_by(manuscripts)
    others = _read(
        run, [p for p in bibliographies if p not in loaded and run.scope.touches(p)], False
    )
    keys = {**_read(run, sorted(loaded - source_keys.keys()), True), **source_keys}
    checks = (*BIBLIOGRAPHY_CHECKS, citations.CHECK)
    yield from (Examined(name, [*others, *keys]) for name in checks)
    for path, file in others.items():
        yield from citations.duplicate_dois({path: file})
    comparisons = [Comparison(one, keys) for one in manuscripts]
    yield from _check_manuscripts(comparisons)
    yield from citations.citations_row(comparisons, len({*others, *keys}))


def _check_manuscripts(comparisons: Sequence[Comparison]) -> Iterator[Result]:
    # Manuscripts can share a chapter or a bibliography, and each problem is reported once.
    found: dict[tuple[object, ...], Finding] = {}
    for one in comparisons:
        work = partial(citations.manuscript_findings, one)
        for result in guarded(citations.CHECK, one.manuscript.main, work):
            if isinstance(result, Finding):
                place = (result.rule, result.path, result.line, result.column, result.subject)
                first = found.setdefault((*place, result.severity), result)
                involves = tuple(dict.fromkeys((*first.involves, *result.involves)))
                found[*place, result.severity] = replace(first, involves=involves)
            else:
                yield result
    yield from found.values()


def analyze_bibliography(path: str, data: bytes, is_loaded: bool) -> Analysis[BibliographyKeys]:
    """`is_loaded` says whether a manuscript names the file."""
    file = read_source_file(path, data)
    is_csl = file.format is Format.CSL and file.records
    if not is_loaded and has_generic_name(path) and not is_csl:
        return Analysis()
    keys = keys_of(file)
    if not is_loaded and _is_database_export(file):
        problems = tuple(p for p in file.problems if p.kind not in _CITING_PROBLEMS)
        file, keys = replace(file, problems=problems), BibliographyKeys()
    findings = file_findings(path, file, Role.BIBLIOGRAPHY)
    return Analysis([*with_severity_for(path, Role.BIBLIOGRAPHY, findings)], keys)


def _is_database_export(file: SourceFile) -> bool:
    databases = {record.database for record in file.records}
    return file.format is Format.BIBTEX and len(databases) == 1 and None not in databases


def _read(run: Run, paths: Sequence[str], is_loaded: bool) -> Mapping[str, BibliographyKeys]:
    analyzer = Analyzer(
        "loaded bibliographies" if is_loaded else "bibliographies",
        "sources",
        analyze_bibliography,
        BibliographyKeys,
        UNREADABLE_METADATA,
        MAX_BIBLIOGRAPHY_BYTES,
    )
    return run.analyze(analyzer, paths, is_loaded) if paths else {}
