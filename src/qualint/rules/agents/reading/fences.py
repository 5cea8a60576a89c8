"""Code fences as their author meant them, which is not always as Markdown pairs them."""

import re
from collections.abc import Iterator

FENCE_LINE = re.compile(r"^([ \t>*+\d.)-]*+)(`{3,}+|~{3,}+)(.*)", re.MULTILINE)


def lines_of_samples(body: str, first_line: int) -> set[int]:
    """The lines within fences, if the file nests one fence in another.

    Unless the outer fence is longer, Markdown ends it with the inner one, and the rest of a sample
    page reads as prose. A fence that names a language can only open, which shows what was meant.
    If the fences do not pair up that way either, one was just left open, and nothing is known.
    """
    lines: set[int] = set()
    start, mark, depth, is_nested = 0, "", 0, False
    for number, its_mark, has_language in _fence_lines(body, first_line):
        if depth == 0:
            start, mark, depth = number, its_mark, 1
        elif its_mark == mark:
            depth += 1 if has_language else -1
            is_nested |= has_language
            if depth == 0:
                lines.update(range(start, number))
    return lines if is_nested and depth == 0 else set()


def _fence_lines(body: str, first_line: int) -> Iterator[tuple[int, str, bool]]:
    for number, line in enumerate(body.split("\n"), first_line):
        if (found := FENCE_LINE.match(line)) and "`" not in found[3]:
            yield number, found[2][0], bool(found[3].strip())
