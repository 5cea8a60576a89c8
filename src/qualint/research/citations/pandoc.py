"""Finds citations and bibliographies in Pandoc Markdown, Quarto and R Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from qualint.parsing.document import Document, Lines, ParseError
from qualint.parsing.frontmatter import find_frontmatter, parse_fields
from qualint.parsing.markdown import Block, Markdown, parse_markdown
from qualint.research.citations.facts import BARE, BRACKETED, FileFacts, Mention
from qualint.research.citations.latex import VERBATIM, is_citation_command, read_latex
from qualint.research.formats.tree import Part

# Pandoc's grammar: punctuation belongs to a key only if a letter or a digit follows it.
_CITATION = re.compile(
    r"(?<![^\W_])(?<![\\.])@(?:\{(?P<braced>[^\s{}]++)\}"
    r"|(?P<key>\w(?:\w|[:.#$%&+?<>~/-](?=\w)|[:/](?=/))*+))"
)
_NOT_PROSE = re.compile(
    r"\\[$@]"
    r"|\$\$(?s:.{0,5000}?)\$\$|\$(?=\S)[^$]{0,1000}(?<=[^\s\\])\$(?![0-9])"  # math
    r"|\{\{<[^{}]*+\}\}"  # a Quarto shortcode
    r"|</?[A-Za-z][^<>]*+>|(?<![@\w])(?:https?://|mailto:|www\.)[^\s\]]++"
    r"|\[@[\w/-]++\](?=\((?:https?:|mailto:))|(?<=\])\([^\s()]*+\)"  # a linked handle; any target
    r"|\\(?:url|href|texttt|verb)\{[^{}]*+\}|@ref\("
)
# These can span blank lines, and so several of the Markdown parser's blocks.
_RAW_BLOCK_START = re.compile(
    r"^[ \t]*+(?:<(?P<tag>style|script|pre)\b|\\begin\{(?P<environment>\w+\*?)\})|<!--|`[^`\n]*+`"
    r"|^[ \t]*+(?P<fence>```+|~~~+)",
    re.MULTILINE,
)
_TEX_PIECE = re.compile(r"(?P<citation>\\\w*cite\w*+(?:\[[^\]\n]*+\])*+\{[^{}]*+\})|%.*|\\?.")
_EXAMPLE_LABEL = re.compile(r"^[ \t]*+\(@([\w-]++)\)[ \t]", re.MULTILINE)
_LABEL = re.compile(r"(?:\{[^{}\n]{0,200}?#|\|[ \t]*+label:[ \t]*+[\"']?)(\w++[-:][\w:.-]*\w)")
# The first two characters of a footnote, a definition, or a list item such as `a.` or `(iv)`.
_PANDOC_ITEM = re.compile(
    r"^( {0,3})(?=\[\^[^\]\n]*+\]:|[:~][ \t]|\(?(?:[a-z#]|[ivx]++)[.)][ \t]|\(@[\w-]*+\)[ \t])..",
    re.MULTILINE,
)
_CHUNK_START = re.compile(r"^([ \t]*+```+[ \t]*+\{)(\w.*)", re.MULTILINE)
_CAPTION_OPTION = re.compile(r"[ \t]*+(?:#|%%|//)\|[ \t]*+(?:fig|tbl|lst)-(?:sub)?cap:")
_INCLUDE = re.compile(r"\{\{<\s*+include\s++[\"']?([^\s\"'>]++)")
_CHILD_OPTION = re.compile(r"^(?:[ \t]*+```+[ \t]*+\{.*\bchild[ \t]*+=|#\|[ \t]*+child:)(.*)")
_CHILD_FILE = re.compile(r"[\w./-]+\.(?:[RrQq]?md|rmarkdown)\b")
_WRITES_BIBLIOGRAPHY = re.compile(r"write_bib|write\.bib|WriteBib|r_refs|toBibtex|bbt_\w+_bib")
_BIB_FILE = re.compile(r"[\w.-]{1,200}\.(?:bib|json)\b")
_KEY_FILTER = re.compile(r"manubot|url2cite|doi2cite|zotero|zotxt")
_HEADER_KEYS = ("include-in-header", "include-in-header/file", "includes/in_header")
_SETTINGS_BLOCKS = ("format", "output", "book", "params", "metadata")


def read_markdown(text: str) -> FileFacts:
    facts = FileFacts(is_main=True)
    block = find_frontmatter(text, pandoc=True)
    if block:
        try:
            _add_frontmatter(facts, parse_fields(text, block.start, block.end))
        except ParseError as error:
            facts.error = f"its front matter does not parse (line {error.line}: {error.cause})"
    body = parse_markdown(_as_commonmark(text), block.body_line if block else 1)
    for paragraph in body.blocks:
        facts.citations += _citations(paragraph)
        facts.includes += _shortcode_includes(paragraph)
    facts.citations += _caption_citations(body)
    facts.includes += _child_documents(body)
    facts.labels += sorted({*_LABEL.findall(text), *_EXAMPLE_LABEL.findall(text)})
    facts.generated_files += _generated_files(body)
    return facts


def add_settings(facts: FileFacts, top: Part) -> None:
    """The keys that front matter and Quarto's project files share."""
    nested = [part for block in top.find(*_SETTINGS_BLOCKS) for part in (block, *_children(block))]
    for settings in (top, *nested):
        for part in settings.find("bibliography"):
            if isinstance(part.data, str) and part.data.strip():
                line, column = part.document.position(part.path)
                facts.bibliographies.append(Mention(part.data.strip(), line, column))
        _add_latex_header(facts, settings)
    facts.inline_keys += [value.text for value in top.values("references/id")]
    facts.label_prefixes += [value.text for value in top.values("crossref/custom/key")]
    if used := _KEY_FILTER.search(_all_text(top.data, "filters", *_SETTINGS_BLOCKS)):
        facts.other_key_source = f"the {used[0]} filter"


