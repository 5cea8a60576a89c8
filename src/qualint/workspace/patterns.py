"""Path patterns, in the syntax of .gitignore."""

from collections.abc import Callable, Sequence

from qualint.errors import QualintError


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test of whether a relative path matches."""
    if not patterns:
        return lambda _path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except ValueError as error:
        raise QualintError(f"A path pattern is not valid: {error}") from error
