"""A team as the items see it: its files, its agents and their roles, and its design log."""
