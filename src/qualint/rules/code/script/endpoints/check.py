"""The cross-file part of code.input-validation."""

from collections.abc import Iterator, Mapping

from qualint.model import Finding
from qualint.rules.api import Run
from qualint.rules.code.script.endpoints import nest, routes
from qualint.rules.code.script.endpoints.coverage import Coverage
from qualint.rules.code.script.endpoints.imports import Imports
from qualint.rules.code.script.endpoints.linker import Linker
from qualint.rules.code.script.endpoints.reach import Files, reached_by
from qualint.rules.code.script.language import ScriptFacts, is_config


def check(run: Run, facts: Mapping[str, ScriptFacts]) -> Iterator[Finding]:
    imports, scope = Imports(run.repository), run.scope
    reached = serving = [path for path, each in facts.items() if each.serves]
    if not (scope.is_whole or any(map(is_config, scope.changed))):
        specifiers = {path: each.imports for path, each in facts.items()}
        reached = sorted(reached_by(scope.changed, specifiers, imports).intersection(serving))
    if reached:
        files = Files(serving, [path for path in serving if facts[path].wires], reached, scope)
        linker = Linker({path: each.module for path, each in facts.items()}, imports)
        coverage = Coverage(linker, run.settings.code.validators)
        yield from routes.check(linker, coverage, files)
        yield from nest.check(linker, coverage, files)
