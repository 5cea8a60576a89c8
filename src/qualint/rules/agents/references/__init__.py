"""agents.references: whether the files, commands and names that a file uses exist."""
