"""The `agents` table."""

from qualint.settings.base import Section


class AgentSettings(Section, frozen=True):
    """`[tool.qualint.agents]`."""
