"""Paths into `.claude/` that a text names."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

from qualint.parsing.markdown import CODE_MASK, Block, Markdown
from qualint.rules.team.item import Doubt, Fault
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.team import Team
from qualint.wording import did_you_mean
from qualint.workspace.scope import parents

_PATTERN_MARKS = re.compile(r"[{<*$\[…]|\.\.\.")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]*$")
_END = re.compile(r"[\s`'\"()\],;|>#?!:=→，。、；：（）「」—]")
_END_IN_PROSE = re.compile(r"(?<=[A-Za-z0-9])[^\x00-\x7f]")  # Chinese may follow without a space
_LONGEST = 300


class Reference(NamedTuple):
    line: int
    path: str  # relative to `.claude/`


@cache
def _start(folder: str) -> re.Pattern[str]:
    lead = r"(?<![A-Za-z0-9/\\.~$}>-])(?<![A-Za-z0-9]_)(?:\.\.?/){0,9}(?:\.claude/)?"
    return re.compile(rf"{lead}(?P<folder>{folder}/)")


def references(part: Markdown, folder: str) -> Iterator[Reference]:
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
                yield Reference(block.position(start)[0], unquote(path))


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
    # A pattern for a folder matches only what is known to be one, so a file in it is asked too.
    probes = {one: (team.path(one.path), team.path(one.path, "file")) for one in missing}
    ignored = repository.ignored(chain.from_iterable(probes.values()))
    for (line, path), asked in probes.items():
        target = team.path(path).rstrip("/")
        if repository.is_opaque(target):
            yield Doubt(page.path, line, f"`{path}` lies outside the repository.")
        elif ignored.intersection(asked):
            # Each user installs it, so a fresh clone that lacks it is not at fault.
            if not _is_on_disk(team, target):
                yield Doubt(page.path, line, f"`{path}` is not here, and git ignores it.")
        else:
            message = f"`{path}` is not in `.claude/`.{_hint(team, path)}"
            yield Fault(page.path, line, message, (target,), path)


def _is_on_disk(team: Team, target: str) -> bool:
    unlisted = team.repository.unlisted_files(posixpath.dirname(target))
    return any(path == target or target in parents(path) for path in unlisted)


def _hint(team: Team, path: str) -> str:
    """Only a file that has moved, or whose path is all but the same."""
    top, _, rest = path.partition("/")
    known = [other.removeprefix(team.path(top, "")) for other in team.tree[top]]
    name = rest.rpartition("/")[2]
    moved = [other for other in known if other.rpartition("/")[2] == name != "SKILL.md"]
    alike = [other for other in known if other[:3].lower() == rest[:3].lower()]
    return did_you_mean(path, [f"{top}/{other}" for other in moved or alike])
