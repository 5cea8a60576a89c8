"""The work on one file: read it as its client would, judge it, and gather its facts."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from qualint.model import Finding, Severity, Skipped
from qualint.rules.agents.content import body, hooks, names, portability, tools, values
from qualint.rules.agents.extract.collect import collect_facts
from qualint.rules.agents.facts import Facts
from qualint.rules.agents.file_types import (
    AGENTS,
    CONTENT,
    JSON_FILES,
    REFERENCES,
    STRUCTURE,
    FileType,
)
from qualint.rules.agents.locations import is_readme
from qualint.rules.agents.source import AgentSource, mapping
from qualint.rules.agents.structure import placement, schema, syntax
from qualint.rules.api import Analysis, guarded
from qualint.settings.agents import AgentSettings
from qualint.workspace.text import decode

MAX_BODY_CHARACTERS = 1_000_000
MAX_FRONTMATTER_CHARACTERS = 100_000

_NAME_LINE = re.compile(r"^name:(.{1,200})", re.MULTILINE)
_FILE_RULES: dict[str, tuple[Callable[[AgentSource], Iterable[Finding]], ...]] = {
    STRUCTURE: (
        syntax.repeated_keys,
        schema.schema_errors,
        schema.missing_identity,
        placement.servers_in_settings,
        placement.repeated_entries,
    ),
    CONTENT: (
        names.unusable_names,
        names.skill_name,
        names.description_length,
        names.cut_description,
        values.unknown_model,
        values.ignored_frontmatter,
        values.misspelt_json_keys,
        tools.agent_tools,
        tools.permission_rules,
        hooks.hook_problems,
        portability.literal_tokens,
        portability.home_paths,
        body.body_size,
        body.unclosed_fence,
        body.merge_markers,
    ),
}


def analyze_file(path: str, data: bytes, kind: FileType, known: AgentSettings) -> Analysis[Facts]:
    decoded = decode(data)
    source = AgentSource(path, kind, decoded.text, known)
    problems = [None if kind is FileType.SUPPORTING else syntax.wrong_encoding(path, decoded)]
    problems.append(syntax.read_fields(source, crlf=decoded.newline == "\r\n"))
    if kind is FileType.STRAY:
        return Analysis(facts=Facts(keys=tuple(mapping(source.document and source.document.data))))
    found = list(filter(None, problems))
    if fatal := [finding for finding in found if finding.severity is Severity.ERROR]:
        return Analysis([fatal[0]], _guessed_facts(source))
    if kind in AGENTS and is_readme(path) and "name" not in source.fields:
        return Analysis()
    analysis = _check(source)
    analysis.results += found
    return analysis


def _guessed_facts(source: AgentSource) -> Facts:
    """The name that it was meant to have, so that its callers are not blamed as well."""
    line = _NAME_LINE.search(source.text)
    return Facts(name=line[1].strip(" \t\"'") if line else "", is_unread=True)


def _excess(source: AgentSource) -> str | None:
    for part, length, limit in (
        ("body", len(source.body), MAX_BODY_CHARACTERS),
        ("frontmatter", len(source.text) - len(source.body), MAX_FRONTMATTER_CHARACTERS),
    ):
        if length > limit and source.kind not in JSON_FILES:
            return f"its {part} is longer than the limit of {limit:,} characters"
    return None


def _check(source: AgentSource) -> Analysis[Facts]:
    analysis: Analysis[Facts] = Analysis()
    if cause := _excess(source):
        return Analysis([Skipped(source.path, cause)], _guessed_facts(source))
    for check, rules in _FILE_RULES.items() if source.kind is not FileType.SUPPORTING else ():
        for rule in rules:
            analysis.results += guarded(check, source.path, partial(rule, source))
    for outcome in guarded(REFERENCES, source.path, lambda: [collect_facts(source)]):
        if isinstance(outcome, Facts):
            analysis.facts = outcome
        else:
            analysis.results.append(outcome)
    return analysis
