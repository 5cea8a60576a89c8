"""Item 5.4: the entry skill makes the main session the coordinator, instead of spawning one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qualint.parsing.markdown import Block, Fence
from qualint.rules import policy
from qualint.rules.agents.extract.fields import entries, parse_permission_rule
from qualint.rules.team import examples
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    coordinator_of,
    from_policy,
    item,
    require,
)
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.roster import Agent
from qualint.rules.team.model.team import Team
from qualint.rules.team.stable_keys import stable_key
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


_LEAD = {"+agents/lead.md": "# Lead\n"}


@item(
    "5.4",
    "entry-skill",
    summary="An entry skill with missing fields, or one that spawns the coordinator as a subagent.",
    reason="A coordinator that runs as a subagent can neither dispatch agents nor ask the user.",
    help="Set the three fields. Tell the session to read and adopt the coordinator's file.",
    bad={**_LEAD, "+skills/boss/SKILL.md": examples.ENTRY_FIELDS + "Spawn the coordinator.\n"},
    good={
        **_LEAD,
        "+skills/boss/SKILL.md": examples.ENTRY_FIELDS + "Read `agents/lead.md` and adopt it.\n",
    },
)
def entry_adopts(team: Team) -> ItemResults:
    skill = require(team.entry_skill, "the entry skill is missing (see 1.7)")
    lead = coordinator_of(team)
    yield from _check_fields(team, skill)
    yield from _check_spawning(team, skill, lead)
    yield from _check_adoption(team, skill, lead)
    yield Evidence(f"the fields of {skill.path}, and how it starts `{lead.stem}`")


def _check_fields(team: Team, skill: Page) -> Iterator[Violation | ManualReview]:
    if skill.frontmatter_error:
        message = "The frontmatter is invalid (see 2.7), so its fields were not checked."
        yield ManualReview(skill.path, 1, message, stable_key("invalid-frontmatter"))
        return
    if str(skill.field(_USER_ONLY)).lower() not in _TRUE:
        message, key = f"`{_USER_ONLY}` must be `true`.", stable_key("not-true", _USER_ONLY)
        yield Violation(skill.path, skill.field_line(_USER_ONLY), message, key)
    rules = (parse_permission_rule(entry) for _, entry in entries(skill.source, "allowed-tools"))
    tools, line = {rule.tool for rule in rules if rule}, skill.field_line("allowed-tools")
    for tool in team.profile.fields.entry_tools:
        if tool not in tools:
            message = f"`allowed-tools` does not include `{tool}`."
            yield Violation(skill.path, line, message, stable_key("no-entry-tool", tool))
    missing = policy.missing_fields(skill.frontmatter, team.profile.fields.entry_skill)
    yield from from_policy(skill, missing)


def _check_adoption(team: Team, skill: Page, lead: Agent) -> Iterator[Violation | ManualReview]:
    in_examples = skill.lines_under(team.sections.examples)
    said = [sentence for sentence in _sentences(skill) if sentence.line not in in_examples]
    text = "\n".join(sentence.text for sentence in said)
    naming = next((sentence for sentence in said if lead.is_named_as_file(sentence.text)), None)
    if naming is None:
        message = f"The skill does not mention the coordinator's file, {lead.path}."
        key = stable_key("lead-not-read", lead.path)
        yield Violation(skill.path, skill.body.first_line, message, key, team.deleted("agents"))
    elif not team.words.adopt.found_in(text):
        message = f"The skill mentions {lead.file_name}, but does not say to {team.words.adopt} it."
        key = stable_key("lead-not-adopted", lead.file_name, team.words.adopt)
        yield ManualReview(skill.path, naming.line, message, key, text)


def _check_spawning(team: Team, skill: Page, lead: Agent) -> Iterator[Violation | ManualReview]:
    words = team.words
    for sentence in _sentences(skill):
        line, text = sentence.line, sentence.text
        mentions = [match for match, agent in team.roster.names.mentions(text) if agent is lead]
        offset = _spawn_offset(team, text, mentions)
        may_spawn = offset is not None or (mentions and words.spawn.found_in(text))
        if offset is not None and _is_instruction(team, sentence, offset):
            message = f'This spawns the coordinator as a subagent: "{excerpt(text)}"'
            yield Violation(skill.path, line, message, stable_key("spawns", excerpt(text)))
        elif may_spawn and not words.negation.found_in(text):
            message = f'This may spawn the coordinator as a subagent: "{excerpt(text)}"'
            key = stable_key("maybe-spawns", excerpt(text))
            yield ManualReview(skill.path, line, message, key, text)


def _spawn_offset(team: Team, text: str, mentions: list[re.Match[str]]) -> int | None:
    """Where `spawn the NAME` or `subagent_type: NAME` starts."""
    names = {match.start() for match in mentions if not text.startswith(_OWNS, match.end())}
    verbs = (
        (verb, _ARTICLE.match(text, verb.end())) for verb in team.words.spawn.pattern.finditer(text)
    )
    starts = [verb.start() for verb, article in verbs if article and article.end() in names]
    starts += [key.start() for key in _SUBAGENT_TYPE.finditer(text) if key.end() in names]
    return min(starts, default=None)


def _is_instruction(team: Team, sentence: _Sentence, start: int) -> bool:
    words, before = team.words, sentence.text[:start]
    if words.condition.found_in(before) or words.negation.found_in(before):
        return False
    is_cited = not sentence.in_code and is_quoted(sentence.text, start)
    is_rejected = words.ban.found_in(sentence.text) or words.negation.found_in(sentence.text)
    return not ((is_cited and is_rejected) or words.ban.found_in(sentence.lead_in))


def _sentences(skill: Page) -> Iterator[_Sentence]:
    """The sentences of both prose and code, in file order."""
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
