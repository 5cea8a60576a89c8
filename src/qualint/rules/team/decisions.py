"""A person's decisions on MANUAL rows, kept in a file that is committed."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from qualint.errors import QualintError, UnreadableFileError, require_known_format
from qualint.parsing.document import ParseError
from qualint.parsing.json import parse_json
from qualint.rules.team.item import Doubt
from qualint.workspace.repository import Repository

VERSION = 1


class Decision(Struct, frozen=True):
    team: str  # its root; `.` for the repository's
    item: str
    outcome: Literal["PASS", "FAIL"]
    reason: Annotated[str, Meta(pattern=r"\S")]
    date: str
    evidence: str  # `evidence_id` of the candidates that were judged

    def is_about(self, doubts: Sequence[Doubt], root: str) -> bool:
        """False once it has lapsed."""
        return self.evidence == evidence_id(doubts, root)


class _File(Struct):
    version: int
    decisions: list[Decision]


Decisions = dict[tuple[str, str], Decision]  # by team and item


def evidence_id(doubts: Iterable[Doubt], root: str) -> str:
    """It stays the same when lines move or are wrapped anew, and changes with their words."""
    prefix = f"{root}/" if root else ""
    facts = ((d.path.removeprefix(prefix), d.message, d.basis) for d in doubts)
    return digest("".join(sorted(digest("\0".join(fact)) for fact in facts)))


def digest(text: str) -> str:
    """Stands for a text, whatever its white space."""
    return hashlib.sha256("".join(text.split()).encode("utf-8", "replace")).hexdigest()[:16]


def read_decisions(repository: Repository, path: str) -> Decisions:
    """Empty if the file is not there. One that is damaged stops the run, so that none is lost."""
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
            f"{path}: not a file of decisions: {error}".replace("`$.", "`")
        ) from error


def decisions_text(decisions: Sequence[Decision]) -> str:
    """Sorted, so that changes make small diffs."""
    ordered = sorted(decisions, key=lambda one: (one.team, one.item))
    data = msgspec.to_builtins(_File(VERSION, ordered))
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"
