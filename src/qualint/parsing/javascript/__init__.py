"""JavaScript, TypeScript, and the script blocks of Vue, Svelte and Astro files."""

from qualint.parsing.javascript.nodes import qualified_name
from qualint.parsing.javascript.source import SUFFIXES, Comment, comments
from qualint.parsing.javascript.tree import (
    FUNCTIONS,
    NOTHING,
    TYPES,
    Node,
    Script,
    markup_scripts,
    parse,
)

__all__ = [
    "FUNCTIONS",
    "NOTHING",
    "SUFFIXES",
    "TYPES",
    "Comment",
    "Node",
    "Script",
    "comments",
    "markup_scripts",
    "parse",
    "qualified_name",
]
