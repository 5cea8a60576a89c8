"""Naming a finding's place by the words around it, in any language.

Formatters change spaces, quotes, brackets and line breaks, and leave the words as they are.
Baselines store these values: a change here needs a new baseline version.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from qualint.model import Anchor, Finding

_CODE_WORDS = 8
_CONTEXT_WORDS = 12
_LINES_NEARBY = 30
_LINES_UP_TO_OWNER = 1000
_LINE_WIDTH = 2000

# A string's prefix is no word: formatters drop `u` and lower `F`.
_WORD = re.compile(r"""\b[A-Za-z]{1,2}(?=["'])|(\w+)""")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//)(?:\s.*|$)")
_STRING = re.compile(r""""[^"\n]*"|'[^'\n]*'""")
# Where an expression may end: a line break ends none that the next line goes on with.
_BOUNDARY = re.compile(
    r"[(\[{)\]},;]|\n(?![ \t]*(?:[.?:+%]|&&|\|\||(?:and|or|if|else)\b.*[^:]$))", re.M
)
_DEFINITION = re.compile(
    r"\b(?:def|class|function)[\s*]+([\w$]+)"
    r"|^\s*(?:export\s+)?(?:const|let|var)\s+([\w$]+)"
    r"|^\s*(?:(?:public|private|protected|static|async|get|set)\s+)*"
    r"(?!(?:if|for|while|switch|catch|with|return)\b)([\w$]+)\s*\([^()]*\)[^(){}]*\{\s*$"
)


def anchor_at(lines: Sequence[str], finding: Finding, is_prose: bool) -> Anchor:
    index = finding.line - 1
    if not 0 <= index < len(lines):
        return Anchor(finding.subject)
    start = max(finding.column - 1, 0)
    following = [
        lines[index][start : start + _LINE_WIDTH],
        *lines[index + 1 : index + _LINES_NEARBY],
    ]
    preceding = [
        *lines[max(index - _LINES_NEARBY, 0) : index],
        lines[index][max(start - _LINE_WIDTH, 0) : start],
    ]
    after = islice((word for line in following for word in _words(line)), _CONTEXT_WORDS)
    before = islice(
        (w for line in reversed(preceding) for w in reversed(_words(line))), _CONTEXT_WORDS
    )
    context = zlib.crc32(" ".join([*before, "|", *after]).encode("utf-8", "replace"))
    owner = _heading_above(lines, index) if is_prose else _definition_around(lines, index)
    return Anchor(
        finding.subject or owner, " ".join(_first_expression(following)), f"{context:08x}"
    )


def _words(line: str) -> list[str]:
    return list(filter(None, _WORD.findall(_COMMENT.sub("", line[:_LINE_WIDTH]))))


def _first_expression(lines: Iterable[str]) -> list[str]:
    text = "\n".join(
        _COMMENT.sub("", line[:_LINE_WIDTH]) for line in islice(lines, _CODE_WORDS + 2)
    )
    masked = _STRING.sub(lambda found: "_" * len(found.group()), text)
    depth, end = 0, len(text)
    for mark in _BOUNDARY.finditer(masked):
        depth += (mark.group() in "([{") - (mark.group() in ")]}")
        if depth < 0 or mark.group() == "{" or (depth == 0 and mark.group() in ",;\n"):
            end = mark.start()
            break
    return list(filter(None, _WORD.findall(text[:end])))[:_CODE_WORDS]


def _lines_above(lines: Sequence[str], index: int) -> Iterator[str]:
    return reversed(lines[max(index - _LINES_UP_TO_OWNER, 0) : index])


def _heading_above(lines: Sequence[str], index: int) -> str:
    heading = next((line for line in _lines_above(lines, index) if line.startswith("#")), "")
    return " ".join(_words(heading.lstrip("#"))[:_CODE_WORDS])


def _definition_around(lines: Sequence[str], index: int) -> str:
    """The nearest definition above that is indented less."""
    indent = len(lines[index]) - len(lines[index].lstrip())
    for line in _lines_above(lines, index) if indent else ():
        code = line.lstrip()
        if len(line) - len(code) >= indent or not code[:1].isalpha():
            continue
        if found := _DEFINITION.search(line[:200]):
            return next(filter(None, found.groups()))
        indent = max(len(line) - len(code), 1)
    return ""
