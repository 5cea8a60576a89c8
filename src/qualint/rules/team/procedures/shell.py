"""The simple commands in a hook's command line, those inside `$(...)` and `sh -c` too."""

import re
from itertools import takewhile

from qualint.rules.agents.reading.shell import shell_words

_SUBSTITUTION = re.compile(r"\$\(([^()]*+)\)|`([^`]*+)`")
_REDIRECTION = frozenset("<>")
_OPERATORS = "();<>|&\n"
_SHELLS = ("sh", "bash", "zsh")
_MAX_DEPTH = 8


def commands_in(line: str, arguments: object = None, depth: int = 0) -> list[list[str]]:
    """Each as its words, without quotes. With a list of `arguments`, no shell is involved."""
    inner: list[str] = []
    if isinstance(arguments, list):
        commands = [[line, *map(str, arguments)]]
    else:
        commands = _split(_without_substitutions(line, inner))
    for words in commands:
        if words[0].rpartition("/")[2] in _SHELLS and words[1:2] in (["-c"], ["-lc"]):
            inner += words[2:3]
            del words[2:3]
    nested = (commands_in(text, None, depth + 1) for text in inner if depth < _MAX_DEPTH)
    return [*commands, *(words for group in nested for words in group)]


def _without_substitutions(line: str, inner: list[str]) -> str:
    def take(match: re.Match[str]) -> str:
        inner.append(match[1] or match[2] or "")
        return "$…"

    for _ in range(_MAX_DEPTH):
        line = _SUBSTITUTION.sub(take, line)
    return line


def _split(line: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for word in shell_words(line) or line.split():  # with a quote left open, spaces have to do
        if word.strip(_OPERATORS):
            commands[-1].append(word)
        elif word and _REDIRECTION.isdisjoint(word):
            commands.append([])
    uncommented = (list(takewhile(lambda word: word != "#", words)) for words in commands)
    return [words for words in uncommented if words]
