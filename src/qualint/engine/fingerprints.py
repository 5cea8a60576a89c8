"""Identifies a finding's location by the words around it, in any language.

Formatters change spaces, quotes, brackets and line breaks, and leave the words as they are.
Baselines store these values: a change here needs a new baseline version.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise, takewhile

from qualint.model import Anchor, Finding
from qualint.parsing.patterns import regex
from qualint.workspace.text import indent_of

_CODE_WORDS = 8
_CONTEXT_WORDS = 12
_LINES_NEARBY = 30
_LINES_UP_TO_OWNER = 1000
_LINE_WIDTH = 2000
_DEFINITION_WIDTH = 200
_LONGEST_DEFINITION = 3000
_SKETCH_BYTES = 16
_LEAST_SHARED_BYTES = 4  # about 3 in 1,000 pairs of long functions in one project share as many

# String prefixes are ignored, since formatters drop `u` and lowercase `F`.
_WORD = regex(r"""(?<![\w"'])(?i:[bfrtu]{1,2})(?=["'])|(\w+)""")
_COMMENT = regex(r"(?:^|\s)(?:#|//)(?:\s.*|$)")
_STRING = regex(r""""[^"\n]*"|'[^'\n]*'""")
_TRIPLE_QUOTED = r"""(?:"{3}(?:\\.|[^\\])*?(?:"{3}|\Z)|'{3}(?:\\.|[^\\])*?(?:'{3}|\Z))"""
_QUOTED = r""""(?:\\.|[^\\"\n])*+"?|'(?:\\.|[^\\'\n])*+'?"""
# Strings are matched so that a `#` or `//` inside one is skipped. `prose` is left out.
_PYTHON_TEXT = rf"(?P<prose>#[^\n]*|(?<=:\n)[ \t]*+r?{_TRIPLE_QUOTED})|{_TRIPLE_QUOTED}|{_QUOTED}"
_SCRIPT_TEXT = rf"(?P<prose>(?<!\S)//[^\n]*|/\*[\s*].*?(?:\*/|\Z))|`(?:\\.|[^\\`])*+`|{_QUOTED}"
# Where an expression may end: a line break does not end one that the next line continues.
_BOUNDARY = regex(
    r"[(\[{)\]},;]|\n(?![ \t]*(?:[.?:+%]|&&|\|\||(?:and|or|if|else)\b.*[^:{]$))", re.M
)
_DEFINITION = regex(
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
    owner = finding.subject or _owner(lines, index, is_prose)
    code = " ".join(_first_expression(following))
    return Anchor(owner, code, f"{_digest(before)}-{_digest(after)}")


def words_in_definition(lines: Sequence[str], finding: Finding, is_python: bool) -> list[str]:
    """Those of the function that starts at the finding. Empty if its end cannot be found."""
    if not 0 < finding.line <= len(lines):
        return []
    end = finding.end_line + 1 if finding.end_line else finding.line + _LONGEST_DEFINITION
    first, *rest = lines[finding.line - 1 : end]
    text = "\n".join([first[finding.column - 1 :], *rest])
    kept = re.sub(_PYTHON_TEXT if is_python else _SCRIPT_TEXT, _as_code, text, flags=re.S).split(
        "\n"
    )
    margin = indent_of(first)
    body = list(takewhile(lambda line: not _ends_definition(line, margin), kept[1:]))
    if finding.rule == "function-too-long" and len(body) + 2 < (finding.measure or 0):
        return []
    return list(filter(None, _WORD.findall("\n".join([kept[0], *body]))))


def sketch(words: Iterable[str]) -> str:
    """A MinHash of the pairs of words: the more code two functions share, the more bytes do."""
    # A method that becomes a function loses its receiver.
    kept = [word for word in words if word not in ("self", "this")]
    pairs = (" ".join(pair).encode("utf-8", "replace") for pair in pairwise(kept))
    lowest = {h % _SKETCH_BYTES: h for h in sorted(map(zlib.crc32, pairs), reverse=True)}
    if len(lowest) * 2 <= _SKETCH_BYTES:
        return ""
    # 0 marks a byte that no pair fell into.
    return bytes(1 + lowest[n] % 255 if n in lowest else 0 for n in range(_SKETCH_BYTES)).hex()


def most_alike(new: Mapping[int, str], old: Mapping[int, str]) -> list[tuple[float, int, int]]:
    """How much each two related sketches share, and their keys. The closest come first."""
    holders = defaultdict(list)
    for key, body in old.items() if any(new.values()) else ():
        for part in _parts(body):
            holders[part].append(key)
    alike = []
    for number, body in new.items():
        parts = _parts(body)
        for key, shared in Counter(key for part in parts for key in holders[part]).items():
            if shared >= _LEAST_SHARED_BYTES:
                alike.append((shared / len(parts), number, key))
    return sorted(alike, key=lambda each: (-each[0], each))


def _parts(body: str) -> list[tuple[int, str]]:
    return [(n, body[n : n + 2]) for n in range(0, len(body), 2) if body[n : n + 2] != "00"]


def _as_code(found: re.Match[str]) -> str:
    """Comments and docstrings lose their words, and no line of a string looks like a dedent."""
    text = found.group()
    if found["prose"]:
        return "\n" * text.count("\n")
    return text.replace("\n", "\n)")


def _ends_definition(line: str, margin: int) -> bool:
    code = line.strip()
    if not code or indent_of(line) > margin or code[0] in ")]>{":
        return False
    return code[0] != "}" or not code.endswith(("{", "(", "=>"))  # `}: Props) {` ends a signature


def defines(lines: Iterable[str], name: str) -> bool:
    """True when in doubt, so that the entry of a fixed finding does not hide a new one."""
    word = re.escape(name)
    definition = re.compile(
        rf"\b(?:def|class|function|async|static|private|public)[\s*]+{word}\b"
        rf"|\b{word}\s*[:=]|^\s*{word}\s*[(<].*[{{(]\s*$"
    )
    return any(definition.search(line[:_DEFINITION_WIDTH]) for line in lines if name in line)


def _digest(words: Iterable[str]) -> str:
    return f"{zlib.crc32(' '.join(words).encode('utf-8', 'replace')):08x}"[:6]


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


def _owner(lines: Sequence[str], index: int, is_prose: bool) -> str:
    if is_prose:
        return _heading_above(lines, index)
    return ".".join(reversed(list(_definitions_around(lines, index))))


def _heading_above(lines: Sequence[str], index: int) -> str:
    heading = next((line for line in _lines_above(lines, index) if line.startswith("#")), "")
    return " ".join(_words(heading.lstrip("#"))[:_CODE_WORDS])


def _definitions_around(lines: Sequence[str], index: int) -> Iterator[str]:
    """Innermost first: the one on this line, and each above that is indented less."""
    indent = indent_of(lines[index]) + 1
    for line in _lines_above(lines, index + 1):
        if indent_of(line) >= indent or not line.lstrip()[:1].isalpha():
            continue
        indent = indent_of(line)
        if found := _DEFINITION.search(line[:_DEFINITION_WIDTH]):
            yield next(filter(None, found.groups()))
        if not indent:
            return
