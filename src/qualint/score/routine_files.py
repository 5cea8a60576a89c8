"""Files that tools write in bulk, whose number says nothing about the size of a change."""

import re
from collections.abc import Iterable
from contextlib import suppress

from qualint.errors import UnreadableFileError
from qualint.settings.code import CodeSettings
from qualint.workspace.file_kinds import FileKinds
from qualint.workspace.generated import kind_of_content
from qualint.workspace.repository import Repository

# Patterns are searched for in "/" + path.
_LOCK = re.compile(
    r"[./-]lock\.(?:json|ya?ml|toml|hcl)$|\.lock(?:b|file)?$|/pylock\.(?:[^/]+\.)?toml$"
    r"|/(?:npm-shrinkwrap\.json|go\.sum|go\.work\.sum|Package\.resolved)$"
)
_BUILD_OUTPUT = re.compile(r"\.(?:snap|min\.css|(?:js|css)\.map)$|/_*generated_*/")
_LOCALE = r"(?:[a-z]{2}|[a-z]{2,3}(?:[-_@](?:[A-Za-z]{2}|[A-Z][a-z]{3}|\d{3}|latin))+)"
_CATALOGUE = r"\.(?:json5?|ya?ml|toml|properties|ini|xml|csv)$"
_LOCALE_FOLDER = r"/(?:_?locales?|i18n|l10n|langs?|languages|locali[sz]ations?|translations?)/"
_TRANSLATION = re.compile(
    r"\.(?:pot?|mo|xlf|xliff|arb|ftl|strings|stringsdict|xcstrings|qm)$"
    rf"|{_LOCALE_FOLDER}.*{_CATALOGUE}"
    # Code is a translation only where it is named for its language; `i18n/index.ts` is not.
    rf"|{_LOCALE_FOLDER}(?:.*/)?(?!(?:js|ts|db|ui)\b){_LOCALE}(?:/.*|\.[^/]+)$"
    rf"|/(?:messages|strings)(?:/(?:.*/)?|[._-]){_LOCALE}(?:/[^/]+)?{_CATALOGUE}"
    rf"|/values-[^/]+/strings\.xml$|\.{_LOCALE}\.resx$"
)


def routine_files(paths: Iterable[str], repository: Repository, settings: CodeSettings) -> set[str]:
    """The generated, vendored, lock and translation files among the paths."""
    kinds = FileKinds(repository, settings)
    return {
        path
        for path in paths
        if not kinds.is_handwritten(path)
        and (_has_routine_name(path) or kinds.of(path).is_skipped or _has_marker(repository, path))
    }


def _has_routine_name(path: str) -> bool:
    return any(pattern.search(f"/{path}") for pattern in (_LOCK, _BUILD_OUTPUT, _TRANSLATION))


def _has_marker(repository: Repository, path: str) -> bool:
    with suppress(UnreadableFileError):  # a deleted or very large file counts as ordinary
        return repository.is_file(path) and bool(kind_of_content(path, repository.read_bytes(path)))
    return False
