"""Finds the code in Vue, Svelte and Astro files: script blocks, and expressions in the markup."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Span = tuple[int, int]

_FRONTMATTER = re.compile(r"\s*+(?:<!--.*?-->\s*+)*+---(.*?)^[ \t]*---", re.DOTALL | re.MULTILINE)
_BRACES = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_OPENING = re.compile(
    rf"""<!--|<(script|style)(?=[\s>])((?:{_BRACES}|[^>"'<]|"[^"]*+"|'[^']*+')*+)>"""
)
_CLOSINGS = {
    "comment": re.compile("-->"),
    "script": re.compile(r"</script\s*>"),
    "style": re.compile(r"</style\s*>"),
}
_LANG = re.compile(r"""(?<![\w-])(?:lang|type)\s*=\s*["']?(?:text/|application/)?([\w+/-]+)""")
_GRAMMAR_OF_LANG = {"ts": "typescript", "typescript": "typescript", "tsx": "tsx"}
_SCRIPT_LANGS = ("js", "jsx", "javascript", "module", "babel", *_GRAMMAR_OF_LANG)

_VUE_EXPRESSION = re.compile(
    r"""\{\{((?:(?!\{\{).)*?)\}\}|\s(?:v-|[:@#])[^\s=<>"']*+\s*=\s*(?:"([^"]*+)"|'([^']*+)')""",
    re.DOTALL,
)
_BLOCK_KEYWORD = re.compile(r"\s*(?:[#:@/](?:else\s+)?\w+|\.\.\.)?")
_BRACE_OR_STRING = re.compile(r"""[{}]|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'""")


class _Block(NamedTuple):
    kind: str  # "comment", "style", or a script's language
    start: int
    end: int


class Component:
    def __init__(self, suffix: str, text: str) -> None:
        self._text = text
        self._is_vue, self._is_astro = suffix == ".vue", suffix == ".astro"
        frontmatter = _FRONTMATTER.match(text) if self._is_astro else None
        self._blocks = [_Block("ts", *frontmatter.span(1))] if frontmatter else []
        self._blocks += _blocks(text, frontmatter.end() if frontmatter else 0)

    @property
    def grammar(self) -> str:
        named = [_GRAMMAR_OF_LANG[b.kind] for b in self._blocks if b.kind in _GRAMMAR_OF_LANG]
        return named[-1] if named else "typescript" if self._is_astro else "javascript"

    @property
    def code(self) -> str:
        """The text with everything but its scripts blanked, so that positions are kept."""
        return self._only(block[1:] for block in self._blocks if block.kind in _SCRIPT_LANGS)

    @property
    def markup_comments(self) -> list[Span]:
        comments = (block for block in self._blocks if block.kind == "comment")
        return [(start - len("<!--"), end + len("-->")) for _, start, end in comments]

    def expressions(self, character: str, count: int) -> Iterator[str]:
        """The markup's expressions that have the character this often, each at its position."""
        edges = [0, *(edge for block in self._blocks for edge in block[1:]), len(self._text)]
        find = _vue_expressions if self._is_vue else _braced_expressions
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            for start, end in find(self._text, first, last):
                if self._text.count(character, start, end) >= count:
                    yield f"{self._only([(start, start)])[:-1]}({self._text[start:end]})"

    def _only(self, spans: Iterable[Span]) -> str:
        parts, done = [], 0
        for start, end in spans:
            gap, done = self._text[done:start], end
            parts += ["\n" * gap.count("\n"), " " * len(gap.rpartition("\n")[2])]
            parts.append(self._text[start:end])
        return "".join(parts)


def _blocks(text: str, offset: int) -> Iterator[_Block]:
    while opening := _OPENING.search(text, offset):
        offset, tag, attributes = opening.end(), opening[1] or "comment", opening[2] or ""
        if attributes.endswith("/"):
            continue
        closing, lang = _CLOSINGS[tag].search(text, offset), _LANG.search(attributes)
        offset = closing.start() if closing else len(text)
        language = lang[1].lower() if lang else "js"
        yield _Block(language if tag == "script" else tag, opening.end(), offset)


def _vue_expressions(text: str, start: int, end: int) -> Iterator[Span]:
    return (
        found.span(found.lastindex or 0) for found in _VUE_EXPRESSION.finditer(text, start, end)
    )


def _braced_expressions(text: str, offset: int, end: int) -> Iterator[Span]:
    while (opening := text.find("{", offset, end)) >= 0:
        depth, offset = 0, end
        for token in _BRACE_OR_STRING.finditer(text, opening, end):
            depth += (token[0] == "{") - (token[0] == "}")
            if not depth:
                keyword, offset = _BLOCK_KEYWORD.match(text, opening + 1), token.end()
                is_tag = keyword and keyword[0].strip()
                yield keyword.end() if keyword and is_tag else opening + 1, token.start()
                break
