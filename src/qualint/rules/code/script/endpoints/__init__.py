"""Which handlers read input that no schema covers, followed across files.

For each file, `describe` writes a `model.Module`: its routes, mounts and exports as small terms,
and what each function does with its parameters. Across files, `linker` follows the terms through
imports, `coverage` says whether one validates, and `routes` and `nest` report.
"""

from collections.abc import Iterator, Mapping, Sequence

from qualint.model import Finding
from qualint.rules.api import Run


def check(run: Run, serving: Sequence[str], encoded: Mapping[str, bytes]) -> Iterator[Finding]:
    from qualint.rules.code.script.endpoints import nest, routes
    from qualint.rules.code.script.endpoints.coverage import Coverage
    from qualint.rules.code.script.endpoints.imports import Imports
    from qualint.rules.code.script.endpoints.linker import Linker

    linker = Linker(encoded, Imports(run.repository))
    coverage = Coverage(linker, run.settings.code.validators)
    yield from routes.check(linker, coverage, serving)
    yield from nest.check(linker, coverage, serving)
