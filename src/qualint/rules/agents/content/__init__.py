"""agents.content: whether what a file says means anything to the client."""
