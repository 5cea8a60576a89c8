"""What a language gives the code family."""

from collections.abc import Callable, Iterable, Mapping
from typing import Generic

from msgspec import Struct

from qualint.rules.api import Analyzer, Facts, Result, Run
from qualint.rules.code.clones import Fingerprints
from qualint.settings.code import Limits


class CodeOptions(Struct, frozen=True):
    """The settings that the analysis of one file depends on."""

    limits: Limits = Limits()
    validators: tuple[str, ...] = ()


class Language(Struct, Generic[Facts], frozen=True):
    """A language reports all that it finds; the family applies the kinds of file to it.

    Vendored, generated and minified files never reach the analyzer. To save work, it may ask
    `kinds.kind_of(path).gets(check)`. The module that holds a `Language` must be quick to import.
    """

    suffixes: tuple[str, ...]
    analyzer: Analyzer[CodeOptions, Facts]
    # The cross-file rules other than duplication, given the facts of every file in the language.
    across_files: Callable[[Run, Mapping[str, Facts]], Iterable[Result]]
    # A file's fact for the clone detector.
    clones: Callable[[Facts], Fingerprints]
    # Whether a change to this other file, such as tsconfig.json, can change the findings.
    watches: Callable[[str], bool] = lambda _path: False
    minifiable: tuple[str, ...] = ()  # the suffixes of files that are skipped if they look minified
