"""Baseline entries that a change adds or raises."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from msgspec.structs import replace

from qualint.engine.baseline import read_baseline
from qualint.engine.matching import BaselineEntry
from qualint.engine.weakening.change import Change, Loosening
from qualint.errors import QualintError
from qualint.wording import counted

# Rewriting a baseline updates the entries of code that was edited or moved. They are not new.
_SAME_ENTRY: tuple[Callable[[BaselineEntry], Hashable], ...] = (
    lambda entry: entry,
    lambda entry: (entry.path, entry.owner, entry.code),
    lambda entry: (entry.path, entry.owner),
    lambda entry: (entry.owner, entry.code),
    lambda entry: entry.owner if entry.copies else entry,  # a duplicate, recorded at another copy
    lambda entry: (entry.path, entry.context or entry.measure),
)


def baseline_growth(change: Change) -> Iterator[Loosening]:
    old_path, path = change.before.settings.baseline, change.after.settings.baseline
    if path == old_path and path not in change.scope.changed:
        return
    old, new = change.before.source(old_path), change.after.source(path)
    if not (old.data.strip() and new.data.strip()):
        return  # the first baseline, or none is left
    try:
        earlier, later = read_baseline(old.data, old_path), read_baseline(new.data, path)
    except QualintError:
        return  # the check itself reports a broken baseline
    if later.rules_date < earlier.rules_date:
        message = "The baseline's `rules_date` is lowered, so newer rules skip existing code."
        yield Loosening(path, 1, message, explains=lambda _finding: True)
    names = {old: new for new, old in change.scope.renamed.items()}
    before = [replace(entry, path=names.get(entry.path, entry.path)) for entry in earlier.entries]
    after = later.entries
    if changed := set(Counter(after) - Counter(before)):
        yield _loosening(path, changed, *_added_and_raised(before, after))


def _added_and_raised(
    before: Sequence[BaselineEntry], after: Sequence[BaselineEntry]
) -> tuple[int, int]:
    raised = 0
    for identity in _SAME_ENTRY:
        offered: dict[Hashable, list[BaselineEntry]] = defaultdict(list)
        for entry in before:
            offered[entry.rule, identity(entry)].append(entry)
        unmatched = []
        for entry in after:
            if earlier := offered[entry.rule, identity(entry)]:
                raised += (entry.measure or 0) > (earlier.pop().measure or entry.measure or 0)
            else:
                unmatched.append(entry)
        before, after = [entry for left in offered.values() for entry in left], unmatched
    return len(after), raised


def _loosening(path: str, changed: set[BaselineEntry], added: int, raised: int) -> Loosening:
    counts = ((added, "new entry", "new entries"), (raised, "raised size", "raised sizes"))
    growth = " and ".join(counted(*count) for count in counts if count[0])
    places = {(entry.path, entry.rule) for entry in changed}
    return Loosening(
        path,
        1,
        f"The baseline has {growth or 'replaced entries'}.",
        explains=lambda found: any((at.path, found.rule) in places for at in found.places),
        affected=tuple(sorted({entry.path for entry in changed})),
        needs_proof=not growth,
    )
