"""A record's citation details, normalised so that two databases' copies can be compared."""

import re
from typing import NamedTuple

from qualint.research.formats.values import trial_numbers
from qualint.research.identifiers import doi_key
from qualint.research.record import Record, WorkType
from qualint.research.screening.intake.papers import Paper
from qualint.research.titles import title_words

# What databases append to a title: `[Review] [41 refs]`, `.[Erratum appears in ...]`, `[German]`.
_TRAILING_NOTE = re.compile(
    r"(?<=\S)(?:\s*+\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]?|\s*+\((?:author'?s transl|"
    r"(?:structured|provisional) abstract|(?:cochrane )?review|reprinted from [^()]*+)\))[\s.]*+$",
    re.IGNORECASE,
)
_LEADING_NOTE = re.compile(
    r"^\W*+(?:retracted(?: article)?|withdrawn|erratum|corrigendum|correction)(?: to)?\s*+:",
    re.IGNORECASE,
)
# How Web of Science, Embase and CINAHL cite the paper that a notice or letter is about.
_CITED_PAPER = re.compile(r"\(vol\.? \w+, pg\.? .*|\([^()]++\([12][0-9]{3}\) [0-9].*", re.I)
_DISCUSSED_PAPER = re.compile(r"\.\.\. .*[12][0-9]{3}.*")
# These announce or discuss another paper, and repeat its title.
_NOTICE = re.compile(
    r"^(?:(?:author|publisher) correction|correction (?:to|for)|re|response to|in response|"
    r"letter (?:to|by|regarding)|retraction|addendum)\b|\b(?:errat(?:um|a)|corrigend(?:um|a)|"
    r"reply|rejoinder|comment(?:ary|s)? (?:on|to)|editorial comment|expression of concern)\b"
    r"|\b(?:comment|commentary|discussion|response|correction)$"
)
_NOTICE_HEADING = re.compile(r"\W*+(?:erratum|corrigendum|correction)(?: to)?\s*+:", re.I)
_NOTICE_TYPES = re.compile(r"erratum|correction$|retraction", re.IGNORECASE)
_MEETING = re.compile(r"conference|meeting|congress|proceedings paper", re.IGNORECASE)
_MEETING_ABSTRACT = re.compile(r"(?:conference|meeting) abstract", re.IGNORECASE)
_SUPPLEMENT = re.compile(r"suppl|\bs[0-9]|[0-9]s\b", re.IGNORECASE)
_GREEK = str.maketrans(
    {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "κ": "kappa"}
    | {"λ": "lambda", "μ": "mu", "µ": "mu", "ω": "omega", "®": "", "™": ""}
)
_NO_AUTHOR = frozenset({"anonymous", "anon", "no", "authors", "author", "listed", "et", "al", "jr"})
_INITIALS = re.compile(r"\b[A-Z]{1,3}\b")
_JOURNAL_NOTE = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]|\bconference:.*", re.IGNORECASE)
_JOURNAL_PARTS = re.compile(r"[:;=/]| - |(?<=\w{5})\. ?(?=\w+ \w+ )|(?<=^[A-Z]{4})\.? ")
_ENGLISH_STOP_WORDS = {"the", "of", "and", "for", "in", "on", "a", "an"}
_OTHER_STOP_WORDS = {"de", "des", "du", "d", "la", "le", "l", "et", "und", "fur", "der", "di", "y"}
_JOURNAL_STOP_WORDS = _ENGLISH_STOP_WORDS | _OTHER_STOP_WORDS | {"e"}
_PAGE = re.compile(r"([a-z]{0,3}) ?0*([0-9]{1,9})([a-z]?)\b(?:\W{1,3}[a-z]{0,3}([0-9]{1,9}))?")
_LOST_FIRST_PAGE = re.compile(r"[a-z]+-[0-9]+$")  # Ovid writes `Suppl-29` for `S417-29`
_ROMAN_PAGE = re.compile(r"[ivxl]+\b")
# A spreadsheet turns the pages `3-12` into a date.
_DATE = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b|^[0-9]+/[0-9]+/")
_NUMBER = re.compile(r"[1-9][0-9]*")
_LONGEST_TITLE = 1000
_ABSTRACT_WORDS = 120  # enough to compare, and it leaves out copyright lines at the end


class Pages(NamedTuple):
    first: str  # digits, or a Roman numeral
    prefix: str = ""  # `s` in `S88`, `e` in `e80092`
    length: int | None = None

    @property
    def is_long(self) -> bool:
        return self.length is not None and self.length > 2

    @property
    def counts_from_one(self) -> bool:
        return self.is_long and self.first == "1"

    @property
    def is_article_number(self) -> bool:
        """Such as `c1804` or `104512`. EndNote repeats it as the last page."""
        return self.length in (None, 1) and len(self.first) >= (4 if self.prefix else 6)

    @property
    def last(self) -> str | None:
        return str(int(self.first) + self.length - 1) if self.length else None

    def overlaps(self, other: "Pages") -> bool:
        if self.prefix != other.prefix or not (self.first + other.first).isdecimal():
            return False
        earlier, later = sorted((self, other), key=lambda pages: int(pages.first))
        return int(later.first) <= int(earlier.last or earlier.first)


