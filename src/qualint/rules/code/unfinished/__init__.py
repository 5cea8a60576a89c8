"""The `code.unfinished` check."""
