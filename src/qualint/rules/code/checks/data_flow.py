"""Runs the rules that follow values: summarizes each file, then links the summaries."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any
from zlib import crc32

from msgspec import Struct, convert, field, msgpack

from qualint.analysis.library import Library, load_library, unmodelled_frameworks
from qualint.analysis.linker import Linker, LinkState, findings_in
from qualint.analysis.modules import Locator
from qualint.analysis.program import MAX_STEPS, BoundError, Program
from qualint.analysis.summary import MODULE, Summary
from qualint.analysis.unit import Conclusion, Unit, finding_at
from qualint.model import Crash, Outcome, Row, Rule, Severity
from qualint.parsing.manifests import is_manifest
from qualint.rules.api import Result, Run, crash_from
from qualint.rules.code.checker import Checker, Project
from qualint.rules.code.checks import checkers
from qualint.rules.code.examples import python
from qualint.settings.code import CodeSettings
from qualint.settings.models import Model, Validator
from qualint.wording import listed
from qualint.workspace.file_kinds import FileKind, role_of
from qualint.workspace.files import MAX_FILE_BYTES

if TYPE_CHECKING:
    from qualint.rules.code.file import CodeFile

_FLOW_CHECKS = ("code.input-validation", "code.edge-cases", "code.error-handling")
_MAX_DEPTH = 12_000  # Python frames; a step of the analysis takes about four
_BRANCH_SWITCH_FILES = 20  # from this many changes on, the old results are kept for a return
_LAYERS = [f"def f{n}(x): return f{n + 1}(x) + f{n + 1}(x + '.')" for n in range(17)]

ANALYSIS_LIMIT = Rule(
    name="analysis-limit",
    check="code.syntax",
    severity=Severity.WARNING,
    summary="A function whose values could be followed only in part.",
    reason=f"The analysis of one function stops after {MAX_STEPS:,} steps, or at a chain of about"
    " 3,000 dependent values. Bugs that need more than that are not reported.",
    help="Split the function, or review what it does with request data yourself.",
    bad=(python(*_LAYERS, "def find(db, x): db.execute('SELECT ' + f0(x))"),),
    good=(python(*_LAYERS[-2:], "def find(db, x): db.execute('SELECT ' + f15(x))"),),
)


class _Remembered(Struct, array_like=True):
    link: LinkState
    unmodelled: list[str] = field(default_factory=list)

    def distance(self, files: dict[str, int]) -> int:
        return len(files.items() - self.link.files.items())


def _recall(run: Run, name: str, setup: int) -> _Remembered:
    known = msgpack.decode(stored, type=_Remembered) if (stored := run.recall(name)) else None
    return known if known and known.link.setup == setup else _Remembered(LinkState(setup))


def _summarize(file: "CodeFile") -> Summary | None:
    from qualint.analysis.flow.definitions import summarize

    if role_of(file.path) is FileKind.TEST:
        return None
    summary = summarize(file.module)
    summary.cells = file.python.cells if file.python else []
    return summary


def _link(project: Project[Summary | None]) -> Iterator[Result]:
    run, name = project.run, f"data flow {project.language}"
    if not any(map(run.wants, _FLOW_CHECKS)):
        return
    models = _user_models(run)
    setup = crc32(msgpack.encode(models))
    known = _recall(run, name, setup)
    files = {path: project.facts.file_digest(path) for path in project.facts.paths}
    layout = run.repository.digest(filter(is_manifest, run.repository.paths))  # where imports lead
    if (known.link.files, known.link.layout) != (files, layout):
        if known.link.files and known.distance(files) >= _BRANCH_SWITCH_FILES:
            other = _recall(run, f"{name}, other branch", setup)
            run.remember(f"{name}, other branch", msgpack.encode(known))
            known = min(known, other, key=lambda each: each.distance(files))
        crashes = _update(project, known, _library(project, models), files, layout)
        yield from crashes
        if not crashes:
            run.remember(name, msgpack.encode(known))
    yield from findings_in(known.link, partial(_may_have_lost, cache(partial(_edited, run))))
    if known.unmodelled:
        evidence = f"qualint has no full model of {listed(known.unmodelled)}, so routes are missed"
        yield Row(_FLOW_CHECKS[0], Outcome.PASS, evidence)


def _update(
    project: Project[Summary | None],
    known: _Remembered,
    library: Library,
    files: dict[str, int],
    layout: int,
) -> list[Crash]:
    locator, crashes = Locator(project.run.repository), list[Crash]()
    if layout != known.link.layout:
        known.unmodelled = unmodelled_frameworks(library, locator, files)
    program = Program(project.facts.load, locator, library, known.link.definitions)
    usual_depth = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual_depth, _MAX_DEPTH))
    try:
        Linker(program, known.link, files).update(layout, partial(_check, crashes))
    finally:
        sys.setrecursionlimit(usual_depth)
    return crashes


@cache
def _flow_checks() -> list[tuple[str, Callable[[Unit], Iterable[Conclusion]]]]:
    return [(each.check, each.check_flow) for each in checkers().values() if each.check_flow]


def _check(crashes: list[Crash], unit: Unit) -> Iterator[Conclusion]:
    for check, conclusions_in in _flow_checks():
        try:
            yield from conclusions_in(unit)
        except (BoundError, RecursionError):
            frame, function = unit.frames[0], unit.frames[0].function
            what = "The top-level code" if function.key == MODULE else f"`{function.name}`"
            message = f"{what} is too complex to analyze fully, so bugs in it may be missed."
            yield finding_at(
                ANALYSIS_LIMIT, frame.ref(function.span[0]), message, function.position
            )
            return
        except Exception as error:
            crashes.append(crash_from(error, check, unit.file.path))


def _user_models(run: Run) -> list[Model]:
    """Those of every folder count everywhere, since a flow can cross folders."""
    overrides = (convert(each.code, CodeSettings) for each in run.settings.overrides)
    tables = [run.settings.code, *overrides]
    names = tuple(name.rpartition(".")[2] for table in tables for name in table.validators)
    models = [model for table in tables for model in table.models]
    return [*models, Model(validators=(Validator(names),))] if names else models


def _library(project: Project[Any], models: list[Model]) -> Library:
    name = f"models {project.language}"
    stored = project.run.recall(name)
    if stored and (known := msgpack.decode(stored, type=tuple[list[Model], Library]))[0] == models:
        return known[1]
    library = load_library(project.language, models)
    project.run.remember(name, msgpack.encode((models, library)))
    return library


def _edited(run: Run) -> list[tuple[str, bytes, bytes]]:
    stored, read = run.repository.snapshot.stored, run.repository.bytes_or_nothing
    paths = sorted(run.scope.changed)
    versions = ((path, stored(run.scope.base, path, MAX_FILE_BYTES), read(path)) for path in paths)
    return [(path, before, now) for path, before, now in versions if before != now]


def _may_have_lost(edited: Callable[[], list[tuple[str, bytes, bytes]]], key: str) -> list[str]:
    """The changed files that have lost the word by which they could have shown a fact."""
    word = key.rpartition(" ")[2].encode("utf-8", "replace")
    return [path for path, before, now in edited() if before.count(word) > now.count(word)]


CHECKER = Checker(
    rules=(ANALYSIS_LIMIT,),
    collect=_summarize,
    facts_type=Summary | None,
    check_project=_link,
    watches=is_manifest,
)
