"""Suppression comments that a change adds."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from qualint.engine.source_text import SourceText
from qualint.engine.suppressions import Suppression, added_suppressions
from qualint.engine.weakening.change import Change, Loosening
from qualint.model import Finding
from qualint.parsing.languages import LANGUAGES
from qualint.wording import squeezed

# In any other file, what looks like a comment may be documentation about qualint.
_SURELY_CHECKED = (*LANGUAGES["python"], *LANGUAGES["javascript"], ".md")


def new_suppressions(change: Change) -> list[Loosening]:
    return [loosening for loosening, has_moved in _added_or_moved(change) if not has_moved]


def moved_suppressions(change: Change) -> list[Loosening]:
    """Those that came from another file with their code, and so loosen nothing."""
    return [loosening for loosening, has_moved in _added_or_moved(change) if has_moved]


def _added_or_moved(change: Change) -> Iterator[tuple[Loosening, bool]]:
    added = list(_added(change))
    removed = Counter(_removed(change) if added else ())
    for source, suppression in added:
        key = _key(source, suppression)
        removed[key] -= 1
        yield _loosening(source.path, suppression), removed[key] >= 0


def _added(change: Change) -> Iterator[tuple[SourceText, Suppression]]:
    changed = map(change.after.source, sorted(change.scope.named or ()))
    for new in filter(_may_have_suppressions, changed):
        if not change.before.repository.is_excluded(new.path):
            old = change.before.source(change.old_name(new.path))
            yield from ((new, added) for added in added_suppressions(old, new) if added.name)


def _may_have_suppressions(source: SourceText) -> bool:
    return b"qualint:" in source.data.replace(b"\0", b"")


def _removed(change: Change) -> Iterator[tuple[str, str]]:
    new_names = {old: new for new, old in change.scope.renamed.items()}
    for old in filter(_may_have_suppressions, map(change.before.source, change.scope.changed)):
        new = change.after.source(new_names.get(old.path, old.path))
        # A comment for a whole file only moves with that file.
        yield from (_key(old, s) for s in added_suppressions(new, old) if s.span or not new.data)


def _key(source: SourceText, suppression: Suppression) -> tuple[str, str]:
    """The same for a comment that moved to another file with its code."""
    first, last = suppression.span or (1, 0)
    return suppression.name, squeezed(" ".join(source.lines(suppression.cell)[first - 1 : last]))


def _loosening(path: str, suppression: Suppression) -> Loosening:
    extent = "" if suppression.span else " in the whole file"
    return Loosening(
        path,
        suppression.line,
        f"A new comment suppresses `{suppression.name}`{extent}.",
        explains=partial(_covers, path, suppression),
        affected=(path,),
        needs_proof=not path.lower().endswith(_SURELY_CHECKED),
        column=suppression.column,
        cell=suppression.cell,
    )


def _covers(path: str, suppression: Suppression, finding: Finding) -> bool:
    return any(at.path == path and suppression.covers(finding, at) for at in finding.places)
