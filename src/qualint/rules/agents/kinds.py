"""The checks of this family, and the kinds of file that they judge."""

from enum import StrEnum

STRUCTURE = "agents.structure"
CONTENT = "agents.content"
REFERENCES = "agents.references"


class Kind(StrEnum):
    """The values are the `kinds` of `schemas/catalog.json`."""

    SKILL = "skill"  # in a place where Claude Code looks
    PORTABLE_SKILL = "portable-skill"
    AGENT = "agent"
    PLUGIN_AGENT = "plugin-agent"
    COMMAND = "command"
    RULE = "rule"
    MEMORY = "memory"
    SUPPORTING = "supporting"
    CURSOR_RULE = "cursor-rule"
    COPILOT = "copilot-instructions"
    SETTINGS = "settings"
    HOOKS = "hooks"
    MCP = "mcp"
    PLUGIN_MCP = "plugin-mcp"
    PLUGIN = "plugin"
    MARKETPLACE = "marketplace"
    STRAY = "stray"  # no client reads it; its keys tell whether it was meant to be read

    @property
    def general(self) -> str:
        """What users call it: a plugin's agent is an agent."""
        return self.removeprefix("plugin-").removeprefix("portable-")


SKILLS = frozenset({Kind.SKILL, Kind.PORTABLE_SKILL})
AGENTS = frozenset({Kind.AGENT, Kind.PLUGIN_AGENT})
PROMPTS = SKILLS | AGENTS | {Kind.COMMAND}
OTHER_TOOLS = frozenset({Kind.CURSOR_RULE, Kind.COPILOT})
IMPORTERS = frozenset({Kind.MEMORY, Kind.RULE})
JSON_FILES = frozenset(
    {Kind.SETTINGS, Kind.HOOKS, Kind.MCP, Kind.PLUGIN_MCP, Kind.PLUGIN, Kind.MARKETPLACE}
)
