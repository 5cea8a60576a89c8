"""Python and its notebooks, as a language of the code family."""

from collections.abc import Iterable, Mapping

from qualint.rules.api import Analysis, Analyzer, Result, Run
from qualint.rules.code.language import Language
from qualint.rules.code.options import CodeOptions
from qualint.rules.code.python.facts import PythonFacts
from qualint.workspace.files import MEBIBYTE

_MAX_BYTES = 32 * MEBIBYTE  # room for a notebook's images; the code in a file has a lower limit


def _analyze(
    path: str, data: bytes, options: CodeOptions, notes: object = None
) -> Analysis[PythonFacts]:
    from qualint.rules.code.python.analysis import analyze

    return analyze(path, data, options, notes)


def _across_files(run: Run, facts: Mapping[str, PythonFacts]) -> Iterable[Result]:
    from qualint.rules.code.python.callers import graded_by_callers
    from qualint.rules.code.python.linking import confirmed_suspects

    yield from graded_by_callers(facts)
    yield from confirmed_suspects(run, facts)


LANGUAGE = Language(
    analyzer=Analyzer(
        "old Python", "code", _analyze, PythonFacts, None, _MAX_BYTES, resume=_analyze
    ),
    across_files=_across_files,
)
