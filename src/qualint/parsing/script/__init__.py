"""JavaScript, TypeScript, and the script blocks of Vue and Svelte files."""

from qualint.parsing.script.source import SUFFIXES, Comment, comments
from qualint.parsing.script.tree import FUNCTIONS, NOTHING, TYPES, Node, Script, parse

__all__ = [
    "FUNCTIONS",
    "NOTHING",
    "SUFFIXES",
    "TYPES",
    "Comment",
    "Node",
    "Script",
    "comments",
    "parse",
]
