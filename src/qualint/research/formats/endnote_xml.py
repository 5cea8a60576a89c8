"""EndNote XML, which Zotero and Mendeley also write."""

import re
from xml.parsers import expat

from qualint.parsing.document import MAX_NESTING, ParseError
from qualint.research.formats.draft import Draft, collect, unparsed
from qualint.research.formats.values import Value
from qualint.research.record import Format, Problem, ProblemKind, Reading

# Element paths below `<record>`.
_KEYS = {
    "id": ["label", "rec-number"],
    "type": ["ref-type"],
    "publication_types": ["work-type"],
    "title": ["titles/title", "titles/translated-title", "titles/short-title"],
    "authors": ["contributors/authors/author"],
    "year": ["dates/year", "dates/pub-dates/date"],
    "venue": ["titles/secondary-title", "periodical/full-title"],
    "venue_abbreviation": ["periodical/abbr-1", "titles/alt-title"],
    "volume": ["volume"],
    "issue": ["number", "issue"],
    "pages": ["pages"],
    "abstract": ["abstract"],
    "keywords": ["keywords/keyword"],
    "doi": ["electronic-resource-num"],
    "urls": ["urls/related-urls/url", "urls/web-urls/url"],
    "identifier": ["accession-num"],
    "issns": ["isbn"],
    "isbn": ["isbn"],
    "database": ["remote-database-name"],
    "provenance": ["remote-database-name", "access-date"],
}
_PUBMED = frozenset({"nlm", "pubmed", "medline"})
# EndNote copies these from pasted abstracts, although XML forbids them.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#x(?:[0-8BCEF]|1[0-9A-F]);", re.I)


def read(path: str, text: str) -> Reading:
    records = _RecordParser(path)
    try:
        records.parse(_CONTROL.sub(" ", text).lstrip())
    except ParseError as error:
        message = f"The XML does not parse: {error.cause}."
        return unparsed(Format.ENDNOTE_XML, message, error.line, error.column)
    empty = Problem(ProblemKind.NO_RECORDS, 1, "The file has no `<record>` element.")
    return collect(Format.ENDNOTE_XML, records.drafts, () if records.drafts else [empty])


class _RecordParser:
    """Streams the file, because a library can have 100,000 records on one line."""

    def __init__(self, path: str) -> None:
        self.drafts: list[Draft] = []
        self._path = path
        self._expat = expat.ParserCreate()
        self._open: list[str] = []
        self._text: list[str] = []
        self._fields: dict[str, list[Value]] = {}
        self._record_line = 1

    def parse(self, text: str) -> None:
        parser = self._expat
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text.append
        parser.StartDoctypeDeclHandler = self._refuse_dtd
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise ParseError(cause, error.lineno, error.offset + 1) from error

    def _refuse_dtd(self, *_declaration: object) -> None:
        raise ParseError("it declares a DTD, which EndNote never does; remove it", self._line)

    @property
    def _line(self) -> int:
        return self._expat.CurrentLineNumber

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "style":  # formatting, which may split one word
            return
        if len(self._open) > MAX_NESTING:
            raise ParseError(f"nested more than {MAX_NESTING} levels deep", self._line)
        self._open.append(name)
        self._text.clear()
        if name == "record":
            self._fields, self._record_line = {}, self._line
        elif name == "ref-type":  # its text is a number that differs between programs
            self._fields[name] = [Value(attributes.get("name", ""), self._line)]

    def _end(self, name: str) -> None:
        if name == "style":
            return
        if name == "record":
            self.drafts.append(_draft(self._path, self._record_line, self._fields))
        elif name != "ref-type":
            key = "/".join(self._open).partition("record/")[2]
            self._fields.setdefault(key, []).append(Value("".join(self._text), self._line))
        self._text.clear()
        self._open.pop()


def _draft(path: str, line: int, fields: dict[str, list[Value]]) -> Draft:
    draft = Draft(path, Format.ENDNOTE_XML, line)
    draft.fill(_KEYS, fields.get)
    origins = fields.get("remote-database-provider", []) + fields.get("remote-database-name", [])
    if any(origin.text.strip().lower() in _PUBMED for origin in origins):
        draft.fill({"pmid": ["accession-num"]}, fields.get)
    return draft
