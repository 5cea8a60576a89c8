"""Telling known findings from new ones, though lines, layout and file names have changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from qualint.model import Anchor, Finding


class Known(Struct, frozen=True, omit_defaults=True):
    """A finding as a baseline remembers it: with no line number, and no message."""

    path: str
    rule: str
    owner: str = ""
    code: str = ""
    context: str = ""
    measure: int | None = None

    @classmethod
    def of(cls, finding: Finding) -> "Known":
        anchor = finding.anchor or Anchor()
        return cls(
            finding.path, finding.rule, anchor.owner, anchor.code, anchor.context, finding.measure
        )


@dataclass
class Matched:
    new: list[Finding]
    known: list[tuple[Finding, Known]]
    grown: list[Known]  # their findings are among the new
    unpaired: list[Known]


# Each known finding excuses one of today's. Closer likenesses are paired first, so that the twin
# which is left over is the one that was added. A key of None pairs with nothing.
_Likeness = Callable[[Known], Hashable | None]
_IN_THE_SAME_FILE: tuple[_Likeness, ...] = (
    lambda k: k,
    lambda k: (k.path, k.owner, k.code, k.context),
    lambda k: (k.path, k.owner, k.code),
    lambda k: (k.path, k.context) if k.context else None,  # its function was renamed
    lambda k: (k.path, k.owner) if k.measure and k.owner else None,  # its signature changed
    lambda k: (k.path, k.measure, *k.code.split()[2:]) if k.measure else None,  # it was renamed
)
_IN_A_RENAMED_FILE: tuple[_Likeness, ...] = (lambda k: (k.owner, k.code, k.context),)
# A duplicate is reported at whichever copy is being checked.
_AT_ANY_COPY: tuple[_Likeness, ...] = (lambda k: k.owner if k.measure and k.owner else None,)


def match(
    findings: Sequence[Finding],
    known: Iterable[Known],
    exists: Callable[[str], bool],
    renamed: Mapping[str, str],
) -> Matched:
    """`renamed` gives the old name of a file, where git knows it."""
    new_names = {old: new for new, old in renamed.items()}
    pairing = _Pairing(findings, [replace(k, path=new_names.get(k.path, k.path)) for k in known])
    pairing.pair(_IN_THE_SAME_FILE)
    pairing.pair(_AT_ANY_COPY, findings=lambda finding: bool(finding.related))
    pairing.pair(_IN_A_RENAMED_FILE, known=lambda entry: not exists(entry.path))
    matched = Matched([], [], [], list(pairing.unpaired.values()))
    for number, finding in enumerate(findings):
        entry = pairing.pairs.get(number)
        if entry is None:
            matched.new.append(finding)
        elif entry.measure is not None and (finding.measure or 0) > entry.measure:
            matched.new.append(
                replace(finding, message=f"{finding.message} It has grown from {entry.measure}.")
            )
            matched.grown.append(entry)
        else:
            matched.known.append((finding, entry))
    return matched


class _Pairing:
    def __init__(self, findings: Sequence[Finding], known: Sequence[Known]) -> None:
        self._waiting = {number: (f, Known.of(f)) for number, f in enumerate(findings)}
        self.unpaired = dict(enumerate(known))
        self.pairs: dict[int, Known] = {}

    def pair(
        self,
        likenesses: Iterable[_Likeness],
        findings: Callable[[Finding], bool] = lambda _finding: True,
        known: Callable[[Known], bool] = lambda _entry: True,
    ) -> None:
        for likeness in likenesses:
            offers = defaultdict(list)
            for number, entry in reversed(self.unpaired.items()):
                if known(entry) and (key := likeness(entry)) is not None:
                    offers[entry.rule, key].append(number)
            for number, (finding, seen) in list(self._waiting.items()):
                if findings(finding) and (offered := offers.get((seen.rule, likeness(seen)))):
                    self.pairs[number] = self.unpaired.pop(offered.pop())
                    del self._waiting[number]
