"""Item 5.4: the entry skill has the session adopt the coordinator, and never spawns it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qualint.parsing.markdown import Block, Fence
from qualint.rules.policy import missing_fields
from qualint.rules.team.item import Doubt, Fault, faults
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.roster import Agent
from qualint.rules.team.reading.team import Team
from qualint.rules.team.words import excerpt, is_quoted

_USER_ONLY = "disable-model-invocation"
_TRUE = ("true", "yes", "on", "1")
_MARKS = r"[\s*_`\"'\\]*+"
_ARTICLE = re.compile(rf"{_MARKS}(?:(?:the|an?)\b{_MARKS})?", re.IGNORECASE)
_SUBAGENT_TYPE = re.compile(rf"subagent_type{_MARKS}(?:[:=]|to\b){_MARKS}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|。")
_OWNS = ("'s", "’s")


class _Sentence(NamedTuple):
    line: int
    text: str
    lead_in: str  # the paragraph or heading that introduces its list or code
    in_code: bool = False


def frontmatter_faults(team: Team, skill: Page) -> Iterator[Fault]:
    if str(skill.field(_USER_ONLY)).lower() not in _TRUE:
        yield Fault(skill.path, skill.field_line(_USER_ONLY), f"`{_USER_ONLY}` is not true.")
    tools = re.findall(r"\w+", re.sub(r"\([^()]*\)", "", str(skill.field("allowed-tools"))))
    for tool in team.profile.fields.entry_tools:
        if tool not in tools:
            yield Fault(
                skill.path, skill.field_line("allowed-tools"), f"`allowed-tools` lacks `{tool}`."
            )
    yield from faults(skill, missing_fields(skill.frontmatter, team.profile.fields.entry_skill))


def adoption_notes(team: Team, skill: Page, lead: Agent) -> Iterator[Fault | Doubt]:
    in_examples = skill.lines_under(team.sections.examples)
    said = [sentence for sentence in _sentences(skill) if sentence.line not in in_examples]
    text = "\n".join(sentence.text for sentence in said)
    naming = next((sentence for sentence in said if lead.is_named_as_file(sentence.text)), None)
    if naming is None:
        message = f"Nothing tells the session to read the coordinator's file, {lead.path}."
        yield Fault(skill.path, skill.body.first_line, message, team.deleted("agents"))
    elif not team.words.adopt.found_in(text):
        message = f"It names {lead.file_name}, but does not say to {team.words.adopt} it."
        yield Doubt(skill.path, naming.line, message, text)


def spawning_notes(team: Team, skill: Page, lead: Agent) -> Iterator[Fault | Doubt]:
    words = team.words
    for sentence in _sentences(skill):
        line, text = sentence.line, sentence.text
        mentions = [match for match, agent in team.roster.names.mentions(text) if agent is lead]
        order = _first_order(team, text, mentions)
        may_spawn = order is not None or (mentions and words.spawn.found_in(text))
        if order is not None and _is_meant(team, sentence, order):
            yield Fault(skill.path, line, f'This spawns the coordinator: "{excerpt(text)}"')
        elif may_spawn and not words.negation.found_in(text):
            message = f'This may spawn the coordinator: "{excerpt(text)}"'
            yield Doubt(skill.path, line, message, text)


def _first_order(team: Team, text: str, mentions: list[re.Match[str]]) -> int | None:
    """Where `spawn the NAME` or `subagent_type: NAME` starts."""
    names = {match.start() for match in mentions if not text.startswith(_OWNS, match.end())}
    verbs = (
        (verb, _ARTICLE.match(text, verb.end())) for verb in team.words.spawn.pattern.finditer(text)
    )
    starts = [verb.start() for verb, article in verbs if article and article.end() in names]
    starts += [key.start() for key in _SUBAGENT_TYPE.finditer(text) if key.end() in names]
    return min(starts, default=None)


def _is_meant(team: Team, sentence: _Sentence, start: int) -> bool:
    words, before = team.words, sentence.text[:start]
    if words.condition.found_in(before) or words.negation.found_in(before):
        return False
    is_cited = not sentence.in_code and is_quoted(sentence.text, start)
    is_disowned = words.ban.found_in(sentence.text) or words.negation.found_in(sentence.text)
    return not ((is_cited and is_disowned) or words.ban.found_in(sentence.lead_in))


def _sentences(skill: Page) -> Iterator[_Sentence]:
    """Those of the prose and of the code, in the order of the file."""
    parts: list[Block | Fence] = [*skill.body.blocks, *skill.body.fences]
    listed, lead_in = {entry.block for entry in skill.body.items}, ""
    for part in sorted(parts, key=lambda part: part.line):
        if isinstance(part, Fence):
            yield from _code_sentences(part, lead_in)
            lead_in = ""
        elif part in listed:
            yield from (_Sentence(one.line, one.text, lead_in) for one in part.sentences)
        else:
            yield from (_Sentence(one.line, one.text, "") for one in part.sentences)
            lead_in = _lead_in(part)


def _code_sentences(fence: Fence, lead_in: str) -> Iterator[_Sentence]:
    for number, line in enumerate(fence.text.split("\n"), fence.line + 1):
        for text in _SENTENCE_END.split(line):
            yield _Sentence(number, text, lead_in, in_code=True)


def _lead_in(block: Block) -> str:
    """`Never do this:` turns the list or code after it into a ban."""
    introduces = block.kind == "heading" or block.plain.endswith((":", "："))
    return excerpt(block.sentences[-1].text, 200) if introduces and block.sentences else ""
