"""From a file's text to tree-sitter's tree, with positions and comments."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte")

_OPENING = re.compile(r"""<!--|<script(?=[\s>])((?:[^>"'<]|"[^"]*+"|'[^']*+')*+)>""")
_CLOSING = re.compile(r"</script\s*>")
_LANG = re.compile(r"""(?<![\w-])(?:lang|type)\s*=\s*["']?(?:text/|application/)?([\w+/-]+)""")
_GRAMMAR_OF_LANG = {"ts": "typescript", "typescript": "typescript", "tsx": "tsx"}
_PLAIN_LANGS = ("js", "jsx", "javascript", "module", "babel")
_COMMENT_START = re.compile(rb"/[/*]")


class Comment(NamedTuple):
    """Lines and columns count from 1, in code points. The text includes `//` or `/* */`."""

    text: str
    line: int
    column: int
    end_line: int


class Source:
    """The code of a file as UTF-8, which is what tree-sitter's offsets count."""

    def __init__(self, path: str, text: str) -> None:
        from tree_sitter import Parser

        is_component = path.endswith((".vue", ".svelte"))
        code, grammar = _script_blocks(text) if is_component else (text, _grammar_for(path, text))
        self.data = code.encode("utf-8", "replace")
        self.tree = Parser(_language(grammar)).parse(self.data)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer(b"\n", self.data))]

    def line(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def column(self, offset: int) -> int:
        start = self.line_starts[self.line(offset) - 1]
        return len(self.data[start:offset].decode("utf-8", "replace")) + 1

    @cached_property
    def comment_spans(self) -> list[tuple[int, int]]:
        spans, offset, root = [], 0, self.tree.root_node
        while found := _COMMENT_START.search(self.data, offset):
            node = root.descendant_for_byte_range(found.start(), found.end())
            offset = found.start() + 1
            if node is not None and node.type == "comment":
                spans.append((node.start_byte, node.end_byte))
                offset = node.end_byte
        return spans


def comments(path: str, text: str) -> list[Comment]:
    """The comments in a file's code, in order. `text` has `\\n` line ends and no BOM."""
    source = Source(path, text)
    return [
        Comment(
            source.data[start:end].decode("utf-8", "replace"),
            source.line(start),
            source.column(start),
            source.line(end - 1),
        )
        for start, end in source.comment_spans
    ]


@cache
def _language(grammar: str) -> "Language":
    from tree_sitter import Language

    if grammar == "javascript":
        import tree_sitter_javascript

        return Language(tree_sitter_javascript.language())
    from tree_sitter_typescript import language_tsx, language_typescript

    return Language(language_tsx() if grammar == "tsx" else language_typescript())


def _grammar_for(path: str, text: str) -> str:
    if path.endswith((".ts", ".mts", ".cts")):
        return "typescript"
    # Flow's annotations are close enough to TypeScript's.
    return "tsx" if path.endswith(".tsx") or "@flow" in text[:1000] else "javascript"


def _script_blocks(text: str) -> tuple[str, str]:
    """The text with all but its scripts blanked, so that positions stay, and their grammar."""
    parts, done, grammar = [], 0, "javascript"
    for lang, start, end in _blocks(text):
        if lang in _PLAIN_LANGS or lang in _GRAMMAR_OF_LANG:
            grammar = _GRAMMAR_OF_LANG.get(lang, grammar)
            gap = text[done:start]
            parts += ["\n" * gap.count("\n"), " " * len(gap.rpartition("\n")[2]), text[start:end]]
            done = end
    return "".join(parts), grammar


def _blocks(text: str) -> Iterator[tuple[str, int, int]]:
    offset = 0
    while opening := _OPENING.search(text, offset):
        offset, attributes = opening.end(), opening.group(1)
        if attributes is None:
            close = text.find("-->", offset)
            offset = len(text) if close < 0 else close
        elif not attributes.endswith("/"):
            closing, lang = _CLOSING.search(text, offset), _LANG.search(attributes)
            offset = closing.start() if closing else len(text)
            yield lang.group(1).lower() if lang else "js", opening.end(), offset
