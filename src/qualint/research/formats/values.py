"""Parses the text of one field, from any format."""

import re
import unicodedata
from calendar import monthrange
from typing import NamedTuple

from qualint.research.record import WorkType
from qualint.wording import squeezed


class Value(NamedTuple):
    text: str
    line: int


_ABSENT = re.compile(
    r"(?:n/a|none|unknown|tbd)(?:\.| [(–—-].*)?|not available\b.*|null|~", re.IGNORECASE
)
# A real title or abstract may begin with "Not available".
_ABSENT_TEXT = re.compile(
    r"\[?(?:n/?a|nan|none|null|unknown|tbd|(?:abstract )?(?:not |un)available(?: \(.*\))?|"
    r"no abstract(?: is)?(?: available)?)\.?\]?\.?",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?<![0-9])[0-9]{4}(?![0-9])")
_COMPACT_DATE = re.compile(r"([12][0-9]{3})[01][0-9][0-3][0-9](?:\.0)?")
_DATE = re.compile(r"([0-9]{4})([-/])([0-9]{1,2})(?:\2([0-9]{1,2}))?(?![0-9])")
_SEASONS = range(21, 25)  # ISO 8601-2 writes spring to winter as these months
_COUNT = re.compile(
    r"(?:[~≈>≥]=? ?|(?:about|over|approx\.?) )?(-?[0-9]{1,3}(?:[, _][0-9]{3}){1,4}|-?[0-9]{1,15})"
    r"(?:\.0+)?(k?)\+?(?: [(a-z].*)?",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"[0-9]{1,3}(?:[,. '][0-9]{3})+")
_SCALED = re.compile(r"([1-9])[.,]([0-9]+)[Ee]\+?([0-9]{1,2})")
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_PREPRINT_SERVER = re.compile(r"\b(?:(?i:arxiv|biorxiv|medrxiv|ssrn)|CoRR)\b|^corr$")
_TRIAL_NUMBER = re.compile(
    r"\b(?:NCT ?[0-9]{8}|ISRCTN ?[0-9]{8}|ACTRN ?[0-9]{14}|DRKS[0-9]{8}|UMIN[0-9]{9}|KCT[0-9]{7}"
    r"|ChiCTR(?:-[A-Z]{2,4}-)?[0-9]{8,10}|CTRI/[0-9]{4}/[0-9]{2,3}/[0-9]{6}|IRCT[0-9]{8,16}N[0-9]+"
    r"|EUCTR[0-9]{4}-[0-9]{6}-[0-9]{2}|PACTR[0-9]{15,16}|TCTR[0-9]{11}|NTR[0-9]{2,4})\b",
    re.IGNORECASE,
)

_TYPE_NAMES = {
    WorkType.JOURNAL: "peer_reviewed_journal academic-paper article article-journal "
    "journal-article JOUR EJOUR JFULL ScholarlyArticle DataPaper",
    WorkType.CONFERENCE: "peer_reviewed_conference inproceedings paper-conference "
    "proceedings-article CONF CPAPER conference-paper proceedings-paper conference-proceedings "
    "ConferenceProceeding",
    WorkType.PREPRINT: "unpublished posted-content UNPB",
    WorkType.BOOK: "book_chapter chapter incollection inbook CHAP EBOOK ECHAP EDBOOK book-section",
    WorkType.THESIS: "phdthesis mastersthesis THES dissertation",
    WorkType.REPORT: "technical_report techreport RPRT",
    WorkType.STANDARD: "STAND",
    WorkType.WEB: "blog blog-post post-weblog webpage website online electronic www "
    "documentation industry_whitepaper ELEC",
    WorkType.DATASET: "DATA",
    WorkType.SOFTWARE: "COMP SoftwareSourceCode SoftwareApplication Code computer-program",
}


def _type_key(name: str) -> str:
    return re.sub(r"[-_ .]", "", unicodedata.normalize("NFKC", name)).lower()


