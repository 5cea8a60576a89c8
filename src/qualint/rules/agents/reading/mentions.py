"""The paths that a Markdown body mentions: links, backticked paths, imports and bare names.

Each finder starts with a search of the raw text, so that most files need no Markdown parse.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

from qualint.rules.agents.facts import Cue, Form, Mention
from qualint.rules.agents.kinds import IMPORTERS, OTHER_TOOLS, SKILLS
from qualint.rules.agents.places import is_explicitly_relative
from qualint.rules.agents.reading.sentences import Sentences, is_placeholder
from qualint.rules.agents.reading.variables import PLUGIN_ROOT, SKILL_DIR, split_variable
from qualint.rules.agents.source import Source
from qualint.rules.agents.vocabulary import words

if TYPE_CHECKING:
    from qualint.parsing.markdown import Block, Link, Markdown

# A backticked path with any other start may describe the user's project.
SKILL_PREFIXES = ("references/", "reference/", "assets/", "../")
WEAK_PREFIXES = ("scripts/", "templates/", "examples/", "resources/")
COMPONENT_PREFIXES = ("skills/", "agents/", "commands/", "rules/")
PROJECT_PREFIXES = tuple(f".claude/{folder}" for folder in (*COMPONENT_PREFIXES, "hooks/"))
_PREFIXES = (*SKILL_PREFIXES, *WEAK_PREFIXES, *COMPONENT_PREFIXES, *PROJECT_PREFIXES)
_INTERPRETERS = ("python", "python3", "bash", "sh", "node")
# After `@`, other endings are mostly decorators and package names.
_IMPORTED_TYPES = words("mdc mdx txt rst json jsonc yaml yml toml py ts tsx js jsx sh sql prisma")

_LOCAL_LINK = re.compile(r"\]\((?!https?:)|^[ \t>]*+\[[^\]\n]++\]:(?! https?:)", re.MULTILINE)
_CODE_PATH = re.compile(
    rf"""(?<!``)`\s*+(?:(?:{"|".join(_INTERPRETERS)})\s++)?["']?(?:\./)?
    (?:\$\{{?CLAUDE_|{"|".join(map(re.escape, _PREFIXES))})""",
    re.VERBOSE,
)
_IMPORT = re.compile(r"@(?<![^\s*_]@)(?<![A-Za-z0-9]_@)((?:[^\s\\\ufffc]|\\ )++)")
_BARE_NAME = re.compile(r"(?<![\w./\\@-])[\w-]++\.md(?![\w/-])")
_ELSEWHERE = re.compile(
    r"[A-Za-z][\w+.-]*+:|[/~\\@]|www\.|[^/@]++@|(?:[\w-]++\.)+(?:com|org|net|io|dev|ai|edu|gov)(?:/|$)"
)
_EXTENSION = re.compile(r"[^/.]\.[A-Za-z][A-Za-z0-9]{0,11}$")
_LINE_SUFFIX = re.compile(r":L?\d[\d,:-]*+$")
_EXPLICIT_ANCHOR = re.compile(r"""\b(?:id|name)=["']([^"'\s]++)|\{#([\w-]++)\}""")
_LONGEST_PATH = 1000


def find_mentions(source: Source) -> list[Mention]:
    found = [*_links(source), *_imports(source)]
    if source.kind not in OTHER_TOOLS:
        found += _code_paths(source)
    if source.kind in SKILLS:
        found += _bare_names(source, {mention.target for mention in found})
    return [mention for mention in found if _is_definite(mention.target)]


def find_anchors(markdown: "Markdown") -> tuple[str, ...]:
    """What may follow `#` in a link to this file, in the form of `anchor_key`."""
    titles = Counter(anchor_key(heading.title) for heading in markdown.headings)
    repeats = (f"{key}{number}" for key, count in titles.items() for number in range(1, count))
    explicit = (anchor_key("".join(pair)) for pair in _EXPLICIT_ANCHOR.findall(markdown.source))
    return (*titles, *repeats, *explicit)


