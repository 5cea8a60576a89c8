"""Where a review keeps its files. The layout is ScholaRAG's, so its other stages can read them."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from qualint.errors import QualintError, UnwritableFileError
from qualint.workspace.files import MEBIBYTE

MAX_STORED_BYTES = 1024 * MEBIBYTE  # for the files that a screening itself has written

# What people decide. Each file is in the shared folder, and in each reviewer's own.
HUMAN_DECISIONS = "human_review_decisions.csv"
FULL_TEXT_DECISIONS = "full_text_decisions.csv"
DUPLICATE_DECISIONS = "duplicate_decisions.csv"
STOP_LOG = "stop_log.csv"

_REVIEWER_NAME = re.compile(r"\w(?:[\w.'-]{0,62}\w)?")


def reviewer_name(given: str) -> str:
    """The name of the reviewer's folder. It is the same in any letter case, on any system."""
    name = "-".join(unicodedata.normalize("NFC", given).lower().split())
    if not _REVIEWER_NAME.fullmatch(name):
        raise QualintError(
            f"Invalid reviewer name `{given}`. Use up to 64 letters, digits, spaces and hyphens."
        )
    return name


@dataclass(frozen=True)
class ProjectLayout:
    root: Path

    @property
    def identification(self) -> Path:
        return self.root / "data" / "01_identification"

    @property
    def deduplicated(self) -> Path:
        return self.identification / "deduplicated.csv"

    @property
    def screening(self) -> Path:
        return self.root / "data" / "02_screening"

    @property
    def journal(self) -> Path:
        return self.screening / "journal.jsonl"

    @property
    def manifest(self) -> Path:
        return self.screening / "run.json"

    def folder_of(self, reviewer: str | None) -> Path:
        return self.screening / "reviewers" / reviewer if reviewer else self.screening

    def reviewers(self) -> list[str]:
        return sorted(path.name for path in self.screening.glob("reviewers/*") if path.is_dir())

    @property
    def decision_log(self) -> Path:
        newer = self.root / "research" / "decision-log.yaml"
        return newer if newer.exists() else self.root / ".research" / "decision-log.yaml"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time. The system frees the lock if its holder is killed."""
        from filelock import FileLock, Timeout

        with ExitStack() as stack:
            try:
                self.screening.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self.screening / ".lock", timeout=0))
            except Timeout as error:
                raise QualintError(
                    f"{self.screening}: another `qualint screen` command is using this project. "
                    "Wait for it to finish."
                ) from error
            except OSError as error:
                raise UnwritableFileError(self.screening, error) from error
            yield
