"""Paths into `.claude/` that a text names."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from qualint.parsing.markdown import CODE_MASK, Block, Markdown
from qualint.rules.team.item import Doubt, Fault
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.team import Team
from qualint.wording import did_you_mean

_PATTERN_MARKS = re.compile(r"[{<*$\[…]|\.\.\.")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]*$")
_END = re.compile(r"[\s`'\"()\],;|>#?!:=→，。、；：（）「」—]")
_END_IN_PROSE = re.compile(r"(?<=[A-Za-z0-9])[^\x00-\x7f]")  # Chinese may follow without a space
_LONGEST = 300


class Reference(NamedTuple):
    line: int
    path: str  # relative to `.claude/`
    is_example: bool


@cache
def _start(folder: str) -> re.Pattern[str]:
    lead = r"(?<![A-Za-z0-9/\\.~$}>-])(?<![A-Za-z0-9]_)(?:\.\.?/){0,9}(?:\.claude/)?"
    return re.compile(rf"{lead}(?P<folder>{folder}/)")


def references(team: Team, part: Markdown, folder: str) -> Iterator[Reference]:
    """Paths that start with the folder. Patterns, phrases and parts of longer paths are none."""
    for block in part.blocks:
        in_links = _link_parts(block) if f"{folder}/" in block.text else {}
        for found in _start(folder).finditer(block.text):
            start = found.start("folder")
            in_code = block.prose[start] == CODE_MASK
            path, place = _path_at(block.text, found, in_code), in_links.get(start)
            is_marked = (
                in_code or place == "target" or path.endswith("/") or _EXTENSION.search(path)
            )
            if is_marked and place != "web label" and not _PATTERN_MARKS.search(path):
                lead = block.text[max(block.sentence_at(start).start, start - _LONGEST) : start]
                is_example = team.words.example_cue.found_in(lead)
                yield Reference(block.position(start)[0], unquote(path), is_example)


def _link_parts(block: Block) -> dict[int, str]:
    parts: dict[int, str] = {}
    for link in block.links:
        if "://" in link.target:
            parts |= dict.fromkeys(range(link.start, link.end), "web label")
        else:
            parts |= dict.fromkeys(range(link.start + len(link.text), link.end), "target")
    return parts


def _path_at(text: str, found: re.Match[str], in_code: bool) -> str:
    start = found.start("folder")
    path = _END.split(text[start : start + _LONGEST], maxsplit=1)[0]
    if in_code:
        return path
    path = _END_IN_PROSE.split(path, maxsplit=1)[0]
    is_pattern = path.endswith(("...", "/*", "-*"))
    return path if is_pattern else path.rstrip(".*_")


def dead_references(team: Team, page: Page, found: list[Reference]) -> Iterator[Fault | Doubt]:
    repository = team.repository
    missing = [one for one in found if not repository.exists(team.path(one.path))]
    ignored = repository.ignored(team.path(one.path) for one in missing) if missing else set()
    for line, path, is_example in missing:
        target = team.path(path).rstrip("/")
        if team.path(path) in ignored or repository.is_opaque(target):
            yield Doubt(page.path, line, f"`{path}` is ignored by git, or outside the repository.")
        elif is_example:
            yield Doubt(page.path, line, f"`{path}` does not exist, but may be only an example.")
        else:
            message = f"`{path}` is not in `.claude/`.{_hint(team, path)}"
            yield Fault(page.path, line, message, (target,), path)


def _hint(team: Team, path: str) -> str:
    """Only a file that has moved, or whose path is all but the same."""
    top, _, rest = path.partition("/")
    known = [other.removeprefix(team.path(top, "")) for other in team.tree[top]]
    name = rest.rpartition("/")[2]
    moved = [other for other in known if other.rpartition("/")[2] == name != "SKILL.md"]
    alike = [other for other in known if other[:3].lower() == rest[:3].lower()]
    return did_you_mean(path, [f"{top}/{other}" for other in moved or alike])
