"""Adds qualint's hooks to a coding agent's config."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qualint.engine.agent_hooks.agents import Agent, Moment, moment_of
from qualint.engine.setup.editing import ConfigFile, lookup
from qualint.parsing.manifests import strings, table

_RUNS_AGENT_HOOK = re.compile(r"qualint\b.*?\bhook\W+(?:claude|codex|cursor|gemini|copilot)\b")
_COMMAND_KEYS = ("command", "bash", "powershell")


def wired_hooks(config: object) -> Iterator[tuple[Moment, dict[str, Any]]]:
    """When an agent's config runs qualint, and that hook, with its whole command under `run`."""
    for event, entries in table(lookup(config, "hooks")).items():
        if moment := moment_of(event):
            yield from ((moment, hook) for hook in _our_hooks(entries))


def _our_hooks(entries: object) -> Iterator[dict[str, Any]]:
    for hook in map(table, entries if isinstance(entries, list) else [entries]):
        for key in _COMMAND_KEYS:
            command = " ".join(strings([hook.get(key), hook.get("args")]))
            if key in hook and _RUNS_AGENT_HOOK.search(command):
                yield {**hook, "run": command, "args": None}
        if "hooks" in hook:  # a matcher group
            yield from _our_hooks(hook["hooks"])


def wire_agent(root: Path, agent: Agent) -> bool:
    """False if all the hooks were there already."""
    config = ConfigFile(root, agent.config)
    missing = set(Moment) - {moment for moment, _ in wired_hooks(config.data)}
    if not missing:
        return False
    if agent.is_flat and lookup(config.data, "version") is None:
        config.set(["version"], 1)
    for moment, event in zip(Moment, agent.events, strict=True):
        if moment in missing:
            config.append(["hooks", event], _entry(agent, moment))
    config.save()
    return True


def _entry(agent: Agent, moment: Moment) -> dict[str, object]:
    matcher = {"matcher": agent.edit_tools} if moment is Moment.EDIT else {}
    timeout_key, timeout = agent.timeout
    hook = {"type": "command", "command": agent.command, timeout_key: timeout}
    return {**matcher, **hook} if agent.is_flat else {**matcher, "hooks": [hook]}
