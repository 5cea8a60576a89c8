"""Item 2.11: what a generator leaves behind, told apart from text about such things."""

import re
from collections import Counter
from collections.abc import Iterator

from qualint.parsing.markdown import Block, Fence
from qualint.rules.team.item import Doubt, Fault
from qualint.rules.team.profile import Vocabulary
from qualint.rules.team.reading.page import Page
from qualint.rules.team.words import excerpt, is_alone_in_brackets, is_quoted

_TAG = re.compile(r"<(/?)([\w-]++)(?:\s[^<>]*+)?(?<!/)>")
_QUOTED_VALUE = re.compile(r"""(:\s++)(["'])([^"']*+)\2\s*$""")
_CONTEXT = 80  # characters on either side of a mark that decide whether it is a slot
_LINE_START = re.compile(r"[\s#*_>/+-]*+(?:\[[ xX]\]|\d+[.)])?[\s*_]*")
_LABEL_END = re.compile(r"[\s*_]*+(?:[:：].*)?")
_VALUE_END = re.compile(r"[\s*_.。]*")


def leftovers_in(page: Page, words: Vocabulary) -> Iterator[Fault | Doubt]:
    if "</" in page.text:
        yield from _stray_tags(page, words.stray_tags)
    if words.unfinished.found_in(page.text):
        for block in _passages(page):
            yield from _unfinished(page, block, words)


def _passages(page: Page) -> list[Block]:
    """The prose and its comments, the frontmatter, and tags indented like code."""
    body = page.body
    parts: list[Block | Fence] = [*body.blocks, *body.fences]
    covered = {number for part in parts for number in range(part.line, part.end_line + 1)}
    others = ((n, line) for n, line in enumerate(body.lines, 1) if n not in covered)
    more = [(note.line, note.text) for block in body.blocks for note in block.comments]
    more += [(number, _as_prose(line, number < body.first_line)) for number, line in others]
    extra = [Block("paragraph", text, number, body.lines) for number, text in more if text]
    return sorted([*body.blocks, *extra], key=lambda block: block.line)


def _as_prose(line: str, in_frontmatter: bool) -> str:
    if in_frontmatter:
        return _QUOTED_VALUE.sub(r"\1\3", line)  # YAML's quotes cite nothing
    return line if line.lstrip().startswith("<") else ""


def _stray_tags(page: Page, names: tuple[str, ...]) -> Iterator[Fault]:
    opened: Counter[str] = Counter()
    tags = ((block, tag) for block in _passages(page) for tag in _TAG.finditer(block.prose))
    for block, tag in tags:
        if tag[2] not in names or is_quoted(block.prose, tag.start()):
            continue
        if tag[1] and not opened[tag[2]]:
            yield Fault(page.path, block.position(tag.start())[0], f"`{tag[0]}` closes nothing.")
        else:
            opened[tag[2]] += -1 if tag[1] else 1


def _unfinished(page: Page, block: Block, words: Vocabulary) -> Iterator[Fault | Doubt]:
    judged = set()
    for mark in words.unfinished.pattern.finditer(block.prose):
        if is_quoted(block.prose, mark.start()):
            continue
        line, sentence = block.position(mark.start())[0], block.sentence_at(mark.start())
        if _is_slot(block.prose, mark):
            yield Fault(page.path, line, f"`{mark[0]}` stands where text should be.")
        elif sentence.start not in judged:
            judged.add(sentence.start)
            if not (
                words.negation.found_in(sentence.text)
                or words.about_markers.found_in(sentence.text)
            ):
                message = f'`{mark[0]}` may mark unfinished text: "{excerpt(sentence.text)}"'
                yield Doubt(page.path, line, message, sentence.text)


def _is_slot(prose: str, mark: re.Match[str]) -> bool:
    before = prose[max(mark.start() - _CONTEXT, 0) : mark.start()].rpartition("\n")[2]
    after = prose[mark.end() : mark.end() + _CONTEXT].partition("\n")[0]
    if _LINE_START.fullmatch(before) and _LABEL_END.fullmatch(after):
        return True
    before = before.rstrip(" \t*_")
    is_value = before.endswith((":", "：")) or (not before and mark.start() <= len("***"))
    return bool(is_value and _VALUE_END.fullmatch(after)) or is_alone_in_brackets(mark)
