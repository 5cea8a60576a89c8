"""Items 5.9 and 5.10, which check single sentences: urgent words and uncertainty triggers."""

import re
from collections.abc import Iterator
from unicodedata import east_asian_width

from qualint.parsing.markdown import Block, Markdown
from qualint.rules.team import examples
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    agents_of,
    item,
    require,
)
from qualint.rules.team.model.attribution import attributions
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.team import Team
from qualint.rules.team.model.text import Text, is_empty, is_placeholder, labels
from qualint.rules.team.profile import Profile, Vocabulary
from qualint.rules.team.stable_keys import stable_key
from qualint.rules.team.words import excerpt, is_alone_in_brackets, is_quoted
from qualint.wording import counted

_SLOT = re.compile(r"\{[^{}]*\}")
_SPACED_WORD = re.compile(r"\w\S*")


@item(
    "5.9",
    "urgent-style",
    summary="CRITICAL, MUST, ALWAYS or NEVER in a sentence about style.",
    reason="Models over-apply instructions in capitals, and real safety warnings get lost.",
    help="Use lower case. Keep capitals for data loss, security and destructive actions.",
    bad={"CLAUDE.md": "NEVER use emoji in a recipe.\n"},
    good={"CLAUDE.md": "Use no emoji in a recipe. NEVER delete the user's notes.\n"},
)
def urgency(team: Team) -> ItemResults:
    copied = {
        one.skill for one in attributions(team) if one.is_external or team.licence_of(one.skill)
    }
    pages = require(
        [page for page in team.pages if page not in copied],
        "the team has no files except external skills",
    )
    for page in pages:
        yield from _urgent_words(page, team.words)
    yield Evidence(f"searched {counted(len(pages), 'file')} for urgent words")


def _urgent_words(page: Page, words: Vocabulary) -> Iterator[Violation | ManualReview]:
    for block in (block for block in page.body.blocks if words.urgent.found_in(block.source)):
        first_hits = {
            block.sentence_at(hit.start()).start: hit for hit in reversed(_hits(block, words))
        }
        for hit in reversed(first_hits.values()):
            sentence, line = block.sentence_at(hit.start()), block.position(hit.start())[0]
            if words.safety.found_in(sentence.text):
                continue
            word, quote = hit[0], excerpt(sentence.text)
            if style := words.style.pattern.search(block.prose[sentence.start : sentence.end]):
                message = f'`{word}` is used for a style preference ({style[0]}): "{quote}"'
                key = stable_key("urgent-style", word, style[0], quote)
                yield Violation(page.path, line, message, key)
            else:
                message = f'`{word}` is used with no clear safety reason: "{quote}"'
                key = stable_key("urgent-word", word, quote)
                yield ManualReview(page.path, line, message, key, sentence.text)


def _hits(block: Block, words: Vocabulary) -> list[re.Match[str]]:
    """Labels and quotations are left out."""
    prose = block.prose
    if block.kind == "cell" and words.urgent.pattern.fullmatch(block.plain):
        return []
    in_file = enumerate(block.file_lines[block.line - 1 : block.end_line], block.line)
    graded = {number for number, line in in_file if words.grades.found_in(line)}
    return [
        hit
        for hit in words.urgent.pattern.finditer(prose)
        if not (
            block.position(hit.start())[0] in graded
            or is_alone_in_brackets(hit)
            or is_quoted(prose, hit.start())
        )
    ]


@item(
    "5.10",
    "trigger-missing",
    summary="An Uncertainty Protocol that is missing or empty, or whose trigger is a placeholder.",
    reason="An agent that is not told when to stop and ask will guess.",
    help="Add `Trigger conditions:` with a situation that the agent can recognise.",
    bad={"+agents/lead.md": examples.section("Uncertainty Protocol", "Trigger: {condition}")},
    good={
        "+agents/lead.md": examples.section(
            "Uncertainty Protocol", "Trigger: the request gives no number of guests."
        )
    },
)
def concrete_triggers(team: Team) -> ItemResults:
    agents = [agent for agent in agents_of(team) if not agent.is_tier_1]
    yield from filter(None, (_check_trigger(agent, team.profile) for agent in agents))
    yield Evidence(f"the triggers of {counted(len(agents), 'agent')} above Tier 1")


def _check_trigger(agent: Page, profile: Profile) -> Violation | ManualReview | None:
    name = profile.sections.uncertainty
    section, line = agent.section(name), agent.section_line(name)
    if section is None or is_empty(section):
        state = "empty" if section else "missing"
        message = f"The section `{name}` is {state}."
        return Violation(agent.path, line, message, stable_key(state, name))
    triggers = list(_triggers(section, profile))
    if not triggers:
        message = f"No trigger condition was found in `{name}`."
        key = stable_key("no-trigger", name)
        return ManualReview(agent.path, line, message, key, section.source)
    written = [t for t in triggers if not is_placeholder(t.text, profile.words.unfinished)]
    if not written:
        message = "The trigger is empty or an unfilled placeholder."
        return Violation(agent.path, triggers[0].line, message, stable_key("blank-trigger"))
    if any(_is_concrete(trigger.text, profile) for trigger in written):
        return None
    quote = excerpt(written[0].text)
    message, key = f'The trigger "{quote}" may be too vague.', stable_key("vague-trigger", quote)
    return ManualReview(agent.path, written[0].line, message, key, section.source)


def _triggers(section: Markdown, profile: Profile) -> Iterator[Text]:
    for label in labels(section, profile.fields.trigger):
        yield Text(label.line, label.value)
    for block in section.blocks:
        lines = block.text.split("\n")
        for index, line in enumerate(lines):
            if block.kind != "heading" and profile.words.trigger_start.starts(line.lstrip(" *_")):
                wrapped = (
                    [] if line.rstrip().endswith((".", "。")) else lines[index + 1 : index + 2]
                )
                yield Text(block.line + index, " ".join([line, *wrapped]))


def _is_concrete(trigger: str, profile: Profile) -> bool:
    text, limits = _SLOT.sub(" ", trigger), profile.limits
    wide = [letter for letter in text if letter.isalpha() and east_asian_width(letter) == "W"]
    words = _SPACED_WORD.findall(text.translate(dict.fromkeys(map(ord, wide), " ")))
    is_long = len(words) >= limits.trigger_words or len(wide) >= limits.trigger_characters
    return is_long and not profile.words.vague.found_in(text)
