"""Where a review keeps its files. The layout is ScholaRAG's, so its other stages can read them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from qualint.errors import QualintError, UnwritableFileError
from qualint.workspace.files import MEBIBYTE

MAX_STORED_BYTES = 1024 * MEBIBYTE  # for the files that a screening itself has written


@dataclass(frozen=True)
class Layout:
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

    @property
    def human_decisions(self) -> Path:
        return self.screening / "human_review_decisions.csv"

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
                    "Wait for it to end."
                ) from error
            except OSError as error:
                raise UnwritableFileError(self.screening, error) from error
            yield
