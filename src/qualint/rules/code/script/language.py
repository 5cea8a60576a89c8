"""JavaScript and TypeScript, as the code family sees them."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from qualint.parsing.script import SUFFIXES
from qualint.rules.api import Analysis, Analyzer, Result, Run
from qualint.rules.code.clones import Fingerprints
from qualint.rules.code.language import CodeOptions, Language

_JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx")


class ScriptFacts(Struct, frozen=True, array_like=True):
    clones: Fingerprints = Fingerprints()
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


def is_config(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json")


LANGUAGE = Language(
    suffixes=SUFFIXES,
    analyzer=Analyzer("script", "code", _analyze, ScriptFacts),
    across_files=_across_files,
    clones=lambda facts: facts.clones,
    watches=is_config,
    minifiable=_JAVASCRIPT,
)
