"""Hooks that can never run."""

import re
from collections.abc import Iterator

from qualint.model import Finding, Rule, Severity
from qualint.parsing.schemas import bundled_schema, shown
from qualint.rules.agents import known_names
from qualint.rules.agents.content.tools import is_known_tool, why_skipped
from qualint.rules.agents.content.values import misspelt_keys
from qualint.rules.agents.examples import hook, tree
from qualint.rules.agents.extract import fields
from qualint.rules.agents.extract.fields import Table
from qualint.rules.agents.file_types import CONTENT
from qualint.rules.agents.known_names import (
    HANDLERS_BY_EVENT,
    MCP_PREFIX,
    TOOL_EVENTS,
    near_miss,
    suggestion,
)
from qualint.rules.agents.source import AgentSource

UNKNOWN_EVENT = Rule(
    name="unknown-hook-event",
    check=CONTENT,
    severity=Severity.ERROR,
    summary="A hook event that qualint does not know.",
    reason=(
        "Its hooks never run. A slip of case or of one letter is an error. Any other name may be"
        " newer than qualint, so it is a warning."
    ),
    help="Correct the name. If it is right, add it to `agents.hook_events`.",
    bad=tree(hook("preToolUse")),
    good=tree(hook("PreToolUse")),
)

MATCHER = Rule(
    name="dead-hook-matcher",
    check=CONTENT,
    severity=Severity.ERROR,
    summary="A hook matcher that cannot fire, or that its event ignores.",
    reason="A tool event compares the matcher with the tool's name alone, in exact case.",
    help="Match names (`Edit|Write`, `mcp__wiki__.*`), and put `Bash(git *)` in a handler's `if`.",
    bad=tree(hook("PreToolUse", "Bash(git commit:*)")),
    good=tree(hook("PreToolUse", "Bash")),
)

HANDLER = Rule(
    name="dead-hook-handler",
    check=CONTENT,
    severity=Severity.ERROR,
    summary="A handler of a type that its event does not take, or with an `if` that never holds.",
    reason="The client accepts the file and never runs the handler.",
    help="Use a `command` handler or another event. `if` works on tool events only.",
    bad=tree(hook("SessionStart", type="prompt", prompt="Sum up the open work.")),
    good=tree(hook("Stop", type="prompt", prompt="Is the work done?")),
)

TIMEOUT = Rule(
    name="hook-timeout-unit",
    check=CONTENT,
    severity=Severity.WARNING,
    summary="A hook `timeout` of 1000 or more.",
    reason="It counts seconds, so this is probably meant as milliseconds.",
    help="Give the timeout in seconds.",
    bad=tree(hook("Stop", timeout=5000)),
    good=tree(hook("Stop", timeout=5)),
)

RULES = (UNKNOWN_EVENT, MATCHER, HANDLER, TIMEOUT)

_SUSPECT_TIMEOUT = 1000
_EXACT_NAMES = re.compile(r"[A-Za-z0-9_,| -]*")
_CALL = re.compile(r"\^?(\w++)\(")
_LONGEST_REGEX = 2000

Problem = tuple[Severity, str]


def hook_problems(source: AgentSource) -> Iterator[Finding]:
    for table in fields.hook_tables(source):
        for event in table.fields:
            yield from _event(source, table, event)
            for group in table.children(event):
                yield from _group(source, event, group)


def _event(source: AgentSource, table: Table, event: str) -> Iterator[Finding]:
    known = [*HANDLERS_BY_EVENT, *source.known.hook_events]
    if event in known or not event[:1].isalpha():  # `_comment` and `//` are remarks
        return
    severity = Severity.ERROR if near_miss(event, known) else Severity.WARNING
    message = f"{shown(event)} is not a known hook event.{suggestion(event, known)}"
    yield source.finding(UNKNOWN_EVENT, (*table.at, event), message, severity=severity)


