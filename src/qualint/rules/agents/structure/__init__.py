"""agents.structure: whether the client finds a file and can read it."""
