"""Item 2.11: tags and placeholders that a generator left behind."""

import re
from collections import Counter
from collections.abc import Iterator

from qualint.parsing.markdown import Block, Fence
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    item,
    require,
)
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.team import Team
from qualint.rules.team.profile import Vocabulary
from qualint.rules.team.stable_keys import stable_key
from qualint.rules.team.words import excerpt, is_alone_in_brackets, is_quoted
from qualint.wording import counted

_TAG = re.compile(r"<(/?)([\w-]++)(?:\s[^<>]*+)?(?<!/)>")
_QUOTED_VALUE = re.compile(r"""(:\s++)(["'])([^"']*+)\2\s*$""")
_CONTEXT = 80  # characters on either side of a mark that decide whether it is a placeholder
_LINE_START = re.compile(r"[\s#*_>/+-]*+(?:\[[ xX]\]|\d+[.)])?[\s*_]*")
_LABEL_END = re.compile(r"[\s*_]*+(?:[:：].*)?")
_VALUE_END = re.compile(r"[\s*_.。]*")


@item(
    "2.11",
    "leftover",
    summary="A stray closing tag from the generator, or an unfilled `TODO` or `TBD` placeholder.",
    reason="The agents read it as part of their instructions.",
    help="Remove the tag or fill in the placeholder. To mention one, use backticks or quotes.",
    bad={"CLAUDE.md": "# Recipe Team\n\nServings: TBD\n</content>\n"},
    good={"CLAUDE.md": "# Recipe Team\n\nLeave no `TBD` in a recipe.\n"},
)
def leftovers(team: Team) -> ItemResults:
    for page in require(team.all_markdown, "the team has no Markdown files"):
        yield from _leftovers_in(page, team.words)
    files = counted(len(team.all_markdown), "file")
    yield Evidence(f"searched {files} for stray tags and placeholders")


def _leftovers_in(page: Page, words: Vocabulary) -> Iterator[Violation | ManualReview]:
    if "</" not in page.text and not words.unfinished.found_in(page.text):
        return
    blocks = [block for block in _passages(page) if block.line not in page.source.sample_lines]
    yield from _stray_tags(page, blocks, words.stray_tags)
    for block in blocks:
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
        return _QUOTED_VALUE.sub(r"\1\3", line)  # YAML quotes are not a quotation
    return line if line.lstrip().startswith("<") else ""


def _stray_tags(page: Page, blocks: list[Block], names: tuple[str, ...]) -> Iterator[Violation]:
    opened: Counter[str] = Counter()
    tags = ((block, tag) for block in blocks for tag in _TAG.finditer(block.prose))
    for block, tag in tags:
        if tag[2] not in names or is_quoted(block.prose, tag.start()):
            continue
        if tag[1] and not opened[tag[2]]:
            line, key = block.position(tag.start())[0], stable_key("stray-tag", tag[0])
            yield Violation(page.path, line, f"`{tag[0]}` has no opening tag.", key)
        else:
            opened[tag[2]] += -1 if tag[1] else 1


def _unfinished(page: Page, block: Block, words: Vocabulary) -> Iterator[Violation | ManualReview]:
    seen = set()
    for mark in words.unfinished.pattern.finditer(block.prose):
        if is_quoted(block.prose, mark.start()):
            continue
        line, sentence = block.position(mark.start())[0], block.sentence_at(mark.start())
        if _is_unfilled(block.prose, mark):
            message = f"`{mark[0]}` is an unfilled placeholder."
            yield Violation(page.path, line, message, stable_key("placeholder", mark[0]))
        elif sentence.start not in seen:
            seen.add(sentence.start)
            if not (
                words.negation.found_in(sentence.text)
                or words.about_markers.found_in(sentence.text)
            ):
                quote = excerpt(sentence.text)
                message = f'`{mark[0]}` may mark unfinished text: "{quote}"'
                key = stable_key("maybe-unfinished", mark[0], quote)
                yield ManualReview(page.path, line, message, key, sentence.text)


def _is_unfilled(prose: str, mark: re.Match[str]) -> bool:
    before = prose[max(mark.start() - _CONTEXT, 0) : mark.start()].rpartition("\n")[2]
    after = prose[mark.end() : mark.end() + _CONTEXT].partition("\n")[0]
    if _LINE_START.fullmatch(before) and _LABEL_END.fullmatch(after):
        return True
    before = before.rstrip(" \t*_")
    is_value = before.endswith((":", "：")) or (not before and mark.start() <= len("***"))
    return bool(is_value and _VALUE_END.fullmatch(after)) or is_alone_in_brackets(mark)
