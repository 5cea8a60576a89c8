"""One quality gate for code, agent and skill trees, and research sources."""

__version__ = "0.1.0"
