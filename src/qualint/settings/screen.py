"""The `screen` table."""

from qualint.settings.base import Section


class ScreenSettings(Section, frozen=True):
    """`[tool.qualint.screen]`."""
