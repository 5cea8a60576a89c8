"""A rule's page in Markdown, for `qualint explain` and the rule reference."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from qualint.model import Example, Rule

_MOST_LINES = 40
_LINES_AT_EACH_END = 8


def rule_page(rule: Rule, level: int = 1) -> str:
    parts = [
        f"{'#' * level} {rule.name}",
        f"{rule.severity.capitalize()} in `{rule.check}`. {rule.summary}",
        f"**Why.** {rule.reason}",
        f"**How to mend it.** {rule.help}",
        *_examples("Reported", rule.bad),
        *_examples("Fine", rule.good),
    ]
    return "\n\n".join(parts) + "\n"


def _examples(verdict: str, examples: Sequence[Example]) -> Iterator[str]:
    for example in examples:
        files = {**example.files, **({"qualint.toml": example.config} if example.config else {})}
        for number, (path, text) in enumerate(files.items()):
            lead = "with" if number else f"**{verdict}:**"
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
            language = PurePosixPath(path).suffix.lstrip(".")
            yield f"{lead} `{path}`\n\n{fence}{language}\n{_shortened(text)}\n{fence}"


def _shortened(text: str) -> str:
    """An example for a limit on length has nothing to show in its middle."""
    lines = text.replace("\0", "\\0").strip("\n").split("\n")  # a NUL would make a page binary
    if len(lines) > _MOST_LINES:
        left_out = len(lines) - 2 * _LINES_AT_EACH_END
        lines[_LINES_AT_EACH_END:-_LINES_AT_EACH_END] = [f"... ({left_out} more lines)"]
    return "\n".join(lines)
