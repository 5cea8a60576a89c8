"""Writes the initial config of a project."""

from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from qualint.engine.config import CONFIG_FILE, PYPROJECT
from qualint.engine.setup.survey import Survey
from qualint.workspace.files import read_file, write_atomically
from qualint.workspace.text import decode


def write_config(root: Path, found: Survey) -> str:
    """Adds a table to pyproject.toml if possible, else writes qualint.toml. Returns the name."""
    if (root / PYPROJECT).is_file() and (extended := _extended(read_file(root / PYPROJECT), found)):
        write_atomically(root / PYPROJECT, extended)
        return PYPROJECT
    write_atomically(root / CONFIG_FILE, _table(found).as_string())
    return CONFIG_FILE


def _extended(pyproject: bytes, found: Survey) -> bytes | None:
    """The table is appended, so the existing text is unchanged."""
    saved = decode(pyproject)
    tool = tomlkit.table(is_super_table=True).add("qualint", _table(found))
    addition = tomlkit.dumps(tomlkit.document().add("tool", tool))
    gap = "\n" if saved.text.endswith("\n") else "\n\n"
    extended = saved.raw + (gap + addition).replace("\n", saved.newline)
    try:
        tomlkit.parse(extended)
    except TOMLKitError:  # the file is broken, or its `tool` is an inline table
        return None
    return saved.encode(extended)


def _table(found: Survey) -> Table:
    table = tomlkit.table()
    table.add("version", 1)
    table.add(tomlkit.comment("Files to skip, as .gitignore patterns."))
    table.add("exclude", found.samples)
    table.add(tomlkit.comment("Rules or checks to turn off. `qualint rules` lists them."))
    table.add("ignore", [])
    return table
