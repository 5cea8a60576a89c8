"""The places where a file calls for an agent, a skill or a command by name."""

import re
from collections.abc import Iterator

from qualint.parsing.document import KeyPath
from qualint.rules.agents.facts import NameUse, Wanted
from qualint.rules.agents.kinds import AGENTS, JSON_FILES, OTHER_TOOLS, PROMPTS, Kind
from qualint.rules.agents.reading.fields import entries, permission_rules
from qualint.rules.agents.reading.sentences import Sentences, is_placeholder
from qualint.rules.agents.source import Source
from qualint.rules.agents.vocabulary import words

_SUBAGENT_TYPE = re.compile(
    r"""subagent_type["'`*]*+[ \t]*+[:=](?!=)(?:\*\*|`(?=\s))?[ \t]*+
    (?: `?(?P<quote>["'`])(?P<quoted>[^"'`\n]*+)(?P=quote)(?![ \t]*+\+)
      | (?P<bare>[^\s,;)"'`]++) )""",
    re.VERBOSE,
)
_SKILL_CALL = re.compile(
    r"""Skill\((?<![\w.]Skill\()(?:skill[ \t]*+[:=][ \t]*+)?["']?/?(?P<name>[\w:-]++)["']?[,)]"""
)
_SLASH_COMMAND = re.compile(
    r"""/(?<![^\s`("'*|]/)(?P<name>[\w-]++:[\w:-]++)(?![<{\[$/]|\*(?!\*))"""
)
_NAME = re.compile(r"\w[\w :.-]{0,200}(?<![:-])")
# Unquoted, these are a type, a variable or prose.
_NOT_NAMES = words("string str name type agent none null the a an one any optional required use")


def find_name_uses(source: Source) -> list[NameUse]:
    found = [*_in_fields(source)]
    if source.kind not in JSON_FILES | OTHER_TOOLS:
        found += _in_body(source)
    return [use for use in found if _NAME.fullmatch(use.name) and not is_placeholder(use.name)]


def _in_fields(source: Source) -> Iterator[NameUse]:
    def use(wanted: Wanted, name: str, at: KeyPath) -> NameUse:
        return NameUse(wanted, name, *source.position(at))

    if source.kind in AGENTS:
        yield from (use(Wanted.PRELOAD, name, at) for at, name in entries(source, "skills"))
    elif source.kind in PROMPTS | {Kind.SETTINGS}:
        yield use(Wanted.AGENT, source.text_field("agent"), ("agent",))
    for at, rule in permission_rules(source):
        if call := _SKILL_CALL.fullmatch(rule):
            yield use(Wanted.SKILL, call["name"], at)


def _in_body(source: Source) -> Iterator[NameUse]:
    patterns = (_SUBAGENT_TYPE, _SKILL_CALL, _SLASH_COMMAND)
    if not any(pattern.search(source.body) for pattern in patterns):
        return
    for block in source.markdown.blocks:
        sentences = Sentences(block)
        for wanted, name, at in _in_prose(block.text):
            yield NameUse(wanted, name, *block.position(at), sentences.excuses(at))
    for fence in source.markdown.fences:
        for number in range(fence.line + 1, fence.end_line + 1):
            for name, at in _subagent_types(source.markdown.lines[number - 1]):
                yield NameUse(Wanted.AGENT, name, number, at + 1)


def _in_prose(text: str) -> Iterator[tuple[Wanted, str, int]]:
    yield from ((Wanted.AGENT, name, at) for name, at in _subagent_types(text))
    for wanted, pattern in ((Wanted.SKILL, _SKILL_CALL), (Wanted.SLASH_COMMAND, _SLASH_COMMAND)):
        for found in pattern.finditer(text):
            yield wanted, found["name"].removesuffix(":"), found.start()


def _subagent_types(text: str) -> Iterator[tuple[str, int]]:
    for found in _SUBAGENT_TYPE.finditer(text):
        bare = (found["bare"] or "").rstrip(".").removesuffix("**")
        if found["quoted"]:
            yield found["quoted"], found.start()
        elif bare.casefold() not in _NOT_NAMES and "_" not in bare and "." not in bare:
            yield bare, found.start()
