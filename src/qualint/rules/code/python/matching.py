"""Running the libcst rules. Importing this module loads libcst."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import cast

import libcst as cst

from qualint.model import Crash, Finding, Skipped
from qualint.parsing.python.excerpt import Excerpt
from qualint.parsing.python.limits import LimitError
from qualint.parsing.python.lowering import RejectedError, parse_module
from qualint.parsing.python.tree import Tree
from qualint.rules.api import crash_from
from qualint.rules.code.python.facts import Suspect
from qualint.rules.code.python.reading.module import Hit, Module
from qualint.rules.code.python.surroundings import Surroundings
from qualint.rules.code.python.triggers import Check

_Function = Callable[[Module], Iterable[Hit]]


def match(
    excerpt: Excerpt, names: Surroundings, checks: Iterable[Check], validators: tuple[str, ...]
) -> list[Finding | Suspect | Crash | Skipped]:
    try:
        module = Module(Tree(parse_module(excerpt.text)), names, validators)
        return list(_results(module, checks, excerpt))
    except RejectedError as error:
        line = excerpt.line_numbers[min(max(error.line, 1), len(excerpt.line_numbers)) - 1]
        return [Skipped(names.path, f"only measured: libcst rejects the code near line {line}")]
    except LimitError as error:
        return [Skipped(names.path, f"only measured: {error}")]
    except RecursionError:  # Python 3.12 has a low limit of its own, which cannot be raised
        return [Skipped(names.path, "only measured: nested too deep for this interpreter")]


def _results(
    module: Module, checks: Iterable[Check], excerpt: Excerpt
) -> Iterator[Finding | Suspect | Crash]:
    hits: list[Hit] = []
    for check in checks:
        try:
            hits += _load(check)(module)
        except RecursionError:
            raise
        except Exception as error:
            yield crash_from(error, check.check, module.names.path)
    positions = module.tree.positions([hit.node for hit in hits])
    for hit in hits:
        line, column = positions[hit.node]
        yield _placed(module, hit, excerpt.line_numbers[line - 1], column)


def _load(check: Check) -> _Function:
    module, _, name = check.function.partition(".")
    return cast(_Function, getattr(import_module(f"{__package__}.checks.{module}"), name))


def _placed(module: Module, hit: Hit, line: int, column: int) -> Finding | Suspect:
    finding = hit.rule.finding(module.names.path, line, hit.message, column=column)
    if hit.rests_on_callers:
        around = (parent for parent, _ in module.tree.climb(hit.node))
        *_, outermost = (each for each in around if isinstance(each, cst.FunctionDef))
        return Suspect(finding, module.name_of(outermost), needs_route=False, rests_on_callers=True)
    if not hit.needs_route and not hit.label:
        return finding
    scope: cst.CSTNode = module.bindings.scope_of(hit.node)
    return Suspect(finding, module.name_of(scope), hit.needs_route, hit.label, hit.flow, hit.reader)
