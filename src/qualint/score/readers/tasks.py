"""The boxes of a Markdown task list."""

import re

from qualint.parsing.markdown import parse_markdown

# `[x](page.md)` and `[x][label]` are links.
_BOX = re.compile(r"\[([ xX\t\xa0])\](?![(\[])")


def count_boxes(text: str) -> tuple[int, int]:
    """How many are ticked, and how many there are."""
    marks = [box[1] for item in parse_markdown(text).items if (box := _BOX.match(item.text))]
    return sum(mark in "xX" for mark in marks), len(marks)
