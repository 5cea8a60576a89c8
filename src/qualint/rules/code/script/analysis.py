"""All that is done with one file: one parse, its own rules, and its facts."""

from functools import partial

from msgspec import msgpack

from qualint.errors import UnreadableFileError
from qualint.model import Crash, Finding, Skipped
from qualint.parsing.script import parse
from qualint.rules.api import Analysis, guarded
from qualint.rules.code.clones import Fingerprints, fingerprint
from qualint.rules.code.kinds import kind_of
from qualint.rules.code.language import CodeOptions
from qualint.rules.code.script import (
    absent,
    catches,
    complexity,
    hazards,
    leaks,
    queries,
    statements,
    syntax,
    timeouts,
)
from qualint.rules.code.script.endpoints.describe import describe
from qualint.rules.code.script.language import ScriptFacts
from qualint.rules.code.script.unit import Unit
from qualint.workspace.text import decode

_RULES = (
    ("code.syntax", syntax.check),
    ("code.input-validation", queries.check),
    ("code.edge-cases", absent.check),
    ("code.edge-cases", hazards.check),
    ("code.edge-cases", timeouts.check),
    ("code.error-handling", catches.check),
    ("code.error-handling", leaks.check),
    ("code.complexity", complexity.check),
)


def analyze(path: str, data: bytes, options: CodeOptions) -> Analysis[ScriptFacts]:
    try:
        unit = Unit(parse(path, decode(data).text), options)
    except UnreadableFileError as error:
        return Analysis([Skipped(path, error.cause)])
    kind = kind_of(path)
    results: list[Finding | Skipped | Crash] = []
    for check, rule in _RULES:
        if kind.gets(check):
            results += guarded(check, path, partial(rule, unit))
    clones = Fingerprints()
    if kind.gets("code.duplication"):
        clones = fingerprint(statements.bodies(unit), options.limits)
    if not kind.gets("code.input-validation") or path.endswith((".vue", ".svelte")):
        return Analysis(results, ScriptFacts(clones))
    module = describe(unit)
    facts = ScriptFacts(clones, msgpack.encode(module), module.serves, module.wires, module.imports)
    return Analysis(results, facts)
