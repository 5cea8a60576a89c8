"""Checks that a quote appears in the abstract. Only typography may differ."""

import unicodedata
from collections.abc import Iterable

from qualint.wording import squeezed

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u00ad\u200b\u200c\u200d\ufeff")
    | dict.fromkeys("\u2018\u2019\u201a\u201b", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
)


def normalise(text: str) -> str:
    return squeezed(unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY))


def normalise_quote(quote: str) -> str:
    return normalise(quote).strip(" '\".")


def ungrounded(quotes: Iterable[str], abstract: str) -> list[str]:
    text = normalise(abstract)
    return [quote for quote in quotes if normalise_quote(quote) not in text]


def quote_spans(quotes: Iterable[str], abstract: str) -> list[tuple[int, int]]:
    """The positions of the grounded quotes in the original abstract."""
    pieces = [_letters(character) for character in abstract]
    origins = [index for index, piece in enumerate(pieces) for _ in piece]
    letters, text = "".join(pieces), normalise(abstract)
    spans = []
    for quote in map(normalise_quote, quotes):
        wanted = "".join(map(_letters, quote))
        if wanted and quote in text and (start := letters.find(wanted)) >= 0:
            spans.append((origins[start], origins[start + len(wanted) - 1] + 1))
    return spans


def _letters(character: str) -> str:
    """Decomposed and without spaces, text can be normalised one character at a time."""
    return unicodedata.normalize("NFKD", normalise(character)).replace(" ", "")