TYPES = {
    _type_key(name): kind for kind, names in _TYPE_NAMES.items() for name in [kind, *names.split()]
}


def is_absent(text: str, *, running_text: bool = False) -> bool:
    """Whether squeezed text only says that there is no value."""
    return not text or bool((_ABSENT_TEXT if running_text else _ABSENT).fullmatch(text))


def work_type(stated: str) -> WorkType | None:
    return TYPES.get(_type_key(stated))


def is_preprint_server(venue: str) -> bool:
    return bool(_PREPRINT_SERVER.search(venue))


def trial_numbers(text: str) -> list[str]:
    """The trial registry numbers that the text mentions, in upper case."""
    return [number.upper().replace(" ", "") for number in _TRIAL_NUMBER.findall(text)]


def plain_number(text: str) -> str:
    """A year or PMID as it was before a spreadsheet formatted it: `2,004`, `3.0922926E+07`."""
    text = unicodedata.normalize("NFKC", text)
    if _GROUPED.fullmatch(text):
        return re.sub(r"[^0-9]", "", text)
    scaled = _SCALED.fullmatch(text)
    # With fewer digits than the exponent calls for, the number has been rounded and is lost.
    return scaled[1] + scaled[2] if scaled and len(scaled[2]) == int(scaled[3]) else text


def year_in(text: str) -> int | None:
    """The first four-digit number."""
    if compact := _COMPACT_DATE.fullmatch(text):
        return int(compact[1])
    found = _YEAR.search(text)
    return (int(found[0]) or None) if found else None


def date_error(text: str) -> str | None:
    """Why a date written year first is invalid. Dates in words are not checked."""
    date = _DATE.match(text)
    if not date:
        return None
    year, month, day = int(date[1]), int(date[3]), int(date[4] or 1)
    if date[2] == "/":  # RIS writes an unknown month or day as 00
        month, day = month or 1, day or 1
    if not 1 <= month <= 12:
        is_season = month in _SEASONS and not date[4]
        return None if is_season else f"there is no month {month}"
    days = monthrange(year, month)[1]
    return None if 1 <= day <= days else f"that month has {days} days"


def year_error(text: str) -> str | None:
    """As `date_error`, for a year: `2019-20` is a span, and `in press` is merely unknown."""
    if re.fullmatch(r"[0-9]{4}[-/][0-9]{2}", text):
        return None
    if re.fullmatch(r"-?[0-9]+", text) and (text[0] == "-" or year_in(text) is None):
        return "a year has four digits"
    return date_error(text)


def count_in(text: str) -> int | None:
    """`17,000+` is 17000."""
    found = _COUNT.fullmatch(text)
    return int(re.sub("[, _]", "", found[1])) * (1000 if found[2] else 1) if found else None


def truth(text: str) -> bool | None:
    return TRUTHS.get(text.lower())


def split_keywords(text: str) -> list[str]:
    return text.split(";" if ";" in text else ",")


def split_names(text: str) -> list[str]:
    """The people in one string, as databases and citation styles list them."""
    text = re.sub(r",? et al\b\.?", "", squeezed(text)).replace("|", ";")
    if ";" in text:
        return [re.sub(r"^ ?(?:and|&) ", "", name) for name in text.split(";")]
    return [name for part in re.split(r",? (?:and|&) ", text) for name in _split_at_commas(part)]


_INITIALS = re.compile(r"(?:[^\W\d_]\.[ -]?)+|[A-Z]{1,3}|(?:Jr|Sr|Inc|Ltd)\.?")


def _split_at_commas(text: str) -> list[str]:
    """A comma separates two people, unless it is between a family name and a given name."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if len(parts) == 2 and not all(" " in part for part in parts):
        return [", ".join(parts)]
    people: list[list[str]] = []
    for part in parts:
        if people and _INITIALS.fullmatch(part):
            people[-1].append(part)
        else:
            people.append([part])
    return [", ".join(person) for person in people]
