"""The supported coding agents: where each keeps its hooks, and what it calls its events."""

from enum import StrEnum

from msgspec import Struct


class Moment(StrEnum):
    """When a hook runs, whatever the agent calls the event."""

    SESSION_START = "session start"
    PROMPT = "prompt"
    EDIT = "edit"
    STOP = "end of turn"


class Agent(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    config: str
    events: tuple[str, str, str, str]  # in the order of `Moment`
    edit_tools: str  # the matcher of the edit event
    timeout: tuple[str, int] = ("timeout", 120)
    is_flat: bool = False  # entries are listed directly under an event, not in matcher groups
    project_variable: str = ""  # the environment variable that holds the project's folder
    next_step: str = ""

    @property
    def command(self) -> str:
        return f"qualint hook {self.name}"


CLAUDE = Agent(
    name="claude",
    title="Claude Code",
    config=".claude/settings.json",
    events=("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop"),
    edit_tools="Edit|Write|NotebookEdit",
    project_variable="CLAUDE_PROJECT_DIR",
)
CODEX = Agent(
    name="codex",
    title="Codex",
    config=".codex/hooks.json",
    events=CLAUDE.events,
    edit_tools="apply_patch|Edit|Write",
    next_step="Codex skips new hooks until you trust them with `/hooks`.",
)
CURSOR = Agent(
    name="cursor",
    title="Cursor",
    config=".cursor/hooks.json",
    events=("sessionStart", "beforeSubmitPrompt", "postToolUse", "stop"),
    edit_tools="Write",
    is_flat=True,
)
GEMINI = Agent(
    name="gemini",
    title="Gemini CLI",
    config=".gemini/settings.json",
    events=("SessionStart", "BeforeAgent", "AfterTool", "AfterAgent"),
    edit_tools="write_file|replace",
    timeout=("timeout", 120_000),  # milliseconds
    project_variable="GEMINI_PROJECT_DIR",
)
COPILOT = Agent(
    name="copilot",
    title="GitHub Copilot",
    config=".github/hooks/qualint.json",
    events=("sessionStart", "userPromptSubmitted", "postToolUse", "agentStop"),
    edit_tools="create|edit|str_replace_editor|apply_patch",
    timeout=("timeoutSec", 120),
    is_flat=True,
)

AGENTS = {agent.name: agent for agent in (CLAUDE, CODEX, CURSOR, GEMINI, COPILOT)}

_MOMENTS = {
    event.casefold(): moment
    for agent in AGENTS.values()
    for event, moment in zip(agent.events, Moment, strict=True)
} | {"subagentstop": Moment.STOP}


def moment_of(event: str) -> Moment | None:
    """None for an event that qualint does not act on."""
    return _MOMENTS.get(event.casefold())
