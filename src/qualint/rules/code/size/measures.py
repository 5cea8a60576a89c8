"""What each language measures. docs/size.md says how lines and paths are counted."""

from typing import NamedTuple


class FunctionSize(NamedTuple):
    """To save time, a figure that cannot be over its limit may be left at 0."""

    name: str  # qualified: `Shelf.add`
    line: int
    column: int
    end_line: int
    code_lines: int
    complexity: int
    is_uncertain: bool = False  # a syntax error may have moved the function's end


class TernaryDepth(NamedTuple):
    """Of an outermost ternary."""

    function: str  # the qualified name of the function around it, if any
    line: int
    column: int
    depth: int
