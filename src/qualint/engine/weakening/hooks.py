"""Hooks and CI jobs that a change removes or restricts."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from qualint.engine.agent_hooks.agents import AGENTS, CLAUDE
from qualint.engine.setup.agent_wiring import wired_hooks
from qualint.engine.setup.commit_hook import (
    LEFTHOOK_CONFIGS,
    PREK_CONFIGS,
    RUNS_CHECK,
    pre_commit_hooks,
)
from qualint.engine.setup.editing import lookup, parse_config
from qualint.engine.weakening.change import Change, Loosening, Side
from qualint.engine.weakening.commands import restrictions_in
from qualint.engine.weakening.local_settings import HOOKS_DISABLED, LOCAL_SETTINGS, disables_hooks
from qualint.errors import QualintError
from qualint.wording import listed

_COMMIT_HOOK, _CI_JOB = "commit hook", "CI job"
_AGENT_OF = {agent.config: agent for agent in AGENTS.values()} | {LOCAL_SETTINGS: CLAUDE}
_STRICT = "--strict"
# Keys of a hook or a CI job that can keep it from failing.
_RESTRICTING_KEYS = (
    *("files", "exclude", "types", "types_or", "exclude_types"),
    *("skip", "only", "glob"),
    *("continue-on-error", "allow_failure", "async"),
)
_COMMAND_KEYS = ("entry", "run", "script", "uses")


class _Hook(NamedTuple):
    role: str  # moving a hook to another file or manager keeps its role
    path: str
    restrictions: frozenset[str] = frozenset()
    is_strict: bool = False


def weakened_hooks(change: Change, paths: Iterable[str]) -> Iterator[Loosening]:
    """`paths` are all the files of both sides that can hold hooks."""
    before, after = (_hooks(side, paths) for side in (change.before, change.after))
    edited = {hook.role: hook for hook in before if hook.path in change.scope.changed}
    for old in edited.values():
        yield from _weakened(old, [hook for hook in after if hook.role == old.role])
    if any(hook.path == CLAUDE.config for hook in before) and _newly_disables_hooks(change):
        yield Loosening(LOCAL_SETTINGS, 1, HOOKS_DISABLED)


def _newly_disables_hooks(change: Change) -> bool:
    old, new = (side.source(LOCAL_SETTINGS).data for side in (change.before, change.after))
    return (
        LOCAL_SETTINGS in change.scope.changed and disables_hooks(new) and not disables_hooks(old)
    )


def _weakened(old: _Hook, successors: list[_Hook]) -> Iterator[Loosening]:
    subject = f"The {old.role} that runs qualint"
    if not successors:
        yield Loosening(old.path, 1, f"{subject} is removed or disabled.")
    elif all(_losses(old, hook) for hook in successors):
        new = successors[0]
        yield Loosening(new.path, 1, f"{subject} {listed(_losses(old, new))}.")


def adopts_qualint(change: Change, paths: Iterable[str]) -> bool:
    return not _hooks(change.before, paths) and bool(_hooks(change.after, paths))


def _losses(old: _Hook, new: _Hook) -> list[str]:
    gained = [f"gains `{text}`" for text in sorted(new.restrictions - old.restrictions)]
    return gained + [f"loses `{_STRICT}`"] * (old.is_strict and not new.is_strict)


def _hooks(side: Side, paths: Iterable[str]) -> list[_Hook]:
    sources = [source for source in map(side.source, paths) if b"qualint" in source.data.lower()]
    return [hook for source in sources for hook in _hooks_in(source.path, source.text)]


def _hooks_in(path: str, text: str) -> Iterator[_Hook]:
    if path.endswith("/pre-commit"):
        lines = (line.partition("#")[0] for line in re.split(r"(?m)^exit\b", text)[0].split("\n"))
        yield from (_hook(_COMMIT_HOOK, path, {"run": x}) for x in lines if RUNS_CHECK.search(x))
        return
    try:
        config = parse_config(path, text)
    except QualintError:
        return  # its tool cannot read it either
    if path in PREK_CONFIGS:
        yield from _pre_commit_hooks(path, config)
    elif path.endswith(".json") and path not in LEFTHOOK_CONFIGS:
        yield from _agent_hooks(path, config)
    elif path in LEFTHOOK_CONFIGS:
        yield from _jobs(_COMMIT_HOOK, path, lookup(config, "pre-commit"), {})
    else:
        yield from _jobs(_CI_JOB, path, config, {})


def _pre_commit_hooks(path: str, config: Any) -> Iterator[_Hook]:
    table = lookup(config, *PREK_CONFIGS[path])
    for hook in pre_commit_hooks(path, config):
        # A hook with no `entry` gets its stages from our manifest.
        default = table.get("default_stages") if "entry" in hook else None
        stages = hook.get("stages") or default or ["pre-commit"]
        if isinstance(stages, list) and ("pre-commit" in stages or "commit" in stages):
            found = _hook(_COMMIT_HOOK, path, hook)
            shared = {f"{key}: {table[key]}" for key in ("files", "exclude") if table.get(key)}
            yield found._replace(restrictions=found.restrictions | shared)


def _agent_hooks(path: str, config: Any) -> Iterator[_Hook]:
    agent = _AGENT_OF.get(path, AGENTS["copilot"])  # which reads every file in .github/hooks
    switches = (
        lookup(config, "disableAllHooks"),
        lookup(config, "hooksConfig", "enabled") is False,
    )
    for moment, hook in () if any(switches) else wired_hooks(config):
        yield _hook(f"{agent.title} {moment} hook", path, hook)


def _jobs(role: str, path: str, node: Any, inherited: dict[str, Any]) -> Iterator[_Hook]:
    """The tables, at any depth, whose command runs qualint."""
    if isinstance(node, dict):
        inherited = inherited | {key: node[key] for key in _RESTRICTING_KEYS if key in node}
        command = _words(*map(node.get, _COMMAND_KEYS))
        is_ours = RUNS_CHECK.search(command) or "qualint" in str(node.get("uses"))
        if is_ours and node.get("if") is not False:
            yield _hook(role, path, inherited | node)
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    for child in children:
        yield from _jobs(role, path, child, inherited)


def _hook(role: str, path: str, table: dict[str, Any]) -> _Hook:
    arguments = (table.get("args"), lookup(table, "with", "args"))
    command = _words(*map(table.get, _COMMAND_KEYS), *arguments)
    ours = "\n".join(line for line in command.split("\n") if "qualint" in line) or command
    keys = {f"{key}: {table[key]}" for key in _RESTRICTING_KEYS if table.get(key)}
    if str(lookup(table, "with", "fail-on-findings")).lower() == "false":
        keys.add("fail-on-findings: false")
    return _Hook(role, path, frozenset(keys | restrictions_in(ours)), _STRICT in ours)


def _words(*values: object) -> str:
    parts = (part for value in values for part in (value if isinstance(value, list) else [value]))
    return " ".join(part for part in parts if isinstance(part, str))
