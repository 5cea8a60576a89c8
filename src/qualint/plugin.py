"""The public Python API: what another package needs to add a rule. See docs/plugins.md."""

from qualint.model import Example, Finding, Rule, Severity
from qualint.rules.plugins import FileRule

__all__ = ["Example", "FileRule", "Finding", "Rule", "Severity"]
