"""Agent and skill trees: their structure, content and references."""
