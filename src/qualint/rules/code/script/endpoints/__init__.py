"""Which handlers read input that no schema covers, followed across files.

For each file, `describe` writes a `model.Module`: its routes, mounts and exports as small terms,
and what each function does with its parameters. Across files, `linker` follows the terms through
imports, `coverage` says whether one validates, and `routes` and `nest` report. In a run on some
files, `reach` first finds the few that need judging.
"""
