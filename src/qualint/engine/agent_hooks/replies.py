"""Puts feedback into the form that each agent acts on."""

import json

from msgspec import Struct

from qualint.engine.agent_hooks.agents import CLAUDE, CODEX, COPILOT, CURSOR, Moment
from qualint.engine.agent_hooks.events import Event

_BLOCK = 2


class Feedback(Struct, frozen=True):
    for_agent: str = ""
    for_person: str = ""
    blocks: bool = False  # the agent must act on `for_agent`


class Reply(Struct, frozen=True):
    stdout: str = ""
    stderr: str = ""
    status: int = 0


def reply_to(event: Event, feedback: Feedback) -> Reply:
    if feedback.blocks and event.agent in (CLAUDE, CODEX):
        return Reply(stderr=feedback.for_agent, status=_BLOCK)
    fields = _for_agent(event, feedback.for_agent) if feedback.for_agent else {}
    if event.agent is CURSOR:  # it has no field for the person; stderr goes to its Hooks log
        return Reply(_json(fields), feedback.for_person)
    if feedback.for_person and event.agent is COPILOT:
        # A progress line is shown in the timeline. Text for the agent is shown there anyway.
        fields = fields or {"type": "progress", "message": feedback.for_person}
    elif feedback.for_person:
        fields["systemMessage"] = feedback.for_person
    return Reply(_json(fields))


def _for_agent(event: Event, text: str) -> dict[str, object]:
    """At the end of a turn, any text for the agent makes it continue."""
    if event.moment is Moment.STOP:
        if event.agent is CURSOR:
            return {"followup_message": text}
        return {"decision": "block" if event.agent is COPILOT else "deny", "reason": text}
    if event.agent is CURSOR:
        return {"additional_context": text}
    if event.agent is COPILOT:
        return {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}


def _json(fields: dict[str, object]) -> str:
    return json.dumps(fields) if fields else ""
