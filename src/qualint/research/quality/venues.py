"""Venue tiers from the user's own ranking files. No ranking is bundled."""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from qualint.errors import QualintError, UnreadableFileError
from qualint.research.formats.delimited import Rows
from qualint.research.identifiers import issns
from qualint.research.quality.rubric import TIER_POINTS
from qualint.research.record import Record
from qualint.settings.sources import SourceSettings
from qualint.wording import squeezed
from qualint.workspace.files import read_file
from qualint.workspace.repository import Repository
from qualint.workspace.text import decode

_SJR_COLUMNS = ("title", "issn", "sjr best quartile")
_CORE_TITLE, _CORE_ACRONYM, _CORE_RANK = 1, 2, 4
_DELIMITERS = (";", ",", "\t")
_ROWS_BEFORE_A_HEADER = 10
_ISSN_DIGITS = 8


class Tier(NamedTuple):
    word: str
    origin: str  # the file that lists it


class _Listing(NamedTuple):
    names: Sequence[str]
    issns: Sequence[str]
    rank: str


class Rankings:
    def __init__(self) -> None:
        # None where a name is listed with no tier, or is shared by venues of different tiers.
        self._tiers: dict[str, Tier | None] = {}
        self.digest = ""  # changes when the files do

    def add(self, name: str, text: str) -> None:
        """Read a CORE or SJR file. Where files disagree, the one added first wins."""
        found: dict[str, Tier | None] = {}
        for listing in _listings(text):
            tier = Tier(listing.rank, name) if listing.rank.lower() in TIER_POINTS else None
            for key in _keys(listing.issns, listing.names):
                found[key] = tier if found.get(key, tier) == tier else None
        if not any(found.values()):
            raise QualintError(
                f"{name}: no ranked venue was found. `venue_rankings` takes a CORE export (title,"
                " acronym and rank in columns 2, 3 and 5) or an SJR export (with the columns"
                " Title, Issn and SJR Best Quartile)."
            )
        self.digest = sha256(f"{self.digest}{name!a}{text}".encode()).hexdigest()
        self._tiers = found | {key: tier for key, tier in self._tiers.items() if tier}

    def tier_of(self, record: Record) -> Tier | None:
        keys = _keys(record.issns, (record.venue, record.venue_abbreviation))
        return next(filter(None, map(self._tiers.get, keys)), None)


def load_rankings(settings: SourceSettings, repository: Repository) -> Rankings:
    rankings, named = Rankings(), settings.venue_rankings
    for name in [named] if isinstance(named, str) else named:
        # Rankings may not be redistributed, so the file is often ignored or kept elsewhere.
        try:
            is_listed = repository.is_file(name)
            data = repository.read_bytes(name) if is_listed else read_file(repository.root / name)
        except UnreadableFileError as error:
            raise QualintError(f"`venue_rankings` names {name}: {error.cause}") from error
        rankings.add(name, decode(data).text)
    return rankings


def _keys(numbers: Iterable[str], names: Iterable[str | None]) -> list[str]:
    folded = (squeezed(normalize("NFC", name).casefold()) for name in names if name)
    return [*(f"issn:{number}" for number in numbers), *filter(None, folded)]


def _listings(text: str) -> list[_Listing]:
    first_lines = text.split("\n", _ROWS_BEFORE_A_HEADER)[:_ROWS_BEFORE_A_HEADER]

    def rows(delimiter: str) -> Iterator[list[str]]:
        width = max(line.count(delimiter) for line in first_lines) + 1
        return (
            [cell.strip() for cell in row.cells] for row in Rows(text, delimiter).after(0, width)
        )

    # A spreadsheet saves the file again with the separator of its user's language.
    for delimiter in _DELIMITERS:
        if sjr := list(_sjr(rows(delimiter))):
            return sjr
    return max((list(_core(rows(delimiter))) for delimiter in _DELIMITERS), key=_ranked)


def _ranked(listings: list[_Listing]) -> int:
    return sum(listing.rank.lower() in TIER_POINTS for listing in listings)


def _sjr(rows: Iterator[list[str]]) -> Iterator[_Listing]:
    headers = ([cell.lower() for cell in row] for row in islice(rows, _ROWS_BEFORE_A_HEADER))
    header = next((names for names in headers if set(_SJR_COLUMNS) <= set(names)), None)
    if header is None:
        return
    title, issn, quartile = map(header.index, _SJR_COLUMNS)
    for row in rows:
        if len(row) > max(title, issn, quartile):
            yield _Listing([row[title]], _issns(row[issn]), row[quartile].upper())


def _issns(cell: str) -> list[str]:
    # A spreadsheet takes a lone ISSN for a number, and drops its leading zeros.
    return issns(cell.zfill(_ISSN_DIGITS) if re.fullmatch("[0-9]{5,7}", cell) else cell)


def _core(rows: Iterator[list[str]]) -> Iterator[_Listing]:
    for row in rows:
        if len(row) > _CORE_RANK:
            yield _Listing([row[_CORE_TITLE], row[_CORE_ACRONYM]], (), row[_CORE_RANK].upper())
