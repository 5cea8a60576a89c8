"""The checks of this family, and the kinds of file that they judge."""

from enum import StrEnum

STRUCTURE = "agents.structure"
CONTENT = "agents.content"
REFERENCES = "agents.references"


class FileType(StrEnum):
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


SKILLS = frozenset({FileType.SKILL, FileType.PORTABLE_SKILL})
AGENTS = frozenset({FileType.AGENT, FileType.PLUGIN_AGENT})
PROMPTS = SKILLS | AGENTS | {FileType.COMMAND}
OTHER_TOOLS = frozenset({FileType.CURSOR_RULE, FileType.COPILOT})
IMPORTERS = frozenset({FileType.MEMORY, FileType.RULE})
JSON_FILES = frozenset(
    {
        FileType.SETTINGS,
        FileType.HOOKS,
        FileType.MCP,
        FileType.PLUGIN_MCP,
        FileType.PLUGIN,
        FileType.MARKETPLACE,
    }
)
