"""Which files there are, their text, git, and atomic writes."""
