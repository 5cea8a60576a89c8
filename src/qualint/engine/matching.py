"""Matches findings with known ones, although lines, layout and file names have changed."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import lru_cache, partial

from msgspec import Struct
from msgspec.structs import replace

from qualint.engine.fingerprints import defines, most_alike, sketch, words_in_definition
from qualint.engine.source_text import source_of
from qualint.model import Anchor, Finding, Severity
from qualint.rules.aliases import WARNING_ALIAS
from qualint.workspace.repository import Repository

# A formatter can change these rules' measure, so they have grown only if their word count has too.
_MEASURED_IN_LINES = frozenset({"function-too-long"})
# The rules that `limits.growth` applies to, each with the growth that is always allowed.
_MINIMUM_GROWTH = {"function-too-long": 5, "too-many-paths": 3}
# Reported once for a handler, at its first read of the request, which any edit can move.
_ONCE_PER_HANDLER = frozenset({"body-without-schema", "body-route-unknown", "query-without-schema"})


class BaselineEntry(Struct, frozen=True, omit_defaults=True):
    """A finding as a baseline stores it: with no line number, and no message."""

    path: str
    rule: str
    owner: str = ""
    code: str = ""
    context: str = ""
    measure: int | None = None
    words: int | None = None
    copies: tuple[str, ...] = ()  # for a duplicate, the file of each copy
    other_measure: int | None = None
    body: str = ""  # for a long or complex function, a sketch of its words

    @classmethod
    def of(cls, finding: Finding, words: Sequence[str] = ()) -> "BaselineEntry":
        anchor = finding.anchor or Anchor()
        place = (anchor.owner, anchor.code, anchor.context)
        is_duplicate = finding.related and finding.measure
        copies = tuple(sorted(copy.path for copy in finding.places)) if is_duplicate else ()
        count = len(words) if words and finding.rule in _MEASURED_IN_LINES else None
        function = (finding.other_measure, sketch(words) if words else "")
        return cls(finding.path, finding.rule, *place, finding.measure, count, copies, *function)

    @property
    def before(self) -> str:
        return self.context.partition("-")[0]

    @property
    def after(self) -> str:
        return self.context.partition("-")[2]


class Matched(Struct):
    known: dict[Finding, BaselineEntry] = {}
    grown: dict[Finding, BaselineEntry] = {}  # known, but larger than their entry says
    unpaired: list[BaselineEntry] = []

    @property
    def pairs(self) -> dict[Finding, BaselineEntry]:
        return self.known | self.grown

    def newly_over(self, findings: Iterable[Finding]) -> dict[Finding, BaselineEntry]:
        """Functions known for one size limit that now pass the other, with the size they had."""
        pairs = self.pairs
        known = {_start(f): entry for f, entry in pairs.items() if entry.other_measure}
        return {
            finding: replace(entry, rule=finding.rule, measure=entry.other_measure)
            for finding in findings
            if finding.rule in _MINIMUM_GROWTH and finding not in pairs
            if (entry := known.get(_start(finding)))
        }


def graded_by_growth(finding: Finding, entry: BaselineEntry, growth: float) -> Finding:
    """A function that was already over its limit may grow a little, with a warning."""
    before = entry.measure or 0
    message = f"{finding.message} It has grown from {before}"
    if not growth or finding.rule not in _MINIMUM_GROWTH:
        return replace(finding, message=f"{message}.")
    allowed = before + max(int(round(before * growth, 6)), _MINIMUM_GROWTH[finding.rule])
    if (finding.measure or 0) > allowed:
        return replace(finding, message=f"{message}, past the {allowed} allowed.")
    fails = f", and fails above {allowed}" if finding.severity is Severity.ERROR else ""
    return replace(finding, message=f"{message}{fails}.", severity=Severity.WARNING)


# Each entry covers one finding. The closest matches are paired first, so that of two identical
# findings the one that was added is left over. A key of None matches nothing.
_Key = Callable[[BaselineEntry], Hashable | None]
_IN_THE_SAME_FILE: tuple[_Key, ...] = (
    lambda k: (k.path, k.owner, k.code, k.context, k.measure),
    lambda k: (k.path, k.owner, k.code, k.context),
    lambda k: (k.path, k.owner, k.context) if k.context else None,
    lambda k: (k.path, k.owner, k.code, k.before),
    lambda k: (k.path, k.owner, k.code, k.after),
    lambda k: (k.path, k.owner, k.code),
    lambda k: (k.path, k.owner) if k.measure and k.owner else None,  # its signature changed
    # In JavaScript, many anonymous handlers can share one owner.
    lambda k: (k.path, k.owner) if k.rule in _ONCE_PER_HANDLER and k.path.endswith(".py") else None,
)
_SAME_CONTEXT: tuple[_Key, ...] = (lambda k: (k.path, k.context) if k.context else None,)
# The first two words are `def` and the name.
_RENAMED_FUNCTION: tuple[_Key, ...] = (
    lambda k: (k.path, k.measure, *k.code.split()[2:]) if k.measure else None,
)
# With an edit too. These two also need the function's size to be about the same.
_IN_THE_SAME_PLACE: tuple[_Key, ...] = (
    lambda k: (k.path, k.before) if k.context else None,
    lambda k: (k.path, k.after) if k.owner.endswith(")") else None,  # a callback's route changed
)
# An inline event handler is named after its prop, which a library's upgrade can rename everywhere.
_IN_A_HANDLER = re.compile(r"(.+)\.on[A-Z]\w*")
_UNDER_ANOTHER_PROP: tuple[_Key, ...] = (
    lambda k: (k.path, k.code, found[1]) if (found := _IN_A_HANDLER.fullmatch(k.owner)) else None,
)
_IN_ANOTHER_CLASS: tuple[_Key, ...] = (lambda k: (k.path, k.owner.rpartition(".")[2]),)
_SAME_MEASURED_SUBJECT: tuple[_Key, ...] = (lambda k: k.owner if k.measure and k.owner else None,)
# A duplicate whose copies all got the same edit.
_IN_THE_SAME_FILES: tuple[_Key, ...] = (
    lambda k: (k.copies, k.code) if k.copies else None,
    lambda k: (k.copies, k.before) if k.copies else None,
    lambda k: (k.copies, k.after) if k.copies else None,
)
_IN_ANOTHER_FILE: tuple[_Key, ...] = (
    lambda k: (posixpath.basename(k.path), k.owner, k.code, k.context),
    lambda k: (k.owner, k.code, k.context),
    lambda k: (posixpath.basename(k.path), k.owner, k.code),
    lambda k: (k.owner, k.code, k.before),
    lambda k: (k.owner, k.code, k.after) if k.owner else None,
)
_IN_A_RENAMED_FILE: tuple[_Key, ...] = (
    lambda k: (k.owner, k.code) if k.owner else None,
    lambda k: (k.owner, k.context) if k.context else None,
    lambda k: (k.code, k.after) if k.context else None,
    *_SAME_MEASURED_SUBJECT,
)


class Matcher:
    """For the findings of one repository. `renamed` gives a file's old name, where git knows it."""

    def __init__(self, repository: Repository, renamed: Mapping[str, str] | None = None) -> None:
        self._repository = repository
        self._new_names = {old: new for new, old in (renamed or {}).items()}
        self._source = lru_cache(maxsize=16)(partial(source_of, repository))

    def entries_for(self, findings: Iterable[Finding]) -> list[BaselineEntry]:
        return [BaselineEntry.of(finding, self._words(finding)) for finding in findings]

    def match(self, findings: Sequence[Finding], entries: Iterable[BaselineEntry]) -> Matched:
        pairing = self._paired(findings, entries)
        matched = Matched(unpaired=list(pairing.unpaired.values()))
        for number, entry in sorted(pairing.pairs.items()):
            finding = findings[number]
            (matched.grown if self._has_grown(finding, entry) else matched.known)[finding] = entry
        return matched

    def match_loosely(
        self, findings: Sequence[Finding], entries: Iterable[BaselineEntry]
    ) -> list[Finding]:
        """By rule, file and function alone, since releases differ in column and severity."""
        pairing = _Pairing(findings, entries)
        keys: list[_Key] = [lambda k: None if k.measure else (k.path, k.owner)]
        pairing.pair(keys)
        for error in WARNING_ALIAS:
            pairing.pair(keys, today=partial(_as_error, error))
        return [findings[number] for number in pairing.pairs]

    def _paired(self, findings: Sequence[Finding], entries: Iterable[BaselineEntry]) -> "_Pairing":
        pairing = _Pairing(findings, (_renamed(entry, self._new_names) for entry in entries))
        pairing.pair(_IN_THE_SAME_FILE)
        pairing.pair(_IN_THE_SAME_FILE, today=_as_warning)
        # A duplicate is reported at whichever copy is being checked.
        pairing.pair(_SAME_MEASURED_SUBJECT, lambda finding, _entry: bool(finding.related))
        pairing.pair(_SAME_CONTEXT, lambda _finding, entry: not self._is_defined(entry))
        pairing.pair(_RENAMED_FUNCTION, lambda f, entry: not f.related and self._has_moved(entry))
        pairing.pair(_IN_ANOTHER_FILE, lambda _finding, entry: self._has_moved(entry))
        pairing.pair(_IN_A_RENAMED_FILE, lambda _finding, entry: self._is_deleted(entry.path))
        pairing.pair(_IN_THE_SAME_PLACE, self._has_replaced)
        pairing.pair(_UNDER_ANOTHER_PROP, lambda f, e: not f.measure and not self._is_defined(e))
        pairing.pair(_IN_ANOTHER_CLASS, _is_as_large)
        # Where most of a deleted file's findings went, the rest went too.
        moves = Counter(
            (entry.path, findings[number].path)
            for number, entry in pairing.pairs.items()
            if entry.path != findings[number].path
            if not findings[number].related and self._is_deleted(entry.path)
        )
        names = dict(move for move, _ in moves.most_common()[::-1])
        pairing.pair(_IN_THE_SAME_FILE if names else (), today=partial(_renamed, names=names))
        pairing.pair(_IN_THE_SAME_FILES)
        pairing.pair_remaining_copies()
        pairing.pair_by_body(lambda finding: sketch(self._words(finding)), self._has_taken_over)
        return pairing

    def _is_deleted(self, path: str) -> bool:
        return path not in self._repository.snapshot.entries and not self._repository.exists(path)

    def _has_moved(self, entry: BaselineEntry) -> bool:
        """Whether its file, or the definition around it, is gone. If not, it was fixed."""
        if self._is_deleted(entry.path):
            return True
        is_named = all(map(str.isidentifier, entry.owner.split(".")))
        if not is_named or self._repository.is_opaque(entry.path):
            return False
        return not (self._source(entry.path).is_prose or self._is_defined(entry))

    def _has_replaced(self, finding: Finding, entry: BaselineEntry) -> bool:
        return _is_as_large(finding, entry) and not self._is_defined(entry)

    def _has_taken_over(self, finding: Finding, entry: BaselineEntry) -> bool:
        """Whether the old function is gone, or its file now uses this one. If not, it is a copy."""
        is_local = finding.path == entry.path
        if (is_local and not self._is_defined(entry)) or self._has_moved(entry):
            return True
        name = finding.subject.rpartition(".")[2]
        if not name.isidentifier() or self._repository.is_opaque(entry.path):
            return False
        uses = re.findall(rf"\b{name}\b", "\n".join(self._source(entry.path).code_lines()))
        return len(uses) > (is_local or name == entry.owner.rpartition(".")[2])

    def _is_defined(self, entry: BaselineEntry) -> bool:
        lines = self._source(entry.path).code_lines()
        return all(name and defines(lines, name) for name in entry.owner.split("."))

    def _has_grown(self, finding: Finding, entry: BaselineEntry) -> bool:
        if entry.measure is None or (finding.measure or 0) <= entry.measure:
            return False
        words = self._words(finding)
        return not words or entry.words is None or len(words) > entry.words

    def _words(self, finding: Finding) -> list[str]:
        if finding.rule not in _MINIMUM_GROWTH:
            return []
        source = self._source(finding.path)
        is_python = source.suffix in (".py", ".ipynb")
        return words_in_definition(source.unmasked_lines(finding.cell), finding, is_python)