def _add_latex_header(facts: FileFacts, settings: Part) -> None:
    """With biblatex, the LaTeX preamble can name the bibliography."""
    files = (one for one in settings.values(*_HEADER_KEYS) if one.text.endswith(".tex"))
    facts.includes += (Mention(one.text, one.line, command="input") for one in files)
    for header in settings.values("header-includes", "include-in-header/text"):
        named = read_latex(header.text).bibliographies
        facts.bibliographies += (Mention(one.text, header.line, 1, one.command) for one in named)


def _children(part: Part) -> Iterator[Part]:
    return (child for _, child in part.entries())


def _all_text(data: Any, *keys: str) -> str:
    return " ".join(str(data.get(key, "")) for key in keys) if isinstance(data, dict) else ""


def _add_frontmatter(facts: FileFacts, document: Document) -> None:
    top = Part(document, (), document.data)
    if top.has("layout") and not top.has("format", "output"):
        return  # a Jekyll or Hugo page, whose theme finds the bibliography
    add_settings(facts, top)
    facts.is_book = "bookdown" in top.text("site")
    lines = Lines(document.text)
    for name in ("nocite", "abstract"):
        if span := document.value_span([name]):
            for key, at, _ in _keys_in(document.text[span.start : span.end]):
                facts.citations.append(Mention(key, *lines.position(span.start + at), BRACKETED))


def _as_commonmark(text: str) -> str:
    """The text with the same blocks that Pandoc sees. Every position stays the same."""
    # knitr allows backticks in a chunk's options. In CommonMark, that line would not be a fence.
    text = _CHUNK_START.sub(_without_backticks, text)
    # As bullets, so that their indented paragraphs are not read as code.
    return _PANDOC_ITEM.sub(r"\1- ", _without_raw_blocks(text))


def _without_backticks(chunk: re.Match[str]) -> str:
    is_inline_code = chunk[2].rstrip().endswith("`")
    return chunk[0] if is_inline_code else chunk[1] + chunk[2].replace("`", "'")


