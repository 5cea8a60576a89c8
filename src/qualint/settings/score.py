"""The `score` table."""

from qualint.settings.base import Section


class ScoreSettings(Section, frozen=True):
    """`[tool.qualint.score]`."""
