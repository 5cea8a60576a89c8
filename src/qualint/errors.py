"""Failures that the user can mend. The command layer prints them and exits 2."""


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