def _without_raw_blocks(text: str) -> str:
    """Blanks comments, scripts, styles and TeX environments."""
    pieces, done, at = [], 0, 0
    unclosed: set[str] = set()
    while start := _RAW_BLOCK_START.search(text, at):
        closer, at = _closer(start), start.end()
        end = text.find(closer, at) if closer and closer not in unclosed else -1
        if end < 0:
            unclosed.add(closer)
            continue
        at = end + len(closer)
        if not start["fence"]:
            pieces += [
                text[done : start.start()],
                _blanked(text[start.start() : at], start["environment"]),
            ]
            done = at
    return "".join([*pieces, text[done:]])


def _closer(start: re.Match[str]) -> str:
    if start["tag"]:
        return f"</{start['tag']}>"
    if start["environment"]:
        return f"\\end{{{start['environment']}}}"
    return start["fence"] or ("-->" if start[0] == "<!--" else "")


def _blanked(raw: str, environment: str | None) -> str:
    """Only the citation commands of a TeX environment are kept."""
    # Spaces at the start of a line would turn the text after a comment into a code block.
    if not environment or VERBATIM.fullmatch(environment):
        return re.sub(r"[^\n]", ",", raw)
    return _TEX_PIECE.sub(lambda piece: piece["citation"] or "," * len(piece[0]), raw)


def _keys_in(text: str) -> Iterator[tuple[str, int, str]]:
    """Each key with its offset, and `BRACKETED` or `BARE`."""
    prose = _NOT_PROSE.sub(lambda found: " " * len(found[0]), text)
    for found in _CITATION.finditer(prose):
        before = prose[max(found.start() - 500, 0) : found.start()]
        command = BRACKETED if before.rfind("[") > before.rfind("]") else BARE
        yield found["braced"] or found["key"], found.start(), command


def _caption_citations(body: Markdown) -> Iterator[Mention]:
    chunks = (fence for fence in body.fences if _CHUNK_START.match(body.lines[fence.line - 1]))
    for number in (at for chunk in chunks for at in range(chunk.line, chunk.end_line)):
        if _CAPTION_OPTION.match(line := body.lines[number - 1]):
            yield from (Mention(key, number, at + 1, kind) for key, at, kind in _keys_in(line))


def _citations(paragraph: Block) -> Iterator[Mention]:
    if "@" in paragraph.source:
        for key, offset, command in _keys_in(paragraph.prose):
            yield Mention(key, *paragraph.position(offset), command)
    if "cite" in paragraph.source and "\\" in paragraph.source:
        yield from _raw_latex_citations(paragraph)


def _raw_latex_citations(paragraph: Block) -> Iterator[Mention]:
    for raw in read_latex(paragraph.prose.replace("%", " ")).citations:
        if is_citation_command(raw.command):
            yield Mention(raw.text, paragraph.line + raw.line - 1, raw.column, raw.command)


def _shortcode_includes(paragraph: Block) -> Iterator[Mention]:
    for found in _INCLUDE.finditer(paragraph.prose) if "{{<" in paragraph.source else ():
        yield Mention(found[1], *paragraph.position(found.start()))


def _child_documents(body: Markdown) -> Iterator[Mention]:
    for fence in body.fences:
        for number in range(fence.line, fence.end_line + 1):
            if option := _CHILD_OPTION.match(body.lines[number - 1]):
                yield from (Mention(name, number) for name in _CHILD_FILE.findall(option[1]))


def _generated_files(body: Markdown) -> Iterator[str]:
    for fence in body.fences:
        for call in _WRITES_BIBLIOGRAPHY.finditer(fence.text):
            yield from _BIB_FILE.findall(fence.text, call.end(), call.end() + 2000)[:1]
        if "r_refs(" in fence.text:  # papaja's default name
            yield "r-references.bib"
    if "cite_packages(" in body.source:
        yield "grateful-refs.bib"
