"""BibTeX name lists: people are separated by `and`, and the parts of one name by commas."""

import re
from collections.abc import Iterator

from qualint.wording import squeezed

_AND = re.compile(r"[{}]|(?<= )and(?= )", re.IGNORECASE)
_COMMA = re.compile(r"[{}]|(?<!\\),")
_SUFFIX = re.compile(
    r"\{?(?:[JS]n?r|I{2,3}|IV|[23][nr]d|Filho|Neto|J[uú]nior)\.?\}?", re.IGNORECASE
)
_GIVEN_THEN_FAMILY = re.compile(r"[^\W\d_]\.[ ~-]?(?:\S+ )*[^\s.]{2,}")


def split_at_and(names: str) -> list[str]:
    return list(_split(squeezed(names), _AND))


def joined_by_commas(names: str) -> str | None:
    """The first item of the list that holds several people, if there is one."""
    people = [name.strip() for name in split_at_and(names) if "=" not in name]  # `family=...`
    parts = [[part.strip() for part in _split(name, _COMMA) if part.strip()] for name in people]
    # In `Ana Ruiz, Ben Cole and Mia Lind`, the last name shows which order the list uses.
    ends_given_first = len(parts) == 2 and len(parts[1]) == 1 and _is_full_name(parts[1][0])
    for name, pieces in zip(people, parts, strict=True):
        if _holds_several(pieces, ends_given_first):
            return name
    return None


def _holds_several(pieces: list[str], is_given_first: bool) -> bool:
    if len(pieces) == 2:  # usually `Family, Given`
        has_initials = all(_GIVEN_THEN_FAMILY.fullmatch(piece[:200]) for piece in pieces)
        return has_initials or (is_given_first and all(map(_is_full_name, pieces)))
    return len(pieces) > 3 or (len(pieces) == 3 and not any(map(_SUFFIX.fullmatch, pieces)))


def _is_full_name(text: str) -> bool:
    words = text.split()
    return len(words) > 1 and words[0][0].isupper() and len(words[-1].rstrip(".")) > 1


def _split(text: str, separator: re.Pattern[str]) -> Iterator[str]:
    """Text in braces is never split."""
    start = depth = 0
    for token in separator.finditer(text):
        if token[0] in "{}":
            depth += 1 if token[0] == "{" else -1
        elif depth == 0:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]
