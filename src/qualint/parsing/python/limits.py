"""How large and how deep Python source may be. Past these, the native parsers are not safe."""

import re

MAX_CHARACTERS = 2 * 1024 * 1024
MAX_LINES = 100_000
# Memory goes by the number of nodes, for which commas, brackets and line ends are a proxy.
MAX_MARKS = 400_000
MAX_MARKS_FOR_LIBCST = 100_000
MAX_DEPTH = 2_500  # the `ast` module of Python 3.12 gives up at about 2,900

COMMENT_OR_STRING = re.compile(
    r"""\#[^\n]*+
    | '''(?:[^'\\]++|\\.|'(?!''))*+(?:''')? | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+(?:\"\"\")?
    | '(?:[^'\\\n]++|\\.)*+'? | "(?:[^"\\\n]++|\\.)*+"?""",
    re.VERBOSE | re.DOTALL,
)
_STRUCTURE = re.compile(r"\\\n|[-+*/%@&|^~<>.,;()\[\]{}\n]|\b(?:and|or|not|if|elif|lambda|await)\b")
_FORMAT_PREFIX = re.compile(r"[ft]r?$", re.IGNORECASE)


class LimitError(Exception):
    """The source is not checked. The message says which limit it is over."""


class TooDeepError(LimitError):
    def __init__(self) -> None:
        super().__init__(f"nested or chained more than {MAX_DEPTH:,} deep")


def check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"more than {MAX_CHARACTERS // 1024**2} MiB of Python")
    if text.count("\n") > MAX_LINES:
        raise LimitError(f"more than {MAX_LINES:,} lines")
    check_marks(text, MAX_MARKS)


def check_marks(text: str, most: int) -> None:
    if len(text) > most and sum(map(text.count, ",([\n")) > most:
        raise LimitError(f"more than {most:,} commas, brackets and lines")


def check_text_nesting(text: str) -> None:
    """Estimates the depth from the text alone, for source that `ast` could not parse."""
    chains = [0]  # by open bracket: the operators since the last comma
    depth = branches = 0
    for token in _STRUCTURE.findall(COMMENT_OR_STRING.sub(_code_inside, text)):
        if token in "([{":
            chains[-1] += 1
            chains.append(0)
            depth += 1
        elif token in ")]}" and len(chains) > 1:
            depth -= chains.pop()
        elif token in (",;\n" if len(chains) == 1 else ","):
            depth -= chains[-1]
            chains[-1] = 0
        elif token.strip("\\\n"):
            branches += token == "elif"
            chains[-1] += 1
            depth += 1
        if max(depth, branches) > MAX_DEPTH:
            raise TooDeepError


def _code_inside(match: re.Match[str]) -> str:
    """Nothing for a comment or plain string. An f-string or t-string can hold code."""
    start = match.start()
    holds_code = _FORMAT_PREFIX.search(match.string, max(start - 2, 0), start)
    return match.group() if holds_code else ""
