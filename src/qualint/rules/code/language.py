"""What a language gives the code family."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Generic

from msgspec import Struct

from qualint.model import Rule
from qualint.rules.api import Analyzer, Facts, Result, Run, guarded
from qualint.rules.code.options import CodeOptions, options_from


class Language(Struct, Generic[Facts], frozen=True):
    analyzer: Analyzer[CodeOptions, Facts]
    across_files: Callable[[Run, Mapping[str, Facts]], Iterable[Result]]


def old_rules() -> Sequence[Rule]:
    from qualint.rules.code.declared import RULES

    return RULES


def run_old_rules(run: Run, name: str, paths: list[str]) -> Iterator[Result]:
    from qualint.rules.code.python.language import LANGUAGE as PYTHON
    from qualint.rules.code.script.language import LANGUAGE as SCRIPT

    if any(map(run.wants, ("code.input-validation", "code.edge-cases", "code.error-handling"))):
        language: Language[Any] = PYTHON if name == "python" else SCRIPT
        paths = [path for path in paths if path not in run.repository.scripts]
        facts = run.analyze(language.analyzer, paths, options_from(run.settings, False))
        yield from guarded("code.input-validation", ".", partial(language.across_files, run, facts))
