"""Finding a profile's words, and the names of agents and skills, in text."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

from qualint.wording import squeezed

Named = TypeVar("Named")

# Chinese and Japanese put no space around an English word, so only Latin letters extend one.
_LATIN = "A-Za-z0-9À-ÖØ-öø-ɏ"
_IS_LATIN = re.compile(f"[{_LATIN}]")
_STARTS = f"(?<![{_LATIN}])(?<![{_LATIN}]_)"  # `_` joins words, or marks emphasis
_ENDS = f"(?!_?[{_LATIN}])"
_SPACE = r"[\s*_-]{1,20}"
_GAP = rf"(?:{_SPACE}[{_LATIN}'’]{{1,30}}){{0,3}}"
_NAME_PARTS = re.compile(r"[^\s_-]+")
_WORD = re.compile(rf"[{_LATIN}]+|[^\W_]")
_QUOTED = re.compile(
    r"\"[^\"]{0,300}\"|“[^“”]{0,300}”|「[^「」]{0,300}」|『[^『』]{0,300}』"
    r"|(?<!\w)['‘][^'‘’\n]{0,300}['’](?!\w)"
)
_BRACKETS = ("[]", "()", "{}", "<>", "（）", "【】")
_BRACKETED = re.compile(r"[(（\[][^()（）\[\]]*[)）\]](?!\()")


class Words:
    """A list from the profile's `words` table, which describes its notation."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries = tuple(entry.strip() for entry in entries if entry.strip("* ."))

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        # Entries with the same edges share them, which is several times quicker to compile.
        bodies = defaultdict(list)
        for entry in sorted(self.entries, key=len, reverse=True):
            bodies[_edges(entry.rstrip("*"))].append(_body(entry))
        choices = (f"{start}(?:{'|'.join(group)}){end}" for (start, end), group in bodies.items())
        return re.compile("|".join(choices) or "(?!)")

    def found_in(self, *texts: str) -> bool:
        return any(self._may_be_in(text) and self.pattern.search(text) for text in texts)

    def _may_be_in(self, text: str) -> bool:
        lowered = text.lower()
        return any(start in (text if start.isupper() else lowered) for start in self._starts)

    @cached_property
    def _starts(self) -> list[str]:
        """Letters that every match must contain. Looking for them is far cheaper."""
        firsts = ((entry, re.split(r"[\s']", entry)[0]) for entry in self.entries)
        return [
            (first if entry.isupper() else first.lower()).rstrip("*ey") for entry, first in firsts
        ]

    def starts(self, text: str) -> bool:
        """Whether the text starts with one of them."""
        return self.pattern.match(text) is not None

    def __str__(self) -> str:
        """The first entry, for messages."""
        return "".join(self.entries[:1]).rstrip("*").replace(" ...", "")


def _edges(word: str) -> tuple[str, str]:
    starts_a_word = _IS_LATIN.match(word) and word != "n't"
    return _STARTS if starts_a_word else "", _ENDS if _IS_LATIN.match(word[-1]) else ""


def _body(entry: str) -> str:
    bare = entry.rstrip("*")
    first, *rest = (re.escape(word).replace("'", "['’]") for word in bare.split())
    body = first + "".join(_GAP if word == re.escape("...") else _SPACE + word for word in rest)
    if bare != entry:
        body = re.sub("e$", "(?:e|ing)", re.sub("y$", "[yi]", body)) + "[a-z]*"
    return body if bare.isupper() else f"(?i:{body})"


class Names(Generic[Named]):
    """Finds names in a text: whole words, in any case, with space, `-` and `_` alike."""

    def __init__(self, names: Iterable[tuple[str, Named]]) -> None:
        self.by_name: dict[str, list[Named]] = defaultdict(list)
        for name, owner in names:
            if (key := name_key(name)) and owner not in self.by_name[key]:
                self.by_name[key].append(owner)
        self.pattern = Words(self.by_name).pattern

    def mentions(self, text: str) -> Iterator[tuple[re.Match[str], Named]]:
        """Longer names are matched first, so `senior-writer` is no mention of `writer`."""
        for match in self.pattern.finditer(text):
            for owner in self.by_name.get(name_key(match[0]), ()):
                yield match, owner

    def named_in(self, text: str) -> list[Named]:
        return list(dict.fromkeys(owner for _, owner in self.mentions(text)))


def name_key(name: str) -> str:
    return " ".join(_NAME_PARTS.findall(name.replace("*", " ").lower()))


def words_of(text: str) -> tuple[str, ...]:
    """In lower case, without punctuation. Each Chinese or Japanese character is a word."""
    return tuple(_WORD.findall(text.casefold()))


def without_brackets(text: str) -> str:
    return _BRACKETED.sub(" ", _BRACKETED.sub(" ", text))


def is_alone_in_brackets(hit: re.Match[str]) -> bool:
    """Emphasis marks aside, as in `[**TBD**]`."""
    before = hit.string[max(hit.start() - 8, 0) : hit.start()].rstrip("*_ \t")
    after = hit.string[hit.end() : hit.end() + 8].lstrip("*_ \t")
    return before[-1:] + after[:1] in _BRACKETS


def is_quoted(text: str, offset: int) -> bool:
    spans = _quoted_spans(text)
    index = bisect_right(spans, (offset, 0))
    return index > 0 and offset < spans[index - 1][1]


@lru_cache(maxsize=16)
def _quoted_spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _QUOTED.finditer(text)]


def is_translated(text: str) -> bool:
    """Whether over a third of the letters are not ASCII. Our keywords may then miss its words."""
    letters = [letter for letter in text if letter.isalpha()]
    return 3 * sum(not letter.isascii() for letter in letters) > len(letters)


def excerpt(text: str, most: int = 70) -> str:
    """The start of a text, on one line, to quote in a message."""
    line = squeezed(text[: most * 20])
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"
