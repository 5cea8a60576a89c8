"""agents.content: whether a file's fields and text have the intended effect."""
