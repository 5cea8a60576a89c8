"""agents.structure: whether a client finds a file and can parse it."""
