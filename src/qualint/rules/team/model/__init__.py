"""A parsed team: its files, its agents and their roles, and its design log."""
