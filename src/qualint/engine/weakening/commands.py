"""The parts of a shell command that keep qualint from running, or from failing."""

import re

_RUN = re.compile(r"qualint\S*(?:\s+-\S+)*\s+(?:check|hook)\b", re.I)
_FLAG = re.compile(r"--(?:ignore|select|baseline|config)[= ]+[^\s-]\S*|--(?:isolated|help|version)")
_LAUNCHER = re.compile(
    r"uvx?|pipx|poetry|pdm|hatch|pixi|pipenv|rye|conda|(?:micro)?mamba|mise|nix|docker|podman"
    r"|python[\d.]*|py|(?:ba|z)?sh|env|exec|command|time|timeout|nice|sudo|xargs|then|else|do"
)
_SKIPS_THE_REST = re.compile(r"(?<!\S)#|\bexit(?: 0)? *(?:;|&&)|\bfalse *&&|(?:\btrue|:) *\|\|")
_LOSES_THE_STATUS = re.compile(
    r"(?:\|\||;) *(?:true\b|:|exit 0|echo\b)|(?<!\|)\|(?!\|) *\w+|(?<![&>])&(?![&>])|< */dev/null"
)


def restrictions_in(command: str) -> set[str]:
    found = set(_FLAG.findall(command))
    for line in command.split("\n"):
        run = _RUN.search(line)
        before, after = (line[: run.start()], line[run.end() :]) if run else ("", line)
        found.update(_other_program(before), _SKIPS_THE_REST.findall(before))
        found.update(_LOSES_THE_STATUS.findall(after))
    return found


def _other_program(before: str) -> list[str]:
    """The program that gets `qualint` as an argument, as `echo` does, unless it runs it."""
    own_command = re.split(r"[;&|]", re.sub(r"\$\([^)]*\)", "", before))[-1]
    *words, _folder = re.split(r"\s+", own_command)
    programs = [word for word in words if word and not re.match(r"\w+=", word)][:1]
    names = (program.strip("\"'(").rpartition("/")[2] for program in programs)
    return [name for name in names if not _LAUNCHER.fullmatch(name)]