def _group(source: AgentSource, event: str, group: Table) -> Iterator[Finding]:
    matcher = group.text("matcher")
    if matcher not in ("", "*") and (problem := _matcher_problem(source, event, matcher)):
        message = f"The matcher {shown(matcher)} {problem[1]}"
        details = {"severity": problem[0], "subject": f"{event} {matcher}"}
        yield source.finding(MATCHER, (*group.at, "matcher"), message, **details)
    yield from misspelt_keys(source, group, ["matcher"])
    handler_keys = bundled_schema("hooks.schema.json")["$defs"]["handler"]["properties"]
    for handler in group.children("hooks"):
        yield from misspelt_keys(source, handler, handler_keys)
        for key, (severity, message) in _handler_problems(event, handler):
            yield source.finding(HANDLER, (*handler.at, key), message, severity=severity)
        timeout = handler.fields.get("timeout")
        if isinstance(timeout, int | float) and timeout >= _SUSPECT_TIMEOUT:
            message = f"The `timeout` of {shown(timeout)} counts seconds, not milliseconds."
            yield source.finding(TIMEOUT, (*handler.at, "timeout"), message)


def _handler_problems(event: str, handler: Table) -> Iterator[tuple[str, Problem]]:
    kind, condition = handler.text("type"), handler.text("if")
    if event not in HANDLERS_BY_EVENT or event in known_names.UNCONFIRMED_EVENTS:
        return
    if kind in known_names.HANDLER_TYPES - HANDLERS_BY_EVENT[event]:
        yield "type", (Severity.ERROR, f"`{event}` takes no `{kind}` handler.")
    elif (event, kind) == ("PermissionRequest", "agent"):
        yield "type", (Severity.WARNING, f"Newer clients take no `agent` handler on `{event}`.")
    if not condition:
        return
    if event not in TOOL_EVENTS:
        message = f"`{event}` is no tool event, so a handler with `if` never runs."
        yield "if", (Severity.ERROR, message)
    elif reason := why_skipped(condition, grants=False):
        yield "if", (Severity.WARNING, f"`if` is not a permission rule: {reason}.")


def _matcher_problem(source: AgentSource, event: str, matcher: str) -> Problem | None:
    if event in known_names.EVENTS_WITHOUT_MATCHER and matcher != ".*":
        return Severity.WARNING, f"has no effect: `{event}` always fires."
    if event not in TOOL_EVENTS:
        return None
    if _EXACT_NAMES.fullmatch(matcher):
        return _list_problem(source, [name.strip() for name in re.split("[|,]", matcher)])
    return _regex_problem(source, matcher) if len(matcher) <= _LONGEST_REGEX else None


def _list_problem(source: AgentSource, written: list[str]) -> Problem | None:
    problems = [_name_problem(source, name) for name in written if name]
    found = sorted(filter(None, problems))
    if not found:
        return None
    can_fire = any(problem is None or problem[0] is Severity.WARNING for problem in problems)
    return (Severity.WARNING if can_fire else Severity.ERROR), found[0][1]


def _name_problem(source: AgentSource, name: str) -> Problem | None:
    if name.startswith(MCP_PREFIX) and name.count("__") < 2:
        meant = f"{name}.*" if name == MCP_PREFIX else f"{name}__.*"
        return Severity.ERROR, f"names a server, not a tool. Did you mean `{meant}`?"
    if is_known_tool(name, source):
        return None
    severity = Severity.ERROR if near_miss(name, source.tools) else Severity.WARNING
    return severity, f"names the unknown tool {shown(name)}.{suggestion(name, source.tools)}"


def _regex_problem(source: AgentSource, matcher: str) -> Problem | None:
    import regress

    try:
        pattern = regress.Regex(matcher)
    except (regress.RegressError, UnicodeError) as error:
        return Severity.ERROR, f"is not a valid JavaScript regex ({str(error).lower()})."
    call = _CALL.match(matcher)
    if not call or MCP_PREFIX in matcher or any(map(pattern.find, source.tools)):
        return None
    severity = Severity.ERROR if near_miss(call[1], source.tools) else Severity.WARNING
    return severity, "matches no known tool: it sees the tool's name, never its arguments."
