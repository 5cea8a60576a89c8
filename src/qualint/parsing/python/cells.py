"""A notebook's code cells as one Python module, so that imports and names carry across them."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from qualint.parsing.python.limits import check_size
from qualint.parsing.python.source import PythonSource, SourceError, parse_source

# After any other cell magic, such as %%bash, the cell is not Python.
_PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun", "debug", "memit", "px"})
_CELL_MAGIC = re.compile(r"(?:\s|#[^\n]*+)*+%%(\w+)")
_MAGIC = re.compile(
    r"""(?P<indent>\s*+)(?:
        (?P<target>[\w.,\ ]++=\s*+)?(?:!(?!=)|%%?[A-Za-z]).*
        | \?\??[\w.*].* | [\w.*]++\?\??\s*
        | (?:pip|conda|cd|ls|cat|mkdir|rm)\ ++[\w.~/-].*
    )""",
    re.VERBOSE,
)


def join_cells(cells: Sequence[tuple[int, str]]) -> PythonSource:
    """Cells that do not parse are left out, and listed in `cell_errors`."""
    check_size("\n".join(text for _, text in cells))
    lines: list[str] = []
    starts, errors = [], []
    for number, text in cells:
        try:
            parsed = _parse_cell(text)
        except SourceError as error:
            errors.append((number, error))
        else:
            starts.append((len(lines) + 1, number))
            lines += parsed.lines
    return replace(parse_source("\n".join(lines)), cells=starts, cell_errors=errors)


def _parse_cell(text: str) -> PythonSource:
    """A cell that parses is left as it is: a line of it may begin with the operator `%`."""
    magic = _CELL_MAGIC.match(text)
    if magic and magic.group(1) not in _PYTHON_CELL_MAGICS:
        return parse_source("")
    try:
        return parse_source(text)
    except SourceError:
        lines = textwrap.dedent(text).split("\n")
        return parse_source("\n".join(_without_magics(lines)))


def _without_magics(lines: list[str]) -> Iterator[str]:
    rest = iter(lines)
    for line in rest:
        if magic := _MAGIC.fullmatch(line):
            yield f"{magic['indent']}{magic['target'] or ''}get_ipython()"
            yield from _continuation(line, rest)
        else:
            yield line


def _continuation(line: str, rest: Iterator[str]) -> Iterator[str]:
    """Blanks for the further lines of a magic: after a backslash, or inside `%time`'s brackets."""
    holds_python, brackets = line.lstrip().startswith("%"), 0
    while True:
        brackets += line.count("(") - line.count(")") if holds_python else 0
        following = next(rest, None) if brackets > 0 or line.endswith("\\") else None
        if following is None:
            return
        line = following
        yield ""
