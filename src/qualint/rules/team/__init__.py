"""The 41-item checklist for generated agent teams."""
