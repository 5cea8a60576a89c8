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
        f"**How to fix it.** {rule.help}",
        *_examples("Reported", rule.bad[:1]),
        *_examples("Not reported", rule.good[:1]),
    ]
    if rule.exemptions:
        parts += ["**Exemptions.**", "\n".join(f"- {text}" for text in rule.exemptions)]
    if rule.cwe:
        parts.append(f"**Weakness.** {', '.join(map(_cwe_link, rule.cwe))}")
    return "\n\n".join(parts) + "\n"


def _cwe_link(number: int) -> str:
    return f"[CWE-{number}](https://cwe.mitre.org/data/definitions/{number}.html)"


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
