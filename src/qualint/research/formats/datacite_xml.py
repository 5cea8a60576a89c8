"""DataCite metadata in XML, reshaped as its JSON form so that one mapping serves both."""

import re
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from qualint.parsing.document import MAX_NESTING, Document, DocumentLayout, Node, ParseError
from qualint.research.formats import datacite
from qualint.research.formats.draft import unparsed
from qualint.research.formats.tree import Part
from qualint.research.record import Format, Reading

_RESOURCE = re.compile(r"<(?:[\w.-]++:)?resource[\s>/]")
_NOT_DATACITE = "it is XML, but not DataCite metadata"
# Elements that only wrap a list, and children that JSON names otherwise.
_WRAPPERS = frozenset(
    {"creators", "titles", "subjects", "dates", "descriptions", "rightsList", "relatedIdentifiers"}
)
_RENAMED = {"creatorName": "name", "nameIdentifier": "nameIdentifiers"}
_PLAIN_TEXT = frozenset({"creatorName", "publisher", "publicationYear", "version"})


@dataclass
class _Element:
    name: str
    line: int
    attributes: dict[str, str]
    text: list[str] = field(default_factory=list)
    children: list["_Element"] = field(default_factory=list)


def read(path: str, text: str) -> Reading:
    claims_to_be = bool(_RESOURCE.search(text))
    if not claims_to_be and "<!DOCTYPE" in text:
        return Reading(None, skipped=_NOT_DATACITE)
    try:
        resources = _resources(_parse(text))
    except ParseError as error:
        message = f"The XML does not parse: {error.cause}."
        return unparsed(Format.DATACITE, message, error.line, error.column)
    if not resources:
        return Reading(None, skipped=_NOT_DATACITE)
    line_starts = [0, *(end.end() for end in re.finditer("\n", text))]
    data, node = _list([_shaped(resource, line_starts) for resource in resources], 0)
    document = Document(text, data, lambda: DocumentLayout(node), has_repeats=False)
    return datacite.read(path, Part(document, (), data).items())


def _parse(text: str) -> _Element:
    parser = expat.ParserCreate()
    opened = [_Element("", 1, {})]

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(opened) > MAX_NESTING:
            raise ParseError(f"nested more than {MAX_NESTING} levels deep", line())
        element = _Element(name.rpartition(":")[2], line(), attributes)
        opened[-1].children.append(element)
        opened[-1].text.append(" ")  # a `<br/>` separates words
        opened.append(element)

    def refuse_dtd(*_declaration: object) -> None:
        raise ParseError("it declares a DTD, which DataCite never needs; remove it", line())

    def line() -> int:
        return parser.CurrentLineNumber

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _name: opened.pop()
    parser.CharacterDataHandler = lambda characters: opened[-1].text.append(characters)
    parser.StartDoctypeDeclHandler = refuse_dtd
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ParseError(expat.ErrorString(error.code), error.lineno, error.offset + 1) from error
    return opened[0]


def _resources(element: _Element) -> list[_Element]:
    """At any depth, since an OAI-PMH response wraps them."""
    names = {child.name for child in element.children}
    if element.name == "resource" and names & {"identifier", "titles", "creators"}:
        return [element]
    return [found for child in element.children for found in _resources(child)]


_Shaped = tuple[Any, Node]


def _shaped(element: _Element, line_starts: list[int]) -> _Shaped:
    at = line_starts[min(element.line, len(line_starts)) - 1]
    text = "".join(element.text).strip()
    if element.name in _PLAIN_TEXT:
        return text, Node(at, at, text)
    children = [_shaped(child, line_starts) for child in element.children]
    if element.name in _WRAPPERS:
        return _list(children, at)
    groups: dict[str, list[_Shaped]] = {}
    for child, shaped in zip(element.children, children, strict=True):
        groups.setdefault(_RENAMED.get(child.name, child.name), []).append(shaped)
    scalars = element.attributes | {element.name: text}
    members = {key: (value, Node(at, at, value)) for key, value in scalars.items() if value}
    for key, group in groups.items():
        members[key] = group[0] if len(group) == 1 else _list(group, at)
    return _mapping(members, at)


def _mapping(members: dict[str, _Shaped], at: int) -> _Shaped:
    children: dict[str | int, Node] = {key: member[1] for key, member in members.items()}
    return {key: member[0] for key, member in members.items()}, Node(at, at, children=children)


def _list(items: list[_Shaped], at: int) -> _Shaped:
    children: dict[str | int, Node] = {index: item[1] for index, item in enumerate(items)}
    return [item[0] for item in items], Node(at, at, children=children)
