"""JavaScript and TypeScript, as the code family sees them."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from qualint.rules.api import Analysis, Analyzer, Result, Run
from qualint.rules.code.language import Language
from qualint.rules.code.options import CodeOptions


class ScriptFacts(Struct, frozen=True, array_like=True):
    # An encoded `endpoints.model.Module`. Most are never needed, so they are decoded on demand.
    module: bytes = b""
    serves: bool = False  # whether the module has routes, mounts, pipes or handlers
    wires: bool = False  # whether it has mounts or pipes
    imports: tuple[str, ...] = ()


def _analyze(path: str, data: bytes, options: CodeOptions) -> Analysis[ScriptFacts]:
    from qualint.rules.code.script.analysis import analyze

    return analyze(path, data, options)


def _across_files(run: Run, facts: Mapping[str, ScriptFacts]) -> Iterable[Result]:
    if not (run.wants("code.input-validation") and any(each.serves for each in facts.values())):
        return ()
    from qualint.rules.code.script.endpoints.check import check

    return check(run, facts)


LANGUAGE = Language(
    analyzer=Analyzer("script", "code", _analyze, ScriptFacts),
    across_files=_across_files,
)


def is_config(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json")
