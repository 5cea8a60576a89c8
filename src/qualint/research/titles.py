"""Normalises titles, so that copies from different databases compare equal."""

import html
import re
import unicodedata
from functools import lru_cache

# Below this, a title such as "Editorial" or "Introduction" does not identify a paper.
SHORTEST_DISTINCTIVE_KEY = 20

_TAG = re.compile(r"</?[a-z][\w:-]{0,30}(?:\s+[\w:-]{1,30}=[^<>]{0,200})?\s?/?>", re.I)
_TEX = re.compile(r"\\[a-z]{1,20}(?=\{)|\\['`^\"~=.]|[{}]", re.I)
_ACCENT = re.compile("[\u0300-\u036f\u00ad]")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# These carry their accent inside the letter, and databases that keep to ASCII spell them so.
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


@lru_cache(maxsize=1 << 16)
def title_words(title: str) -> tuple[str, ...]:
    bare = _TEX.sub("", _TAG.sub("", html.unescape(title)))
    if bare.isascii():
        return tuple(_ASCII_WORD.findall(bare.lower()))
    folded = _ACCENT.sub("", unicodedata.normalize("NFKD", bare).casefold()).translate(_STROKED)
    # Marks that remain are vowels or voicing signs of other scripts, and tell words apart.
    return tuple("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in folded).split())


def title_key(title: str) -> str:
    return "".join(title_words(title))


def may_be_one_work(first: str, second: str) -> bool:
    """For titles that share an identifier. Chapters share their book's DOI, and little else."""
    ours, theirs = set(title_words(first)), set(title_words(second))
    shares_half = 2 * len(ours & theirs) >= min(len(ours), len(theirs))
    return shares_half or title_key(first) == title_key(second)
