"""Telling known findings from new ones, though lines, layout and file names have changed."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache, partial

from msgspec import Struct
from msgspec.structs import replace

from qualint.engine.fingerprints import defines, words_in_definition
from qualint.engine.source_text import source_of
from qualint.model import Anchor, Finding
from qualint.rules.aliases import WARNING_ALIAS
from qualint.workspace.repository import Repository

# A formatter can change these rules' measure, so they have grown only if their words have too.
_MEASURED_IN_LINES = frozenset({"function-too-long"})


class BaselineEntry(Struct, frozen=True, omit_defaults=True):
    """A finding as a baseline remembers it: with no line number, and no message."""

    path: str
    rule: str
    owner: str = ""
    code: str = ""
    context: str = ""
    measure: int | None = None
    words: int | None = None

    @classmethod
    def of(cls, finding: Finding, words: int | None = None) -> "BaselineEntry":
        anchor = finding.anchor or Anchor()
        place = (anchor.owner, anchor.code, anchor.context)
        return cls(finding.path, finding.rule, *place, finding.measure, words)

    @property
    def before(self) -> str:
        return self.context.partition("-")[0]

    @property
    def after(self) -> str:
        return self.context.partition("-")[2]


class Matched(Struct):
    new: list[Finding]
    known: list[tuple[Finding, BaselineEntry]]
    grown: list[BaselineEntry]  # their findings are among the new
    unpaired: list[BaselineEntry]


# Each known finding excuses one of today's. Closer likenesses are paired first, so that the twin
# which is left over is the one that was added. A key of None pairs with nothing.
_Likeness = Callable[[BaselineEntry], Hashable | None]
_IN_THE_SAME_FILE: tuple[_Likeness, ...] = (
    lambda k: (k.path, k.owner, k.code, k.context, k.measure),
    lambda k: (k.path, k.owner, k.code, k.context),
    lambda k: (k.path, k.owner, k.context) if k.context else None,
    lambda k: (k.path, k.owner, k.code, k.before),
    lambda k: (k.path, k.owner, k.code, k.after),
    lambda k: (k.path, k.owner, k.code),
    lambda k: (k.path, k.owner) if k.measure and k.owner else None,  # its signature changed
)
_AMID_THE_SAME_WORDS: tuple[_Likeness, ...] = (
    lambda k: (k.path, k.context) if k.context else None,
)
# The first two words are `def` and the name.
_RENAMED_FUNCTION: tuple[_Likeness, ...] = (
    lambda k: (k.path, k.measure, *k.code.split()[2:]) if k.measure else None,
)
# A duplicate is reported at whichever copy is being checked.
_AT_ANY_COPY: tuple[_Likeness, ...] = (lambda k: k.owner if k.measure and k.owner else None,)
_IN_ANOTHER_FILE: tuple[_Likeness, ...] = (
    lambda k: (posixpath.basename(k.path), k.owner, k.code, k.context),
    lambda k: (k.owner, k.code, k.context),
    lambda k: (posixpath.basename(k.path), k.owner, k.code),
    lambda k: (k.owner, k.code, k.before),
    lambda k: (k.owner, k.code, k.after) if k.owner else None,
)


class Matcher:
    """For the findings of one repository. `renamed` gives a file's old name, where git knows it."""

    def __init__(self, repository: Repository, renamed: Mapping[str, str] | None = None) -> None:
        self._repository = repository
        self._new_names = {old: new for new, old in (renamed or {}).items()}
        self._source = lru_cache(maxsize=16)(partial(source_of, repository))

    def remembered(self, findings: Iterable[Finding]) -> list[BaselineEntry]:
        return [BaselineEntry.of(finding, self._words(finding)) for finding in findings]

    def match(self, findings: Sequence[Finding], known: Iterable[BaselineEntry]) -> Matched:
        pairing = self._paired(findings, known)
        matched = Matched([], [], [], list(pairing.unpaired.values()))
        for number, finding in enumerate(findings):
            entry = pairing.pairs.get(number)
            if entry is None:
                matched.new.append(finding)
            elif self._has_grown(finding, entry):
                message = f"{finding.message} It has grown from {entry.measure}."
                matched.new.append(replace(finding, message=message))
                matched.grown.append(entry)
            else:
                matched.known.append((finding, entry))
        return matched

    def _paired(self, findings: Sequence[Finding], known: Iterable[BaselineEntry]) -> "_Pairing":
        pairing = _Pairing(findings, (_renamed(entry, self._new_names) for entry in known))
        pairing.pair(_IN_THE_SAME_FILE)
        pairing.pair(_IN_THE_SAME_FILE, today=_milder)
        pairing.pair(_AT_ANY_COPY, lambda finding, _entry: bool(finding.related))
        pairing.pair(_AMID_THE_SAME_WORDS, lambda _finding, entry: not self._is_defined(entry))
        pairing.pair(_RENAMED_FUNCTION, lambda f, entry: not f.related and self._has_left(entry))
        pairing.pair(_IN_ANOTHER_FILE, lambda _finding, entry: self._has_left(entry))
        # Where most of a vanished file's findings went, the rest went too.
        moves = Counter(
            (entry.path, findings[number].path)
            for number, entry in pairing.pairs.items()
            if not (findings[number].related or self._repository.exists(entry.path))
        )
        names = dict(move for move, _ in moves.most_common()[::-1])
        pairing.pair(_IN_THE_SAME_FILE, today=partial(_renamed, names=names))
        return pairing

    def _has_left(self, entry: BaselineEntry) -> bool:
        """Whether its file, or the definition that held it, is gone. A mended one has not left."""
        if not self._repository.exists(entry.path):
            return True
        is_named = all(map(str.isidentifier, entry.owner.split(".")))
        return is_named and not (self._source(entry.path).is_prose or self._is_defined(entry))

    def _is_defined(self, entry: BaselineEntry) -> bool:
        lines = self._source(entry.path).code_lines()
        return all(name and defines(lines, name) for name in entry.owner.split("."))

    def _has_grown(self, finding: Finding, entry: BaselineEntry) -> bool:
        if entry.measure is None or (finding.measure or 0) <= entry.measure:
            return False
        words = self._words(finding)
        return words is None or entry.words is None or words > entry.words

    def _words(self, finding: Finding) -> int | None:
        if finding.rule not in _MEASURED_IN_LINES:
            return None
        return words_in_definition(self._source(finding.path).unmasked_lines(finding.cell), finding)


