"""Small pieces of English that messages share."""

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 file`, `1,200 files`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 3) -> str:
    """`a, b, c and 4 more`."""
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` is most likely a typo of, if any is close."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in sorted(known)}
    return next((by_folded[m] for m in get_close_matches(word.casefold(), by_folded, n=1)), None)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space; empty if nothing is close."""
    match = nearest(word, known)
    return f" Did you mean `{match}`?" if match else ""


def squeezed(text: str) -> str:
    """On one line, with single spaces."""
    return " ".join(text.split())
