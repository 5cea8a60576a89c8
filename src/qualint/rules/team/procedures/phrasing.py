"""Items 5.9 and 5.10, which judge single sentences: urgent words, and triggers."""

import re
from collections.abc import Iterator
from unicodedata import east_asian_width

from qualint.parsing.markdown import Block, Markdown
from qualint.rules.team.item import Doubt, Fault
from qualint.rules.team.profile import Profile, Vocabulary
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.text import Text, is_empty, is_placeholder, labels
from qualint.rules.team.words import excerpt, is_alone_in_brackets, is_quoted

_SLOT = re.compile(r"\{[^{}]*\}")
_SPACED_WORD = re.compile(r"\w\S*")


def urgent_words(page: Page, words: Vocabulary) -> Iterator[Fault | Doubt]:
    for block in (block for block in page.body.blocks if words.urgent.found_in(block.source)):
        first_hits = {
            block.sentence_at(hit.start()).start: hit for hit in reversed(_hits(block, words))
        }
        for hit in reversed(first_hits.values()):
            sentence, line = block.sentence_at(hit.start()), block.position(hit.start())[0]
            if words.safety.found_in(sentence.text):
                continue
            quote = f'"{excerpt(sentence.text)}"'
            if style := words.style.pattern.search(block.prose[sentence.start : sentence.end]):
                yield Fault(page.path, line, f"`{hit[0]}` is spent on style ({style[0]}): {quote}")
            else:
                yield Doubt(page.path, line, f"`{hit[0]}` in {quote}", sentence.text)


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


def trigger_note(agent: Page, profile: Profile) -> Fault | Doubt | None:
    name = profile.sections.uncertainty
    section, line = agent.section(name), agent.section_line(name)
    if section is None or is_empty(section):
        return Fault(agent.path, line, f"`{name}` is {'empty' if section else 'missing'}.")
    triggers = list(_triggers(section, profile))
    if not triggers:
        return Doubt(agent.path, line, f"No trigger was recognised in `{name}`.", section.source)
    written = [t for t in triggers if not is_placeholder(t.text, profile.words.unfinished)]
    if not written:
        return Fault(agent.path, triggers[0].line, "The trigger is not filled in.")
    if any(_is_concrete(trigger.text, profile) for trigger in written):
        return None
    message = f'"{excerpt(written[0].text)}" may be too vague a trigger.'
    return Doubt(agent.path, written[0].line, message, section.source)


def _triggers(section: Markdown, profile: Profile) -> Iterator[Text]:
    for label in labels(section, profile.fields.trigger):
        yield Text(label.line, label.value)
    for block in section.blocks:
        lines = block.text.split("\n")
        for index, line in enumerate(lines):
            if block.kind != "heading" and profile.words.trigger_start.open(line.lstrip(" *_")):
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