class _Pairing:
    def __init__(self, findings: Sequence[Finding], known: Iterable[BaselineEntry]) -> None:
        self._waiting = {number: (f, BaselineEntry.of(f)) for number, f in enumerate(findings)}
        self.unpaired = dict(enumerate(known))
        self.pairs: dict[int, BaselineEntry] = {}

    def pair(
        self,
        likenesses: Iterable[_Likeness],
        allowed: Callable[[Finding, BaselineEntry], bool] = lambda _finding, _entry: True,
        today: Callable[[BaselineEntry], BaselineEntry] = lambda entry: entry,
    ) -> None:
        """`today` guesses at a known finding's present file or rule."""
        for likeness in likenesses if self._waiting else ():
            offers: defaultdict[Hashable, dict[int, BaselineEntry]] = defaultdict(dict)
            for place, entry in self.unpaired.items():
                guessed = today(entry)
                if (key := likeness(guessed)) is not None:
                    offers[guessed.rule, key][place] = entry
            for number, (finding, seen) in list(self._waiting.items()):
                offered = offers[seen.rule, likeness(seen)]
                taken = next((n for n, entry in offered.items() if allowed(finding, entry)), None)
                if taken is not None:
                    self.pairs[number] = offered.pop(taken)
                    del self._waiting[number], self.unpaired[taken]


def _renamed(entry: BaselineEntry, names: Mapping[str, str]) -> BaselineEntry:
    return replace(entry, path=names[entry.path]) if entry.path in names else entry


def _milder(entry: BaselineEntry) -> BaselineEntry:
    return replace(entry, rule=WARNING_ALIAS[entry.rule]) if entry.rule in WARNING_ALIAS else entry
