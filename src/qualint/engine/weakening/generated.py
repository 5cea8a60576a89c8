"""Files that a change marks as generated, vendored or minified, which turns off their checks."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from msgspec.structs import replace

from qualint.engine.weakening.change import Change, Loosening, Side
from qualint.model import Finding, Severity
from qualint.parsing.languages import LANGUAGES
from qualint.settings import Settings
from qualint.wording import counted, listed
from qualint.workspace.file_kinds import FileKind, FileKinds, kind_of
from qualint.workspace.generated import kind_of_content

_CODE = tuple(suffix for suffixes in LANGUAGES.values() for suffix in suffixes)
_ATTRIBUTES = ".gitattributes"
_SIZE_CHECKS = ("code.complexity", "code.duplication", "code.syntax")
_TYPES_ONLY = (".d.ts", ".d.mts", ".d.cts")
# More new files than this are a copied library or a build, which would be slow to check.
_MAX_NEW_FILES = 200


class _Classifier:
    def __init__(self, side: Side, settings: Settings) -> None:
        self._side, self._settings = side, settings

    @cached_property
    def _kinds(self) -> FileKinds:
        return FileKinds(self._side.repository, self._settings.code)

    def by_path(self, path: str) -> FileKind | None:
        """Why the file is skipped, going by its path, .gitattributes and the config."""
        kind = self._kinds.of(path)
        return kind if kind.is_skipped else None

    def is_declared(self, path: str) -> bool:
        return self._kinds.declared(path) is not None

    def by_content(self, path: str) -> FileKind | None:
        if self._kinds.is_handwritten(path):
            return None
        return kind_of_content(path, self._side.source(path).data)

    def skips(self, path: str) -> FileKind | None:
        return self.by_path(path) or self.by_content(path)


def newly_skipped(change: Change) -> Iterator[Loosening]:
    """Both sides get the old config, since changes to that are reported separately."""
    settings = change.before.settings
    before, after = _Classifier(change.before, settings), _Classifier(change.after, settings)
    by_attributes: set[str] = set()
    for loosening in _by_attributes(change, before, after):
        by_attributes.update(loosening.affected)
        yield loosening
    named = sorted((change.scope.named or frozenset()) - by_attributes)
    kinds = {path: kind for path in named if _is_code(change, path) and (kind := after.skips(path))}
    yield from _in_files(change, kinds, before, after)


def _by_attributes(change: Change, before: _Classifier, after: _Classifier) -> Iterator[Loosening]:
    for file in sorted(p for p in change.scope.changed if posixpath.basename(p) == _ATTRIBUTES):
        below = _code_below(change, posixpath.dirname(file))
        if paths := [p for p in below if after.by_path(p) and not before.skips(p)]:
            names = f"{counted(len(paths), 'file')} as generated or vendored: {listed(paths)}"
            yield _loosening(file, f"This change marks {names}.", paths)


def _is_code(change: Change, path: str) -> bool:
    return (posixpath.splitext(path)[1].lower() or change.after.source(path).suffix) in _CODE


def _code_below(change: Change, folder: str) -> list[str]:
    prefix, files = posixpath.join(folder, ""), change.after.repository.files
    code = (path for path in files if path.startswith(prefix) and _is_code(change, path))
    return list(filter(change.before.repository.is_file, code))


def _in_files(
    change: Change, kinds: dict[str, FileKind], before: _Classifier, after: _Classifier
) -> Iterator[Loosening]:
    new = []
    for path, kind in kinds.items():
        old_path, repository = change.old_name(path), change.before.repository
        if repository.is_excluded(old_path):
            continue
        if not repository.is_file(old_path):
            new += [path] if _may_be_handwritten(path, before, after) else []
        elif not before.skips(old_path):
            yield _loosening(path, f"This file now counts as {kind}, so it is not checked.", [path])
    yield from _in_new_files({path: kinds[path] for path in new})


def _may_be_handwritten(path: str, before: _Classifier, after: _Classifier) -> bool:
    """Not if the project had already declared its place as generated or vendored."""
    if before.is_declared(path) and before.by_path(path):
        return False
    kinds = (kind_of(posixpath.basename(path)), after.by_content(path))
    return FileKind.MINIFIED not in kinds and not path.endswith(_TYPES_ONLY)


def _in_new_files(kinds: dict[str, FileKind]) -> Iterator[Loosening]:
    if len(kinds) > _MAX_NEW_FILES:
        files = f"{counted(len(kinds), 'new file')} count as generated or vendored"
        yield Loosening(min(kinds), 1, f"{files}, so they are not checked.")
        return
    for path, kind in kinds.items():
        # Real generators write long and repetitive code, so only a bug is worth a warning.
        new = _loosening(path, f"This new file counts as {kind}, so it is not checked.", [path])
        yield replace(new, explains=partial(_is_bug_in, path), needs_proof=True)


def _loosening(path: str, message: str, skipped: list[str]) -> Loosening:
    paths = frozenset(skipped)
    return Loosening(
        path, 1, message, lambda f: f.path in paths, affected=tuple(skipped), skips_files=True
    )


def _is_bug_in(path: str, finding: Finding) -> bool:
    return finding.path == path and is_bug(finding)


def is_bug(finding: Finding) -> bool:
    return finding.severity is Severity.ERROR and finding.check not in _SIZE_CHECKS


def checking_anyway(settings: Settings, loosenings: Iterable[Loosening]) -> Settings:
    """The settings under which the newly skipped files are checked."""
    paths = (path for each in loosenings if each.skips_files for path in each.affected)
    patterns = ("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path) for path in paths)
    code = replace(settings.code, handwritten=(*settings.code.handwritten, *patterns))
    return replace(settings, code=code)
