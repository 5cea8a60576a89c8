"""All that is done with one file: one parse, its own rules, and its facts."""

from functools import partial

from msgspec import msgpack

from qualint.errors import UnreadableFileError
from qualint.model import Crash, Finding, Skipped
from qualint.parsing.script import parse
from qualint.rules.api import Analysis, guarded
from qualint.rules.code.kinds import adjusted_for_kind, applies
from qualint.rules.code.options import CodeOptions
from qualint.rules.code.script import (
    absent,
    catches,
    hazards,
    leaks,
    queries,
    timeouts,
)
from qualint.rules.code.script.endpoints.describe import describe
from qualint.rules.code.script.language import ScriptFacts
from qualint.rules.code.script.unit import Unit
from qualint.workspace.file_kinds import role_of
from qualint.workspace.text import decode

_RULES = (
    ("code.input-validation", queries.check),
    ("code.edge-cases", absent.check),
    ("code.edge-cases", hazards.check),
    ("code.edge-cases", timeouts.check),
    ("code.error-handling", catches.check),
    ("code.error-handling", leaks.check),
)


def analyze(path: str, data: bytes, options: CodeOptions) -> Analysis[ScriptFacts]:
    try:
        unit = Unit(parse(path, decode(data).text), options)
    except UnreadableFileError as error:
        return Analysis([Skipped(path, error.cause)])
    kind = role_of(path)
    results: list[Finding | Skipped | Crash] = []
    for check, rule in _RULES:
        if applies(check, kind):
            results += adjusted_for_kind(guarded(check, path, partial(rule, unit)))
    if not applies("code.input-validation", kind) or path.endswith((".vue", ".svelte", ".astro")):
        return Analysis(results, ScriptFacts())
    module = describe(unit)
    facts = ScriptFacts(msgpack.encode(module), module.serves, module.wires, module.imports)
    return Analysis(results, facts)
