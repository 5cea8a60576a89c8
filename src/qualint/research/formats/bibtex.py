"""BibTeX and BibLaTeX entries as records."""

import re
from collections import Counter
from collections.abc import Iterator

from qualint.research.formats.bibtex_names import joined_by_commas, split_at_and
from qualint.research.formats.bibtex_syntax import Entry, MacroOverflowError, Scanner
from qualint.research.formats.draft import Draft, collect, repeated_ids, unparsed
from qualint.research.formats.tex import plain_text, verbatim
from qualint.research.formats.values import Value
from qualint.research.record import Format, Problem, ProblemKind, Reading
from qualint.wording import squeezed

_TEXT_KEYS = {
    "title": ["title"],
    "venue": ["journal", "journaltitle", "booktitle"],
    "venue_abbreviation": ["shortjournal", "abbrev_source_title", "journal-iso"],
    "abstract": ["abstract"],
    "keyword_list": ["keywords", "keyword", "author_keywords"],
    "year": ["year"],
    "volume": ["volume"],
    "issue": ["number", "issue"],
    "pages": ["pages", "eid", "article-number", "art_number"],
    "database": ["source"],
}
_VERBATIM_KEYS = {
    "date": ["date"],
    "isbn": ["isbn"],
    "issns": ["issn", "eissn"],
    "pmid": ["pmid", "pubmed_id"],
    "swhid": ["swhid"],
    "urls": ["url"],
    "licences": ["license", "licence", "copyright", "rights"],
    "provenance": ["urldate"],
    "links": ["related"],
}
_EPRINT_SCHEMES = {"arxiv": "arxiv", "pubmed": "pmid", "hdl": "handle", "handle": "handle"}
# The fields that an entry inherits through `crossref`. Never a title or an identifier.
_INHERITED = ("author", "editor", "year", "date", "journal", "journaltitle", "booktitle")
_LONGEST_INHERITED = 2000  # characters; every child gets a copy
_COMMANDS = ("string", "preamble")
_ADDRESS = re.compile(r"\\(?:url|href) ?\{([^{}]*)\}|((?:https?|s?ftp)://[^\s{}]+)")
_ARXIV_MENTION = re.compile(r"(?:arxiv:|\babs/) ?(\S+)", re.IGNORECASE)

Fields = dict[str, Value]


def read(path: str, text: str, keep_broken: bool = False) -> Reading:
    try:
        entries = list(Scanner(text).entries())
    except MacroOverflowError:
        return unparsed(Format.BIBTEX, "Its `@string` macros expand to too much text.")
    valid = [entry for entry in entries if not entry.error]
    problems = [problem for entry in entries for problem in _problems(entry)]
    problems += repeated_ids((Value(entry.key, entry.line) for entry in valid), "key")
    return collect(Format.BIBTEX, _drafts(path, entries if keep_broken else valid), problems)


def _drafts(path: str, entries: list[Entry]) -> Iterator[Draft]:
    by_key = {entry.key.lower(): dict(reversed(entry.fields)) for entry in entries if entry.key}
    for entry in entries:
        if entry.type not in _COMMANDS:
            fields = dict(reversed(entry.fields))
            parent = by_key.get(_text(fields, "crossref").lower(), {})
            yield _draft(path, entry, _inherited(parent) | fields)


def _inherited(parent: Fields) -> Fields:
    offered = ((name, parent[name]) for name in _INHERITED if name in parent)
    return {name: value for name, value in offered if len(value.text) <= _LONGEST_INHERITED}


def _problems(entry: Entry) -> Iterator[Problem]:
    key = entry.key or None
    name = f"The entry `{key}`" if key else f"This `@{entry.type}` entry"
    if entry.error:
        message = f"{name} is malformed: {entry.error.text}."
        yield Problem(ProblemKind.MALFORMED_ENTRY, entry.error.line, message, record_id=key)
        return
    if entry.stray:
        message = f"{name} ends here, so `{entry.stray.text}` and any later fields are lost."
        yield Problem(ProblemKind.CLOSED_EARLY, entry.stray.line, message, record_id=key)
    uses: Counter[str] = Counter()
    for field, value in entry.fields:
        uses[field] += 1
        if uses[field] == 2:
            message = f"{name} repeats the field `{field}`; only the first is used."
            yield Problem(ProblemKind.REPEATED_FIELD, value.line, message, record_id=key)
        elif field in ("author", "editor") and (joined := joined_by_commas(value.text)):
            message = f"{name} separates {field}s with commas instead of `and`: `{joined[:80]}`."
            yield Problem(ProblemKind.AUTHOR_COMMAS, value.line, message, record_id=key)


def _draft(path: str, entry: Entry, fields: Fields) -> Draft:
    draft = Draft(path, Format.BIBTEX, entry.line)
    draft.fields["malformed"] = entry.error is not None
    draft.set("id", entry.key or None, entry.line)
    draft.add("type", Value(entry.type, entry.line))
    for keys, clean in ((_TEXT_KEYS, plain_text), (_VERBATIM_KEYS, verbatim)):
        wanted = {name for names in keys.values() for name in names} & fields.keys()
        found = {name: [Value(clean(fields[name].text), fields[name].line)] for name in wanted}
        draft.fill(keys, found.get)
    for alias in filter(None, map(str.strip, _text(fields, "ids").split(","))):
        draft.append("aliases", alias, entry.line)
    _add_authors(draft, fields)
    _add_doi(draft, fields)
    _add_locators(draft, fields)
    if _text(fields, "unique-id").startswith(("ISI:", "WOS:")):
        draft.set("database", "Web of Science", entry.line)
    return draft


def _text(fields: Fields, name: str) -> str:
    return squeezed(verbatim(fields[name].text)) if name in fields else ""


def _add_authors(draft: Draft, fields: Fields) -> None:
    people = fields.get("author" if _text(fields, "author") else "editor")
    if people:
        for name in split_at_and(people.text):
            if name.strip() != "others":
                draft.add_author(Value(plain_text(name), people.line))


def _add_doi(draft: Draft, fields: Fields) -> None:
    if _text(fields, "doi"):
        doi = fields["doi"]
        # Web of Science doubles every pair of braces, also around a word that means "none".
        doubled = doi.text.startswith("{") and doi.text.endswith("}")
        draft.add("doi", Value(doi.text[1:-1], doi.line) if doubled else doi)


def _addresses(fields: Fields, *names: str) -> Iterator[Value]:
    for name in names:
        if name in fields and (address := _ADDRESS.search(fields[name].text)):
            yield Value(verbatim(address[1] or address[2] or ""), fields[name].line)


def _add_addresses(draft: Draft, fields: Fields) -> None:
    for address in _addresses(fields, "howpublished"):
        draft.add("urls", address)
    # Old styles print no `url`, so people use these. They may name another work's DOI, though.
    if "urls" not in draft.lines:
        for address in _addresses(fields, "pdf", "eprint", "note"):
            draft.append("urls", address.text, address.line)


def _add_locators(draft: Draft, fields: Fields) -> None:
    if "eprint" in fields:
        archive = _text(fields, "eprinttype") or _text(fields, "archiveprefix") or "arxiv"
        eprint = Value(_text(fields, "eprint"), fields["eprint"].line)
        draft.add(_EPRINT_SCHEMES.get(archive.lower(), "identifier"), eprint)
    _add_addresses(draft, fields)
    # Google Scholar and DBLP put an arXiv id in the journal or the volume.
    for name in ("journal", "volume"):
        if mention := _ARXIV_MENTION.search(_text(fields, name)):
            draft.add("arxiv", Value(mention[1], fields[name].line))
