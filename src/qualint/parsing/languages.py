"""The file suffixes of each language that the code checks read."""

from qualint.workspace.shebang import shebang_suffix

COMPONENT_SUFFIXES = (".vue", ".svelte", ".astro")
LANGUAGES = {
    "python": (".py", ".ipynb"),
    "javascript": (
        *(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"),
        *COMPONENT_SUFFIXES,
    ),
}


def suffix_of(path: str, head: bytes = b"") -> str:
    """In lower case. A script with none gets that of its shebang's language."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return f".{suffix.lower()}" if dot else shebang_suffix(head)
