"""Maps a table's column names to fields, and finds its header row below any banner lines."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from qualint.research.formats import wos
from qualint.research.formats.delimited import Rows
from qualint.research.formats.draft import FieldKeys

HEADER_WITHIN = 30  # lines or rows; databases put the query and its date above the header
_DELIMITERS = "\t,;|"
_LONGEST_HEADER = 100_000

# Names are compared in lower case, by their letters and digits alone.
_NAMES = {
    "id": "refid id key recordid eid pmid utuniquewosid nctnumber",
    "title": "title articletitle documenttitle itemtitle primarytitle titleprimary "
    "papertitle studytitle brieftitle publictitle",
    "author_list": "authors author authornames authorfullnames firstauthors authorsprimary "
    "creators authorshipsauthordisplayname contributors",
    "year": "year publicationyear pubyear publishedyear yearpublished",
    "date": "publicationdate date firstposted",
    "type": "sourcetype itemtype documenttype publicationtype referencetype contenttype type "
    "doctype doctypes entrytype",
    "publication_types": "documenttype publicationtype doctype doctypes",
    "venue": "venue journal sourcetitle publicationtitle journalbook journalname secondarytitle "
    "periodicalfull primarylocationsourcedisplayname booktitle proceedingstitle conferencename",
    "venue_abbreviation": "journalabbreviation abbreviatedsourcetitle",
    "volume": "volume vol bibliovolume",
    "issue": "issue number biblioissue",
    "pages": "pages firstpage startpage pagestart bibliofirstpage artno articlenumber",
    "last_page": "lastpage endpage pageend bibliolastpage",
    "trial_numbers": "nctnumber trialid clinicaltrialnumbers",
    "abstract": "abstract abstractnote notesabstract abstracttext abstracts briefsummary",
    "keyword_list": "keywords authorkeywords indexkeywords manualtags",
    "doi": "doi itemdoi doilink",
    "pmid": "pmid pubmedid medlinepmid idspmid",
    "arxiv": "arxiv arxivid",
    "isbn": "isbn isbns",
    "issns": "issn eissn",
    "urls": "url link articleurl fulltextlink embaselink studyurl plink",
    "pdf_url": "pdfurl pdflink",
    "licences": "license licence rights",
    "provenance": "accessdate",
    "database": "database source librarycatalog",
}
_KEYS = {field: names.split() for field, names in _NAMES.items()}
# In an EBSCO export, `source` is the journal.
_EBSCO_KEYS = _KEYS | {"venue": [*_KEYS["venue"], "source"], "database": ["longdbname", "database"]}
_EBSCO_COLUMNS = frozenset({"longdbname", "shortdbname", "plink"})
_WOS_KEYS = {field: [tag.lower() for tag in tags] for field, tags in wos.KEYS.items()}
# A column that only one database writes.
_DATABASES = {
    "eid": "Scopus",
    "embaseaccessionid": "Embase",
    "embaselink": "Embase",
    "nihmsid": "PubMed",
    "utuniquewosid": wos.DATABASE,
    "authorshipsauthordisplayname": "OpenAlex",
    "ieeeterms": "IEEE Xplore",
    "nctnumber": "ClinicalTrials.gov",
}


class TableLayout(NamedTuple):
    header: Sequence[str]
    keys: FieldKeys
    places: dict[str, list[int]]  # of the columns that are read, by compared name
    database: str | None
    wos_tags: bool


class Header(NamedTuple):
    layout: TableLayout
    delimiter: str
    start: int  # the offset of its line
    end: int


def layout_of(header: Sequence[str]) -> TableLayout | None:
    """None if no column is the title."""
    names = [re.sub(r"[\W_]", "", name).lower() for name in header]
    tagged = "ti" in names and not {"pt", "au", "ab"}.isdisjoint(names)
    keys = _WOS_KEYS if tagged else _KEYS if _EBSCO_COLUMNS.isdisjoint(names) else _EBSCO_KEYS
    known = {name for field_names in keys.values() for name in field_names}
    places: dict[str, list[int]] = {}
    for index, name in enumerate(names):
        if name in known:
            places.setdefault(name, []).append(index)
    if places.keys().isdisjoint(keys["title"]):
        return None
    return TableLayout(header, keys, places, _database(names, tagged), tagged)


def _database(names: list[str], tagged: bool) -> str | None:
    return wos.DATABASE if tagged else next(filter(None, map(_DATABASES.get, names)), None)


def find_header(text: str) -> Header | None:
    """The first line with a title column, split at the delimiter that explains most of it."""
    found = []
    start = 0
    for line in text[: HEADER_WITHIN * _LONGEST_HEADER].split("\n", HEADER_WITHIN)[:HEADER_WITHIN]:
        if len(line) < _LONGEST_HEADER and "ti" in line.lower():
            found += _headers_at(text, start)
        if any(len(header.layout.places) > 1 for header in found):
            break
        start += len(line) + 1
    # A banner may have a lone `Title` cell above the true header.
    return max(found, key=_strength, default=None)


def _strength(header: Header) -> tuple[int, int, int]:
    return len(header.layout.places), -header.start, len(header.layout.header)


def _headers_at(text: str, start: int) -> list[Header]:
    window = text[start : start + _LONGEST_HEADER]
    headers = []
    for delimiter in _DELIMITERS:
        cells = next(Rows(window, delimiter).after(0, _LONGEST_HEADER)).cells
        if layout := layout_of(cells):
            lines = 1 + sum(cell.count("\n") for cell in cells)
            length = sum(len(line) + 1 for line in window.split("\n", lines)[:lines])
            headers.append(Header(layout, delimiter, start, start + length))
    return headers
