"""The `sources` table."""

from qualint.settings.base import Section


class SourceSettings(Section, frozen=True):
    """`[tool.qualint.sources]`."""