def anchor_key(text: str) -> str:
    """Letters and digits alone: sites differ in what they make of the rest."""
    return "".join(filter(str.isalnum, text.casefold()))


def _is_definite(target: str) -> bool:
    return len(target) <= _LONGEST_PATH and not is_placeholder(split_variable(target)[1])


def _links(source: Source) -> Iterator[Mention]:
    if not _LOCAL_LINK.search(source.body):
        return
    for block in source.markdown.blocks:
        sentences = Sentences(block)
        for link in block.links:
            if (mention := _link(link)) and not sentences.excuses(link.start):
                yield mention
    definitions = (link for link in source.markdown.definitions if not link.text.startswith("^"))
    yield from filter(None, map(_link, definitions))


def _link(link: "Link") -> Mention | None:
    address, _, anchor = link.target.partition("#")
    target = unquote(address.partition("?")[0])
    is_file = _EXTENSION.search(target) or is_explicitly_relative(target)
    if _ELSEWHERE.match(address) or not (is_file or (anchor and not address)):
        return None
    anchor = "" if is_placeholder(anchor) else unquote(anchor)
    return Mention(Form.LINK, target, link.line, link.column, anchor=anchor)


def _code_paths(source: Source) -> Iterator[Mention]:
    if not _CODE_PATH.search(source.body):
        return
    for block in source.markdown.blocks:
        sentences = Sentences(block)
        for span in block.code_spans:
            if (path := _code_path(span.text)) and not _is_in_link(block, span.start):
                yield Mention(Form.CODE, path, span.line, span.column, sentences.cue(span.start))


def _code_path(code: str) -> str | None:
    first, second, *_ = *code.split(None, 2), "", ""
    word = second if first in _INTERPRETERS else first
    word = word[:_LONGEST_PATH].replace('"', "").strip("'").partition("#")[0]
    word = _LINE_SUFFIX.sub("", word).removeprefix("./")
    is_ours = word.startswith(_PREFIXES) or split_variable(word)[0] in (PLUGIN_ROOT, SKILL_DIR)
    return word if is_ours and _EXTENSION.search(word) else None


def _is_in_link(block: "Block", offset: int) -> bool:
    """A link's label is not a reference of its own."""
    before = bisect_right(block.links, offset, key=lambda link: link.start)
    return before > 0 and offset < block.links[before - 1].end


def _imports(source: Source) -> Iterator[Mention]:
    if not any(_imported(found[1], source) for found in _IMPORT.finditer(source.body)):
        return
    for block in source.markdown.blocks:
        sentences = Sentences(block)
        for found in _IMPORT.finditer(block.prose):
            if target := _imported(found[1], source):
                # The client imports from an example like from any other sentence.
                cue = Cue.EXAMPLE if sentences.is_optional(found.start()) else Cue.NONE
                yield Mention(Form.IMPORT, target, *block.position(found.start()), cue)


def _imported(written: str, source: Source) -> str | None:
    path = re.split(r"[#，。、；：）]|\]\(", written.replace("\\ ", " "), maxsplit=1)[0]
    path = path.rstrip(".,:;!?)*_\"'")
    if path.startswith(("/", "~", "@")) or "://" in path:
        return None
    if path.endswith(".md") or is_explicitly_relative(path):
        return path
    is_file = "." in path and path.rpartition(".")[2] in _IMPORTED_TYPES
    return path if is_file and source.kind in IMPORTERS else None


def _bare_names(source: Source, seen: set[str]) -> Iterator[Mention]:
    """The first use of each name. Fences count too: they list the skill's files."""
    for number, line in enumerate(source.body.split("\n"), source.body_line):
        for found in _BARE_NAME.finditer(line) if ".md" in line else ():
            if found[0] not in seen:
                seen.add(found[0])
                yield Mention(Form.BARE, found[0], number, found.start() + 1)
