"""Imports of modules, names and packages that do not exist. The work is in `code/imports/`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qualint.analysis.modules import is_manifest
from qualint.rules.api import Result
from qualint.rules.code.checker import Checker, Project
from qualint.rules.code.imports.facts import Module
from qualint.rules.code.imports.rules import RULES

if TYPE_CHECKING:
    from qualint.rules.code.file import CodeFile

_WATCHED = (".gitignore", ".json", "css", ".less", ".svg", ".png", ".jpg", ".webp", ".mdx", ".pyi")


def _collect(file: "CodeFile") -> Module:
    from qualint.rules.code.imports import javascript, python

    return javascript.collect(file.script) if file.script else python.collect(file)


def _check(project: Project[Module]) -> Iterator[Result]:
    from qualint.rules.code.imports.check import ImportCheck

    return ImportCheck(project).results()


CHECKER = Checker(
    rules=RULES,
    collect=_collect,
    facts_type=Module,
    check_project=_check,
    watches=lambda path: is_manifest(path) or path.endswith(_WATCHED),
)
