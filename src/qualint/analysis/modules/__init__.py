"""Module resolution: which file of the repository an import refers to."""

from qualint.analysis.modules.located import Located, Status
from qualint.analysis.modules.locator import Locator, is_manifest, is_python

__all__ = ["Located", "Locator", "Status", "is_manifest", "is_python"]