class _Pairing:
    def __init__(self, findings: Sequence[Finding], entries: Iterable[BaselineEntry]) -> None:
        self._waiting = {number: (f, BaselineEntry.of(f)) for number, f in enumerate(findings)}
        self.unpaired = dict(enumerate(entries))
        self.pairs: dict[int, BaselineEntry] = {}

    def pair(
        self,
        keys: Iterable[_Key],
        allowed: Callable[[Finding, BaselineEntry], bool] = lambda _finding, _entry: True,
        today: Callable[[BaselineEntry], BaselineEntry] = lambda entry: entry,
    ) -> None:
        """`today` guesses an entry's current file or rule."""
        rules = {finding.rule for finding, _seen in self._waiting.values()}
        guesses = ((place, today(entry)) for place, entry in self.unpaired.items() if rules)
        candidates = [(place, guess) for place, guess in guesses if guess.rule in rules]
        for key_of in keys:
            if self._waiting:
                self._pair_by(key_of, candidates, allowed)

    def _pair_by(
        self,
        key_of: _Key,
        candidates: list[tuple[int, BaselineEntry]],
        allowed: Callable[[Finding, BaselineEntry], bool],
    ) -> None:
        offers: defaultdict[Hashable, list[int]] = defaultdict(list)
        for place, guess in candidates:
            if place in self.unpaired and (key := key_of(guess)) is not None:
                offers[guess.rule, key].append(place)
        for number, (finding, seen) in list(self._waiting.items()):
            offered = offers[seen.rule, key_of(seen)]
            taken = next((n for n in offered if allowed(finding, self.unpaired[n])), None)
            if taken is not None:
                offered.remove(taken)
                self.pairs[number] = self.unpaired.pop(taken)
                del self._waiting[number]

    def pair_by_body(
        self, body_of: Callable[[Finding], str], allowed: Callable[[Finding, BaselineEntry], bool]
    ) -> None:
        """For a function whose name, place and signature may all have changed."""
        old = {place: entry.body for place, entry in self.unpaired.items() if entry.body}
        new = {number: body_of(f) for number, (f, _seen) in self._waiting.items()} if old else {}
        for share, number, place in most_alike(new, old):
            if number in self._waiting and place in self.unpaired:
                finding, entry = self._waiting[number][0], self.unpaired[place]
                if _is_same_function(finding, entry, share) and allowed(finding, entry):
                    self.pairs[number] = self.unpaired.pop(place)
                    del self._waiting[number]

    def pair_remaining_copies(self) -> None:
        """When one copy of a duplicate is removed, the others may share a longer run of code."""
        waiting = {
            n: Counter(seen.copies) for n, (_f, seen) in self._waiting.items() if seen.copies
        }
        for place, entry in list(self.unpaired.items()) if waiting else ():
            recorded = Counter(entry.copies)
            for number in [
                n for n, copies in waiting.items() if entry.copies and copies < recorded
            ]:
                self.pairs[number] = entry
                self.unpaired.pop(place, None)
                del waiting[number], self._waiting[number]


def _start(finding: Finding) -> Hashable:
    return (finding.path, finding.cell, finding.line, finding.column)


def _is_as_large(finding: Finding, entry: BaselineEntry) -> bool:
    before = entry.measure or 0
    return finding.rule in _MINIMUM_GROWTH and abs((finding.measure or 0) - before) <= before / 10


def _is_same_function(finding: Finding, entry: BaselineEntry, share: float) -> bool:
    """A rewrite keeps a smaller share of the body, and counts only if it is no larger."""
    is_no_larger = (finding.measure or 0) <= (entry.measure or 0)
    return finding.rule == entry.rule and (share > 0.5 or is_no_larger)


def _renamed(entry: BaselineEntry, names: Mapping[str, str]) -> BaselineEntry:
    return replace(entry, path=names[entry.path]) if entry.path in names else entry


def _as_error(error: str, entry: BaselineEntry) -> BaselineEntry:
    return replace(entry, rule=error) if entry.rule == WARNING_ALIAS[error] else entry


def _as_warning(entry: BaselineEntry) -> BaselineEntry:
    return replace(entry, rule=WARNING_ALIAS[entry.rule]) if entry.rule in WARNING_ALIAS else entry