class Citation(NamedTuple):
    """An unknown value is empty or None."""

    title: str  # lower-case words, without notes
    title_key: str  # the same without spaces
    words: frozenset[str]
    is_notice: bool
    is_supplement: bool
    is_from_meeting: bool
    type: WorkType | None
    authors: tuple[frozenset[str], ...]  # the words of each name, without initials
    year: int | None
    journals: tuple[tuple[str, ...], ...]  # the words of each name that the journal is given
    issns: frozenset[str]
    volume: str
    issue: str
    pages: Pages | None
    doi: str
    pmid: str
    arxiv: str
    registration: str  # its number, if the record is a trial registry entry
    trials: frozenset[str]  # the registry numbers that it mentions
    abstract: str

    @property
    def is_meeting_item(self) -> bool:
        return self.is_from_meeting or self.is_supplement


def citation_of(paper: Paper) -> Citation:
    record = paper.record
    bare_title = _without_notes(paper.title)
    words = title_words(bare_title.translate(_GREEK))
    title = " ".join(words)
    abstract = paper.abstract if paper.has_abstract else ""
    return Citation(
        title=title,
        title_key="".join(words),
        words=frozenset(words),
        is_supplement=_is_supplement(record),
        is_notice=_is_notice(record, title),
        type=record.type,
        is_from_meeting=_is_from_meeting(record),
        authors=tuple(filter(None, map(_name_words, record.author_names))),
        year=record.year,
        journals=_journal_names(record),
        issns=frozenset(record.issns),
        volume=_first_number(record.volume),
        issue=_first_number(record.issue),
        pages=_pages(record),
        doi=doi_key(record.doi or ""),
        pmid=record.pmid or "",
        arxiv=record.arxiv or "",
        registration=_registration(record),
        trials=frozenset([*record.trial_numbers, *trial_numbers(f"{paper.title} {abstract}")]),
        abstract=" ".join(abstract.lower().split()[:_ABSTRACT_WORDS]),
    )


def _without_notes(title: str) -> str:
    title = title[:_LONGEST_TITLE]
    for pattern in (_LEADING_NOTE, _CITED_PAPER, _DISCUSSED_PAPER):
        title = pattern.sub("", title)
    # A title that is all in brackets is a translation, not a note.
    while (note := _TRAILING_NOTE.search(title)) and len(title_words(title[: note.start()])):
        title = title[: note.start()]
    return title


def _is_notice(record: Record, title: str) -> bool:
    stated = (record.title or "")[:_LONGEST_TITLE]
    by_type = any(map(_NOTICE_TYPES.search, record.publication_types))
    return by_type or bool(
        _NOTICE.search(title) or _NOTICE_HEADING.match(stated) or _CITED_PAPER.search(stated)
    )


def _is_from_meeting(record: Record) -> bool:
    signs = (*record.publication_types, record.venue or "")
    return record.type is WorkType.CONFERENCE or any(map(_MEETING.search, signs))


def _is_supplement(record: Record) -> bool:
    stated = f"{record.volume or ''} {record.issue or ''} {record.pages or ''}"
    is_abstract = any(map(_MEETING_ABSTRACT.search, record.publication_types))
    return is_abstract or bool(_SUPPLEMENT.search(stated))


def _name_words(name: str) -> frozenset[str]:
    if not name.isupper():
        name = _INITIALS.sub("", name)
    family = "".join(title_words(name.partition(",")[0])) if "," in name else ""
    words = {word for word in (*title_words(name), family) if len(word) > 1 or not word.isascii()}
    return frozenset(words - _NO_AUTHOR)


def _journal_names(record: Record) -> tuple[tuple[str, ...], ...]:
    """The whole name, its abbreviation, and each part of `JPEN: Journal of Parenteral...`."""
    names = []
    for stated in filter(None, (record.venue, record.venue_abbreviation)):
        name = _JOURNAL_NOTE.sub("", stated[:300])
        names += [name, *_JOURNAL_PARTS.split(name)]
    words = (tuple(w for w in title_words(name) if w not in _JOURNAL_STOP_WORDS) for name in names)
    return tuple(dict.fromkeys(filter(None, words)))


def _first_number(text: str | None) -> str:
    found = None if not text or _DATE.search(text.lower()) else _NUMBER.search(text)
    return found[0] if found else ""


def _pages(record: Record) -> Pages | None:
    text = (record.pages or "")[:50].lower().removeprefix("pp").lstrip(". ")
    is_ahead_of_print = text.startswith("1-") and record.venue and not record.volume
    is_garbled = _DATE.search(text) or text.startswith("10.") or _LOST_FIRST_PAGE.match(text)
    return None if is_ahead_of_print or is_garbled else _page_range(text)


def _page_range(text: str) -> Pages | None:
    if not (found := _PAGE.search(text)):
        roman = _ROMAN_PAGE.match(text)
        return Pages(roman[0]) if roman else None
    prefix, first, suffix, last = found.groups()
    if not last:
        return Pages(first, prefix or suffix)
    last = first[: max(len(first) - len(last), 0)] + last  # `288-97` ends at 297
    count = int(last) - int(first) + 1
    return Pages(first, prefix or suffix, count if count > 0 else None)


def _registration(record: Record) -> str:
    """CENTRAL gives a registry entry its number as the author, and its URL as the journal."""
    places = (record.id, record.venue, *record.author_names[:1], *record.urls[:1])
    numbers = [] if record.volume else trial_numbers(" ".join(filter(None, places)))
    if not numbers and record.database == "ClinicalTrials.gov":
        numbers = list(record.trial_numbers)
    return numbers[0] if numbers else ""
