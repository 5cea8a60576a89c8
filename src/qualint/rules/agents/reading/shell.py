"""The scripts that a command line runs. Nothing is executed or expanded."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from qualint.rules.agents.vocabulary import words

_INTERPRETERS = words("sh bash zsh node python python3 ruby")
# With one of these, a script may be optional, lie in another folder, or be made to run just now.
_GUARDS = words("test [ [[ cd pushd || if << <<- chmod")
_OPERATOR_CHARACTERS = "();<>|&\n"
_PREFIXES = words("exec env nohup time")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_INLINE_CODE = re.compile(r"-[a-z]{0,4}c|-m|--module|--eval|--print")
_INLINE_CODE_OF = {"node": words("-e -p"), "ruby": words("-e")}
_OPTIONS_WITH_A_VALUE = words("""
    -r --require --import --loader --env-file -o -W -X --with --with-requirements --project
    --python -p --extra --group --package
""")
_LONGEST_COMMAND = 20_000


def shell_words(command: str) -> list[str]:
    """Words and operators, without quotes. Empty if a quote is left open."""
    lexer = shlex.shlex(
        command.replace("\\\n", " "), posix=True, punctuation_chars=_OPERATOR_CHARACTERS
    )
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        return list(lexer) if len(command) <= _LONGEST_COMMAND else []
    except ValueError:
        return []


def scripts_of_command(command: str) -> Iterator[tuple[str, str]]:
    """For each part of a shell command, what `script_of` gives."""
    found = shell_words(command)
    if not _GUARDS.isdisjoint(found):
        return
    part: list[str] = []
    tokens = iter([*found, ";"])
    for token in tokens:
        if token.strip(_OPERATOR_CHARACTERS) or not token:
            part.append(token)
        elif "<" in token or ">" in token:
            next(tokens, None)  # the redirect's target
        else:
            yield from filter(None, [script_of(list(dropwhile(_is_prefix, part)))])
            part = []


def script_of(arguments: Sequence[str]) -> tuple[str, str] | None:
    """The word that names the code to run, and its interpreter (empty for a program)."""
    if not arguments:
        return None
    program = arguments[0].removeprefix("/usr").removeprefix("/bin/")
    if program == "uv" and "run" in arguments[1:2]:
        rest = _operands(arguments[2:], program)
        if rest and rest[0] in _INTERPRETERS:
            return script_of(rest)
    elif program in _INTERPRETERS:
        rest = _operands(arguments[1:], program)
    else:
        return arguments[0], ""
    return (rest[0], program) if rest else None


def _is_prefix(word: str) -> bool:
    return word in _PREFIXES or _ASSIGNMENT.match(word) is not None


def _operands(arguments: Sequence[str], program: str) -> list[str]:
    """What follows the options. Empty if the code is given in place, or runs in another folder."""
    rest = iter(arguments)
    for word in rest:
        if not word.startswith("-"):
            return [word, *rest]
        is_inline = _INLINE_CODE.fullmatch(word) or word in _INLINE_CODE_OF.get(program, ())
        if is_inline or word.startswith("--directory"):
            break
        if word in _OPTIONS_WITH_A_VALUE:
            next(rest, None)
    return []
