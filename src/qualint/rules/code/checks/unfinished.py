"""Code that was left out, and tests that cannot fail. The work is in `code/unfinished/`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qualint.model import Finding
from qualint.rules.code.checker import Checker, Project
from qualint.rules.code.unfinished.facts import Tests
from qualint.rules.code.unfinished.rules import RULES

if TYPE_CHECKING:
    from qualint.rules.code.file import CodeFile


def _check_file(file: "CodeFile") -> Iterator[Finding]:
    from qualint.rules.code.unfinished.check import check_file

    return check_file(file)


def _collect(file: "CodeFile") -> Tests:
    from qualint.rules.code.unfinished.check import collect

    return collect(file)


def _check_project(project: Project[Tests]) -> Iterator[Finding]:
    from qualint.rules.code.unfinished.check import check_tests

    return check_tests(project)


CHECKER = Checker(
    rules=RULES,
    check_file=_check_file,
    collect=_collect,
    facts_type=Tests,
    check_project=_check_project,
)
