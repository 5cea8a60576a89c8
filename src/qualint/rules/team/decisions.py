"""A person's decisions on MANUAL rows, kept in a file that is committed."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from qualint.errors import QualintError, UnreadableFileError, require_known_format
from qualint.parsing.document import ParseError
from qualint.parsing.json import parse_json
from qualint.rules.team.item import ManualReview
from qualint.workspace.repository import Repository

VERSION = 1


class Decision(Struct, frozen=True):
    team: str  # its root; `.` for the repository's
    item: str
    outcome: Literal["PASS", "FAIL"]
    reason: str
    date: str
    evidence: str  # `evidence_id` of the candidates that were reviewed

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("`reason` is empty")

    def applies_to(self, reviews: Sequence[ManualReview], root: str) -> bool:
        """False once the candidates have changed."""
        return self.evidence == evidence_id(reviews, root)


class _File(Struct):
    version: int
    decisions: list[Decision]


Decisions = dict[tuple[str, str], Decision]  # by team and item


def evidence_id(reviews: Iterable[ManualReview], root: str) -> str:
    """It stays the same when lines move or are rewrapped, and changes with their words."""
    prefix = f"{root}/" if root else ""
    facts = ((d.path.removeprefix(prefix), d.key, d.basis) for d in reviews)
    return digest("".join(sorted(digest("\0".join(fact)) for fact in facts)))


def digest(text: str) -> str:
    """A hash that ignores white space."""
    return hashlib.sha256("".join(text.split()).encode("utf-8", "replace")).hexdigest()[:16]


def read_decisions(repository: Repository, path: str) -> Decisions:
    """Empty if the file is not there. An invalid file stops the run, so no decision is lost."""
    if not repository.is_file(path):
        return {}
    try:
        data = parse_json(repository.read_text(path)).data
        version = data.get("version") if isinstance(data, dict) else None
        if isinstance(version, int):
            require_known_format(path, version, VERSION)
        return {(one.team, one.item): one for one in msgspec.convert(data, _File).decisions}
    except UnreadableFileError as error:
        raise QualintError(str(error)) from error
    except (ParseError, msgspec.ValidationError) as error:
        raise QualintError(
            f"{path}: invalid decisions file: {error}".replace("`$.", "`")
        ) from error


def decisions_text(decisions: Sequence[Decision]) -> str:
    """Sorted, so that changes make small diffs."""
    ordered = sorted(decisions, key=lambda one: (one.team, one.item))
    data = msgspec.to_builtins(_File(VERSION, ordered))
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
