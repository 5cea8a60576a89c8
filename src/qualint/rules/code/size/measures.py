"""What each language measures. docs/size.md says how lines and paths are counted."""

from typing import Literal, NamedTuple


class Measure(NamedTuple):
    """One that is over its limit."""

    limit: Literal["function_lines", "complexity", "ternary_depth"]
    value: int
    function: str  # qualified: `Shelf.add`. For a ternary, the one around it, if any.
    line: int
    column: int
    end_line: int | None = None
    is_uncertain: bool = False  # a syntax error may have moved the function's end
