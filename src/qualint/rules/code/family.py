"""The code checks: which files each language gets, and what each kind of file is judged on."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from qualint.model import Finding, Rule, Skipped
from qualint.rules.api import Analysis, Analyzer, Examined, Facts, Family, Result, Run, guarded
from qualint.rules.code.checker import FileFacts, Project, ProjectFacts
from qualint.rules.code.checks import checkers
from qualint.rules.code.clones import find_duplicates
from qualint.rules.code.kinds import Kind, kind_of, looks_minified, says_generated, treated
from qualint.rules.code.language import CodeOptions, Language

CHECKS = {
    "code.input-validation": "Input validation",
    "code.edge-cases": "Edge cases",
    "code.error-handling": "Error handling",
    "code.duplication": "Duplication",
    "code.complexity": "Complexity",
    "code.syntax": "Syntax",
}

_DUPLICATION = "code.duplication"

Item = TypeVar("Item", bound=Result)


def _rules() -> Sequence[Rule]:
    from qualint.rules.code.declared import RULES

    return [*RULES, *(rule for checker in checkers().values() for rule in checker.rules)]


def _languages() -> tuple[Language[Any], ...]:
    from qualint.rules.code.python.language import LANGUAGE as PYTHON
    from qualint.rules.code.script.language import LANGUAGE as SCRIPT

    return (PYTHON, SCRIPT)


def _run(run: Run) -> Iterator[Result]:
    for language in _languages():
        if _is_concerned(run, language):
            yield from _run_language(run, language)


def _is_concerned(run: Run, language: Language[Any]) -> bool:
    watchers = [language.watches, *(c.watches for c in checkers().values() if c.watches)]
    return run.scope.is_whole or any(
        path.endswith(language.suffixes) or any(watches(path) for watches in watchers)
        for path in run.scope.changed
    )


def _run_language(run: Run, language: Language[Any]) -> Iterator[Result]:
    """Analyze every file of the language, so that the cross-file rules see the repository."""
    kinds = {p: kind_of(p) for p in run.repository.files if p.endswith(language.suffixes)}
    yield from (Skipped(path, kind.value) for path, kind in kinds.items() if kind.is_skipped)
    if paths := [path for path, kind in kinds.items() if not kind.is_skipped]:
        options = CodeOptions(run.settings.limits, run.settings.code.validators)
        facts = run.analyze(_analyzer(language), paths, options)
        yield from _across_files(run, language, facts, kinds)
        function = partial(_analyze, _analyze_file, language.minifiable)
        name = "python" if ".py" in language.suffixes else "javascript"
        analyzer = Analyzer(name, "code", function, FileFacts, None, language.analyzer.max_bytes)
        yield from _check_project(run, name, run.analyze(analyzer, paths, options), kinds)


def _analyze_file(path: str, data: bytes, options: CodeOptions) -> Analysis[FileFacts]:
    from qualint.rules.code.analyzer import analyze

    return analyze(path, data, options)


def _check_project(
    run: Run, language: str, files: Mapping[str, FileFacts], kinds: Mapping[str, Kind]
) -> Iterator[Result]:
    for name, checker in checkers().items():
        if checker.check_project and run.wants(checker.check):
            paths = [path for path in files if kinds[path].gets(checker.check)]
            project = Project(run, language, ProjectFacts(files, paths, name, checker.facts_type))
            yield from _by_kind(
                guarded(checker.check, ".", partial(checker.check_project, project))
            )


def _across_files(
    run: Run, language: Language[Facts], facts: Mapping[str, Facts], kinds: Mapping[str, Kind]
) -> Iterator[Result]:
    examined = {check: [path for path in facts if kinds[path].gets(check)] for check in CHECKS}
    yield from (Examined(check, paths) for check, paths in examined.items())
    across = partial(language.across_files, run, facts)
    yield from _by_kind(guarded("code.input-validation", ".", across))
    if run.wants(_DUPLICATION):
        clones = {path: language.clones(facts[path]) for path in examined[_DUPLICATION]}
        duplicates = partial(find_duplicates, clones, run.settings.limits, run.scope)
        yield from guarded(_DUPLICATION, ".", duplicates)


def _analyzer(language: Language[Facts]) -> Analyzer[CodeOptions, Facts]:
    """The language's own, with the kinds of file applied."""
    own = language.analyzer
    function = partial(_analyze, own.function, language.minifiable)
    resume = partial(_analyze, own.resume, language.minifiable) if own.resume else None
    return replace(own, function=function, resume=resume)


def _analyze(
    analyze: Callable[..., Analysis[Facts]],
    minifiable: tuple[str, ...],
    path: str,
    data: bytes,
    *given: object,
) -> Analysis[Facts]:
    if says_generated(data):
        return Analysis([Skipped(path, Kind.GENERATED.value)])
    if path.endswith(minifiable) and looks_minified(data):
        return Analysis([Skipped(path, Kind.MINIFIED.value)])
    analysis = analyze(path, data, *given)
    return replace(analysis, results=list(_by_kind(analysis.results)))


def _by_kind(results: Iterable[Item]) -> Iterator[Item | Finding]:
    for result in results:
        if not isinstance(result, Finding):
            yield result
        elif finding := treated(result, kind_of(result.path)):
            yield finding


FAMILY = Family("code", CHECKS, _rules, _run, idle_reason="no source files")
