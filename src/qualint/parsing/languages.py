"""The file suffixes of each language that the code checks read."""

COMPONENT_SUFFIXES = (".vue", ".svelte", ".astro")
LANGUAGES = {
    "python": (".py", ".ipynb"),
    "javascript": (
        *(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"),
        *COMPONENT_SUFFIXES,
    ),
}
