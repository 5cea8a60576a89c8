"""What a REF file states in prose: its heading, citation, labelled lines and profile table."""

import re
from collections.abc import Collection, Iterator

from qualint.parsing.markdown import Markdown, parse_markdown
from qualint.research.formats.draft import Draft
from qualint.research.formats.values import Value, is_absent
from qualint.research.identifiers import is_public_url
from qualint.wording import squeezed

_SECTIONS = ("citation", "document profile")
_HEADING = re.compile(r"(REF-[0-9]+) ?[:–—-] ?(.*)", re.IGNORECASE)
_LABELLED = re.compile(r"(?:[-*+] )?\*\*([A-Za-z ]{1,20})(?::\*\*|\*\* ?:?) ?(.*)")
_CITED_YEAR = re.compile(r"\(([0-9]{4})[a-z]?(?:[-–/,][^()]{0,30})?\)")
_LINK = re.compile(r"\[([^\[\]]*+)\]\(((?:[^\s()]++|\([^\s()]*+\))++)(?: [^()]*+)?\)")
_AUTOLINK = re.compile(r"<(\w++://[^\s<>]++)>")
_URL = re.compile(r"(?:https?|s?ftp|file)://\S+")
# By label: the record's field, and how a reader takes it.
_LINE_FIELDS = {
    "doi": ("doi", "doi"),
    "arxiv": ("arxiv", "arxiv"),
    "url": ("urls", "urls"),
    "link": ("urls", "urls"),
    "year": ("year", "year"),
    "authors": ("authors", "author_list"),
    "author": ("authors", "author_list"),
    "license": ("licences", "licences"),
    "licence": ("licences", "licences"),
}
# Labels that may as well be followed by a name, so only a web address counts after them.
_ADDRESS_LABELS = frozenset(
    {"paper", "pdf", "website", "homepage", "project site", "official site", "specification"}
)
_ROW_FIELDS = ("year", "venue", "citations")


def add_fields(draft: Draft, text: str, body_line: int, stated: Collection[str]) -> None:
    """Fill in what the frontmatter has not `stated`."""
    head = _head(parse_markdown(text, body_line))
    _add_heading(draft, head)
    labelled = list(_labelled_lines(head))
    for label, value in labelled:
        field, taker = _LINE_FIELDS.get(label, ("", ""))
        if field and field not in (stated if field == "urls" else draft.lines):
            draft.add(taker, Value(_meant(field, value.text), value.line), label)
    _add_other_addresses(draft, labelled)
    for name, value in _profile_rows(head):
        if name in _ROW_FIELDS and name not in stated:
            draft.add(name, value)
    if citation := _citation(head, labelled):
        _add_citation(draft, citation)


def _add_other_addresses(draft: Draft, labelled: list[tuple[str, Value]]) -> None:
    for label, value in labelled:
        address = _meant("urls", value.text) if label in _ADDRESS_LABELS else ""
        if "urls" not in draft.lines and is_public_url(address):
            draft.add("urls", Value(address, value.line), label)


def _head(body: Markdown) -> Markdown:
    """The part about the work itself. Later sections describe other works."""
    others = (h.line for h in body.headings if h.level == 2 and _name(h.title) not in _SECTIONS)
    return body.between(body.first_line, next(others, body.last_line + 1) - 1)


def _name(title: str) -> str:
    return squeezed(title).strip("*_: ").lower()


def _add_heading(draft: Draft, head: Markdown) -> None:
    for heading in head.headings:
        if heading.level == 1 and (found := _HEADING.match(squeezed(heading.title))):
            draft.add("id", Value(found[1].upper(), heading.line))
            draft.add("title", Value(found[2], heading.line))
            return


def _labelled_lines(head: Markdown) -> Iterator[tuple[str, Value]]:
    for block in head.blocks:
        for number in range(block.line, block.end_line + 1) if block.kind == "paragraph" else ():
            if found := _LABELLED.match(squeezed(head.lines[number - 1]).lstrip("> ")):
                yield _name(found[1]), Value(found[2].removesuffix("\\"), number)


def _meant(field: str, text: str) -> str:
    """The value in a line that may hold a link, code marks or emphasis."""
    link = _LINK.match(text)
    if field in ("authors", "year"):
        return _LINK.sub(r"\1", text).strip("`*_ ")
    if link and field == "licences":
        return _licence_of(link)
    if link and field != "urls":
        resolver = "doi.org/" if field == "doi" else "arxiv.org/"
        text = link[2] if resolver in link[2] else link[1]
    text = _AUTOLINK.sub(r"\1", text).strip("`*_ ")
    return _address(text) if field == "urls" else text


def _licence_of(link: re.Match[str]) -> str:
    from qualint.research.licences import read_licence

    prefer_address = not read_licence(link[1]).is_standard and read_licence(link[2]).is_standard
    return link[2] if prefer_address else link[1]


def _address(text: str) -> str:
    if link := _LINK.search(text):
        return link[2]
    if url := _URL.search(text):
        return url[0].rstrip(".,;`")
    return "" if " " in text or is_absent(text) else text  # a description of a link is not a URL


def _profile_rows(head: Markdown) -> Iterator[tuple[str, Value]]:
    for heading in head.headings:
        if heading.level == 2 and _name(heading.title) == "document profile":
            for row in head.section(heading).rows:
                if len(row.cells) > 1:
                    yield _name(row.cells[0].plain), Value(row.cells[1].plain, row.line)


def _citation(head: Markdown, labelled: list[tuple[str, Value]]) -> Value | None:
    heading = next((h for h in head.headings if _name(h.title) == "citation"), None)
    blocks = head.section(heading).blocks if heading else []
    for block in blocks:
        if block.kind == "paragraph" and not _is_label(head.lines[block.line - 1]):
            return Value(block.plain, block.line)
    return next((value for label, value in labelled if label == "citation"), None)


def _is_label(line: str) -> bool:
    found = _LABELLED.match(squeezed(line))
    return found is not None and ":" in found[0][: found.start(2)]


def _add_citation(draft: Draft, citation: Value) -> None:
    if year := _CITED_YEAR.search(citation.text):
        draft.set("year", int(year[1]) or None, citation.line)
        if "authors" not in draft.lines:
            draft.add(
                "author_list", Value(citation.text[: year.start()].strip("*_ "), citation.line)
            )
