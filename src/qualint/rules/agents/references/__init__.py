"""agents.references: whether what a file points to is there."""
