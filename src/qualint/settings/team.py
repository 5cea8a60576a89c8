"""The `team` table."""

from qualint.settings.base import Section


class TeamSettings(Section, frozen=True):
    """`[tool.qualint.team]`."""
