"""Failures that the user can fix. The command layer prints them and exits 2."""


class QualintError(Exception):
    """The command cannot run. The message names the file or option, and the cause."""


class UnreadableFileError(QualintError):
    """One file cannot be read, decoded or parsed. Callers report it and go on to the next."""

    def __init__(self, path: str, cause: str, line: int = 1) -> None:
        super().__init__(path, cause, line)
        self.path = path
        self.cause = cause
        self.line = line

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class MissingContentError(UnreadableFileError):
    """The file's content is not here: a blob is missing, or a git filter did not run."""


class UnwritableFileError(QualintError):
    def __init__(self, path: object, error: OSError) -> None:
        super().__init__(f"{path}: cannot be written ({error.strerror})")


def require_known_format(path: str, version: int, newest: int) -> None:
    """A stored file from a later release is rejected, since guessing its format could lose data."""
    if version > newest:
        cause = f"was written by a newer qualint (format {version}; this one reads {newest})"
        raise UnreadableFileError(path, f"{cause}. Upgrade qualint")
