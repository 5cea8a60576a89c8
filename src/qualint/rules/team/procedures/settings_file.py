"""Item 5.7: the hooks and permissions of `settings.json`."""

import re
from collections.abc import Iterator
from typing import Any

from qualint.parsing.document import Document, KeyPath
from qualint.parsing.shell import Command, parse_commands
from qualint.rules.agents.extract.fields import parse_permission_rule
from qualint.rules.team.item import Fault
from qualint.rules.team.profile import SettingsPolicy
from qualint.rules.team.reading.team import Team
from qualint.wording import listed, squeezed

_ASSIGNMENT = re.compile(r"^[A-Za-z_]\w*=")
_RELATIVE = re.compile(r"\..*/.*|[A-Za-z].*\.(?:sh|py|js)|[A-Za-z][^/]*/.*\.[A-Za-z][A-Za-z0-9]*")
_LONGEST_PATH = 500
_PROJECT = re.compile(r"\$\{?CLAUDE_PROJECT_DIR\b")


def settings_faults(team: Team, settings: Document) -> Iterator[Fault]:
    policy = team.profile.settings
    problems = [*_shape(settings.data, policy), *_hooks(settings.data, policy)]
    if isinstance(permissions := settings.data.get("permissions"), dict):
        problems += _permissions(permissions, policy)
    for key, message in problems:
        yield Fault(team.settings_path, settings.line(key), message)


def _shape(data: dict[str, Any], policy: SettingsPolicy) -> Iterator[tuple[KeyPath, str]]:
    for key in policy.objects:
        if not isinstance(data.get(key), dict):
            yield (key,), f"`{key}` is {'not an object' if key in data else 'missing'}."


def hook_handlers(
    value: Any, key: KeyPath = ("hooks",)
) -> Iterator[tuple[KeyPath, dict[str, Any]]]:
    """Every object with a `command`, however the hooks are nested."""
    if isinstance(value, dict) and isinstance(value.get("command"), str):
        yield (*key, "command"), value
    elif isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from hook_handlers(child, (*key, step))


def _hooks(data: dict[str, Any], policy: SettingsPolicy) -> Iterator[tuple[KeyPath, str]]:
    for key, handler in hook_handlers(data.get("hooks")):
        commands = parse_commands(handler["command"], handler.get("args"))
        for program in sorted({each.program for each in commands} & {*policy.banned_programs}):
            yield key, f"The `{key[1]}` hook runs `{program}`, which may not be installed."
        if paths := _relative_paths(commands):
            shown = listed([f"`{path}`" for path in paths])
            yield key, f"The `{key[1]}` hook depends on the working directory: {shown}."


def _relative_paths(commands: list[Command]) -> list[str]:
    """Those that are used before the command changes to the project's folder."""
    paths = []
    for words in ([*command.words, *command.redirects] for command in commands):
        if words[0] == "cd" and any(map(_PROJECT.match, words[1:])):
            break
        values = (_ASSIGNMENT.sub("", word)[:_LONGEST_PATH] for word in words)
        paths += [v for v in values if " " not in v and "://" not in v and _RELATIVE.fullmatch(v)]
    return list(dict.fromkeys(paths))


def grants(permissions: Any, band: str) -> list[str]:
    rules = permissions.get(band) if isinstance(permissions, dict) else None
    return [str(rule).strip() for rule in rules] if isinstance(rules, list) else []


def _permissions(
    permissions: dict[str, Any], policy: SettingsPolicy
) -> Iterator[tuple[KeyPath, str]]:
    allowed = grants(permissions, "allow")
    for index, grant in enumerate(allowed):
        if fault := _what_is_broad(grant, policy):
            yield ("permissions", "allow", index), f"`{grant}` in `allow` {fault}."
    for tool in policy.allowed_tools:
        held = [band for band in ("ask", "deny") if tool in grants(permissions, band)]
        for band in held:
            key = ("permissions", band, grants(permissions, band).index(tool))
            yield key, f"Bare `{tool}` is in `{band}`. It belongs in `allow` alone."
        if tool not in allowed and not held:
            yield ("permissions", "allow"), f"Bare `{tool}` is not in `allow`."


def _what_is_broad(grant: str, policy: SettingsPolicy) -> str | None:
    rule = parse_permission_rule(grant)
    if rule is None or rule.tool != "Bash":
        return None
    # `git:*`, `git*` and `git *` are read alike.
    pattern = squeezed(re.sub(r":?\*+", " *", "*" if rule.pattern is None else rule.pattern))
    if pattern in policy.broad_patterns:
        return "covers destructive commands"
    if any(_starts_with(pattern, start) for start in policy.destructive):
        return "is destructive"
    return "lets any program run" if _is_open_runner(pattern, policy) else None


def _is_open_runner(pattern: str, policy: SettingsPolicy) -> bool:
    program, second, third, *_ = *pattern.split(), "", "", ""
    operand = third if second in policy.runner_verbs else second
    return program in policy.runners and operand.startswith("*")


def _starts_with(pattern: str, start: str) -> bool:
    """`rm -r` starts `rm -rf`, but `dd` does not start `ddev`."""
    rest = pattern.removeprefix(start)
    return rest != pattern and (start.rpartition(" ")[2].startswith("-") or not rest[:1].isalnum())
