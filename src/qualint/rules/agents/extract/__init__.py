"""Reading facts out of one agent file: paths, names, commands and hooks."""
