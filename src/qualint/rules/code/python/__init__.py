"""The code checks on Python.

`analysis` parses a file once with `ast`, for measures and fingerprints. `triggers` then picks the
parts of it that a rule in `checks/` could match, and only those are parsed with libcst and given to
the rules, through the helpers in `reading/`. `linking` follows routes and validators across files.
"""
